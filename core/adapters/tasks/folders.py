"""A folder of tasks as a source of work: a file for each task, or a folder for each feature."""

from collections import Counter
from collections.abc import Callable
from functools import partial
from pathlib import Path

from paneward.core.adapters.storage.workspace import Area
from paneward.core.adapters.system.files import stamp, stamps_below
from paneward.core.adapters.tasks import entries, new_tasks, task_files, trackers
from paneward.core.adapters.tasks.catalog import Catalog, CatalogEntry
from paneward.core.adapters.tasks.places import inside_repo
from paneward.core.adapters.tasks.source import LocalTasks
from paneward.core.adapters.tasks.task_files import GOAL
from paneward.core.model.errors import UserError
from paneward.core.parsing import task_names
from paneward.core.parsing.selection import check_size
from paneward.core.parsing.statuses import Meaning, StatusPlace

_FEATURE_FILES = ("spec.md", "plan.md", "design.md", "requirements.md", "proposal.md")


def features_in(folder: Path) -> dict[Path, Path]:
    """Each feature folder, with its list of boxes. The folder may be one itself."""
    inside = task_files.visible(folder)
    found = {
        path: own
        for path in inside
        if path.is_dir() and path.name not in entries.ARCHIVES and not (path / GOAL).exists()
        if (own := entries.list_in(path))
    }
    check_size(len(found))
    if not found and (own := entries.list_in(folder)) and any(path.name in _FEATURE_FILES for path in inside):
        return {folder: own}
    return found


class TaskFiles(LocalTasks):
    layout = "a file for each task"

    def __init__(self, area: Area, place: Path) -> None:
        super().__init__(area, place)
        self._read: dict[Path, tuple[object, CatalogEntry]] = {}
        self._last: tuple[object, Catalog] = (None, Catalog([]))

    def catalog(self) -> Catalog:
        """What is there now. Each dispatch asks, so a folder is read again only once it has changed."""
        version = (self.area.config.verify, stamps_below(str(self.place), depth=2))
        known, present = self._last
        if version != known or any(entry.error for entry in present.entries):
            self._last = (version, present := self._present())
        return Catalog([*present.entries, *entries.archived(self.place)], present.others)

    def _present(self) -> Catalog:
        earlier, now = self._read, {}

        def cached(path: Path, task_id: str, read: Callable[[], CatalogEntry]) -> CatalogEntry:
            version = (task_id, self.area.config.verify, path.exists() and stamp(path.stat()))
            known = earlier.get(path)
            now[path] = known if known and known[0] == version and not known[1].error else (version, read())
            return now[path][1]

        files = [
            cached(p, i, partial(entries.of_file, self.area, i, p)) for i, p in task_files.find(self.place).items()
        ]
        features = [cached(own, "", partial(entries.of_feature, p, own)) for p, own in features_in(self.place).items()]
        self._read = now
        is_note = self._note_detector(files)
        files = [entry.but(is_note=True) if is_note(entry) else entry for entry in files]
        # A file keeps its id beside a folder of the same name.
        ids = {entry.id for entry in files}
        features = [entry.but(id=f"{entry.id}-folder") if entry.id in ids else entry for entry in features]
        features.sort(key=lambda entry: task_files.order(entry.id))
        paths = [Path(entry.source) for entry in (*files, *features)]
        taken = {path.parent if path.name == GOAL else path for path in paths}
        others = [path for path in task_files.visible(self.place) if path not in taken]
        return Catalog([*files, *features], [f"{path.name}/" if path.is_dir() else path.name for path in others])

    def _note_detector(self, files: list[CatalogEntry]) -> Callable[[CatalogEntry], bool]:
        """Make the test for notes, which are known by their names or by breaking the convention of the tasks."""

        def prefix(entry: CatalogEntry) -> str | None:
            found = task_names.short(Path(entry.source).stem)
            return found[0].lower() if found else None

        def has_status(entry: CatalogEntry) -> bool:
            return bool(entry.file and entry.file.form not in (None, StatusPlace.STRAY))

        numbered = Counter(prefix(entry) for entry in files if prefix(entry) is not None)
        stated = Counter(prefix(entry) for entry in files if prefix(entry) is not None and has_status(entry))
        usual = {name for name, count in stated.items() if count >= 3 and count * 2 > numbered[name]}
        shorts = Counter(task_names.short(Path(entry.source).stem) for entry in files)

        def is_note(entry: CatalogEntry) -> bool:
            path = Path(entry.source)
            if path.name == GOAL:
                return False
            short = task_names.short(path.stem)
            if task_names.is_note(path.stem) or (short and shorts[short] > 1 and task_names.is_companion(path.stem)):
                return True
            is_marked = entry.file is None or entry.file.lists_dependencies or has_status(entry)
            return bool(usual) and prefix(entry) not in usual and (not is_marked or entry.meaning is Meaning.UNKNOWN)

        return is_note

    def text_of(self, entry: CatalogEntry) -> str:
        file = entry.require_file()
        if not entry.source.endswith("/"):
            return file.text
        folder = inside_repo(self.area, Path(entry.source)) or entry.source.rstrip("/")
        own = f"{folder}/{Path(file.path).name}"
        return (
            f"The task is the whole folder {folder}/. Read all its files first. Then work through {own}, and tick "
            "each box there (`[x]`) as you finish it. Every box that is not marked optional must be ticked in the "
            f"end; remove none.\n\n{own}:\n\n{file.text}"
        )

    def write_new(self, text: str) -> str:
        self.place.mkdir(parents=True, exist_ok=True)
        source = self._write(self.catalog(), text)
        return self.catalog().by_source[source].id

    def _write(self, catalog: Catalog, text: str) -> str:
        used = {task_names.key(path.name) for path in self.area.issue_folder("any").parent.glob("*")}
        return str(new_tasks.write_file(self.place, catalog, text, used))

    def no_tasks(self) -> UserError:
        if tracker := trackers.found_in(self.place):
            return trackers.refusal(tracker)
        inner = [path for path in task_files.visible(self.place) if path.is_dir() and _holds_tasks(path)]
        return UserError(
            f"{self.place} holds no task; "
            + (f"try --tasks {' or '.join(map(str, inner[:3]))}; " if inner else "")
            + "a task is 12-add-login.md, name.md, name/GOAL.md or name/tasks.md"
        )


def _holds_tasks(folder: Path) -> bool:
    is_named_so = folder.name in ("tasks", "issues", "stories", "tickets")
    return (
        is_named_so
        or any(folder.glob("[0-9]*.md"))
        or any(folder.glob(f"*/{entries.TASKS}"))
        or (folder / "issues").is_dir()
    )


class FeatureFolders(TaskFiles):
    layout = "a folder for each feature"

    def _note_detector(self, files: list[CatalogEntry]) -> Callable[[CatalogEntry], bool]:
        return lambda entry: Path(entry.source).name != GOAL

    def _write(self, catalog: Catalog, text: str) -> str:
        if f"{self.place}/" in catalog.by_source:
            raise UserError(f"{self.place} is a single feature; run --tasks {self.place.parent} to add another")
        return f"{new_tasks.write_feature(self.place, catalog, text)}/"
