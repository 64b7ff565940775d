"""A folder of task files as a source of work."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from paneward.core.adapters.store import FileStore
from paneward.core.adapters.tasks import task_files
from paneward.core.adapters.workspace import Area
from paneward.core.model.assignment import label
from paneward.core.model.batch import Batch, Outside, Plan
from paneward.core.model.errors import UserError
from paneward.core.model.github import IssueState, IssueUpdate, Poll
from paneward.core.model.issue import Issue, Status, Task
from paneward.core.model.text import one_line
from paneward.core.parsing.dependencies import declared
from paneward.core.parsing.markdown import TooIntricateError
from paneward.core.parsing.selection import Selection, split_words
from paneward.core.rules.scheduling import admission


class TaskFiles:
    reports_on_issues = False

    def __init__(self, area: Area, folder: Path) -> None:
        self.area = area
        self.folder = folder

    async def read(self, batch: Batch, selection: Selection) -> Plan:
        return _plan_tasks(self.area, batch, selection.words)

    async def text(self, issue: Issue) -> str:
        return task_files.read(issue.id, Path(issue.task.source)).text

    async def poll(self, refs: Mapping[str, str | None], pulls: Sequence[int]) -> Poll:
        files = task_files.find(self.folder)
        return Poll({ref: self._update(ref, files.get(ref)) for ref in refs}, {})

    def _update(self, ref: str, path: Path | None) -> IssueUpdate:
        if path is None:
            return IssueUpdate(IssueState.GONE)
        task = task_files.read(ref, path)
        is_finished = task.is_finished(self.area.config.verify.status)
        return IssueUpdate(IssueState.CLOSED if is_finished else IssueState.OPEN, task.title)


def _plan_tasks(area: Area, batch: Batch, words: Sequence[str]) -> Plan:
    folder = Path(batch.tasks_dir or "")
    files = task_files.find(folder)
    if not files:
        raise UserError(f"{folder} holds no task; a task is 12-add-login.md, name.md or name/GOAL.md")
    # A task may be named by its id, its number, or its file.
    ids = {
        name: task_id
        for task_id, path in files.items()
        if path.name != task_files.GOAL
        for name in (path.name, path.stem)
    }
    ids |= {task_files.key(task_id): task_id for task_id in files}

    def resolve(name: str, whose: str) -> str:
        for candidate in (task_files.key(name), Path(name.removesuffix("/" + task_files.GOAL)).name):
            if candidate in ids:
                return ids[candidate]
        raise UserError(
            f"{whose}{label(name)}, but {folder} has no such task; its tasks are {one_line(', '.join(files), 200)}"
        )

    finished = area.config.verify.status
    issues, texts, notes = [], {}, []
    named = [resolve(part, "you named ") for word in words for part in ([word] if word in ids else split_words([word]))]
    for task_id in dict.fromkeys(named) or files:
        task = task_files.read(task_id, files[task_id])
        why = admission.why_not_added(batch, task_id) or (task.is_finished(finished) and f"its status is {task.status}")
        is_done = task_id in batch.issues and batch.issues[task_id].status is Status.COMPLETED
        if not (why or named) and is_done and FileStore(area).text(task_id) == task.text:
            why = "an earlier batch completed it; name it, or change it, to run it again"
        if why:
            notes.append(f"left out {label(task_id)}: {why}")
            continue
        whose = f"{task.path} depends on "
        try:
            in_body = declared(task.body, names=ids)
        except TooIntricateError as error:
            raise UserError(f"{task.path}: {error}") from None
        sources = (("frontmatter", task.depends_on), ("body", in_body))
        depends_on = admission.dependencies_from(
            *((origin, [resolve(name, whose) for name in names]) for origin, names in sources)
        )
        issues.append(Issue(task_id, Task(task.title, task.path, depends_on)))
        texts[task_id] = task.text
    looked_up = {}
    for ref in admission.outside_refs(batch, issues):
        task = task_files.read(ref, files[ref])
        looked_up[ref] = Outside(IssueState.CLOSED if task.is_finished(finished) else IssueState.OPEN, task.title)
    return Plan(tuple(issues), texts, looked_up, tuple(notes))
