"""One writer for each area. The system drops the lock when its holder dies, however that happens."""

import contextlib
import fcntl
import os
import time
from collections.abc import Iterator
from pathlib import Path

import msgspec

from paneward.core.adapters.storage import clean_guard
from paneward.core.adapters.storage.workspace import Area
from paneward.core.model.record import Record


class Holder(Record, frozen=True):
    pid: int = 0
    socket: str | None = None
    pane: str | None = None
    headless: bool = False
    brief: bool = False
    """A command that took the lock because no engine runs."""
    background: bool = False
    """It runs with no terminal, until a pane takes over from it."""
    since: float = 0
    pulls: tuple[str, ...] = ()
    """The pull requests that it looks after, as owner/name#40."""


class AreaLock:
    """Held exclusively by the writer. A reader asks by taking it shared for an instant, which creates no file."""

    def __init__(self, area: Area) -> None:
        self.area = area
        # The one in .git outlasts the deletion of .workspace. The other is the only one that paneward 0.1 knows.
        self.paths = [area.home / "lock"]
        if git_folder := _git_folder(area.root):
            self.paths.insert(0, git_folder / "paneward" / f"{area.name}.engine")
        self._descriptors: list[int] = []
        self._holder = Holder()

    def acquire(self, holder: Holder) -> bool:
        with contextlib.ExitStack() as undo:
            undo.callback(self.release)
            if not all(self._take(path) for path in self.paths):
                return False
            self._write(holder.but(pid=os.getpid(), since=time.time()))
            clean_guard.guard(self.area)
            undo.pop_all()
        return True

    def _take(self, path: Path) -> bool:
        path.parent.mkdir(parents=True, exist_ok=True)
        self._descriptors.append(descriptor := os.open(path, os.O_RDWR | os.O_CREAT, 0o600))
        while not _try(descriptor, fcntl.LOCK_EX):
            if _holder_of(path) is not None:
                return False
            time.sleep(0.002)  # Only a reader was in the way.
        return True

    def claim_pulls(self, wanted: set[str]) -> set[str]:
        """Those of them that no other area's engine looks after."""
        if not wanted.issubset(self._holder.pulls):
            with claiming(self.area):
                holders = (AreaLock(other).holder() for other in self.area.siblings())
                free = wanted.difference(*(holder.pulls for holder in holders if holder))
                self._write(self._holder.but(pulls=tuple(free)))
        return wanted.intersection(self._holder.pulls)

    def _write(self, holder: Holder) -> None:
        data = msgspec.json.encode(holder)
        for descriptor in self._descriptors:
            os.pwrite(descriptor, data, 0)
            os.ftruncate(descriptor, len(data))
        self._holder = holder

    def release(self) -> None:
        while self._descriptors:
            os.close(self._descriptors.pop())

    def holder(self) -> Holder | None:
        return next(filter(None, map(_holder_of, reversed(self.paths))), None)


def _holder_of(path: Path) -> Holder | None:
    try:
        with path.open("rb") as file:
            return None if _try(file.fileno(), fcntl.LOCK_SH) else msgspec.json.decode(file.read(), type=Holder)
    except FileNotFoundError:
        return None
    except msgspec.DecodeError:  # It is being written this instant.
        return Holder(brief=True)


def _git_folder(root: Path) -> Path | None:
    folder = root / ".git"
    if folder.is_file():
        folder = root / os.fsdecode(folder.read_bytes()).removeprefix("gitdir: ").rstrip("\n")
    return folder if folder.is_dir() else None


def _try(descriptor: int, kind: int) -> bool:
    try:
        fcntl.flock(descriptor, kind | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True


@contextlib.contextmanager
def claiming(area: Area) -> Iterator[None]:
    """Held for an instant, so that two areas cannot take one issue or pull request at the same time."""
    area.home.mkdir(parents=True, exist_ok=True)
    with (area.home.parent / "claims.lock").open("a") as file:
        deadline = time.monotonic() + 2  # Its holder may be a stopped process.
        while not _try(file.fileno(), fcntl.LOCK_EX) and time.monotonic() < deadline:
            time.sleep(0.005)
        yield
