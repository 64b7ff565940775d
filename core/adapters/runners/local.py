"""Running agents and commands on this machine, unconfined."""

from collections.abc import Mapping
from pathlib import Path

from paneward.core.adapters import processes
from paneward.core.adapters.files import read_end
from paneward.core.adapters.launch_files import LaunchFiles, wrapped
from paneward.core.adapters.runners.shell import Shell
from paneward.core.adapters.threads import in_thread
from paneward.core.adapters.workspace import Area
from paneward.core.model.outcomes import Program, Ran


class LocalRunner:
    def __init__(self, area: Area) -> None:
        self.files = LaunchFiles(area)
        self.shell = Shell(area)

    async def wrap(self, token: str, program: Program) -> list[str]:
        return wrapped(self.files.path(token), program.argv, Path(program.cwd), {**program.env, processes.MARK: token})

    async def is_claimed(self, token: str) -> bool:
        return self.files.path(token).exists()

    async def call_off(self, token: str) -> None:
        self.files.folder.mkdir(parents=True, exist_ok=True)
        self.files.path(token).touch()

    async def is_running(self, token: str) -> bool:
        return self.files.wrapper_pid(token) is not None

    async def exit_code(self, token: str) -> int | None:
        text = read_end(self.files.path(token, ".exit"), 10)
        return int(text) if text else None

    async def end(self, token: str) -> None:
        if token:  # A bash monitor's agent has none.
            await in_thread(lambda: processes.end(token, self.files.wrapper_pid(token)))
            self.files.remove(token)

    async def run(self, token: str, command: str, cwd: Path, env: Mapping[str, str], timeout: float) -> Ran:
        return await self.shell.run(token, command, cwd, env, timeout)

    def forget(self, token: str) -> None:
        self.shell.forget(token)
