"""The file that says that an issue is done: by its status, or by its boxes."""

from functools import lru_cache
from pathlib import Path

from paneward.core.adapters.storage.workspace import Area
from paneward.core.adapters.system.files import read_document, stamp
from paneward.core.adapters.tasks import entries, places
from paneward.core.adapters.tasks.task_files import GOAL
from paneward.core.model.assignment import Assignment
from paneward.core.model.errors import UserError
from paneward.core.model.issue import Issue
from paneward.core.model.outcomes import Verdict
from paneward.core.parsing import boxes
from paneward.core.rules.lifecycle.box_verdict import box_verdict
from paneward.core.rules.lifecycle.prompts import fill
from paneward.core.rules.lifecycle.verification import goal_verdict


class GoalFiles:
    def __init__(self, area: Area) -> None:
        self.area = area

    def path(self, work: Assignment) -> str | None:
        """Its goal file or feature folder, from the top of the worktree, or absolute if that is outside the repo.

        A feature folder's path ends with /.
        """
        if not isinstance(work, Issue):
            return None
        folder = places.feature_of(work)
        return self._status_file(work) or (f"{self._in_worktree(work, folder)}/" if folder else None)

    def _from_top(self, path: Path) -> str:
        return places.inside_repo(self.area, path) or str(path)

    def _in_worktree(self, issue: Issue, folder: Path) -> str:
        """The task's folder from the top of its worktree, where it has another name if one of the two was renamed."""
        name, top = self._from_top(folder), self._top(issue)
        if not issue.checkout.start or (top / name).exists():
            return name
        for other in sorted((top / name).parent.glob("*/")):
            if (own := other / GOAL).is_file():
                entry = entries.of_file(self.area, other.name, own)
            elif boxed := entries.list_in(other):
                entry = entries.of_feature(other, boxed)
            else:
                continue
            has_title = entry.title == issue.title or (entry.fingerprint and entry.title == other.name)
            if has_title and entry.fingerprint == issue.task.fingerprint:
                return str(Path(name).with_name(other.name))
        return name

    def _status_file(self, issue: Issue) -> str | None:
        if template := self.area.config.verify.file:
            return fill(template, {"id": issue.id, "area": self.area.name})
        source = Path(issue.task.source)
        return str(Path(self._in_worktree(issue, source.parent), GOAL)) if _is_goal(source) else None

    def own_file(self, issue: Issue) -> str | None:
        """The goal file or the feature folder, if it is the task's own and belongs in the worktree."""
        source = Path(issue.task.source)
        if not (source.is_absolute() and (own := places.inside_repo(self.area, source))):
            return None
        if places.feature_of(issue):
            return self._in_worktree(issue, source)
        goal = self._status_file(issue)
        is_own = goal and (Path(goal) == Path(own) or not self.area.config.verify.file)
        return str(Path(goal)) if goal and is_own else None

    def check(self, issue: Issue) -> Verdict:
        verdict = self._check_boxes(issue)
        if verdict.problem:
            return verdict
        status = self._check_status(issue)
        return status.but(evidence=verdict.evidence + status.evidence)

    def _check_status(self, issue: Issue) -> Verdict:
        goal = self._status_file(issue)
        if goal is None:
            return Verdict()
        try:
            text = read_document(self._top(issue) / goal)
        except FileNotFoundError:
            text = None
        except (OSError, UserError) as error:
            return Verdict(problem=f"{goal} cannot be read: {error}", needs_person=True)
        return goal_verdict(goal, text, self.area.config.verify.status)

    def _top(self, issue: Issue) -> Path:
        return Path(issue.checkout.path or self.area.folder)

    def _check_boxes(self, issue: Issue) -> Verdict:
        if (asked := list_of(issue)) is None:
            return Verdict()
        name = self._own_list(issue, asked)
        try:
            found = boxes.required(read_document(self._top(issue) / name))
            wanted = boxes.required(read_document(asked)) if asked.exists() else []
        except FileNotFoundError:
            return Verdict(problem=f"{name} is missing", advice="Put it back, with its boxes ticked.")
        except (OSError, UserError) as error:
            return Verdict(problem=f"{name} cannot be read: {error}", needs_person=True)
        return box_verdict(name, found, wanted) if found or wanted or Path(name).name != entries.PLAN else Verdict()

    def _own_list(self, issue: Issue, asked: Path) -> str:
        """The worktree's copy of the user's list of boxes."""
        folder = self._in_worktree(issue, asked.parent)
        own = asked if asked.exists() else entries.list_in(self._top(issue) / folder) or asked
        return str(Path(folder, own.name))

    def has_boxes(self, issue: Issue) -> bool:
        return places.feature_of(issue) is not None

    def progress(self, issue: Issue) -> str:
        """A feature's ticked and required boxes, such as "7/12", from its worktree once it has one. Otherwise ""."""
        if (path := list_of(issue)) is None:
            return ""
        try:
            own = self._top(issue) / self._own_list(issue, path)
            path = own if issue.checkout.start and own.exists() else path
            return _tally(path, stamp(path.stat()))
        except OSError:
            return ""


def _is_goal(source: Path) -> bool:
    return source.name == GOAL and source.is_absolute()


def list_of(issue: Issue) -> Path | None:
    folder = places.feature_of(issue)
    return (entries.list_in(folder) or folder / entries.TASKS) if folder else None


@lru_cache(maxsize=1024)
def _tally(path: Path, _stamp: str) -> str:
    try:
        return boxes.tally(boxes.required(read_document(path)))
    except UserError:
        return ""
