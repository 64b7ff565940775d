"""Running agents and commands in the sandbox or a container, whichever the settings name at that moment."""

import asyncio
import contextlib
import shlex
import shutil
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

import msgspec

from paneward.core.adapters.agents.permissions import Outputs
from paneward.core.adapters.git.confined import git_gate, git_sync
from paneward.core.adapters.git.confined.git_view import GitView, Mount, read_own
from paneward.core.adapters.runners import backends, container
from paneward.core.adapters.runners.confinement import Confinement, Order, describe, settings_of
from paneward.core.adapters.runners.local import LocalRunner
from paneward.core.adapters.storage.launch_files import CONFINED, RelayPlan, wrapped
from paneward.core.adapters.storage.workspace import Area
from paneward.core.adapters.system import processes
from paneward.core.adapters.system.files import read_end, write_atomically
from paneward.core.adapters.system.threads import in_thread
from paneward.core.config import RunnerConfig
from paneward.core.model.errors import RefusedError, UnavailableError, UserError
from paneward.core.model.outcomes import Program, Ran
from paneward.core.model.record import Record

_SESSION_FILES = (".history.md", ".events.jsonl")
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

    @property
    def confines(self) -> bool:
        return self.area.config.runner.kind in CONFINED

    @property
    def _order(self) -> Order:
        return Order(self.area.config.runner, str(self.area.root), str(self.area.folder), self.sockets)

    async def check(self, programs: Iterable[str] = ()) -> None:
        kind = self.area.config.runner.kind
        for program in sorted({*programs} or {"sh"}) if self.confines else ():
            try:
                is_found = await self._finds(program)
            except UnavailableError as error:
                raise UserError(str(error)) from None
            if not is_found:
                advice = "install it in runner.image" if kind == "container" else "move it out of what is hidden"
                raise UserError(f"the agent {program} is not found in the {kind}; {advice}")

    async def _finds(self, program: str) -> bool:
        """Whether the program is there inside. Raises UnavailableError if the runner cannot start."""
        order, self._works = self._order, None
        if not self.area.config.worktrees:
            raise UnavailableError(
                f"the {order.config.kind} keeps agents out of the main checkout; set worktrees = true"
            )
        found = await backends.try_out(describe(order, self.env, self.env, None), program)
        self._works = order.config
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
        ]
        confinement = await self._confinement(token, cwd, program.env, mounts, usage=str(outputs.usage))
        argv, env = backends.command_for(confinement, program.argv, token, has_terminal=True)
        files = [str(path) for path in (outputs.usage, outputs.summary, outputs.signal)]
        relay = RelayPlan(str(outbox), files, [str(outputs.summary)])
        return wrapped(self.files.path(token), argv, cwd, {**env, processes.MARK: token}, relay)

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
        if ran.failure and (ran.failure.endswith(f" {container.CANNOT_START}") or ran.output.startswith("bwrap: ")):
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
        shutil.rmtree(outbox, ignore_errors=True)
        self._note(token).unlink(missing_ok=True)
