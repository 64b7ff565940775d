"""All that a folder or a checklist holds, and the names by which people mean each task."""

from collections.abc import Callable, Container, Iterable, Mapping, Sequence
from functools import cached_property
from pathlib import PurePath
from urllib.parse import unquote

from paneward.core.adapters.tasks import renames
from paneward.core.adapters.tasks.renames import Identity
from paneward.core.adapters.tasks.task_files import GOAL, TaskFile
from paneward.core.model.errors import UserError
from paneward.core.model.issue import Task
from paneward.core.model.notes import Handling, ItemNote
from paneward.core.model.record import Record
from paneward.core.parsing.statuses import Meaning
from paneward.core.parsing.task_names import key, short


class CatalogEntry(Record, frozen=True):
    id: str
    source: str
    """A file's path; a feature folder's, with a / at its end; a list's, with # and an anchor; or a URL."""
    file: TaskFile | None
    meaning: Meaning = Meaning.OPEN
    why: str = ""
    """Why it is finished or held, or what is odd about it."""
    names: tuple[str, ...] = ()
    """Exact names besides its id."""
    aliases: tuple[str, ...] = ()
    """Looser names, which count only where no other task has them."""
    fingerprint: str | None = None
    """Knows it again under another name. None where its id is its own, as in a list."""
    note: str = ""
    """Why it is taken for a note, and no task."""
    doubt: str = ""
    """Why it may be a note, or done, though it runs."""
    is_archived: bool = False
    """It was moved away when it was finished, and is known only so that others may depend on it."""
    error: str = ""
    """Why it cannot run. If it has a `file` all the same, naming it runs it."""

    @property
    def is_note(self) -> bool:
        return bool(self.note)

    @property
    def title(self) -> str:
        return self.file.title if self.file else self.id

    def require_file(self) -> TaskFile:
        if self.file is None:
            raise UserError(self.error or f"{self.source} is archived; move it back to run it")
        return self.file


class Catalog:
    def __init__(self, entries: Sequence[CatalogEntry], others: Sequence[ItemNote] = ()) -> None:
        """Index the entries. `others` name what is there and can be no task."""
        self.entries = entries
        self.others = others
        self.by_source = {entry.source: entry for entry in entries}
        self.by_id = {entry.id: entry for entry in reversed(entries)}
        self.renumbered: dict[str, CatalogEntry] = {}
        """Tasks that a batch knows by another id, by the key of the one that their files now have."""

    @property
    def tasks(self) -> list[CatalogEntry]:
        return [entry for entry in self.entries if not (entry.is_note or entry.is_archived)]

    @property
    def passed_over(self) -> list[ItemNote]:
        notes = (entry for entry in self.entries if entry.is_note)
        return [*(ItemNote(PurePath(e.source).name, e.note, Handling.PASSED_OVER) for e in notes), *self.others]

    @cached_property
    def subtasks(self) -> dict[str, list[CatalogEntry]]:
        """By their parent's id."""
        found: dict[str, list[CatalogEntry]] = {}
        for entry in self.tasks:
            name = entry.file and entry.file.parent
            if name and (parent := self.renumbered.get(key(name)) or self.find(name)):
                found.setdefault(parent.id, []).append(entry)
        return found

    @cached_property
    def exact(self) -> dict[str, CatalogEntry]:
        present = [entry for entry in self.entries if not entry.is_archived]
        names = {name: found[0] for name, found in _index(present, str).items() if len(found) == 1}
        return names | {key(e.id): e for e in present if e.id.isdecimal()} | {e.id: e for e in present}

    @cached_property
    def _loose(self) -> list[dict[str, list[CatalogEntry]]]:
        notes, archived = [e for e in self.entries if e.is_note], [e for e in self.entries if e.is_archived]
        groups = (self.tasks, archived, notes)
        return [_index(group, key, with_aliases=with_aliases) for with_aliases in (False, True) for group in groups]

    @cached_property
    def _prefixes(self) -> set[str]:
        return {"", "task"} | {_prefix(name) for entry in self.tasks for name in (entry.id, *entry.aliases[:1])}

    def could_be_task(self, name: str) -> bool:
        """Whether it has the form of the ids here, unlike S3 or react."""
        return name.endswith(".md") or "#" in name or _prefix(name) in self._prefixes - {"?"}

    def candidates(self, name: str) -> list[CatalogEntry]:
        """What an id, a number, a title, a path or a link's target may mean."""
        if found := self.exact.get(name):
            return [found]
        path = PurePath(unquote(name).strip("[]").partition(".md#")[0])
        last = path.parent.name if path.name in (GOAL, "tasks.md", "spec.md", "proposal.md") else path.name
        forms = [key(form) for form in (name, last) if form]
        return next((index[form] for index in self._loose for form in forms if form in index), [])

    def find(self, name: str) -> CatalogEntry | None:
        found = self.candidates(name)
        return found[0] if len(found) == 1 or (found and all(e.meaning.is_finished for e in found)) else None

    def _pair(self, tasks: Mapping[str, Task], closed: Container[str], *, by_id: bool = True) -> dict[int, str]:
        return renames.pair(
            (Identity(i, t.source, t.title, None if i in closed else t.fingerprint) for i, t in tasks.items()),
            (Identity(e.id, e.source, e.title, e.fingerprint, e.meaning.is_finished) for e in self.entries),
            by_id=by_id,
        )

    def sources(self, tasks: Mapping[str, Task], closed: Container[str]) -> dict[str, str]:
        """Where each task is now. A file that has only its number in common with one is another task."""
        pairs = self._pair(tasks, closed, by_id=False)
        found = {task_id: self.entries[index] for index, task_id in pairs.items()}
        found |= {entry.id: entry for entry in self.tasks if entry.fingerprint is None and entry.id in tasks}
        return {task_id: entry.source for task_id, entry in found.items() if not entry.is_archived}

    def as_known_to(self, tasks: Mapping[str, Task], closed: Container[str] = ()) -> "Catalog":
        """This catalog with a batch's ids, which may be from a day when the files had other names.

        `closed` are tasks that have been seen finished or gone. A file that is like one of those is a new task.
        """
        if not tasks:
            return self
        ids = self._pair(tasks, closed)
        taken = set(ids.values())
        found, renumbered = [], {}
        for index, entry in enumerate(self.entries):
            task_id = ids.get(index) or _free_id(entry, taken)
            if task_id != entry.id:
                renumbered[key(entry.id)] = entry = entry.but(id=task_id, names=(entry.id, *entry.names))
            is_known = index in ids and (entry.note or (entry.error and entry.file))
            found.append(entry.but(note="", error="" if entry.file else entry.error) if is_known else entry)
        catalog = Catalog(found, self.others)
        catalog.renumbered = {name: catalog.by_id[e.id] for name, e in renumbered.items() if not e.is_archived}
        return catalog


def _free_id(entry: CatalogEntry, taken: set[str]) -> str:
    """Its own id, unless a task of the batch has kept that from an earlier name."""
    task_id = entry.id
    while task_id in taken:
        task_id += "-new"
    return task_id


def _prefix(name: str) -> str:
    return found[0].rstrip("-_").casefold() if (found := short(name)) else "?"


def _index(
    entries: Iterable[CatalogEntry], normal: Callable[[str], str], *, with_aliases: bool = False
) -> dict[str, list[CatalogEntry]]:
    index: dict[str, list[CatalogEntry]] = {}
    for entry in entries:
        for name in {normal(name) for name in (entry.aliases if with_aliases else (entry.id, *entry.names))}:
            index.setdefault(name, []).append(entry)
    return index
