"""`doctor`'s rehearsal: what a task goes through, in a throw-away worktree of the base."""

import asyncio
import contextlib
import os
import secrets
import time
from collections.abc import AsyncGenerator, AsyncIterator, Awaitable, Callable, Mapping
from pathlib import Path
from typing import TypeVar

from paneward.core.adapters.agents.programs import AgentPrograms
from paneward.core.adapters.git import repo_info
from paneward.core.adapters.git.checkouts import FreshCheckouts
from paneward.core.adapters.git.repo import SLOW, Git, complaint
from paneward.core.adapters.git.sizes import free_for_worktrees, size_of
from paneward.core.adapters.runners.local import LocalRunner
from paneward.core.adapters.storage.workspace import Area
from paneward.core.model.batch import Batch
from paneward.core.model.errors import UserError
from paneward.core.model.finding import Finding, Level
from paneward.core.model.outcomes import Ran
from paneward.core.rules import rehearsal as rules

T = TypeVar("T")
Progress = Callable[[str], None]
PREFIX = "doctor."
"""Of the checkout's name. The id of the process that made it follows."""
_AS_A_TASK = {"PANEWARD_ISSUE": "doctor", "ISSUE": "doctor", "PANEWARD_TITLE": "doctor", "PANEWARD_ATTEMPT": "1"}


class Rehearsal:
    def __init__(self, area: Area, env: Mapping[str, str], runner: LocalRunner, progress: Progress) -> None:
        self.area = area
        self.runner = runner
        self.progress = progress
        self.git = Git(area.folder, env, runner)
        self.checkouts = FreshCheckouts(area, self.git)
        self.name = f"{PREFIX}{os.getpid()}"
        self.tree = self.git.at(self.checkouts.folder(self.name))
        self.env = AgentPrograms(area, env).environment(None) | _AS_A_TASK
        self._token = f"doctor-{secrets.token_hex(4)}"
        self._runs: list[str] = []
        self._teardown = area.config.hooks.teardown
        """Empty once it has run."""

    async def run(self, batch: Batch | None) -> AsyncGenerator[Finding, None]:
        """Rehearse. However that ends, nothing of it stays."""
        ends = (self.area.checkouts, self.area.home)
        new_folders = {folder for end in ends for folder in (end, *end.parents) if not folder.exists()}
        try:
            async for finding in self._steps(await self._base(batch)):
                yield finding
            if found := await self._tear_down():
                yield found
        finally:
            await _uninterrupted(self._tidy(new_folders))

    async def _base(self, batch: Batch | None) -> str:
        """The ref that a task would start from, as it was last fetched."""
        if (
            batch
            and batch.has_remote_base
            and await self.git.commit_of(ref := f"refs/remotes/{batch.remote}/{batch.base}")
        ):
            return ref
        try:
            return f"refs/heads/{await repo_info.local_base(self.git, self.area.config.base)}"
        except UserError:
            if await self.git.commit_of(ref := f"refs/remotes/origin/{self.area.config.base}"):
                return ref
            raise

    async def _steps(self, ref: str) -> AsyncIterator[Finding]:
        config, base = self.area.config, ref.split("/", 2)[2]
        # A thread copies, and it would go on writing after the checkout was removed.
        making = _uninterrupted(self.checkouts.make(ref, self.name))
        remark, seconds = await self._timed(f"making a worktree of {base}", making)
        yield rules.of_worktree(base, remark, seconds)
        if config.hooks.setup:
            setup = self._shell(config.hooks.setup, config.hooks.timeout, is_setup=True)
            yield (found := rules.of_setup(*await self._timed(f"running setup, `{config.hooks.setup}`", setup)))
            if found.level is Level.PROBLEM:  # No agent would start, and the checks would only fail for the same cause.
                return
        passed = []
        for command in config.verify.commands:
            ran, seconds = await self._timed(f"running `{command}`", self._shell(command, config.verify.timeout))
            yield (found := rules.of_check(ran, seconds, base, in_worktrees=config.worktrees))
            if found.level is Level.OK:
                passed.append(command)
        yield rules.of_disk(await size_of(self.git, self.tree.folder), free_for_worktrees(self.area), config.parallel)
        (refusal, is_a_hook), seconds = await self._timed("committing", self._commit())
        yield rules.of_commit(refusal, is_a_hook, seconds)
        emptied = await self._empty_sources() if passed else 0
        for command in passed if emptied else ():
            check = self._shell(command, config.verify.timeout)
            yield rules.of_emptied(*await self._timed(f"running `{command}` on emptied sources", check), emptied)

    async def _tear_down(self) -> Finding | None:
        command, self._teardown = self._teardown, ""
        if not (command and self.checkouts.exists(self.name)):
            return None
        run = self._shell(command, self.area.config.hooks.timeout)
        return rules.of_teardown(*await self._timed(f"running teardown, `{command}`", run))

    async def _timed(self, what: str, step: Awaitable[T]) -> tuple[T, float]:
        self.progress(what)
        began = time.monotonic()
        return await step, time.monotonic() - began

    async def _shell(self, command: str, timeout: float, *, is_setup: bool = False) -> Ran:
        self._runs.append(token := f"{self._token}.{len(self._runs)}")
        return await self.runner.run(token, command, self.tree.folder, self.env, timeout, is_setup=is_setup)

    async def _commit(self) -> tuple[str, bool]:
        """Returns what git said if it refused, and whether only a hook stood in the way."""
        tree, name = self.tree, "paneward-doctor.txt"
        if not await repo_info.has_identity(tree):
            tree = Git(tree.folder, {**repo_info.STAND_IN, **tree.env}, self.runner)
        (tree.folder / name).unlink(missing_ok=True)  # `setup` or a check may have left a link there.
        (tree.folder / name).write_text("A trial commit.\n", encoding="utf-8")
        await tree("add", "--force", "--sparse", name)
        words = ("commit", "--quiet", "--message", "Try a commit for paneward doctor")
        if (done := await tree.attempt(*words, timeout=SLOW)).code == 0:
            return "", False
        without_hooks = await tree.attempt("-c", f"core.hooksPath={os.devnull}", *words, timeout=SLOW)
        if without_hooks.code:
            return complaint(without_hooks) or "git said nothing", False
        return complaint(done) or "it said nothing", True

    async def _empty_sources(self) -> int:
        folder, count = self.tree.folder.resolve(), 0
        names = (await self.tree("ls-files", "-z")).split("\0")
        for name in rules.source_files(names, self.area.config.verify.commands):
            # Replaced, and never through a link: `setup` may have linked it to a file of the user's.
            if (path := folder / name).resolve() == path and path.is_file() and (info := path.stat()).st_size:
                path.unlink()
                path.touch(info.st_mode)
                count += 1
        return count

    async def _tidy(self, new_folders: set[Path]) -> None:
        try:
            await self._tear_down()
            for token in self._runs:
                await self.runner.end(token)
        finally:
            self.runner.forget(self._token)
            for name in {self.name, *filter(_is_abandoned, self.checkouts.names())}:
                await self.checkouts.remove(name)
                if (folder := self.checkouts.folder(name)).exists():
                    self.progress(f"{folder} could not be removed; delete it yourself")
            inner = self.area.home.glob("*") if self.area.home in new_folders else ()
            for folder in sorted({*new_folders, *inner}, reverse=True):
                with contextlib.suppress(OSError):  # Only if it is empty: a batch may have begun meanwhile.
                    folder.rmdir()


def _is_abandoned(name: str) -> bool:
    """Whether it is the worktree of a `doctor` that was killed."""
    import psutil

    pid = name.removeprefix(PREFIX)
    return pid.isdecimal() and not psutil.pid_exists(int(pid))


async def _uninterrupted(step: Awaitable[T]) -> T:
    """Await the step. A cancellation takes effect only once the step has ended."""
    task = asyncio.ensure_future(step)
    try:
        return await asyncio.shield(task)
    except asyncio.CancelledError:
        await task
        raise
