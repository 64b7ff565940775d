"""Keeping this machine awake, and reading its battery."""

import asyncio
import subprocess
import sys
from collections.abc import Mapping

from paneward.core.adapters.system import processes
from paneward.core.model.battery import Battery
from paneward.core.model.errors import UnavailableError
from paneward.core.model.text import one_line

INHIBITOR = (
    ["caffeinate", "-i", "-s"]
    if sys.platform == "darwin"
    else ["systemd-inhibit", "--what=idle:sleep", "--who=paneward", "--why=A batch is running"]
)
"""Runs a command, and holds sleep off until that ends."""


class MachinePower:
    def __init__(self, env: Mapping[str, str]) -> None:
        self._env = env

    async def stay_awake(self) -> None:
        """`cat` reads a pipe that only this process holds, so it ends with this process, even after `kill -9`."""
        await self._inhibit("cat")

    async def check(self) -> str:
        """Hold sleep off for an instant. Returns the name of what did."""
        try:
            async with asyncio.timeout(10):
                await self._inhibit("true")
        except TimeoutError:
            raise UnavailableError(f"{INHIBITOR[0]} did not answer in 10 s") from None
        return INHIBITOR[0]

    async def _inhibit(self, command: str) -> None:
        with processes.scratch_file() as said:
            try:
                child = subprocess.Popen(
                    [*INHIBITOR, command],
                    cwd="/",
                    env=self._env,
                    stdin=subprocess.PIPE,
                    stdout=said,
                    stderr=said,
                    start_new_session=True,
                )
            except OSError as error:
                raise UnavailableError(f"{INHIBITOR[0]}: {error.strerror}") from None
            assert child.stdin
            with child.stdin:
                code = await processes.wait(child)
            if code:
                said.seek(0)
                why = one_line(said.read().decode(errors="replace")) or f"exit status {code}"
                raise UnavailableError(f"{INHIBITOR[0]}: {why}")

    def battery(self) -> Battery | None:
        import psutil

        try:
            found = psutil.sensors_battery()
        except (OSError, ValueError):  # A container may have no /sys/class/power_supply, and a driver may write junk.
            return None
        return Battery(round(found.percent), found.power_plugged is False) if found else None
