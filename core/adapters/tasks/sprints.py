"""BMAD's stories as a source of work: sprint-status.yaml says which there are, and which are done."""

import contextlib
from collections import Counter
from collections.abc import Mapping
from functools import partial
from pathlib import Path

from paneward.core.adapters.storage.workspace import Area
from paneward.core.adapters.system.files import read_document
from paneward.core.adapters.tasks import entries, places, task_files
from paneward.core.adapters.tasks.catalog import Catalog, CatalogEntry
from paneward.core.adapters.tasks.folders import TaskFiles
from paneward.core.adapters.tasks.task_files import TaskFile
from paneward.core.adapters.tasks.unpulled import Move
from paneward.core.model.errors import UserError
from paneward.core.model.issue import Issue
from paneward.core.model.text import one_line
from paneward.core.parsing import sprint_status, statuses, task_names
from paneward.core.parsing.selection import check_size
from paneward.core.parsing.sprint_status import number
from paneward.core.parsing.statuses import Meaning
from paneward.core.ports import Edit

FILE = "sprint-status.yaml"


def status_file(folder: Path) -> Path | None:
    """The folder's own, or the one above a folder of stories."""
    beside = [folder / FILE, folder.parent / FILE] if folder.name == "stories" else [folder / FILE]
    return next((path for path in beside if path.is_file()), None)


def stories_folder(area: Area, place: Path, status: Path) -> Path:
    """The first to hold a numbered file: the place that was given, the usual ones, and the one that the file names."""
    folders = [place, status.parent, status.parent / "stories"]
    with contextlib.suppress(UserError):
        if location := sprint_status.story_location(_text(status)):
            folders.append(area.folder / location)
    usual = place if place.is_dir() else status.parent
    return next((each for each in folders if any(task_names.short(path.stem) for path in each.glob("*.md"))), usual)


def _text(status: Path) -> str:
    with task_files.reading(status):
        return read_document(status)


class Sprint(TaskFiles):
    layout = f"the stories of {FILE}"

    def __init__(self, area: Area, place: Path, status: Path) -> None:
        super().__init__(area, place)
        self.status = status

    @property
    def paths(self) -> list[Path]:
        return [*super().paths, self.status]

    def copy_at(self, move: Move) -> "Sprint":
        return Sprint(self.area, move(self.place), move(self.status))

    def catalog(self) -> Catalog:
        files, stories = super().catalog(), sprint_status.stories(_text(self.status))
        if not stories:
            raise UserError(f"{self.status} lists no story; write `1-1-login: ready-for-dev` under development_status")
        check_size(len(stories))
        numbers = Counter(map(number, stories))
        by_stem = {Path(entry.source).stem: entry for entry in files.entries if not entry.is_archived}
        # A story's file may be named after an earlier title.
        by_number = {number(stem): e for stem, e in by_stem.items() if stem not in stories and not e.is_note}
        found = []
        for key, story in stories.items():
            has_number = numbers[number(key)] == 1
            entry = by_stem.get(key) or (by_number.get(number(key)) if has_number else None)
            found.append(self._story(key, number(key) if has_number else key, story.word, entry))
        listed, why = {entry.source for entry in found}, f"not in {FILE}; name one to run it"
        rest = [entry for entry in files.entries if entry.source not in listed]
        ids = {entry.id for entry in found}
        rest = [entry.but(id=Path(entry.source).stem) if entry.id in ids else entry for entry in rest]
        others = [note for note in files.others if note.name != FILE]
        return Catalog([*found, *(e if e.is_archived else e.but(note=why) for e in rest)], others)

    def _story(self, key: str, story_id: str, word: str, entry: CatalogEntry | None) -> CatalogEntry:
        """Of the two statuses, the one that is further on counts."""
        meaning, why = statuses.meaning(word), f"{FILE} has it as {one_line(word, 60)}"
        if entry is None:
            blank = TaskFile(story_id, "", one_line(key), "", "", is_empty=True)
            entry = CatalogEntry(one_line(story_id), f"{self.status}#{key}", blank, aliases=entries.aliases(key))
            why = why if meaning.is_finished else "it has no story file yet"
            return entry.but(meaning=meaning if meaning.is_finished else Meaning.HELD, why=why)
        entry = entry.but(id=one_line(story_id), note="", doubt="", error="" if entry.file else entry.error)
        if meaning.is_finished or (meaning is not Meaning.OPEN and not entry.meaning.is_finished):
            return entry.but(meaning=meaning, why=why)
        return entry

    def text_of(self, entry: CatalogEntry) -> str:
        return f"{super().text_of(entry)}\n\n{places.leave_alone(self.area, self.status)}"

    def marks(self, issue: Issue) -> Mapping[Path, Edit]:
        ((path, edit),) = super().marks(issue).items()
        return {path: edit, self.status: partial(sprint_status.mark_done, stem=path.stem)}

    def write_new(self, text: str) -> str:
        raise UserError(f"paneward adds no story to {self.status}; make it with BMAD, then run `paneward add ID`")
