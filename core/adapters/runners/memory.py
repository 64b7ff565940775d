"""Reading how much memory is free, and how much each agent uses with all its children."""

import contextlib
import os
import re
import subprocess
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path, PurePosixPath

from paneward.core.adapters.system.process_families import parent_of, proc_file
from paneward.core.adapters.system.processes import MARK
from paneward.core.model.memory import Memory

_CGROUP_FILES = {
    "": (("memory.max", "memory.high"), "memory.current", ("active_file", "inactive_file")),
    "memory": (("memory.limit_in_bytes",), "memory.usage_in_bytes", ("total_active_file", "total_inactive_file")),
}
"""For cgroup v2 and v1: the limits, the use, and the parts of the use that are a cache which the kernel gives up."""
SYSCTL = "/usr/sbin/sysctl"
_MARK = re.compile(rf"\0{MARK}=([^\0]*)".encode())


def read(tokens: Sequence[str]) -> Memory:
    return Memory(free(), used_by(tokens) if tokens else {})


def free(root: Path = Path(os.sep)) -> int:
    """What can be had without swapping, and within the limits of this process's cgroup and those above it."""
    available = _numbers(root / "proc/meminfo").get("MemAvailable:", 0) * 1024
    if not available:  # psutil is slow to import, and this is read before the first frame.
        import psutil

        memory = psutil.virtual_memory()
        available = max(memory.available, memory.total * _percent_free_on_macos() // 100)
    return max(min([available, *_cgroup_rooms(root)]), 0)


def _percent_free_on_macos() -> int:
    """The kernel's own measure. psutil's leaves out all that it can compress, and so is far lower. 0 elsewhere."""
    try:
        return int(
            subprocess.check_output([SYSCTL, "-n", "kern.memorystatus_level"], stderr=subprocess.DEVNULL, timeout=5)
        )
    except (OSError, ValueError, subprocess.SubprocessError):
        return 0


def _cgroup_rooms(root: Path) -> Iterator[int]:
    for line in _text(root / "proc/self/cgroup").splitlines():
        _, controller, name = line.split(":", 2)
        if controller not in _CGROUP_FILES:
            continue
        limits, usage, cache = _CGROUP_FILES[controller]
        own = PurePosixPath(name.lstrip("/"))
        for folder in (root / "sys/fs/cgroup" / controller / part for part in (own, *own.parents)):
            used = _text(folder / usage)
            for limit in (_text(folder / file) for file in limits):
                if limit.isdecimal() and used.isdecimal():
                    parts = _numbers(folder / "memory.stat")
                    yield int(limit) - int(used) + sum(parts.get(part, 0) for part in cache)


def used_by(tokens: Sequence[str]) -> dict[str, int]:
    """One pass over all processes. Each counts for the token that it carries, or else for its parent's."""
    import psutil

    used, wanted = dict.fromkeys(tokens, 0), set(tokens)
    members, children = list[tuple[int, str]](), dict[int, list[int]]()
    for pid in psutil.pids():
        with contextlib.suppress(psutil.Error, OSError, SystemError):
            if (token := _token_of(pid)) in wanted:
                members.append((pid, token))
            else:
                children.setdefault(parent_of(pid), []).append(pid)
    for pid, token in members:
        members += [(child, token) for child in children.pop(pid, ())]
        with contextlib.suppress(psutil.Error, OSError):
            used[token] += _use_of(pid)
    return used


def _token_of(pid: int) -> str:
    if sys.platform == "linux":
        try:
            found = _MARK.search(b"\0" + proc_file(pid, "environ"))
        except OSError:
            return ""
        return os.fsdecode(found[1]) if found else ""
    import psutil

    with contextlib.suppress(psutil.Error, OSError, SystemError):
        return psutil.Process(pid).environ().get(MARK, "")
    return ""


def _use_of(pid: int) -> int:
    """Without what is shared, since a program's own files are in memory only once."""
    if sys.platform == "linux":
        _, resident, shared, *_ = proc_file(pid, "statm").split()
        return (int(resident) - int(shared)) * os.sysconf("SC_PAGE_SIZE")
    import psutil

    return psutil.Process(pid).memory_info().rss


def _text(path: Path) -> str:
    try:
        return path.read_text(errors="replace").strip()
    except OSError:
        return ""


def _numbers(path: Path) -> dict[str, int]:
    return {name: int(number) for name, number in re.findall(r"(?m)^(\S+) +(\d+)", _text(path))}
