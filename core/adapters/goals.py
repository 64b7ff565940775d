"""The file whose frontmatter says that an issue is done."""

from pathlib import Path

from paneward.core.adapters.files import read_document
from paneward.core.adapters.git.repo import Git
from paneward.core.adapters.tasks.task_files import GOAL
from paneward.core.adapters.workspace import Area
from paneward.core.model.assignment import Assignment
from paneward.core.model.errors import UserError
from paneward.core.model.issue import Issue
from paneward.core.model.outcomes import Verdict
from paneward.core.rules.lifecycle.prompts import fill
from paneward.core.rules.lifecycle.verification import goal_verdict


def _inside_repo(area: Area, path: Path) -> str | None:
    """From the top of the checkout that holds it, which may be one of the user's own linked worktrees."""
    for top in path.parents:
        is_linked = (top / ".git").is_file() and Git(top, {}).private.resolve().is_relative_to(
            area.folder / ".git" / "worktrees"
        )
        if top == area.folder or is_linked:
            return str(path.relative_to(top))
    return None


class GoalFiles:
    def __init__(self, area: Area) -> None:
        self.area = area

    def path(self, work: Assignment) -> str | None:
        """From the top of the worktree, or absolute for a task outside the repo."""
        if not isinstance(work, Issue):
            return None
        if template := self.area.config.verify.file:
            return fill(template, {"id": work.id, "area": self.area.name})
        source = Path(work.task.source)
        return (_inside_repo(self.area, source) or str(source)) if source.name == GOAL else None

    def own_file(self, issue: Issue) -> str | None:
        """The goal file, if it is the task's own file and belongs in the worktree."""
        goal, source = self.path(issue), Path(issue.task.source)
        own = _inside_repo(self.area, source) if goal and source.is_absolute() else None
        return own if goal and own and Path(goal) == Path(own) else None

    def check(self, issue: Issue) -> Verdict:
        goal = self.path(issue)
        if goal is None:
            return Verdict()
        try:
            text = read_document(Path(issue.checkout.path or self.area.folder) / goal)
        except FileNotFoundError:
            text = None
        except (OSError, UserError) as error:
            return Verdict(problem=f"{goal} cannot be read: {error}", needs_person=True)
        return goal_verdict(goal, text, self.area.config.verify.status)
