"""Reading many git objects at once, and never a huge one."""

import os
from collections.abc import Iterable

from paneward.core.adapters.git.repo import SLOW, Git
from paneward.core.adapters.system.files import MEGABYTE

LARGEST_READ = 2 * MEGABYTE
_TWO_LINE_ANSWERS = ("symlink", "dangling", "loop", "notdir")


class Blobs:
    """Objects by name: an id, or `tree:path`. Each is measured before it is read."""

    def __init__(self, git: Git) -> None:
        self._git = git
        self._found: dict[str, tuple[str, int]] = {}
        self._texts: dict[str, str] = {}

    async def measure(self, names: Iterable[str]) -> None:
        asked = list(dict.fromkeys(names))
        if not asked:
            return
        lines = iter((await self._cat_file(asked, "--batch-check", "--follow-symlinks")).split("\n"))
        for name in asked:
            match next(lines).split(" "):
                case [blob, "blob", size] if size.isdigit():
                    self._found[name] = blob, int(size)
                case [answer, _] if answer in _TWO_LINE_ANSWERS:
                    next(lines)

    async def read(self, names: Iterable[str]) -> None:
        sizes = dict(self._found[name] for name in names if name in self._found)
        wanted = {blob: size for blob, size in sizes.items() if size <= LARGEST_READ and blob not in self._texts}
        if not wanted:
            return
        data = os.fsencode(await self._cat_file(list(wanted), "--batch"))
        end = -1
        for blob, size in wanted.items():
            start = data.index(b"\n", end + 1) + 1
            end = start + size
            self._texts[blob] = data[start:end].decode("utf-8-sig", errors="replace").replace("\r\n", "\n")

    def size(self, name: str) -> int:
        return self._found.get(name, ("", 0))[1]

    def text(self, name: str) -> str | None:
        """None if there is no such file. One that was not read stands as its id, so that a change still shows."""
        if name not in self._found:
            return None
        blob, _ = self._found[name]
        return self._texts.get(blob, blob)

    async def _cat_file(self, names: list[str], *options: str) -> str:
        asked = os.fsencode("".join(f"{name}\n" for name in names))
        return await self._git("cat-file", "--buffer", *options, stdin=asked, timeout=SLOW) + "\n"
