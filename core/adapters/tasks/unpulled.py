"""What the base says of the tasks that the user's own copy does not, as after a colleague's push."""

import os
import tempfile
from collections.abc import Awaitable, Callable, Iterable, Sequence
from pathlib import Path

from paneward.core.adapters.git.repo import Git
from paneward.core.adapters.storage.workspace import Area
from paneward.core.adapters.system.threads import in_thread
from paneward.core.adapters.tasks import places, task_files
from paneward.core.adapters.tasks.catalog import Catalog, CatalogEntry
from paneward.core.model.errors import UserError

Move = Callable[[Path], Path]
"""Gives the place of a path in a copy of the repo."""
Versions = tuple[Catalog, Catalog]
"""The tasks in the last commit that the user's checkout shares with the base, and in the base."""

_READ = (*task_files.SUFFIXES, ".json", ".yaml")


class Unpulled:
    def __init__(self, area: Area, paths: Sequence[Path], load: Callable[[Move], Awaitable[Catalog]]) -> None:
        """`paths` hold the tasks, and `load` reads them from a copy."""
        self._load = load
        self._git = Git((paths and places.checkout_of(area, paths[0])) or area.folder, os.environ)
        top = self._git.folder
        self._paths = [f":(literal){path.relative_to(top)}" for path in paths if path.is_relative_to(top)]
        self._last: tuple[str, Versions | None] = ("", None)

    async def versions(self, base: str) -> Versions | None:
        """None if the base, as last fetched, has nothing new, or cannot be read."""
        if self._paths and base == f"refs/heads/{await self._git.branch()}":
            return None
        if not self._paths or (ends := await self._git.attempt("rev-parse", "HEAD", base)).code:
            return None
        if self._last[0] != ends.out:
            self._last = (ends.out, await self._read(*ends.out.split()))
        return self._last[1]

    async def _read(self, own: str, tip: str) -> Versions | None:
        shared = tip if own == tip else (await self._git.attempt("merge-base", own, tip)).out.strip()
        if shared in ("", tip) or not await self._git("diff-tree", "-r", shared, tip, "--", *self._paths):
            return None
        try:
            return await self._catalog_at(shared), await self._catalog_at(tip)
        except UserError:
            return None

    async def _catalog_at(self, commit: str) -> Catalog:
        top = self._git.folder
        listing = await self._git("ls-tree", "-r", "-z", commit, "--", *self._paths)
        rows = ((*head.split(), name) for head, _, name in (row.partition("\t") for row in listing.split("\0") if row))
        blobs = {
            name: blob
            for mode, _, blob, name in rows
            if mode.startswith("100") and name.lower().endswith(_READ) and ".." not in Path(name).parts
        }
        if not blobs:
            return Catalog([])
        data = await self._git.attempt("cat-file", "--batch", stdin="\n".join([*blobs.values(), ""]).encode())
        with tempfile.TemporaryDirectory() as folder:
            copy = Path(folder, top.name)
            await in_thread(lambda: _unpack(os.fsencode(data.out), (copy / name for name in blobs)))
            catalog = await self._load(lambda path: copy / path.relative_to(top) if path.is_relative_to(top) else path)
        return Catalog([_moved(entry, str(copy), str(top)) for entry in catalog.entries])

    async def combined(self, own: Catalog, versions: Versions, ids: Iterable[str]) -> tuple[Catalog, set[str]]:
        """The user's catalog as a pull would leave these tasks, and which of them the base has changed."""
        shared, tip = versions
        news = {name for name in ids if _asked(shared.by_id.get(name)) != _asked(tip.by_id.get(name))}
        found = [entry for entry in own.entries if entry.id not in news]
        for name in sorted(news):
            if entry := await self._pulled(own.by_id.get(name), shared.by_id.get(name), tip.by_id.get(name)):
                found.append(entry)
        catalog = Catalog(found, own.others)
        catalog.renumbered = own.renumbered
        return catalog, news

    async def _pulled(
        self, own: CatalogEntry | None, shared: CatalogEntry | None, tip: CatalogEntry | None
    ) -> CatalogEntry | None:
        """Where both have changed it, a removal stands, the base's status wins, and the text has the lines of both."""
        if tip is None or own is None:
            return None if shared else tip
        if tip.is_archived:
            return tip
        if own.file is None or tip.file is None:
            return own
        before = shared.file.text if shared and shared.file else ""
        file = tip.file.but(path=own.file.path, text=await self._merged_text(own.file.text, before, tip.file.text))
        return (own if shared and shared.meaning is tip.meaning else tip).but(source=own.source, file=file)

    async def _merged_text(self, own: str, shared: str, tip: str) -> str:
        if own in (shared, tip):
            return tip
        with tempfile.TemporaryDirectory() as folder:
            paths = [Path(folder, name) for name in ("own", "shared", "tip")]
            for path, text in zip(paths, (own, shared, tip), strict=True):
                path.write_text(text.removesuffix("\n") + "\n", encoding="utf-8", errors="replace")
            return await self._git("merge-file", "--stdout", "--union", *map(str, paths))


def _asked(entry: CatalogEntry | None) -> object:
    return entry and (entry.meaning, entry.file and entry.file.text)


def _unpack(batch: bytes, paths: Iterable[Path]) -> None:
    """Write the output of `git cat-file --batch` to these files."""
    start = 0
    for path in paths:
        end = batch.find(b"\n", start)
        if not (size := batch[start:end].rpartition(b" ")[2]).isdigit():
            raise UserError(f"git has no copy of {path.name}")
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(batch[end + 1 : end + 1 + int(size)])
        start = end + int(size) + 2


def _moved(entry: CatalogEntry, old: str, new: str) -> CatalogEntry:
    file = entry.file and entry.file.but(path=entry.file.path.replace(old, new, 1))
    return entry.but(source=entry.source.replace(old, new, 1), file=file)
