"""Free memory from the kernel's files, and the use of real processes."""

import subprocess
import sys
from types import SimpleNamespace

import psutil
import pytest

from paneward.core.adapters.runners import memory
from paneward.core.adapters.system import process_families
from paneward.core.adapters.system.processes import MARK

V2 = {"a/b/memory.max": "max", "a/b/memory.current": "100", "a/memory.current": "600"}


@pytest.mark.parametrize(
    ("cgroup", "files", "free"),
    [
        ("", {}, 2048),
        ("0::/a/b", V2, 2048),
        ("0::/a/b", V2 | {"a/b/memory.max": "9000"}, 2048),
        ("0::/a/b", V2 | {"a/b/memory.max": "900", "a/memory.max": "1000"}, 400),
        ("0::/a/b", V2 | {"a/memory.high": "500"}, 0),
        ("0::/a/b", V2 | {"a/memory.max": "1000", "a/memory.stat": "anon 9\nactive_file 20\ninactive_file 30"}, 450),
        ("0::/", {"memory.max": "700", "memory.current": "200"}, 500),
        # In a container, the host's name for the group leads nowhere, and the group is at the top.
        (
            "5:cpu,cpuacct:/x\n4:memory:/docker/x\n0::/",
            {"memory/memory.limit_in_bytes": "700", "memory/memory.usage_in_bytes": "600"}
            | {"memory/memory.stat": "inactive_file 1\ntotal_inactive_file 50"},
            150,
        ),
    ],
)
def test_free_memory_minds_cgroup_limits(tmp_path, cgroup, files, free):
    proc = {"proc/meminfo": "MemFree:        1 kB\nMemAvailable:   2 kB", "proc/self/cgroup": cgroup}
    for name, text in (proc | {f"sys/fs/cgroup/{name}": text for name, text in files.items()}).items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(f"{text}\n")
    assert memory.free(tmp_path) == free


@pytest.mark.parametrize(
    ("sysctl", "free"), [('test "$*" = "-n kern.memorystatus_level" && echo 60', 9600), ("false", 900)]
)
def test_on_macos_free_memory_is_the_kernel_s_percentage(tmp_path, monkeypatch, sysctl, free):
    (program := tmp_path / "sysctl").write_text(f"#!/bin/sh\n{sysctl}")
    program.chmod(0o755)
    monkeypatch.setattr(memory, "SYSCTL", str(program))
    monkeypatch.setattr(psutil, "virtual_memory", lambda: SimpleNamespace(total=16_000, available=900))
    assert memory.free(tmp_path) == free


def test_an_agent_s_use_includes_children_that_left_it_or_dropped_its_token(tmp_path):
    token = f"memory-{tmp_path}"
    hog = "import time; held = b'x' * (60 << 20); print(flush=True); time.sleep(60)"
    script = '("$0" -c "$1" &); env -i "$0" -c "$1"; exit'
    with subprocess.Popen(["/bin/sh", "-c", script, sys.executable, hog], env={MARK: token}, stdout=-1) as agent:
        try:
            assert agent.stdout.read(2) == b"\n\n"
            used = memory.read([token, "other"]).used
        finally:
            process_families.end(token, process_families.Leader(agent.pid))
    assert 120 <= used[token] >> 20 < 180
    assert used["other"] == 0
