"""Fresh checkouts: one commit, with nothing of the user's but `copy`, outside the repo's tree."""

import contextlib
import os
import re
import shutil
from pathlib import Path

from paneward.core.adapters.git import provisioning
from paneward.core.adapters.git.repo import SLOW, Git
from paneward.core.adapters.storage.workspace import Area
from paneward.core.adapters.system.threads import in_thread

_NEEDED = re.compile(r"(?:^|/)(?:node_modules|\.?venv|vendor|bower_components|\.env(?:\.[\w.]+)?|\.npmrc)/?$")


class FreshCheckouts:
    def __init__(self, area: Area, git: Git) -> None:
        self.area = area
        self.git = git

    def folder(self, name: str) -> Path:
        """It ends in the repo's own name, which some builds take as the project's."""
        return self.area.checkouts / name / self.area.folder.name

    def exists(self, name: str) -> bool:
        return (self.folder(name) / ".git").is_file()

    async def make(self, commit: str, name: str) -> str:
        tree = self.git.at(self.folder(name))
        # Made anew each time: no way of cleaning one covers all that a check can leave in it, or do to it.
        await in_thread(lambda: delete_folder(tree.folder))
        self.area.checkouts.mkdir(mode=0o700, parents=True, exist_ok=True)  # `copy` may bring secrets.
        remark = await provisioning.add_worktree(self.git, tree.folder, commit)
        if self.area.config.copy:
            return await provisioning.copy(self.git, tree, self.area.config.copy) or remark
        return remark

    async def remove(self, name: str) -> None:
        folder = self.folder(name)
        await in_thread(lambda: delete_folder(folder.parent))
        await self.git.attempt("worktree", "remove", "--force", "--force", str(folder), timeout=SLOW)

    def names(self) -> list[str]:
        return [path.name for path in self.area.checkouts.glob("*")]

    async def lacking(self, name: str) -> tuple[str, ...]:
        ignored = await self.git("ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory")
        needed = (entry.rstrip("/") for entry in ignored.split("\0") if _NEEDED.search(entry))
        return tuple(entry for entry in needed if not (self.folder(name) / entry).exists())


def delete_folder(folder: Path) -> None:
    """Delete a folder, also if a tool made parts of it read-only, as Go does."""
    shutil.rmtree(folder, ignore_errors=True)
    for parent, names, _ in os.walk(folder):
        for inner in (Path(parent, name) for name in (".", *names)):
            with contextlib.suppress(OSError):
                if not inner.is_symlink():
                    inner.chmod(0o700)
    shutil.rmtree(folder, ignore_errors=True)
