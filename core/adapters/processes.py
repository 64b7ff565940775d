"""Child processes with a deadline, and finding all that a launch left behind."""

import asyncio
import contextlib
import os
import signal
import subprocess
import tempfile
import time
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from paneward.core.adapters.threads import in_thread
from paneward.core.model.errors import UnavailableError
from paneward.core.model.record import Record

if TYPE_CHECKING:
    import psutil

MARK = "PANEWARD_LAUNCH"
"""Holds a launch's token. Children inherit it, so it finds even those that used nohup or setsid."""
POLITE = 3.0


class Finished(Record, frozen=True):
    code: int
    out: str
    err: str


async def run(
    command: Sequence[str], *, cwd: Path, env: Mapping[str, str], timeout: float, stdin: bytes = b""
) -> Finished:
    """Output goes to files: a grandchild that holds a pipe open would make the wait hang."""
    with tempfile.TemporaryFile() as out, tempfile.TemporaryFile() as err, tempfile.TemporaryFile() as given:
        given.write(stdin)
        given.seek(0)
        # With no terminal of its own, it cannot ask for a password over the pane.
        child = subprocess.Popen(command, cwd=cwd, env=env, stdin=given, stdout=out, stderr=err, start_new_session=True)
        try:
            async with asyncio.timeout(timeout):
                code = await in_thread(child.wait)
        except TimeoutError:
            raise UnavailableError(f"{' '.join(command[:2])} did not answer in {timeout:g} s") from None
        finally:
            if child.returncode is None:
                with contextlib.suppress(ProcessLookupError, PermissionError):
                    os.killpg(child.pid, signal.SIGTERM)  # Unlike SIGKILL, it lets git remove its lock files.
        out.seek(0)
        err.seek(0)
        return Finished(code, os.fsdecode(out.read()), err.read().decode(errors="replace"))


def family(token: str, pid: int | None = None) -> "list[psutil.Process]":
    """The living processes that carry the token or are `pid`, and their descendants."""
    import psutil

    members, children = {}, dict[int, list[psutil.Process]]()
    for each in psutil.pids():
        with contextlib.suppress(psutil.Error):
            process = psutil.Process(each)
            children.setdefault(process.ppid(), []).append(process)
            if each == pid or (token and process.environ().get(MARK) == token):
                members[each] = process
    found = list(members.values())
    for process in found:
        found += [child for child in children.get(process.pid, ()) if child.pid not in members]
    return [process for process in found if process.pid != os.getpid() and _is_alive(process)]


def was_given(pid: int, argument: str) -> bool:
    """It lives, and is not a stranger with a reused id."""
    import psutil

    try:
        return argument in psutil.Process(pid).cmdline()
    except psutil.Error:
        return False


def end(token: str, pid: int | None = None) -> None:
    """Blocks until the whole family is dead."""
    import psutil

    for how in (signal.SIGTERM, signal.SIGKILL, signal.SIGKILL, signal.SIGKILL):
        living = family(token, pid)
        if not living:
            return
        pid = None
        for process in living:
            with contextlib.suppress(psutil.Error):
                process.send_signal(how)
        deadline = time.monotonic() + POLITE
        while (living := list(filter(_is_alive, living))) and time.monotonic() < deadline:
            time.sleep(0.01)
        for process in living:  # One that cleared its environment cannot be found again once its parent is dead.
            with contextlib.suppress(psutil.Error):
                process.kill()
    if survivors := family(token):
        raise UnavailableError(f"process {survivors[0].pid} will not die")


def _is_alive(process: "psutil.Process") -> bool:
    import psutil

    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.Error:
        return False
