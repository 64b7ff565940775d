"""How much of the disk a worktree takes."""

import os
import shutil
from collections import Counter
from contextlib import suppress
from pathlib import Path

from paneward.core.adapters.git.repo import SLOW, Git
from paneward.core.adapters.storage.workspace import Area
from paneward.core.adapters.system import processes
from paneward.core.adapters.system.threads import in_thread
from paneward.core.model.batch import Batch
from paneward.core.model.memory import Disk

PLENTY = 50 << 30
"""With this much free, nothing is measured."""
MOST_MEASURED = 3
BLOCK = 4096


async def size_of(git: Git, folder: Path) -> int:
    """The room that removing it would free: none, for a file that also has a hard link outside it."""
    done = await processes.run(["du", "-sk", str(folder)], cwd=git.folder, env=git.env, timeout=SLOW)
    words = ["find", str(folder), "-type", "f", "-links", "+1", "-print0"]
    linked = await processes.run(words, cwd=git.folder, env=git.env, timeout=SLOW)
    shared = await in_thread(lambda: _held_elsewhere(linked.out.split("\0")[:-1]))
    return max(int(done.out.split()[0]) * 1024 - shared, 0) if done.out else 0


def _held_elsewhere(paths: list[str]) -> int:
    """The size of those files that have more links than these."""
    links = Counter[tuple[int, int, int, int]]()
    for path in paths:
        with suppress(OSError):  # It has gone meanwhile.
            info = os.lstat(path)
            links[info.st_dev, info.st_ino, info.st_nlink, info.st_blocks] += 1
    return sum(blocks * 512 for (_, _, total, blocks), here in links.items() if here < total)


def free_for_worktrees(area: Area) -> int:
    folder = area.worktree_root
    return shutil.disk_usage(next(each for each in (folder, *folder.parents) if each.exists())).free


class DiskGauge:
    """A worktree is taken to need what the base's files do, or the most that one of the first few has taken."""

    def __init__(self, area: Area, git: Git) -> None:
        self.area = area
        self.git = git
        self._sizes: dict[str, int] = {}

    async def read(self, batch: Batch) -> Disk | None:
        if (free := free_for_worktrees(self.area)) >= PLENTY:
            return None
        if not self._sizes:
            rows = (
                await self.git.attempt("ls-tree", "-r", "--format=%(objectsize)", batch.base_ref, timeout=SLOW)
            ).out.split()
            self._sizes[""] = sum(int(row) + BLOCK for row in rows if row.isdecimal())
        for work in batch.assignments if len(self._sizes) <= MOST_MEASURED else ():
            if work.run and (path := work.checkout.path) and path not in self._sizes:  # Its `setup` is done.
                self._sizes[path] = await size_of(self.git, Path(path))
                break
        return Disk(free, max(self._sizes.values()))
