"""What every source does whose tasks can all be read at once: task files, and JSON lists."""

import contextlib
import os
from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property, partial
from pathlib import Path

from paneward.core.adapters.git.repo import Git
from paneward.core.adapters.storage.store import FileStore
from paneward.core.adapters.storage.workspace import Area
from paneward.core.adapters.system.threads import in_thread
from paneward.core.adapters.tasks import edges, entries, marking, places
from paneward.core.adapters.tasks.catalog import Catalog, CatalogEntry
from paneward.core.adapters.tasks.unpulled import Move, Unpulled
from paneward.core.model.assignment import label
from paneward.core.model.batch import Batch, Current, Outside, Plan, Recheck, Scan
from paneward.core.model.errors import UnavailableError, UserError
from paneward.core.model.forge import IssueState, IssueUpdate, Poll
from paneward.core.model.issue import Dependency, Issue, Status, Task
from paneward.core.model.notes import Handling, ItemNote, PlanNote
from paneward.core.model.record import Unknown
from paneward.core.model.selection import Selection
from paneward.core.model.text import plain
from paneward.core.parsing.choices import with_choices
from paneward.core.parsing.selection import check_size, split_words
from paneward.core.parsing.statuses import Meaning
from paneward.core.ports import Edit
from paneward.core.rules.scheduling import admission


class LocalTasks(ABC):
    reports_on_issues = False
    is_list = True

    def __init__(self, area: Area, name: str) -> None:
        self.area = area
        self.name = name
        self.store = FileStore(area)
        self._retired: tuple[object, dict[str, Task]] = (None, {})
        self._closed: set[str] = set()

    @property
    @abstractmethod
    def reading(self) -> str:
        """The plan's first line, which says how the tasks are read."""

    @abstractmethod
    async def load(self) -> Catalog:
        """What is there now."""

    @abstractmethod
    def dependencies(self, catalog: Catalog, entry: CatalogEntry) -> tuple[tuple[Dependency, ...], list[str]]:
        """What it waits on, and a warning for each name that means no task."""

    @abstractmethod
    def write_new(self, text: str) -> str:
        """Make a task whose title is the first line. Returns its id."""

    @abstractmethod
    def no_tasks(self) -> UserError: ...

    def text_of(self, entry: CatalogEntry) -> str:
        return entry.require_file().text

    def as_in_worktree(self, issue: Issue, entry: CatalogEntry) -> CatalogEntry:
        """The entry under the name that its agent knows."""
        return entry

    def marks(self, issue: Issue) -> Mapping[Path, Edit]:
        """The edits that mark it done, by the files that people work from."""
        return {}

    def find(self, catalog: Catalog, name: str) -> CatalogEntry | None:
        """The entry that a dependency means."""
        return catalog.by_id.get(name)

    def chosen(self, catalog: Catalog) -> list[CatalogEntry]:
        """The tasks that run with none named."""
        return catalog.tasks

    async def was_removed(self, issue: Issue) -> bool:
        """Whether a missing task was removed on purpose."""
        return True

    @property
    def paths(self) -> list[Path]:
        """The files and folders that the tasks are read from."""
        return []

    def copy_at(self, move: Move) -> "LocalTasks":
        """The same source, in a copy of its `paths`."""
        return self

    async def load_if_there(self) -> Catalog:
        """The same as `load`, but a folder that went with its last task holds none."""
        is_gone = not self.is_list and not self.paths[0].exists()
        return Catalog([]) if is_gone else await self.load()

    @cached_property
    def _unpulled(self) -> Unpulled:
        return Unpulled(self.area, self.paths, lambda move: self.copy_at(move).load_if_there())

    async def _with_base(self, own: Catalog, batch: Batch, issues: Iterable[Issue]) -> tuple[Catalog, set[str]]:
        """The catalog as the batch knows it, with the base's changes to these tasks; and which it has changed."""
        issues = list(issues)
        known = partial(self._known, batch=batch, more=issues)
        own = await in_thread(partial(known, own))
        if not issues or (versions := await self._unpulled.versions(batch.base_ref)) is None:
            return own, set()
        shared, tip = await in_thread(lambda: list(map(known, versions)))
        return await self._unpulled.combined(own, (shared, tip), (issue.id for issue in issues))

    async def _for_planning(self, batch: Batch) -> Catalog:
        """An agent may have got the base's text, and the user's older copy is then no reason to run the task again."""
        completed = (issue for issue in batch.issues.values() if issue.status is Status.COMPLETED)
        return (await self._with_base(await self.load(), batch, completed))[0]

    def _known(self, catalog: Catalog, batch: Batch, more: Iterable[Issue]) -> Catalog:
        if self._retired[0] != (version := (batch.nonce, batch.retired)):
            self._retired = (version, self.store.retired_tasks())
            self._closed = set(filter(self.store.was_closed, (*batch.issues, *self._retired[1])))
        tasks = {issue.id: issue.task for issue in (*batch.issues.values(), *more)}
        tasks |= {task_id: task for task_id, task in self._retired[1].items() if task_id not in tasks}
        return catalog.as_known_to(tasks, self._closed)

    async def read(self, batch: Batch, selection: Selection) -> Plan:
        return await in_thread(partial(self._plan, await self._for_planning(batch), batch, selection.words))

    async def text(self, issue: Issue) -> str:
        return self.text_of(self._entry((await self.load()).as_known_to({issue.id: issue.task}), issue))

    async def sources(self, batch: Batch) -> dict[str, str]:
        """Where each of the batch's tasks is now, if it is still there. A list may leave out one with unmerged work."""
        issues = batch.issues.values()
        unlisted = {i.id: i.task.source for i in issues if self.is_list and not (i.merged or i.branch.unchanged)}
        closed = set(filter(self.store.was_closed, batch.issues))
        return unlisted | (await self.load()).sources({issue.id: issue.task for issue in issues}, closed)

    async def current(self, batch: Batch, issue: Issue) -> Current:
        try:
            catalog, news = await self._with_base(await self.load(), batch, [issue])
        except UserError as error:  # The trouble is not this task's own.
            raise UnavailableError(str(error)) from None
        if issue.id not in catalog.by_id and not await self.was_removed(issue):
            raise UnavailableError("its file is gone, as after `git clean`")
        entry = self._entry(catalog, issue)
        is_other = issue.id not in news and issue.id in await self._of_another_branch(batch, [issue])

        def read() -> Current:
            text = self.text_of(self.as_in_worktree(issue, entry))
            return Current(self._task(catalog, entry)[0], text, state=_state(entry), is_of_another_branch=is_other)

        try:
            return await in_thread(read)
        except UserError as error:  # Such as a dependency whose file has gone.
            raise UnavailableError(str(error)) from None

    async def recheck(self, batch: Batch, issues: Sequence[Issue]) -> Mapping[str, Recheck]:
        catalog, news = await self._with_base(await self.load_if_there(), batch, issues)
        found = {issue.id: await self._recheck(issue, catalog.by_id.get(issue.id)) for issue in issues}

        def differs(issue: Issue) -> bool:
            now = found[issue.id]
            return bool(now and (now.cancelled or (now.current and now.current.text != self.store.text(issue.id))))

        others = await self._of_another_branch(batch, [i for i in issues if i.id not in news and differs(i)])
        return {name: each for name, each in found.items() if each and name not in others}

    async def _of_another_branch(self, batch: Batch, issues: Sequence[Issue]) -> set[str]:
        """Those whose file is as a branch other than the base had it before their dispatch."""
        git, found = Git(self.area.folder, os.environ), set[str]()
        if not (issues and self.paths) or await git.branch() == batch.base:
            return found
        for issue in issues:
            path = f":(literal){issue.task.source.rpartition('#')[0] or issue.task.source}"
            if not (await git.attempt("status", "--porcelain", "--", path)).out:
                at = (await git.attempt("log", "-1", "--no-show-signature", "--format=%ct", "--", path)).out
                if at and int(at) <= (issue.dispatched_at or 0):
                    found.add(issue.id)
        return found

    async def _recheck(self, issue: Issue, entry: CatalogEntry | None) -> Recheck | None:
        if entry is None:  # A list may just leave out what is finished or under way.
            return Recheck("its file was deleted") if not self.is_list and await self.was_removed(issue) else None
        if entry.meaning.is_finished:
            return Recheck(entry.why if entry.meaning is Meaning.DROPPED else "")
        if entry.file is None or entry.file.is_empty:
            return None
        text = self.text_of(self.as_in_worktree(issue, entry))
        return Recheck(current=Current(issue.task.but(title=entry.title), text))

    async def create(self, text: str) -> str:
        if not (text := plain(text.replace("\r\n", "\n").replace("\r", "\n")).strip().lstrip("# ").strip()):
            raise UserError("the new task has no text; say what is to be done")
        try:
            return await in_thread(partial(self.write_new, text))
        except OSError as error:
            raise UserError(f"no task can be written to {self.name}: {error.strerror or error}") from None

    async def scan(self, batch: Batch, selection: Selection) -> Scan:
        return await in_thread(partial(self._scan, await self._for_planning(batch), batch))

    def _scan(self, catalog: Catalog, batch: Batch) -> Scan:
        # One that cannot be read is not known to have stopped matching.
        tasks = [entry for entry in self.chosen(catalog) if not entry.meaning.is_finished]
        readable = [entry for entry in tasks if not entry.error and entry.meaning is not Meaning.HELD]
        completed = {i.id for i in batch.issues.values() if i.status is Status.COMPLETED}
        completed |= self._retired[1].keys() - batch.issues.keys()
        closed = completed - {entry.id for entry in tasks}
        for issue_id in closed - self._closed:
            self.store.note_closed(issue_id)
        self._closed = closed
        return Scan(
            new=tuple(entry.id for entry in readable if not self._why_left_out(batch, entry, is_named=False)),
            matching=frozenset(entry.id for entry in tasks if entry.meaning is not Meaning.HELD),
            reopened=tuple(entry.id for entry in readable if entry.id in completed and self._is_reopened(batch, entry)),
            trouble=next((entry.error for entry in tasks if entry.error and entry.id not in batch.issues), ""),
        )

    def _is_reopened(self, batch: Batch, entry: CatalogEntry) -> bool:
        issue = batch.issues.get(entry.id)
        if self.is_unchanged_since_run(entry):
            # It may have been closed and opened between two scans. Once it has left the batch, its mark is long due.
            return self.store.was_closed(entry.id) or (issue is None and self.is_list)
        return issue is not None and not issue.is_carried and (bool(issue.merged) or self.store.was_closed(entry.id))

    async def set_label(self, issue: Issue, name: str, *, is_on: bool) -> None:
        raise UserError("task files have no labels")

    def done_edits(self, issue: Issue) -> Mapping[str, Edit]:
        named = ((places.inside_repo(self.area, path), edit) for path, edit in self.marks(issue).items())
        return {name: edit for name, edit in named if name}

    def closing_line(self, issue: Issue) -> str:
        return ""

    async def mark_done(self, batch: Batch, issue: Issue) -> None:
        for path, edit in self.marks(issue).items():
            await marking.mark_copy(self.area, batch.base_ref, path, edit)

    async def poll(self, refs: Mapping[str, str | None]) -> Poll:
        catalog = await self.load()
        return await in_thread(lambda: Poll({ref: _update(self.find(catalog, ref)) for ref in refs}, {}))

    def _entry(self, catalog: Catalog, issue: Issue) -> CatalogEntry:
        if (entry := catalog.by_id.get(issue.id)) is None:
            raise UserError(f"{self.name} no longer has the task {issue.label}; put it back, or skip it")
        if entry.require_file().is_empty:
            raise UserError(f"{entry.source} is empty; write the task, then retry")
        return entry

    def _task(self, catalog: Catalog, entry: CatalogEntry) -> tuple[Task, list[str]]:
        def declared(other: CatalogEntry) -> list[str]:
            with contextlib.suppress(UserError):  # Planning that one says what is wrong with it.
                return [each.id for each in self.dependencies(catalog, other)[0]]
            return []

        file, (depends_on, warnings) = entry.require_file(), self.dependencies(catalog, entry)
        subtasks = edges.subtasks(catalog, entry, declared)
        depends_on += tuple(Dependency(name, "subtask") for name in subtasks if all(d.id != name for d in depends_on))
        task = Task(
            file.title, entry.source, depends_on, digest=entries.digest(entry), fingerprint=entry.fingerprint or ""
        )
        return with_choices(task, file.agent, file.model, file.priority), warnings

    def named(self, catalog: Catalog, words: Sequence[str]) -> list[CatalogEntry]:
        found = {}
        for name in (part for word in words for part in ([word] if catalog.find(word) else split_words([word]))):
            if (entry := catalog.find(name)) is None:
                raise edges.no_such_task(catalog, self.name, name, "you named ")
            found[entry.source] = entry
        return list(found.values())

    def _why_left_out(self, batch: Batch, entry: CatalogEntry, *, is_named: bool) -> str | None:
        if why := admission.why_not_added(batch, entry.id):
            return why
        if entry.meaning.is_finished:
            return entry.why or "it is archived"
        if entry.require_file().is_empty:
            return entry.why if entry.meaning is Meaning.HELD else "it is empty"
        if is_named:
            return None
        if entry.error:
            raise UserError(entry.error)
        if entry.meaning is Meaning.HELD:
            return f"{entry.why}; name it to run it"
        is_done = entry.id in batch.issues and batch.issues[entry.id].status is Status.COMPLETED
        if (is_done or self.store.was_retired(entry.id)) and self.is_unchanged_since_run(entry):
            return "an earlier batch completed it; name it, or change it, to run it again"
        if admission.is_rejected(batch, entry.id) and self.is_unchanged_since_run(entry):
            return "its work was rejected; name it, or change it, to run it again"
        return None

    def is_unchanged_since_run(self, entry: CatalogEntry) -> bool:
        return self.store.text(entry.id) == self.text_of(entry)

    def _plan(self, catalog: Catalog, batch: Batch, words: Sequence[str]) -> Plan:
        named = self.named(catalog, words) if catalog.entries else []
        if not (named or catalog.tasks or batch.watch):
            raise self.no_tasks()
        notes: list[PlanNote] = [] if batch.tasks else [self.reading]
        left_out, admitted = [], []
        for entry in named or catalog.tasks:
            if why := self._why_left_out(batch, entry, is_named=bool(named)):
                left_out.append(ItemNote(label(entry.id), why))
            else:
                admitted.append(entry)
        check_size(len(admitted))
        issues = []
        for entry in admitted:
            task, unresolved = self._task(catalog, entry)
            if entry.why and entry.meaning is not Meaning.HELD:
                notes.append(f"warning: {label(entry.id)}: {entry.why}")
            if entry.doubt and (batch.watch or not named):
                notes.append(ItemNote(Path(entry.source).name, entry.doubt, Handling.DOUBTED))
            notes += unresolved
            issues.append(Issue(entry.id, task))
        updates = {ref: _update(self.find(catalog, ref)) for ref in admission.outside_refs(batch, issues)}
        outside = {
            r: Outside(u.state, u.title) if isinstance(u, IssueUpdate) else Outside() for r, u in updates.items()
        }
        notes += [*left_out, *(() if named else catalog.passed_over)]
        return Plan(tuple(issues), {entry.id: self.text_of(entry) for entry in admitted}, outside, tuple(notes))


def _update(entry: CatalogEntry | None) -> IssueUpdate | Unknown:
    if entry is None:
        return IssueUpdate(IssueState.GONE)
    if entry.error and not (entry.file or entry.meaning.is_finished):
        return Unknown(entry.error)
    return IssueUpdate(_state(entry), entry.title)


def _state(entry: CatalogEntry) -> IssueState:
    return {Meaning.DONE: IssueState.CLOSED, Meaning.DROPPED: IssueState.NOT_PLANNED}.get(
        entry.meaning, IssueState.OPEN
    )
