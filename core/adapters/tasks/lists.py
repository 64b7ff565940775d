"""A JSON list as a source of work: a file, or what a command prints."""

import asyncio
import contextlib
import math
import os
import re
import tempfile
import time
import zlib
from collections import Counter
from collections.abc import Iterator, Mapping
from functools import partial
from pathlib import Path
from typing import Any

from paneward.core.adapters.storage.workspace import Area
from paneward.core.adapters.system import processes
from paneward.core.adapters.system.files import MEGABYTE, read_start, stamps_below
from paneward.core.adapters.system.threads import in_thread
from paneward.core.adapters.tasks import edges, entries, places, task_files
from paneward.core.adapters.tasks.catalog import Catalog, CatalogEntry
from paneward.core.adapters.tasks.source import LocalTasks
from paneward.core.adapters.tasks.task_files import TaskFile
from paneward.core.adapters.tasks.unpulled import Move
from paneward.core.model.errors import UnavailableError, UserError
from paneward.core.model.issue import Dependency, Issue
from paneward.core.model.notes import Handling, ItemNote
from paneward.core.model.selection import TaskList
from paneward.core.model.text import joined, one_line, plain, tail
from paneward.core.parsing import task_lists
from paneward.core.parsing.choices import from_labels
from paneward.core.parsing.task_lists import ListedTask
from paneward.core.ports import Edit

COMMAND_DEADLINE = 60.0
REUSED_FOR = 1.0
"""Seconds for which the command's answer stands, so that tasks which start together share one run."""


class ListedTasks(LocalTasks):
    """Ids are the tracker's own, and only declared dependencies count."""

    def __init__(self, area: Area, name: str, prefix: str) -> None:
        super().__init__(area, name)
        self.prefix = prefix
        """With its id, the source of a task that has no URL of its own."""

    def _catalog_of(self, tasks: list[ListedTask], others: tuple[ItemNote, ...] = ()) -> Catalog:
        ids, urls = Counter(task.id for task in tasks), Counter(task.url for task in tasks)
        found = []
        for task in tasks:
            has_url = urls[task.url] == 1 and task.url.startswith(("https://", "http://"))
            source = one_line(task.url, 2000) if has_url else f"{self.prefix}#{task.id}"
            entry = CatalogEntry(one_line(task.id, 100), source, file := _as_file(task), aliases=(file.title,))
            problem = "is one of several with that id; give each its own" if ids[task.id] > 1 else _problem(task)
            error = f"{self.name}: the task {entry.id!r} {problem}" if problem else ""
            found.append(entries.with_status(entry.but(file=None if error else file, error=error), file))
        return Catalog(found, others)

    def dependencies(self, catalog: Catalog, entry: CatalogEntry) -> tuple[tuple[Dependency, ...], list[str]]:
        return edges.of_listed(catalog, entry)

    def write_new(self, text: str) -> str:
        raise UserError(f"paneward adds no task to {self.name}; make it with your tracker, then run `paneward add ID`")

    def no_tasks(self) -> UserError:
        return UserError(f"{self.name} lists no task; add one there, or wait for one with --watch")


def _as_file(task: ListedTask) -> TaskFile:
    choices, title = from_labels(task.labels), one_line(task.title)
    text = plain(joined([f"# {title}", task.url, task.body.replace("\r\n", "\n").strip()], "\n\n"))
    return TaskFile(
        task.id,
        "",
        title,
        text,
        text,
        status=(task.status or "").strip() or None,
        depends_on=task.depends_on,
        dependencies=task.steps_need,
        parent=task.parent,
        agent=choices.get("agent"),
        model=choices.get("model"),
        priority=choices.get("priority", task.priority),
    )


def _problem(task: ListedTask) -> str:
    """Why it cannot run. Its id must serve, unchanged, as a file's name and as a hook's argument."""
    is_plain = task.id == one_line(task.id, 100) and len(task.id.encode()) <= 100
    if not (is_plain and re.fullmatch(r"[^/.-][^/]*", task.id)):
        return "needs another id: up to 100 bytes on one line, with no / in it, and no . or - in front"
    if not one_line(task.title):
        return "has an empty title; give it one"
    is_large = len(task.body.encode(errors="replace")) + len(task.title) + len(task.url) > MEGABYTE
    return "is larger than 1 MB; shorten it, and link to the rest" if is_large else ""


@contextlib.contextmanager
def _naming(name: object, after: str = "") -> Iterator[None]:
    try:
        yield
    except UserError as error:
        raise UserError(f"{name} {error}{after}") from None


def load_file(path: Path) -> Any:
    with task_files.reading(path), _naming(path):
        return task_lists.load(read_start(path, task_lists.MOST_BYTES + 1)[0])


class ListFile(ListedTasks):
    def __init__(self, area: Area, place: TaskList) -> None:
        super().__init__(area, place.path, f"{place.path}#{place.part}" if place.part else place.path)
        self.path, self.part = Path(place.path), place.part
        self._last: tuple[object, Catalog] | None = None

    @property
    def reading(self) -> str:
        return f"{self.path.name} is read as a list of tasks" + (f": those of {self.part}" if self.part else "")

    @property
    def paths(self) -> list[Path]:
        return [self.path]

    def copy_at(self, move: Move) -> "ListFile":
        return ListFile(self.area, TaskList(str(move(self.path)), self.part))

    async def load(self) -> Catalog:
        version = stamps_below(str(self.path), depth=0)
        if self._last is None or self._last[0] != version:
            self._last = (version, await in_thread(self._read))
        return self._last[1]

    def _read(self) -> Catalog:
        document = load_file(self.path)
        parts = task_lists.parts(document)
        with _naming(self.path):
            if self.part not in parts:
                names = one_line(", ".join(filter(None, parts))) or "no tag"
                raise UserError(f"has no tasks of {self.part}, only of {names}; choose with --tasks '{self.path}#TAG'")
            tasks = task_lists.read(document, parts[self.part])
        why = f"a batch takes one tag; choose another with --tasks '{self.path.name}#TAG'"
        others = (ItemNote(tag, why, Handling.PASSED_OVER) for tag in parts if tag and tag != self.part)
        return self._catalog_of(tasks, tuple(others))

    def text_of(self, entry: CatalogEntry) -> str:
        return f"{entry.require_file().text}\n\n{places.leave_alone(self.area, self.path)}"

    def marks(self, issue: Issue) -> Mapping[Path, Edit]:
        return {self.path: partial(task_lists.mark_done, part=self.part, task_id=issue.id)}


class ListCommand(ListedTasks):
    reading = "the tasks are those that --tasks-command lists"

    def __init__(self, area: Area, command: str) -> None:
        digest = zlib.crc32(os.fsencode(f"{area.folder} {command}"))
        super().__init__(area, "--tasks-command", f"tasks-command-{digest:08x}")
        self.command = command
        self._one_at_a_time = asyncio.Lock()
        self._last = (-math.inf, Catalog([]))

    async def load(self) -> Catalog:
        async with self._one_at_a_time:
            if time.monotonic() - self._last[0] > REUSED_FOR:
                catalog = await in_thread(partial(self._read, *await self._run()))
                self._last = (time.monotonic(), catalog)
            return self._last[1]

    async def _run(self) -> tuple[bytes, processes.Finished]:
        """Run the command. Its output goes to a file of ours, so that one which never ends is stopped early."""
        with tempfile.NamedTemporaryFile() as out:
            argv = ["/bin/sh", "-c", 'exec /bin/sh -c "$0" >"$1"', self.command, out.name]
            run = asyncio.ensure_future(
                processes.run(argv, cwd=self.area.folder, env=os.environ, timeout=COMMAND_DEADLINE)
            )
            try:
                while not (await asyncio.wait([run], timeout=0.05))[0]:
                    if os.fstat(out.fileno()).st_size > task_lists.MOST_BYTES:
                        raise UserError(f"{self.name} printed more than 32 MB; leave finished tasks out of its list")
                return out.read(task_lists.MOST_BYTES + 1), run.result()
            except UnavailableError:
                raise UserError(f"{self.name} did not end in {COMMAND_DEADLINE:g} s; try it in a shell") from None
            finally:
                run.cancel()
                await asyncio.wait([run])

    def _read(self, data: bytes, ended: processes.Finished) -> Catalog:
        said = one_line(tail(ended.err, 5), 600)
        words = joined([said, one_line(data[:1000].decode(errors="replace"), 200)], " | ") or "nothing"
        if ended.code:
            raise UserError(f"{self.name} failed with status {ended.code}; it said: {words}")
        with _naming(f"the output of {self.name}", f"; it said: {words}"):
            tasks = task_lists.read(task_lists.load(data))
        if said and not tasks:  # The first command of a pipeline failed, and `jq -s` made a list of nothing.
            raise UserError(f"{self.name} listed no task, and said: {said}")
        return self._catalog_of(tasks)

    def text_of(self, entry: CatalogEntry) -> str:
        return f"{entry.require_file().text}\n\nLeave the tracker as it is: this task is not yours to close."
