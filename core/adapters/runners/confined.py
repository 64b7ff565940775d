"""Running agents and commands in the sandbox or a container, whichever the settings name at that moment."""

import asyncio
import contextlib
import os
import shlex
import shutil
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path

import msgspec

from paneward.core.adapters.agents.adapter import adapter_for
from paneward.core.adapters.agents.outputs import Outputs
from paneward.core.adapters.agents.profiles import built_in
from paneward.core.adapters.git import lfs
from paneward.core.adapters.git.confined import git_gate, git_sync
from paneward.core.adapters.git.confined.git_view import GitView, Mount, read_own
from paneward.core.adapters.git.repo import Git
from paneward.core.adapters.runners import backends, container, state_copies
from paneward.core.adapters.runners.confinement import (
    Confinement,
    Daemon,
    Order,
    describe,
    own_folder,
    place,
    settings_of,
)
from paneward.core.adapters.runners.local import LocalRunner
from paneward.core.adapters.storage.launch_files import CONFINED, RelayPlan, wrapped
from paneward.core.adapters.storage.workspace import Area
from paneward.core.adapters.system import processes
from paneward.core.adapters.system.files import read_end, write_atomically
from paneward.core.adapters.system.threads import in_thread
from paneward.core.config import RunnerConfig
from paneward.core.model.errors import RefusedError, UnavailableError, UserError
from paneward.core.model.memory import Memory
from paneward.core.model.outcomes import Program, Ran
from paneward.core.model.record import Record

IS_MACOS = sys.platform == "darwin"
_SESSION_FILES = tuple(suffix for program in built_in().values() for suffix in program.session_files.values())
"""What an agent itself appends to, among the files of the launches."""


class _Started(Record, frozen=True):
    """What must be done when a token ends, whatever the settings are by then."""

    worktree: str
    is_container: bool
    usage: str = ""


class ConfinedRunner(LocalRunner):
    """With `runner.kind = "local"` it confines nothing, so that a change of the setting needs no restart."""

    def __init__(self, area: Area, env: Mapping[str, str], sockets: Sequence[str]) -> None:
        super().__init__(area)
        self.env = env
        self.sockets = tuple(sockets)
        self._works: RunnerConfig | None = None
        """The settings with which it was last seen to start."""
        self._daemon = Daemon(is_in_vm=IS_MACOS)
        """Until it has been asked."""

    @property
    def confines(self) -> bool:
        return self.area.config.runner.kind in CONFINED

    @property
    def _order(self) -> Order:
        return Order(self.area.config.runner, str(self.area.root), str(self.area.folder), self.sockets, self._daemon)

    async def check(self, programs: Iterable[str] = ()) -> None:
        if not self.confines:
            return
        kind = self.area.config.runner.kind
        advice = "install it in runner.image" if kind == "container" else "move it out of what is hidden"
        needed = {program: f"the agent {program}" for program in sorted(programs)}
        if await lfs.is_used(Git(self.area.folder, self.env)):
            needed["git-lfs"] = "this repo uses Git LFS, and git-lfs"
        for program, subject in (needed or {"sh": "sh"}).items():
            try:
                is_found = await self._finds(program)
            except UnavailableError as error:
                raise UserError(str(error)) from None
            if not is_found:
                raise UserError(f"{subject} is not found in the {kind}; {advice}")
        for program in needed if IS_MACOS else ():
            adapter_for(Path(program).name, self.env).check_login_on_macos(self.area.config.runner)

    async def _finds(self, program: str) -> bool:
        """Whether the program is there inside. Raises UnavailableError if the runner cannot start."""
        config, self._works = self.area.config.runner, None
        if not self.area.config.worktrees:
            raise UnavailableError(f"the {config.kind} keeps agents out of the main checkout; set worktrees = true")
        if config.kind == "container":
            self._daemon = await container.ask_daemon(self.env)
        found = await backends.try_out(describe(self._order, self.env, self.env, None), program)
        self._works = config
        return found

    async def enclose(self, worktree: Path) -> None:
        """Give the worktree its view of git. From now on, its git hooks go through the runner."""
        if self._works != self.area.config.runner:
            await self._finds("sh")
        if worktree == self.area.folder or not (worktree / ".git").is_file():
            raise UnavailableError(f"{worktree} is no worktree, and only in one can an agent be confined")
        view, order = GitView(worktree), msgspec.json.encode(self._order)

        def make() -> None:
            git_sync.sync(view, self.env, refresh=True)
            if not view.order.exists() or view.order.read_bytes() != order:
                git_gate.install(view, self.env)
                write_atomically(view.order, order)

        await in_thread(make)

    async def wrap(self, token: str, program: Program) -> list[str]:
        if self._is_local():
            return await super().wrap(token, program)
        cwd, outbox = Path(program.cwd), self.files.path(token, ".outbox")
        outputs = Outputs.of(self.area, program.env["PANEWARD_ISSUE"])
        for folder in (outbox, self.area.signals):
            folder.mkdir(parents=True, exist_ok=True)
        named = (Path(word.rpartition("=")[2]) for word in program.argv if word.endswith(_SESSION_FILES))
        appended = [path for path in named if path.parent == self.files.folder]
        for path in appended:
            path.touch()
        mounts = [
            Mount(self.area.signals.resolve(), outbox, True),
            *(Mount(path.resolve(), path, True) for path in appended),
            *settings_of(program.argv[0], program.env),
            *self._state_copies(token, program),
        ]
        confinement = await self._confinement(token, cwd, program.env, mounts, usage=str(outputs.usage))
        argv, env = backends.command_for(confinement, program.argv, token, has_terminal=True)
        files = [str(path) for path in (outputs.usage, outputs.summary, outputs.signal)]
        relay = RelayPlan(str(outbox), files, [str(outputs.summary)])
        return wrapped(self.files.path(token), argv, cwd, {**env, processes.MARK: token}, relay)

    def _state_copies(self, token: str, program: Program) -> Iterator[Mount]:
        """For the program itself, or for a command that names its file in `runner.writable` since it starts one."""
        writable = [place(name, self.env, self.area.folder) for name in self.area.config.runner.writable]
        for name, profile in built_in().items():
            real = profile.confined.state_file and place(profile.confined.state_file, program.env, self.area.folder)
            if real and real.is_file() and (Path(program.argv[0]).name == name or real in writable):
                yield Mount(real, state_copies.copy_for(token, real, self._states / name), True)

    @property
    def _states(self) -> Path:
        return own_folder(self.area.folder, self.env) / "states"

    async def run(
        self, token: str, command: str, cwd: Path, env: Mapping[str, str], timeout: float, *, is_setup: bool = False
    ) -> Ran:
        if self._is_local():
            return await super().run(token, command, cwd, env, timeout, is_setup=is_setup)
        confinement = await self._confinement(token, cwd, env, (), is_setup=is_setup)
        argv, outer = backends.command_for(confinement, ["/bin/sh", "-c", command], token)
        try:
            ran = await self.shell.run(token, f"exec {shlex.join(argv)}", cwd, outer, timeout, keep_background=is_setup)
        finally:
            await asyncio.shield(self._finish(token))
        if ran.status == container.CANNOT_START or (ran.failure and ran.output.startswith("bwrap: ")):
            try:
                await self._finds("sh")
            except UnavailableError:  # That is no verdict on the work, so the next try runs the command again.
                self.shell.forget(token)
                raise
        return ran.but(command=command)

    async def end(self, token: str) -> None:
        await super().end(token)
        if token:
            await self._finish(token)

    async def memory(self, tokens: Sequence[str]) -> Memory | None:
        """None if the rule is turned off, and for containers in a virtual machine, which has its own memory."""
        config = self.area.config.runner
        if not config.wait_for_memory or (config.kind == "container" and self._daemon.is_in_vm):
            return None
        return await super().memory(tokens)

    def _is_local(self) -> bool:
        if (kind := self.area.config.runner.kind) not in ("local", *CONFINED):
            raise UnavailableError(f'runner.kind is now "{kind}"; quit paneward and start it again')
        return kind == "local"

    def _note(self, token: str) -> Path:
        return self.area.home / "confined" / token

    async def _confinement(
        self,
        token: str,
        cwd: Path,
        env: Mapping[str, str],
        mounts: Sequence[Mount],
        *,
        is_setup: bool = False,
        usage: str = "",
    ) -> Confinement:
        await self.enclose(cwd)
        order, env = self._order, await self._prepare(cwd, env, is_setup=is_setup)
        if (real := cwd.resolve()) != cwd:  # The link that leads to it may not be there inside.
            env = {name: value.replace(f"{cwd}{os.sep}", f"{real}{os.sep}") for name, value in env.items()}
        started = _Started(str(cwd), order.config.kind == "container", usage)
        write_atomically(self._note(token), msgspec.json.encode(started))
        return describe(order, self.env, env, GitView(cwd), mounts)

    async def _finish(self, token: str) -> None:
        """End the token's container, and take over what it wrote last."""
        if not (note := read_end(self._note(token), 100_000)):
            return
        started, outbox = msgspec.json.decode(note, type=_Started), self.files.path(token, ".outbox")
        if started.is_container:
            await container.remove(token, self.env)
        if started.usage and (usage := read_own(outbox, Path(started.usage).name)):
            write_atomically(Path(started.usage), usage)
        if view := GitView.around(Path(started.worktree)):
            # A broken view must not keep an agent from being ended. The next git call there reports it.
            with contextlib.suppress(RefusedError, OSError):
                await git_gate.catch_up(view, self.env)
        state_copies.put_away(token, self._states)
        shutil.rmtree(outbox, ignore_errors=True)
        self._note(token).unlink(missing_ok=True)
