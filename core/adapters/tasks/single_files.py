"""One file as a source of work: a checklist, or a single task."""

import os
import re
import threading
from collections.abc import Sequence
from pathlib import Path

from paneward.core.adapters.storage.workspace import Area
from paneward.core.adapters.system.files import read_document, write_atomically
from paneward.core.adapters.tasks import entries, task_files
from paneward.core.adapters.tasks.catalog import Catalog, CatalogEntry
from paneward.core.adapters.tasks.folders import TaskFiles
from paneward.core.adapters.tasks.markdown_tasks import MarkdownTasks
from paneward.core.adapters.tasks.places import inside_repo
from paneward.core.adapters.tasks.task_files import TaskFile
from paneward.core.adapters.tasks.unpulled import Move
from paneward.core.model.errors import UserError
from paneward.core.model.notes import Handling, ItemNote
from paneward.core.model.text import one_line
from paneward.core.parsing import checklists, edits, markdown
from paneward.core.parsing.checklists import Item
from paneward.core.parsing.selection import check_size
from paneward.core.parsing.statuses import Meaning

_writing = threading.Lock()


class Checklist(MarkdownTasks):
    layout = "a checklist"

    def catalog(self) -> Catalog:
        with task_files.reading(self.place):
            text = read_document(self.place)
            items = checklists.items(text)
            bullets = [
                index for index, line, _ in markdown.shown_lines(text) if re.match(r"(?:[-*+]|\d+[.)])\s+\S", line)
            ]
        check_size(sum(not item.box.is_ticked for item in items))
        boxed = {item.box.span.line for item in items}
        others = [ItemNote(f"line {i + 1}", "no box", Handling.PASSED_OVER) for i in bullets if i not in boxed]
        return Catalog([self._entry_for(item) for item in items], others)

    def _entry_for(self, item: Item) -> CatalogEntry:
        box = item.box
        text = f"{box.title}\n{item.details}".rstrip()
        file = TaskFile(item.id, str(self.place), one_line(box.title), text, text)
        entry = CatalogEntry(item.id, f"{self.place}#{item.anchor}", file, aliases=(box.title, item.name, item.anchor))
        if box.is_ticked:
            return entry.but(meaning=Meaning.DONE, why="its box is ticked")
        if box.is_struck_out:
            return entry.but(meaning=Meaning.DROPPED, why="it is struck out")
        return entry.but(meaning=Meaning.HELD, why=f"its box is marked [{box.mark}]") if box.mark else entry

    def text_of(self, entry: CatalogEntry) -> str:
        name = inside_repo(self.area, self.place) or self.place
        return (
            f"{entry.require_file().text}\n\nThis is one item of {name}. Do only this item, and leave that file as "
            "it is: other agents work from it, and the box is ticked for you when your work is merged."
        )

    def write_new(self, text: str) -> str:
        with _writing:
            before = {entry.source for entry in self.catalog().entries}
            info, data = self.place.stat(), checklists.add(self.place.read_bytes(), text)
            new = [i for i in checklists.items(edits.text_of(data)) if f"{self.place}#{i.anchor}" not in before]
            if not new:
                raise UserError(f"{self.place} ends in a comment or a ``` block that is not closed; close it")
            if not os.access(self.place, os.W_OK):
                raise UserError(f"{self.place} is read-only; make it writable, or add the task by hand")
            write_atomically(self.place, data)
            self.place.chmod(info.st_mode)
        return new[-1].id

    def no_tasks(self) -> UserError:
        return UserError(f"{self.place} holds no task; in a checklist, a task is a line such as `- [ ] Add login`")


class OneTask(TaskFiles):
    """A task file that is given by itself. The rest of its folder is there to be depended on."""

    def __init__(self, area: Area, path: Path) -> None:
        super().__init__(area, path.parent.parent if path.name == task_files.GOAL else path.parent)
        self.path = path

    @property
    def reading(self) -> str:
        return f"{one_line(self.path.name)} is read as one task"

    def copy_at(self, move: Move) -> "OneTask":
        return OneTask(self.area, move(self.path))

    def named(self, catalog: Catalog, words: Sequence[str]) -> list[CatalogEntry]:
        return super().named(catalog, words) if words else self.chosen(catalog)

    def chosen(self, catalog: Catalog) -> list[CatalogEntry]:
        return [catalog.by_source.get(str(self.path)) or entries.of_file(self.area, self.path.stem, self.path)]
