"""A folder of tasks as a source of work: a file for each task, or a folder for each feature."""

import contextlib
from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path

from paneward.core.adapters.storage.workspace import Area
from paneward.core.adapters.system.files import stamp, stamps_below
from paneward.core.adapters.tasks import entries, new_tasks, note_files, places, task_files
from paneward.core.adapters.tasks.catalog import Catalog, CatalogEntry
from paneward.core.adapters.tasks.goals import GoalFiles
from paneward.core.adapters.tasks.markdown_tasks import MarkdownTasks
from paneward.core.adapters.tasks.task_files import GOAL
from paneward.core.model.errors import UserError
from paneward.core.model.issue import Issue
from paneward.core.model.notes import Handling, ItemNote
from paneward.core.parsing import task_names
from paneward.core.parsing.selection import check_size
from paneward.core.parsing.statuses import Meaning
from paneward.core.ports import Edit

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


class TaskFiles(MarkdownTasks):
    layout = "a file for each task"
    is_list = False

    def __init__(self, area: Area, place: Path) -> None:
        super().__init__(area, place)
        self._read: dict[Path, tuple[object, CatalogEntry]] = {}
        self._last: tuple[object, Catalog] = (None, Catalog([]))

    @property
    def paths(self) -> list[Path]:
        return [self.place, *(self.place.parent / name for name in entries.ARCHIVES)]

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

        found, clashes = task_files.find(self.place)
        files = [cached(path, name, partial(entries.of_file, self.area, name, path)) for path, name in found.items()]
        files = [e.but(error=clashes[p]) if p in clashes and e.file else e for p, e in zip(found, files, strict=True)]
        features = [cached(own, "", partial(entries.of_feature, p, own)) for p, own in features_in(self.place).items()]
        self._read = now
        files = self._sorted_out(files)
        # A file keeps its id beside a folder of the same name.
        ids = {entry.id for entry in files}
        features = [entry.but(id=f"{entry.id}-folder") if entry.id in ids else entry for entry in features]
        features.sort(key=lambda entry: task_files.order(entry.id))
        paths = [Path(entry.source) for entry in (*files, *features)]
        taken = {path.parent if path.name == GOAL else path for path in paths}
        others = [_passed_over(path) for path in task_files.visible(self.place) if path not in taken]
        return Catalog(_without_copies([*files, *features]), others)

    def _sorted_out(self, files: list[CatalogEntry]) -> list[CatalogEntry]:
        return note_files.sorted_out(self.place, files)

    def text_of(self, entry: CatalogEntry) -> str:
        file = entry.require_file()
        if not entry.source.endswith("/"):
            return file.text
        folder = places.inside_repo(self.area, Path(entry.source)) or entry.source.rstrip("/")
        own = f"{folder}/{Path(file.path).name}"
        return (
            f"The task is the whole folder {folder}/. Read all its files first. Then work through {own}, and tick "
            "each box there (`[x]`) as you finish it. Every box that is not marked optional must be ticked in the "
            f"end; remove none.\n\n{own}:\n\n{file.text}"
        )

    def as_in_worktree(self, issue: Issue, entry: CatalogEntry) -> CatalogEntry:
        own = issue.checkout.start and entry.source.endswith("/") and GoalFiles(self.area).own_file(issue)
        return entry.but(source=f"{Path(entry.source).with_name(Path(own).name)}/") if own else entry

    def is_unchanged_since_run(self, entry: CatalogEntry) -> bool:
        """A feature's text begins with its folder's name, which is no part of what is asked."""
        if entry.source.endswith("/"):
            return (self.store.text(entry.id) or "").endswith(f":\n\n{entry.require_file().text}")
        return super().is_unchanged_since_run(entry)

    def marks(self, issue: Issue) -> Mapping[Path, Edit]:
        return super().marks(issue.but(task=issue.task.but(source=self._present_source(issue))))

    def _present_source(self, issue: Issue) -> str:
        """Where it is now. The folder is read only if its file is gone, or has another title."""
        source = issue.task.source
        with contextlib.suppress(UserError):
            if Path(source).is_dir() or task_files.read(issue.id, Path(source)).title == issue.title:
                return source
        with contextlib.suppress(UserError):
            entry = self.catalog().as_known_to({issue.id: issue.task}).by_id.get(issue.id)
            return entry.source if entry and not entry.is_archived else source
        return source

    def write_new(self, text: str) -> str:
        self.place.mkdir(parents=True, exist_ok=True)
        source = self._write(self.catalog(), text)
        return self.catalog().by_source[source].id

    def _write(self, catalog: Catalog, text: str) -> str:
        used = {task_names.key(path.name) for path in self.area.issue_folder("any").parent.glob("*")}
        return str(new_tasks.write_file(self.place, catalog, text, used))

    def no_tasks(self) -> UserError:
        if tracker := next((path for kind in ("jsonl", "json") for path in sorted(self.place.glob(f"*.{kind}"))), None):
            return not_markdown(tracker)
        inner = [path for path in task_files.visible(self.place) if path.is_dir() and _holds_tasks(path)]
        return UserError(
            f"{self.place} holds no task; "
            + (f"try --tasks {' or '.join(map(str, inner[:3]))}; " if inner else "")
            + "a task is 12-add-login.md, name.md, name/GOAL.md or name/tasks.md"
        )


def _passed_over(path: Path) -> ItemNote:
    if not path.is_dir():
        return ItemNote(path.name, "no task", Handling.PASSED_OVER)
    may_hold_tasks = path.name not in entries.ARCHIVES and _holds_tasks(path)
    why = "may hold tasks, but folders within are not searched; give one to --tasks" if may_hold_tasks else "no task"
    return ItemNote(f"{path.name}/", why, Handling.PASSED_OVER)


def _without_copies(found: list[CatalogEntry]) -> list[CatalogEntry]:
    """Hold a folder that repeats a finished one. A merge brings back one that was renamed while it was uncommitted."""
    folders = [entry for entry in found if entry.fingerprint and entry.source.endswith(("/", f"/{GOAL}"))]
    done = {entry.fingerprint: entry for entry in folders if entry.meaning is Meaning.DONE}
    copies = {
        entry.source: entry.but(meaning=Meaning.HELD, why=f"it is a copy of {other.id}, which is done")
        for entry in folders
        if (other := done.get(entry.fingerprint)) and entry.meaning is Meaning.OPEN
        if entry.title == other.title or entry.title == entry.id
    }
    return [copies.get(entry.source, entry) for entry in found]


def not_markdown(path: Path) -> UserError:
    if path.suffix == ".json":
        return UserError(f"{path.parent} holds no Markdown task; if {path.name} lists tasks, use --tasks {path}")
    return UserError(f"{path} is in no form that --tasks reads; have --tasks-command print its tasks as a JSON list")


def _holds_tasks(folder: Path) -> bool:
    is_named_so = folder.name in (*note_files.TASK_FOLDERS, "tracks")
    return (
        is_named_so
        or any(task_names.short(path.stem) or path.stem[0].isdecimal() for path in folder.glob("*.md"))
        or any(folder.glob(f"*/{entries.TASKS}"))
        or (folder / "issues").is_dir()
    )


class FeatureFolders(TaskFiles):
    layout = "a folder for each feature"

    def _sorted_out(self, files: list[CatalogEntry]) -> list[CatalogEntry]:
        why = "beside features, a loose file is a note; name one to run it"
        return [entry if Path(entry.source).name == GOAL else entry.but(note=why) for entry in files]

    def _write(self, catalog: Catalog, text: str) -> str:
        if f"{self.place}/" in catalog.by_source:
            raise UserError(f"{self.place} is a single feature; run --tasks {self.place.parent} to add another")
        return f"{new_tasks.write_feature(self.place, catalog, text)}/"
