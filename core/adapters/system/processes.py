"""Child processes with a deadline."""

import asyncio
import contextlib
import os
import signal
import subprocess
import sys
import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import IO

from paneward.core.adapters.system.threads import in_thread
from paneward.core.deadlines import awake_timeout
from paneward.core.model.errors import UnavailableError
from paneward.core.model.record import Record

MARK = "PANEWARD_LAUNCH"
"""Holds a launch's token. Children inherit it, so it finds even those that used nohup or setsid."""


class Finished(Record, frozen=True):
    code: int
    out: str
    err: str


async def run(
    command: Sequence[str], *, cwd: Path, env: Mapping[str, str], timeout: float, stdin: bytes = b""
) -> Finished:
    """Run a command to its end. Output goes to files: a grandchild that holds a pipe open would hang the wait."""
    with scratch_file() as out, scratch_file() as err, scratch_file(stdin) as given:
        # With no terminal of its own, it cannot ask for a password over the pane.
        child = subprocess.Popen(
            command,
            executable=_located(command[0], env),
            cwd=cwd,
            env=env,
            stdin=given,
            stdout=out,
            stderr=err,
            start_new_session=True,
        )
        try:
            async with awake_timeout(timeout):
                code = await wait(child)
        except TimeoutError:
            words = [word for word in command if word != "-c" and "=" not in word]
            raise UnavailableError(f"{' '.join(words[:2])} did not answer in {timeout:g} s") from None
        finally:
            if child.returncode is None:
                with contextlib.suppress(ProcessLookupError, PermissionError):
                    os.killpg(child.pid, signal.SIGTERM)  # Unlike SIGKILL, it lets git remove its lock files.
                await asyncio.wait([in_thread(child.wait)], timeout=1)
        out.seek(0)
        err.seek(0)
        return Finished(code, os.fsdecode(out.read()), err.read().decode(errors="replace"))


def _located(program: str, env: Mapping[str, str]) -> str | None:
    """Its path, or None to leave the search to Popen. That tries to start each candidate, at several times the cost."""
    for folder in env.get("PATH", "").split(os.pathsep) if os.sep not in program else ():
        if not folder.startswith(os.sep):  # It is relative to the child's folder.
            return None
        if os.access(path := f"{folder}/{program}", os.X_OK):
            return path if os.path.isfile(path) else None  # noqa: PTH113
    return None


def scratch_file(content: bytes = b"") -> IO[bytes]:
    """A file with no name. On Linux it is in memory, which is quicker and works on a full disk."""
    if sys.platform == "linux" and hasattr(os, "memfd_create"):
        file: IO[bytes] = os.fdopen(os.memfd_create("paneward"), "w+b")
    else:
        file = tempfile.TemporaryFile()  # noqa: SIM115
    if content:
        file.write(content)
        file.seek(0)
    return file


async def wait(child: "subprocess.Popen[bytes]") -> int:
    """Wait for a child's exit status, with no thread where the system can tell the event loop."""
    descriptor = None
    if sys.platform == "linux":
        with contextlib.suppress(AttributeError, OSError):  # An older kernel, or a build of Python without it.
            descriptor = os.pidfd_open(child.pid)
    if descriptor is None:
        return await in_thread(child.wait)
    loop, exited = asyncio.get_running_loop(), asyncio.Event()
    loop.add_reader(descriptor, exited.set)
    try:
        await exited.wait()
    finally:
        loop.remove_reader(descriptor)
        os.close(descriptor)
    return child.wait()
