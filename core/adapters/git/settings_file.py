"""paneward.toml while a batch runs: what it says, and whether a person or a move of HEAD made it say so."""

import asyncio
from collections.abc import Iterable
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

from paneward.core.adapters.git.repo import Git
from paneward.core.adapters.storage import kept_config
from paneward.core.adapters.storage.workspace import Area
from paneward.core.adapters.system.files import read_document, stamp
from paneward.core.config import FILE_NAME, Config
from paneward.core.model.errors import UserError
from paneward.core.parsing.config_file import parse_config

_BY_A_PERSON = ("commit:", "commit (amend):", "commit (initial):")
"""The entries of git's reflog that record a file as it already stood. All others write it."""


class _Move(NamedTuple):
    """An entry of HEAD's reflog, with the file's id at that commit."""

    at: int
    action: str
    blob: str


class SettingsFile:
    def __init__(self, area: Area, git: Git) -> None:
        self.area = area
        self.git = git.at(area.root)
        self._parse = lru_cache(1)(parse_config)
        self._held: str | None = None
        """The stamp of the file when it was last found to be git's."""

    def read(self) -> Config | None:
        try:
            return self._parse(read_document(self.area.root / FILE_NAME))
        except FileNotFoundError:
            return None
        except OSError as error:
            raise UserError(f"{FILE_NAME} cannot be read: {error.strerror or error}") from None

    def take(self, config: Config) -> None:
        self.area.config, self._held = config, None
        kept_config.keep(self.area)

    async def is_from_git(self) -> bool:
        path = self.area.root / FILE_NAME
        if not (self.area.root / ".git").exists() or not path.exists():
            return False
        info = path.stat()
        if stamp(info) != self._held and await self._was_written_by_git(info.st_mtime):
            self._held = stamp(info)
        return stamp(info) == self._held

    async def has_checked_out(self, commits: Iterable[str]) -> bool:
        """Whether HEAD holds any of them."""
        for commit in commits:
            if (await self.git.attempt("merge-base", "--is-ancestor", commit, "HEAD")).code == 0:
                return True
        return False

    async def _was_written_by_git(self, written_at: float) -> bool:
        if await self._is_amid_a_merge():
            return True
        committed = (await self.git.attempt("rev-parse", "--verify", "--quiet", f"HEAD:{FILE_NAME}")).out.strip()
        if not committed:
            return False
        is_clean = committed == await self.git("hash-object", "--", FILE_NAME)
        moves = await self._moves()
        if not moves:  # The reflog is off, so there is no telling.
            return is_clean
        # A stash or a reset can replace the file while HEAD keeps the same version of it.
        if is_clean and any(move.action.startswith("reset:") and written_at < move.at + 1 for move in moves):
            return True
        arrival = next((move for move, before in pairwise(moves) if before.blob != committed), None)
        if arrival is None or arrival.action.startswith(_BY_A_PERSON):
            return False
        if is_clean and written_at < arrival.at + 1:
            return True
        # An edit of a file that git brought, and that was never taken, would let the rest of that file in.
        kept = kept_config.path(self.area)
        is_recent = not kept.exists() or kept.stat().st_mtime < arrival.at + 1
        return is_recent and not await self._is_in_force(committed)

    async def _is_amid_a_merge(self) -> bool:
        """Whether a merge that is not yet committed has changed the file. A checkout that still runs is waited for."""
        names = ("index.lock", "MERGE_HEAD", "SQUASH_MSG", "CHERRY_PICK_HEAD", "REVERT_HEAD", "REBASE_HEAD")
        folder = self.area.root / await self.git("rev-parse", "--git-dir")
        for _ in range(600):  # git writes the files first, and HEAD last.
            if not (folder / names[0]).exists():
                break
            await asyncio.sleep(0.1)
        if not any((folder / name).exists() for name in names[1:]):
            return False
        return bool(await self.git("diff", "--cached", "--name-only", "--", FILE_NAME))

    async def _moves(self) -> list[_Move]:
        """The newest first."""
        options = ("--walk-reflogs", "-500", "--no-show-signature", "--date=unix", "--format=%H %gd %gs")
        rows = [row.split(" ", 2) for row in (await self.git.attempt("log", *options, "HEAD", "--")).out.splitlines()]
        asked = "".join(f"{commit}:{FILE_NAME}\n" for commit, _, _ in rows).encode()
        blobs = (await self.git("cat-file", "--batch-check=%(objectname)", stdin=asked)).splitlines()
        return [_Move(int(when[6:-1]), action, blob) for (_, when, action), blob in zip(rows, blobs, strict=True)]

    async def _is_in_force(self, blob: str) -> bool:
        try:
            return parse_config((await self.git("cat-file", "blob", blob)).removeprefix("\ufeff")) == self.area.config
        except UserError:
            return False
