"""Finding and ending all the processes that an agent or a command started."""

import contextlib
import math
import os
import signal
import sys
import time
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING

from paneward.core.adapters.system.files import read_end
from paneward.core.adapters.system.processes import MARK
from paneward.core.model.errors import UnavailableError
from paneward.core.model.record import Record

if TYPE_CHECKING:
    import psutil

POLITE = 3.0
START_TIME_ERROR = 2.0
"""Seconds by which the system's start time of a process may be off."""


class Leader(Record, frozen=True):
    """The first process of a session. Its process group is in that session, and so is any group that it makes."""

    pid: int
    first_seen: float = -math.inf
    last_seen: float = math.inf
    """Ids are reused, so the session is only its own if a member began between these two times."""


def recorded_leader(pid_file: Path, exit_file: Path, argument: str) -> Leader | None:
    """The process that wrote its id and, at its end, its status to these files. It was started with `argument`."""
    pid = read_end(pid_file, 20).strip()
    if not pid.isdecimal():
        return None
    if not exit_file.exists() and was_given(int(pid), argument):
        return Leader(int(pid))
    times = [path.stat().st_mtime for path in (pid_file, exit_file) if path.exists()]
    return Leader(int(pid), times[0] - START_TIME_ERROR, times[-1] + START_TIME_ERROR) if times else None


def was_given(pid: int, argument: str) -> bool:
    """Whether the process lives and has this argument, and so is no stranger with a reused id."""
    import psutil

    try:
        return argument in psutil.Process(pid).cmdline()
    except (psutil.Error, SystemError):
        return False


def family(token: str, leader: Leader | None = None) -> "list[psutil.Process]":
    """The living processes that carry the token or are in the leader's session, and their descendants."""
    pids = _all_pids()
    marked = {pid for pid in pids if token and _carries(pid, token)}
    in_session = {pid for pid in pids if leader and leader.pid and leader.pid in (pid, _session_of(pid))}
    if not (marked or in_session):  # The usual case, which needs no psutil.
        return []
    import psutil

    if leader and any(leader.first_seen <= began <= leader.last_seen for began in _start_times(in_session)):
        marked |= in_session
    found, children = [], dict[int, list[psutil.Process]]()
    for pid in pids:
        with contextlib.suppress(psutil.Error, SystemError):
            process = psutil.Process(pid)
            if pid in marked:
                found.append(process)
            else:
                children.setdefault(process.ppid(), []).append(process)
    for process in found:
        found += children.pop(process.pid, ())
    return [process for process in found if process.pid != os.getpid() and _is_alive(process)]


def end(token: str, leader: Leader | None = None) -> None:
    """End the whole family, and block until it is dead."""
    for how in (signal.SIGTERM, signal.SIGKILL, signal.SIGKILL, signal.SIGKILL):
        if not (living := family(token, leader)):
            return
        if leader and any(_session_of(process.pid) == leader.pid for process in living):
            leader = Leader(leader.pid)  # Known to be ours, so what its members start while dying is ours too.
        _send(how, living)
        deadline = time.monotonic() + POLITE
        while (living := list(filter(_is_alive, living))) and time.monotonic() < deadline:
            time.sleep(0.005)
        _send(signal.SIGKILL, living)  # With no token and no parent, one in another session cannot be found again.
    if survivors := family(token, leader):
        raise UnavailableError(f"process {survivors[0].pid} will not die")


def _send(how: signal.Signals, members: "Iterable[psutil.Process]") -> None:
    import psutil

    for process in members:
        with contextlib.suppress(psutil.Error):
            process.send_signal(how)


def _all_pids() -> list[int]:
    if sys.platform == "linux":
        return [int(entry.name) for entry in os.scandir("/proc") if entry.name.isdecimal()]
    import psutil

    return psutil.pids()


def proc_file(pid: int, name: str) -> bytes:
    """One of Linux's files about a process. For a pass over all of them, this is several times quicker than psutil."""
    descriptor, data = os.open(f"/proc/{pid}/{name}", os.O_RDONLY), b""
    try:
        while part := os.read(descriptor, 1 << 15):
            data += part
    finally:
        os.close(descriptor)
    return data


def parent_of(pid: int) -> int:
    """Raises OSError or psutil.Error if it has gone."""
    if sys.platform == "linux":
        return int(proc_file(pid, "stat").rpartition(b")")[2].split(maxsplit=2)[1])  # Its name may hold anything.
    import psutil

    return psutil.Process(pid).ppid()


def _carries(pid: int, token: str) -> bool:
    if sys.platform == "linux":
        try:
            return f"\0{MARK}={token}\0".encode() in b"\0" + proc_file(pid, "environ")
        except OSError:
            return False
    import psutil

    try:
        return psutil.Process(pid).environ().get(MARK) == token
    except (psutil.Error, OSError, SystemError):  # macOS hides the environment of its own programs.
        return False


def _session_of(pid: int) -> int | None:
    try:
        return os.getsid(pid) if pid else None  # 0 would mean this process.
    except OSError:
        return None


def _start_times(pids: Iterable[int]) -> list[float]:
    import psutil

    times = []
    for pid in pids:
        with contextlib.suppress(psutil.Error):
            times.append(psutil.Process(pid).create_time())
    return times


def _is_alive(process: "psutil.Process") -> bool:
    import psutil

    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.Error:
        return False


def programs_in(folder: Path) -> set[str]:
    """The names of the programs whose working folder is this one, or lies in it."""
    import psutil

    found = (process.info for process in psutil.process_iter(["name", "cwd"]))
    return {each["name"] for each in found if each["cwd"] and Path(each["cwd"]).is_relative_to(folder.resolve())}
