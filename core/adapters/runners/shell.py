"""The user's own commands: hooks and `verify.commands`."""

import asyncio
import contextlib
import math
import os
import subprocess
from collections.abc import Mapping
from pathlib import Path

from paneward.core.adapters import processes
from paneward.core.adapters.files import MEGABYTE, read_end
from paneward.core.adapters.threads import in_thread
from paneward.core.adapters.workspace import Area
from paneward.core.model.durations import in_words
from paneward.core.model.outcomes import Ran
from paneward.core.model.text import redact

# The command is an argument, so no quoting can go wrong. It leaves its status in a file, for an engine that restarted.
_RUNNER = 'echo $$ > "$1.pid"; sh -c "$2" > "$1.out" 2>&1; echo $? > "$1.status"'


class Shell:
    def __init__(self, area: Area) -> None:
        self.folder = area.home / "commands"

    async def run(self, token: str, command: str, cwd: Path, env: Mapping[str, str], timeout: float) -> Ran:
        """With the same token again, it waits for the first run or gives its result, and does not run twice."""
        self.folder.mkdir(parents=True, exist_ok=True)
        status, output = self.folder / f"{token}.status", self.folder / f"{token}.out"
        try:
            async with asyncio.timeout(None if math.isinf(timeout) else timeout):
                await self._outlast_orphan(token)
                if not read_end(status, 20):
                    await in_thread(self._start(token, command, cwd, env).wait)
            code = read_end(status, 20).strip()
            failure = "" if code == "0" else f"exited with status {code}" if code else "was killed"
        except TimeoutError:
            await in_thread(lambda: processes.end(token))
            failure = f"timed out after {in_words(timeout)}"
        except asyncio.CancelledError:
            await in_thread(lambda: processes.end(token))
            status.unlink(missing_ok=True)
            raise
        text = redact(read_end(output, MEGABYTE))
        if output.exists():
            output.write_text(text, encoding="utf-8")
        return Ran(command, failure, text)

    def _start(self, token: str, command: str, cwd: Path, env: Mapping[str, str]) -> "subprocess.Popen[bytes]":
        return subprocess.Popen(
            ["sh", "-c", _RUNNER, "paneward", self.folder / token, command],
            cwd=cwd,
            env={**env, processes.MARK: token},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            start_new_session=True,
        )

    async def _outlast_orphan(self, token: str) -> None:
        pid = read_end(self.folder / f"{token}.pid", 20).strip()
        while pid.isdecimal() and processes.was_given(int(pid), str(self.folder / token)):
            await asyncio.sleep(0.1)

    def forget(self, token: str) -> None:
        """Once the result of the job with this token is recorded."""
        with contextlib.suppress(FileNotFoundError):
            for entry in os.scandir(self.folder):
                if entry.name.startswith(f"{token}."):
                    Path(entry).unlink(missing_ok=True)
