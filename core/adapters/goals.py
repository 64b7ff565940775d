"""The file whose frontmatter says that an issue is done."""

from pathlib import Path

from paneward.core.adapters.files import read_document
from paneward.core.adapters.git.repo import Git
from paneward.core.adapters.tasks.task_files import GOAL
from paneward.core.adapters.workspace import Area
from paneward.core.model.errors import UserError
from paneward.core.model.issue import Issue, Role
from paneward.core.model.outcomes import Verdict
from paneward.core.rules.lifecycle.prompts import fill
from paneward.core.rules.lifecycle.verification import goal_verdict


def goal_of(area: Area, issue: Issue) -> str | None:
    """From the top of the worktree, or absolute for a task outside the repo."""
    if issue.role is Role.REVIEW:
        return None
    if area.config.verify.file:
        return fill(area.config.verify.file, {"id": issue.id, "area": area.name})
    source = Path(issue.source)
    if source.name != GOAL:
        return None
    return _inside_repo(area, source) or str(source)


def _inside_repo(area: Area, path: Path) -> str | None:
    """From the top of the checkout that holds it, which may be one of the user's own linked worktrees."""
    for top in path.parents:
        is_linked = (top / ".git").is_file() and Git(top, {}).private.resolve().is_relative_to(
            area.folder / ".git" / "worktrees"
        )
        if top == area.folder or is_linked:
            return str(path.relative_to(top))
    return None


def own_goal(area: Area, issue: Issue) -> str | None:
    """The goal file, if it is the task's own file and belongs in the worktree."""
    goal = goal_of(area, issue)
    own = _inside_repo(area, Path(issue.source)) if goal and Path(issue.source).is_absolute() else None
    return own if goal and own and Path(goal) == Path(own) else None


def check_goal(area: Area, issue: Issue) -> Verdict:
    goal = goal_of(area, issue)
    if goal is None:
        return Verdict()
    try:
        text = read_document(Path(issue.worktree or area.folder) / goal)
    except FileNotFoundError:
        text = None
    except (OSError, UserError) as error:
        return Verdict(problem=f"{goal} cannot be read: {error}", needs_person=True)
    return goal_verdict(goal, text, area.config.verify.status)
