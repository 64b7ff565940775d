"""Running agents and commands on this machine, unconfined."""

import os
from collections.abc import Awaitable, Callable, Iterable, Mapping, Sequence
from pathlib import Path

from paneward.core.adapters.runners import hook_process, memory
from paneward.core.adapters.runners.environment import WorktreeEnvironment
from paneward.core.adapters.runners.leases import Leases, table_folder
from paneward.core.adapters.runners.shell import Shell
from paneward.core.adapters.storage.launch_files import LaunchFiles, wrapped
from paneward.core.adapters.storage.workspace import Area
from paneward.core.adapters.system import process_families, processes
from paneward.core.adapters.system.files import read_end
from paneward.core.adapters.system.threads import in_thread
from paneward.core.model.assignment import Assignment
from paneward.core.model.event import Event
from paneward.core.model.jobs import HookCall
from paneward.core.model.memory import Memory
from paneward.core.model.observation import Placement
from paneward.core.model.outcomes import Program, Ran


class LocalRunner:
    may_wait = False

    def __init__(self, area: Area) -> None:
        self.area = area
        self.files = LaunchFiles(area)
        self.shell = Shell(area)
        self.environment = WorktreeEnvironment(area)
        self.leases = Leases(table_folder(os.environ))

    @property
    def confines(self) -> bool:
        return False

    async def enclose(self, worktree: Path) -> None:
        """Make a new worktree ready for confined commands."""

    def git_options(self, folder: Path, words: Sequence[str]) -> list[str]:
        """What makes this git command run its hooks in the runner's place."""
        return []

    async def check(self, programs: Iterable[str] = ()) -> None:
        """Raise UserError if the runner cannot start, or lacks one of these agents."""

    async def wrap(self, token: str, program: Program) -> list[str]:
        cwd = Path(program.cwd)
        env = await self._prepare(cwd, program.env)
        return wrapped(self.files.path(token), program.argv, cwd, {**env, processes.MARK: token})

    async def is_claimed(self, token: str) -> bool:
        return self.files.path(token).exists()

    async def call_off(self, token: str) -> None:
        self.files.folder.mkdir(parents=True, exist_ok=True)
        if not self.files.path(token).exists():  # The time of a real claim tells its processes from strangers.
            self.files.path(token).touch()

    async def is_running(self, token: str) -> bool:
        return self.files.wrapper_pid(token) is not None

    async def exit_code(self, token: str) -> int | None:
        text = read_end(self.files.path(token, ".exit"), 10)
        return int(text) if text else None

    async def end(self, token: str) -> None:
        if token:  # A bash monitor's agent has none.
            await in_thread(lambda: process_families.end(token, self.files.leader(token) or self.shell.leader(token)))
            self.files.remove(token)

    async def run(
        self, token: str, command: str, cwd: Path, env: Mapping[str, str], timeout: float, *, is_setup: bool = False
    ) -> Ran:
        env = await self._prepare(cwd, env, is_setup=is_setup)
        return await self.shell.run(token, command, cwd, env, timeout, keep_background=is_setup)

    async def run_hook(self, call: HookCall, env: Mapping[str, str], log: Callable[[Event], Awaitable[None]]) -> None:
        await hook_process.run(self.area, call, env, log)

    async def placements(self) -> Mapping[str, Placement]:
        return {}

    async def memory(self, tokens: Sequence[str]) -> Memory | None:
        return await in_thread(lambda: memory.read(tokens))

    async def has_processes(self, token: str) -> bool:
        return bool(await in_thread(lambda: process_families.family(token)))

    async def abandon(self, token: str) -> None:
        for command in self.commands_of(token):
            await self.end(command)
        self.forget(token)

    def commands_of(self, token: str) -> list[str]:
        """The tokens of the job's commands that have begun."""
        return [path.stem for path in self.shell.folder.glob(f"{token}.*.pid")]

    def forget(self, token: str) -> None:
        self.shell.forget(token)

    def release(self, work: Assignment) -> None:
        self.leases.release(self._lease_key(Path(work.checkout.path or self.area.folder), work.id))

    async def _prepare(self, cwd: Path, env: Mapping[str, str], *, is_setup: bool = False) -> dict[str, str]:
        """Make the folder ready for a command, and return the command's environment."""
        lease = self.leases.take(self._lease_key(cwd, env.get("PANEWARD_ISSUE", "")), cwd)
        if cwd != self.area.folder:
            if not is_setup:  # It may install its own.
                await self.environment.link_packages(cwd, env)
            env = await self.environment.turned_to(cwd, env)
        return {**env, "PANEWARD_SLOT": str(lease.slot), "PANEWARD_PORT": str(lease.port)}

    def _lease_key(self, cwd: Path, issue_id: str) -> str:
        """The worktree, or with `worktrees = false` the one that the issue would have."""
        return str(cwd if cwd != self.area.folder else self.area.worktrees / issue_id)
