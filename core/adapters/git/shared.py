"""Watching what all worktrees share with the user's checkout: git's settings, its hooks and the stash."""

import asyncio
import shlex
import time
from collections.abc import Collection, Mapping
from pathlib import Path

import msgspec

from paneward.core.adapters.git import shared_settings, stashes
from paneward.core.adapters.git.repo import Git
from paneward.core.adapters.git.shared_settings import Settings
from paneward.core.adapters.git.stashes import Stash
from paneward.core.adapters.storage.workspace import Area
from paneward.core.adapters.system.files import MEGABYTE, read_end, stamps_below, write_atomically
from paneward.core.model.assignment import Assignment
from paneward.core.model.batch import Batch, Notice
from paneward.core.model.issue import Issue
from paneward.core.model.record import Record


class _Seen(Record, frozen=True):
    """What the last look found. Settings can hold secrets, so this is not in the batch's state."""

    batch: str = ""
    at: float = 0
    agents_run: bool = False
    """If not, whatever has changed since is the user's own doing."""
    accepted: Settings = {}
    latest: Settings = {}
    listed: tuple[Stash, ...] = ()
    lost: tuple[Stash, ...] = ()
    taken: tuple[Notice, ...] = ()


class GitSharing:
    def __init__(self, area: Area, git: Git) -> None:
        self.git = git
        self._file = area.home / "git.json"
        self._pins = area.home / "git.config"
        self._hooks = git.common / f"hooks.paneward-{area.name}"
        """Beside the real ones, since a hook may find the repo by its own path."""
        self._one_at_a_time = asyncio.Lock()
        self._settings_paths = [str(path) for path in (*shared_settings.files(git), git.common / "hooks")]
        self._stash_paths = [str(git.common / name) for name in ("logs/refs", "logs/refs/stash", "reftable")]
        self._stamps: tuple[object, object] = (None, None)
        try:
            self._seen = msgspec.json.decode(read_end(self._file, 8 * MEGABYTE), type=_Seen)
        except msgspec.DecodeError:  # There is none yet.
            self._seen = _Seen()

    @property
    def env(self) -> Mapping[str, str]:
        return shared_settings.with_pins(self.git, self._pins)

    async def look(self, batch: Batch, *, agents_run: bool) -> tuple[Notice, ...]:
        async with self._one_at_a_time:
            now = time.time()
            seen = self._seen if self._seen.batch == batch.id else _Seen(batch.id, now)
            stamps = (
                [stamps_below(path, 1) for path in self._settings_paths],
                [stamps_below(path, 0) for path in self._stash_paths],
            )
            if seen is not self._seen or stamps[0] != self._stamps[0]:
                seen = self._with_settings(seen, await shared_settings.read(self.git))
            if seen.batch != self._seen.batch or stamps[1] != self._stamps[1]:
                seen = (await self._with_stashes(seen, batch)).but(at=now)
            self._keep(seen.but(agents_run=agents_run))
            self._stamps = stamps
            return self._notices()

    def accept(self) -> None:
        self._keep(
            self._with_settings(_Seen(self._seen.batch, self._seen.at, listed=self._seen.listed), self._seen.latest)
        )
        self._stamps = (None, None)

    def _keep(self, seen: _Seen) -> None:
        if seen != self._seen:
            write_atomically(self._file, msgspec.json.encode(seen))
            self._seen = seen

    def _with_settings(self, seen: _Seen, now: Settings) -> _Seen:
        by_user = () if seen.agents_run else shared_settings.changed(seen.latest, now)
        accepted = {name: values for name, values in seen.accepted.items() if name not in by_user}
        accepted = {name: now[name] for name in by_user if name in now} | accepted
        shared_settings.copy_hooks(self.git, accepted, now, self._hooks)
        write_atomically(self._pins, shared_settings.pins(self.git, accepted, now, self._hooks).encode())
        return seen.but(accepted=accepted, latest=now)

    async def _with_stashes(self, seen: _Seen, batch: Batch) -> _Seen:
        listed = await stashes.entries(self.git, stashes.LIST)
        fleeting = await stashes.made_since(self.git, seen.at - 2) if seen.agents_run else []
        new = await stashes.keep(self.git, [*listed, *fleeting])
        lost, taken = [stash for stash in seen.lost if stash not in listed], list(seen.taken)
        branches = {issue.branch.name for issue in batch.issues.values()}
        gone = [stash for stash in (*seen.listed, *new) if stash not in listed and stash.branch not in branches]
        for stash in gone if seen.agents_run else ():
            holders = await self._holders(stash)
            if takers := _working_in(batch, holders):
                await self.git("stash", "store", "--quiet", "-m", stash.subject, stash.commit)
                listed.insert(0, stash)
                taken.append(_taken_by(stash, takers))
            elif not holders and stash in seen.listed:
                lost.append(stash)
        return seen.but(listed=tuple(listed), lost=tuple(lost), taken=tuple(dict.fromkeys(taken)))

    async def _holders(self, stash: Stash) -> list[Path]:
        """The checkouts that have its changes; only the user's own, if that has them."""
        edits = await stashes.edits(self.git, stash)
        if stashes.is_applied(edits, self.git.folder):
            return [self.git.folder]
        return [folder for folder in await self.git.checkouts() if stashes.is_applied(edits, folder)]

    def _notices(self) -> tuple[Notice, ...]:
        accepted, now = self._seen.accepted, self._seen.latest
        settings = [
            shared_settings.notice(self.git, name, accepted.get(name, ()), now.get(name, ()), self._hooks)
            for name in shared_settings.changed(accepted, now)
        ]
        lost = [
            Notice(
                f"{stash} was dropped while agents ran. If that was you, run `paneward reload`. "
                "If not, bring it back with this command",
                shlex.join(["git", "stash", "store", "-m", stash.subject, stash.commit[:12]]),
            )
            for stash in self._seen.lost
        ]
        return (*settings, *lost, *self._seen.taken)


def _working_in(batch: Batch, folders: Collection[Path]) -> list[Assignment]:
    return [work for work in batch.assignments if work.checkout.path and Path(work.checkout.path).resolve() in folders]


def _taken_by(stash: Stash, takers: list[Assignment]) -> Notice:
    tasks = tuple(work.id for work in takers if isinstance(work, Issue))
    ends = "once that work is merged or rejected, or with" if tasks else "with"
    text = (
        f"{stash} was taken into the worktree of {', '.join(work.label for work in takers)}. "
        f"This notice goes {ends} `paneward reload`. The stash is back in the list"
    )
    return Notice(text, "git stash list", tasks)
