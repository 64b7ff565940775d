"""Reading a task file, a feature folder or an archived task into an entry of the catalog."""

import hashlib
import re
from pathlib import Path

from paneward.core.adapters.storage.workspace import Area
from paneward.core.adapters.system.files import stamp
from paneward.core.adapters.tasks import renames, task_files
from paneward.core.adapters.tasks.catalog import CatalogEntry
from paneward.core.adapters.tasks.task_files import GOAL, TaskFile
from paneward.core.model.errors import UserError
from paneward.core.model.text import one_line
from paneward.core.parsing import boxes, statuses, task_names
from paneward.core.parsing.statuses import Meaning, StatusPlace
from paneward.core.rules.lifecycle.prompts import fill

TASKS = "tasks.md"
PLAN = "plan.md"
ARCHIVES = ("archive", "archived", "completed", "done", "closed")
_HEADING_LABEL = re.compile(r"(?i)^(?:implementation )?(?:tasks?(?: list)?|plan|checklist)\s*(?:$|[:：–—-]\s*)")


def words_for_done(area: Area, task_id: str, path: Path) -> tuple[str, ...]:
    """The words of `verify.status` that mean done in this file. Outside a goal file, ACTIVE means under way."""
    verify = area.config.verify
    is_goal = path.name == GOAL or (
        verify.file and path.as_posix().endswith("/" + str(Path(fill(verify.file, {"id": task_id, "area": area.name}))))
    )
    return verify.status if is_goal else tuple(word for word in verify.status if word.casefold() != "active")


def aliases(stem: str) -> tuple[str, ...]:
    """Other spellings of its number. Backlog.md keeps `task-3` in dependencies after the prefix has changed."""
    if date := task_names.DATE.match(stem):
        return stem[date.end() :], stem[:10]
    prefix, number = task_names.short(stem) or ("", "")
    return (prefix + number, number, f"task-{number}", stem[len(prefix + number) :].strip("-_ .")) if number else ()


def with_status(entry: CatalogEntry, file: TaskFile, verified: tuple[str, ...] = ()) -> CatalogEntry:
    meaning, word = statuses.meaning(file.status, verified), one_line(file.status or "", 60)
    if file.form is StatusPlace.STRAY:
        why = f'"Status: {word}" stands within a section, and is not taken for its own; put that below the title'
        return entry.but(why=why if meaning.is_finished or meaning is Meaning.HELD else "")
    if meaning is Meaning.UNKNOWN:
        return entry.but(
            meaning=meaning, why=f'its status "{word}" is no word that paneward knows, so it counts as open'
        )
    return entry if meaning is Meaning.OPEN else entry.but(meaning=meaning, why=f"its status is {word}")


def of_file(area: Area, task_id: str, path: Path) -> CatalogEntry:
    is_goal = path.name == GOAL
    names = (task_files.first_id(path), *(() if is_goal else (path.name, path.stem)))
    spellings = aliases(path.parent.name if is_goal else path.stem)
    entry = CatalogEntry(task_id, str(path), None, names=names, aliases=spellings, fingerprint="")
    try:
        task_files.check_name(task_id, path)
        file = task_files.read(task_id, path)
    except UserError as error:
        return entry.but(id=one_line(task_id), error=str(error))
    stated = file.stated_id or ""
    entry = entry.but(
        # Backlog.md writes TASK-3 in a file that it names task-3.
        id=stated if stated.lower() == task_id.lower() and task_id != names[0] else task_id,
        file=file,
        fingerprint=renames.fingerprint(file),
        aliases=tuple(filter(None, (*entry.aliases, stated, file.title))),
    )
    return with_status(entry, file, words_for_done(area, task_id, path))


def list_in(folder: Path) -> Path | None:
    """A feature folder's list of boxes: its tasks.md, or else the plan.md beside a spec.md."""
    if found := next((path for name in (TASKS, "TASKS.md", "Tasks.md") if (path := folder / name).is_file()), None):
        return found
    has_plan = (folder / PLAN).is_file() and (folder / "spec.md").is_file()
    return folder / PLAN if has_plan and not any(task_names.short(path.stem) for path in folder.glob("*.md")) else None


def digest(entry: CatalogEntry) -> str:
    """A hash of a feature folder's files, besides its list of boxes; "" for any other task."""
    if not entry.source.endswith("/"):
        return ""
    folder = Path(entry.source)
    files = sorted(path for path in folder.rglob("*") if path.is_file() and path != list_in(folder))
    return hashlib.sha256(repr([(path, stamp(path.stat())) for path in files]).encode()).hexdigest()[:20]


def of_feature(folder: Path, path: Path) -> CatalogEntry:
    entry = CatalogEntry(folder.name, f"{folder}/", None, aliases=aliases(folder.name), fingerprint="")
    try:
        task_files.check_name(folder.name, folder)
        file = task_files.read(folder.name, path)
        with task_files.reading(path):
            required = boxes.required(file.text)
    except UserError as error:
        return entry.but(id=one_line(entry.id), error=str(error))
    has_own_title = re.search(r"(?m)^# ", file.body) or file.title not in file.body
    file = file.but(title=(has_own_title and _HEADING_LABEL.sub("", file.title)) or folder.name)
    entry = entry.but(file=file, fingerprint=renames.fingerprint(file))
    if required and all(box.is_ticked for box in required):
        return entry.but(meaning=Meaning.DONE, why="its required boxes are ticked")
    # Its boxes say whether it is done. A status in the body is often that of the list, as in "Status: Complete".
    stated = with_status(entry, file)
    if stated.meaning is Meaning.DROPPED or (file.form is StatusPlace.FRONTMATTER and stated.meaning is Meaning.DONE):
        return stated
    if required or path.name == PLAN:
        return entry
    return entry.but(meaning=Meaning.HELD, why=f"its {path.name} has no box to tick")


def archived(folder: Path) -> list[CatalogEntry]:
    """Finished tasks that their tool has moved into a folder below or beside this one. None is read."""
    places = [folder / name for name in ARCHIVES]
    places += [folder.parent / name / inner for name in ARCHIVES for inner in ("", folder.name)]
    found = []
    for place in places:
        for path in task_files.visible(place) if place != folder and place.is_dir() else ():
            if path.suffix.lower() in task_files.SUFFIXES or (path.is_dir() and place.parent == folder):
                stem = path.name if path.is_dir() else path.stem
                name = stem.partition(" - ")[0]
                entry = CatalogEntry(name, str(path), None, Meaning.DONE, is_archived=True)
                found.append(entry.but(names=(path.name, stem), aliases=aliases(stem)))
    return found
