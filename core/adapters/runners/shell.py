"""The user's own commands: hooks and `verify.commands`."""

import asyncio
import contextlib
import os
import subprocess
from collections.abc import Mapping
from pathlib import Path

from paneward.core.adapters.storage.workspace import Area
from paneward.core.adapters.system import process_families, processes
from paneward.core.adapters.system.files import MEGABYTE, read_end
from paneward.core.adapters.system.process_families import Leader
from paneward.core.adapters.system.threads import in_thread
from paneward.core.deadlines import awake_timeout
from paneward.core.model.durations import in_words
from paneward.core.model.outcomes import Ran
from paneward.core.model.text import redact

# The command is an argument, so no quoting can go wrong. It leaves its status in a file, for an engine that restarted.
_RUNNER = 'echo $$ > "$1.pid"; sh -c "$2" > "$1.out" 2>&1; echo $? > "$1.status"'
_END_GROUP = "; kill -s TERM 0"
"""Ends a check's process group even if no engine runs by then."""


class Shell:
    def __init__(self, area: Area) -> None:
        self.folder = area.home / "commands"

    async def run(
        self, token: str, command: str, cwd: Path, env: Mapping[str, str], timeout: float, *, keep_background: bool
    ) -> Ran:
        """With the same token again, it waits for the first run or gives its result, and does not run twice."""
        self.folder.mkdir(parents=True, exist_ok=True)
        status, output = self.folder / f"{token}.status", self.folder / f"{token}.out"
        child, leader, code = None, self.leader(token), ""

        async def end() -> None:
            await in_thread(lambda: process_families.end(token, leader))
            if child:
                child.poll()

        try:
            async with awake_timeout(timeout):
                while leader and process_families.was_given(leader.pid, str(self.folder / token)):
                    await asyncio.sleep(0.1)
                if not read_end(status, 20):
                    if leader:  # What is left of a run that was killed would be in the new one's way.
                        await end()
                    child = self._start(_RUNNER if keep_background else _RUNNER + _END_GROUP, token, command, cwd, env)
                    leader = Leader(child.pid)
                    await processes.wait(child)
        except TimeoutError:
            await end()
            failure = f"timed out after {in_words(timeout)}"
        except asyncio.CancelledError:
            await end()
            status.unlink(missing_ok=True)
            raise
        else:
            code = read_end(status, 20).strip()
            failure = "" if code == "0" else f"exited with status {code}" if code else "was killed"
            if not (keep_background and code):
                await end()
        text = redact(read_end(output, MEGABYTE))
        if output.exists():
            output.write_text(text, encoding="utf-8")
        return Ran(command, failure, text, int(code) if code else None)

    def _start(
        self, script: str, token: str, command: str, cwd: Path, env: Mapping[str, str]
    ) -> "subprocess.Popen[bytes]":
        return subprocess.Popen(
            ["sh", "-c", script, "paneward", self.folder / token, command],
            cwd=cwd,
            env={**env, processes.MARK: token},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            start_new_session=True,
        )

    def leader(self, token: str) -> Leader | None:
        files = (self.folder / f"{token}.pid", self.folder / f"{token}.status")
        return process_families.recorded_leader(*files, str(self.folder / token))

    def forget(self, token: str) -> None:
        """Once the result of the job with this token is recorded."""
        with contextlib.suppress(FileNotFoundError):
            for entry in os.scandir(self.folder):
                if entry.name.startswith(f"{token}."):
                    Path(entry).unlink(missing_ok=True)
