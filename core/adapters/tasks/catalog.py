"""All that a folder or a checklist holds, and the names by which people mean each task."""

from collections.abc import Callable, Iterable, Sequence
from functools import cached_property
from pathlib import PurePath
from urllib.parse import unquote

from paneward.core.adapters.tasks.task_files import GOAL, TaskFile
from paneward.core.model.errors import UserError
from paneward.core.model.issue import Issue
from paneward.core.model.record import Record
from paneward.core.parsing.statuses import Meaning
from paneward.core.parsing.task_names import key, short


class CatalogEntry(Record, frozen=True):
    id: str
    source: str
    """A file's path; a feature folder's, with a / at its end; or a checklist's, with # and the item's anchor."""
    file: TaskFile | None
    meaning: Meaning = Meaning.OPEN
    why: str = ""
    """Why it is finished or held, or what is odd about it."""
    names: tuple[str, ...] = ()
    """Exact names besides its id."""
    aliases: tuple[str, ...] = ()
    """Looser names, which count only where no other task has them."""
    is_note: bool = False
    is_archived: bool = False
    """It was moved away when it was finished, and is known only so that others may depend on it."""
    error: str = ""

    @property
    def title(self) -> str:
        return self.file.title if self.file else self.id

    def require_file(self) -> TaskFile:
        if self.file is None:
            raise UserError(self.error or f"{self.source} is archived; move it back to run it")
        return self.file


class Catalog:
    def __init__(self, entries: Sequence[CatalogEntry], others: Sequence[str] = ()) -> None:
        """Index the entries. `others` are the names of what is there and can be no task."""
        self.entries = entries
        self.others = others
        self.by_source = {entry.source: entry for entry in entries}
        self.by_id = {entry.id: entry for entry in reversed(entries)}

    @property
    def tasks(self) -> list[CatalogEntry]:
        return [entry for entry in self.entries if not (entry.is_note or entry.is_archived)]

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

    def entry_of(self, issue: Issue) -> CatalogEntry | None:
        """The issue's entry, even after its file was renamed, as some tools do with each new title."""
        return self.by_source.get(issue.task.source) or self.by_id.get(issue.id)

    def as_known_to(self, issues: Iterable[Issue]) -> "Catalog":
        """This catalog with the batch's ids, which may be from a day when the folder held other files."""
        known = {entry.source: issue for issue in issues if (entry := self.entry_of(issue))}

        def renamed(entry: CatalogEntry) -> CatalogEntry:
            issue = known.get(entry.source)
            return entry.but(id=issue.id, names=(entry.id, *entry.names), is_note=False) if issue else entry

        return Catalog([renamed(entry) for entry in self.entries], self.others)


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
