"""What every layout of Markdown tasks does as a source of work."""

import os
from abc import abstractmethod
from collections.abc import Mapping
from functools import cache, partial
from pathlib import Path

from paneward.core.adapters.git.repo import Git
from paneward.core.adapters.storage.workspace import Area
from paneward.core.adapters.system.threads import in_thread
from paneward.core.adapters.tasks import edges, entries, marking, places, task_files
from paneward.core.adapters.tasks.catalog import Catalog, CatalogEntry
from paneward.core.adapters.tasks.goals import list_of
from paneward.core.adapters.tasks.source import LocalTasks
from paneward.core.adapters.tasks.unpulled import Move
from paneward.core.model.issue import Dependency, Issue
from paneward.core.model.text import one_line
from paneward.core.parsing.task_names import key
from paneward.core.ports import Edit


class MarkdownTasks(LocalTasks):
    layout: str

    def __init__(self, area: Area, place: Path) -> None:
        super().__init__(area, str(place))
        self.place = place

    @abstractmethod
    def catalog(self) -> Catalog: ...

    @property
    def reading(self) -> str:
        return f"{one_line(self.place.name)} is read as {self.layout}"

    @property
    def paths(self) -> list[Path]:
        return [self.place]

    def copy_at(self, move: Move) -> LocalTasks:
        return type(self)(self.area, move(self.place))

    async def load(self) -> Catalog:
        return await in_thread(self.catalog)

    def dependencies(self, catalog: Catalog, entry: CatalogEntry) -> tuple[tuple[Dependency, ...], list[str]]:
        return edges.read(catalog, cache(partial(self.find, catalog)), entry, self.name)

    def find(self, catalog: Catalog, name: str) -> CatalogEntry | None:
        """A path may lead to another folder's task with the same file name."""
        if "/" in name and name.endswith(task_files.SUFFIXES) and len(name) < 250:
            for folder in (self.place, *self.place.parents[:5]):
                if (path := (folder / name).resolve()).is_file() and path.parent != self.place:
                    known = catalog.by_source.get(str(path)) or catalog.by_source.get(f"{path.parent}/")
                    other = known or entries.of_file(self.area, name, path)
                    has_status = other.file and other.file.status
                    return other if known else other.but(id=name, note="" if has_status else "it has no status")
        return catalog.renumbered.get(key(name)) or catalog.find(name)

    def marks(self, issue: Issue) -> Mapping[Path, Edit]:
        path = list_of(issue) or places.file_of(issue)[0]
        return {path: partial(marking.marked, self.area, issue)} if path.is_absolute() else {}

    async def was_removed(self, issue: Issue) -> bool:
        """`git clean` takes all untracked files, and only those."""
        path = places.feature_of(issue) or places.file_of(issue)[0]
        if path.exists() or not path.is_relative_to(self.area.folder):
            return True
        git = Git(self.area.folder, os.environ)
        commit = await git.attempt("log", "-1", "--format=%H", "--", f":(literal){path}")
        return bool(commit.code or commit.out or await git("ls-files", "--others", "--", f":(literal){self.place}"))
