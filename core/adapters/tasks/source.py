"""What every layout of task files does as a source of work."""

import os
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from functools import cache, partial
from pathlib import Path

from paneward.core.adapters.git.repo import Git
from paneward.core.adapters.storage.store import FileStore
from paneward.core.adapters.storage.workspace import Area
from paneward.core.adapters.system.threads import in_thread
from paneward.core.adapters.tasks import edges, entries, marking, places, task_files
from paneward.core.adapters.tasks.catalog import Catalog, CatalogEntry
from paneward.core.model.assignment import label
from paneward.core.model.batch import Batch, Current, Outside, Plan, Scan
from paneward.core.model.errors import UnavailableError, UserError
from paneward.core.model.forge import IssueState, IssueUpdate, Poll
from paneward.core.model.issue import Issue, Status, Task
from paneward.core.model.record import Unknown
from paneward.core.model.selection import Selection
from paneward.core.model.text import one_line, plain
from paneward.core.parsing.choices import with_choices
from paneward.core.parsing.selection import split_words
from paneward.core.parsing.statuses import Meaning
from paneward.core.ports import Edit
from paneward.core.rules.scheduling import admission

_MOST_LISTED = 8


class LocalTasks(ABC):
    reports_on_issues = False
    layout: str
    """How the plan names it."""

    def __init__(self, area: Area, place: Path) -> None:
        self.area = area
        self.place = place

    @abstractmethod
    def catalog(self) -> Catalog:
        """What is there now."""

    @abstractmethod
    def write_new(self, text: str) -> str:
        """Make a task whose title is the first line. Returns its id."""

    @abstractmethod
    def no_tasks(self) -> UserError: ...

    def text_of(self, entry: CatalogEntry) -> str:
        return entry.require_file().text

    async def read(self, batch: Batch, selection: Selection) -> Plan:
        return await in_thread(partial(self._plan, batch, selection.words))

    async def text(self, issue: Issue) -> str:
        return await in_thread(lambda: self.text_of(self._entry(self.catalog(), issue)))

    async def current(self, batch: Batch, issue: Issue) -> Current:
        try:
            catalog = await in_thread(lambda: self.catalog().as_known_to([*batch.issues.values(), issue]))
        except UserError as error:  # The trouble is not this task's own.
            raise UnavailableError(str(error)) from None
        if catalog.entry_of(issue) is None and not await self._was_removed(issue):
            raise UnavailableError("its file is gone, as after `git clean`")
        entry = self._entry(catalog, issue)

        def read() -> Current:
            return Current(self._task(catalog, entry)[0], self.text_of(entry), state=_state(entry))

        try:
            return await in_thread(read)
        except UserError as error:  # Such as a dependency whose file has gone.
            raise UnavailableError(str(error)) from None

    async def _was_removed(self, issue: Issue) -> bool:
        """Whether a missing task was removed on purpose. `git clean` takes all untracked files, and only those."""
        path = places.feature_of(issue) or places.file_of(issue)[0]
        if path.exists() or not path.is_relative_to(self.area.folder):
            return True
        git = Git(self.area.folder, os.environ)
        commit = await git.attempt("log", "-1", "--format=%H", "--", f":(literal){path}")
        return bool(commit.code or commit.out or await git("ls-files", "--others", "--", f":(literal){self.place}"))

    async def create(self, text: str) -> str:
        if not (text := plain(text.replace("\r\n", "\n").replace("\r", "\n")).strip().lstrip("# ").strip()):
            raise UserError("the new task has no text; say what is to be done")
        try:
            return await in_thread(partial(self.write_new, text))
        except OSError as error:
            raise UserError(f"no task can be written to {self.place}: {error.strerror or error}") from None

    async def scan(self, batch: Batch, selection: Selection) -> Scan:
        def read() -> Scan:
            # One that cannot be read is not known to have stopped matching. Planning it says what is wrong.
            tasks = [
                e
                for e in self.catalog().as_known_to(batch.issues.values()).tasks
                if e.error or not e.meaning.is_finished
            ]
            new = (
                e.id
                for e in tasks
                if (e.id not in batch.issues if e.error else not self._why_left_out(batch, e, is_named=False))
            )
            merged = (e for e in tasks if e.id in batch.issues and batch.issues[e.id].merged and e.file)
            reopened = tuple(
                e.id for e in merged if not (batch.issues[e.id].is_carried or self._is_unchanged_since_run(e))
            )
            return Scan(tuple(new), frozenset(e.id for e in tasks if e.meaning is not Meaning.HELD), reopened)

        return await in_thread(read)

    async def set_label(self, issue: Issue, name: str, *, is_on: bool) -> None:
        raise UserError("task files have no labels")

    def done_edits(self, issue: Issue) -> Mapping[str, Edit]:
        name = marking.status_file(self.area, issue)
        return {name: partial(marking.marked, self.area, issue)} if name else {}

    def closing_line(self, issue: Issue) -> str:
        return ""

    async def mark_done(self, issue: Issue) -> None:
        for name, edit in self.done_edits(issue).items():
            if await marking.has_edits(self.area, name):
                marking.edit_in_place(self.area.folder / name, edit)

    async def poll(self, refs: Mapping[str, str | None], pulls: Sequence[int]) -> Poll:
        def read() -> Poll:
            catalog = self.catalog()
            return Poll({ref: _update(self._find(catalog, ref)) for ref in refs}, {})

        return await in_thread(read)

    def _entry(self, catalog: Catalog, issue: Issue) -> CatalogEntry:
        if (entry := catalog.entry_of(issue)) is None:
            raise UserError(f"{self.place} no longer has the task {issue.label}; put it back, or skip it")
        if entry.require_file().is_empty:
            raise UserError(f"{entry.source} is empty; write the task, then retry")
        return entry

    def _find(self, catalog: Catalog, name: str) -> CatalogEntry | None:
        """The entry that a name means. A path may lead to another folder's task with the same file name."""
        if "/" in name and name.endswith(task_files.SUFFIXES) and len(name) < 250:
            for folder in (self.place, *self.place.parents[:5]):
                if (path := (folder / name).resolve()).is_file() and path.parent != self.place:
                    known = catalog.by_source.get(str(path)) or catalog.by_source.get(f"{path.parent}/")
                    other = known or entries.of_file(self.area, name, path)
                    return other if known else other.but(id=name, is_note=not (other.file and other.file.status))
        return catalog.find(name)

    def _task(self, catalog: Catalog, entry: CatalogEntry) -> tuple[Task, list[str]]:
        depends_on, warnings = edges.read(catalog, cache(partial(self._find, catalog)), entry, self.place)
        file = entry.require_file()
        task = Task(file.title, entry.source, depends_on, digest=entries.digest(entry))
        return with_choices(task, file.agent, file.model, file.priority), warnings

    def _named(self, catalog: Catalog, words: Sequence[str]) -> list[CatalogEntry]:
        found = {}
        for name in (part for word in words for part in ([word] if catalog.find(word) else split_words([word]))):
            if (entry := catalog.find(name)) is None:
                raise edges.no_such_task(catalog, self.place, name, "you named ")
            found[entry.source] = entry
        return list(found.values())

    def _why_left_out(self, batch: Batch, entry: CatalogEntry, *, is_named: bool) -> str | None:
        if why := admission.why_not_added(batch, entry.id):
            return why
        if entry.meaning.is_finished:
            return entry.why or "it is archived"
        if entry.require_file().is_empty:
            return "it is empty"
        if is_named:
            return None
        if entry.meaning is Meaning.HELD:
            return f"{entry.why}; name it to run it"
        is_done = entry.id in batch.issues and batch.issues[entry.id].status is Status.COMPLETED
        if (is_done or FileStore(self.area).was_retired(entry.id)) and self._is_unchanged_since_run(entry):
            return "an earlier batch completed it; name it, or change it, to run it again"
        if admission.is_rejected(batch, entry.id) and self._is_unchanged_since_run(entry):
            return "its work was rejected; name it, or change it, to run it again"
        return None

    def _is_unchanged_since_run(self, entry: CatalogEntry) -> bool:
        return FileStore(self.area).text(entry.id) == self.text_of(entry)

    def _plan(self, batch: Batch, words: Sequence[str]) -> Plan:
        catalog = self.catalog().as_known_to(batch.issues.values())
        named = self._named(catalog, words) if catalog.entries else []
        if not (named or catalog.tasks or batch.watch):
            raise self.no_tasks()
        issues, texts, warnings = [], {}, []
        left_out: dict[str, list[str]] = {}
        for entry in named or catalog.tasks:
            if why := self._why_left_out(batch, entry, is_named=bool(named)):
                left_out.setdefault(why, []).append(label(entry.id))
                continue
            task, unresolved = self._task(catalog, entry)
            if entry.why and entry.meaning is not Meaning.HELD:
                warnings.append(f"warning: {label(entry.id)}: {entry.why}")
            warnings += unresolved
            issues.append(Issue(entry.id, task))
            texts[entry.id] = self.text_of(entry)
        updates = {ref: _update(self._find(catalog, ref)) for ref in admission.outside_refs(batch, issues)}
        outside = {
            r: Outside(u.state, u.title) if isinstance(u, IssueUpdate) else Outside() for r, u in updates.items()
        }
        notes = [] if batch.tasks else [f"{one_line(self.place.name)} is read as {self.layout}"]
        notes += warnings + [f"left out {_shortened_list(ids)}: {why}" for why, ids in left_out.items()]
        passed = [Path(entry.source).name for entry in catalog.entries if entry.is_note] + list(catalog.others)
        if passed and not named:
            verb = "is" if len(passed) == 1 else "are"
            notes.append(f"passed over {len(passed):,} that {verb} no task: {_shortened_list(passed)}")
        return Plan(tuple(issues), texts, outside, tuple(notes))


def _shortened_list(names: list[str]) -> str:
    more = len(names) - _MOST_LISTED
    return ", ".join(one_line(name, 80) for name in names[:_MOST_LISTED]) + (f" and {more:,} more" if more > 0 else "")


def _update(entry: CatalogEntry | None) -> IssueUpdate | Unknown:
    if entry is None:
        return IssueUpdate(IssueState.GONE)
    if entry.error:
        return Unknown(entry.error)
    return IssueUpdate(_state(entry), entry.title)


def _state(entry: CatalogEntry) -> IssueState:
    return {Meaning.DONE: IssueState.CLOSED, Meaning.DROPPED: IssueState.NOT_PLANNED}.get(
        entry.meaning, IssueState.OPEN
    )
