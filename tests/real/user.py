"""A user who is not root, and who exists only in this run's own mount namespace."""

import contextlib
import os
import stat
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

from tests.real import isolation

NAME, ID = "tester", 43210
DOCKER_GROUP = 43211
_ACCOUNT = {
    "passwd": f"{NAME}:x:{ID}:{ID}::/nonexistent:/bin/sh",
    "group": f"{NAME}:x:{ID}:",
    "subuid": f"{NAME}:4300000:65536",
    "subgid": f"{NAME}:4300000:65536",
}


def add_user():
    """Does nothing in a worker of a run that has the user already."""
    if not isolation.is_isolated() or _ACCOUNT["passwd"] in Path("/etc/passwd").read_text():
        return
    _mount("-t", "tmpfs", "-o", "mode=755", "tmpfs", "/run")  # So no test can reach a daemon of the machine's.
    copies = Path(tempfile.mkdtemp(dir="/run"))
    for name, line in _ACCOUNT.items():
        (copies / name).write_text(f"{Path('/etc', name).read_text()}{line}\n")
        _mount("--bind", copies / name, Path("/etc", name))
    needed = (sys.base_prefix, sys.prefix, Path(__file__).parents[2], os.environ["PANEWARD_REAL_TOOLS"])
    _make_reachable([Path(path).resolve() for path in needed])


def _make_reachable(folders):
    """Replace each closed folder above them, such as root's home, with an open one that holds nothing else."""
    for folder in folders:
        for closed in reversed(folder.parents):
            if not closed.stat().st_mode & stat.S_IXOTH:
                inside = {path: os.open(path, os.O_PATH) for path in sorted(folders) if closed in path.parents}
                _mount("-t", "tmpfs", "-o", "mode=755", "tmpfs", closed)
                for path, descriptor in inside.items():
                    path.mkdir(parents=True, exist_ok=True)
                    _mount("--no-canonicalize", "--bind", f"/proc/{os.getpid()}/fd/{descriptor}", path)
                    os.close(descriptor)


def _mount(*words):
    subprocess.run(["mount", "--no-mtab", *map(str, words)], check=True)


@contextlib.contextmanager
def acting_as(uid):
    """Root stays this process's saved user, to which it can return. A program that it starts loses that."""
    before = os.getuid()
    _become(uid)
    try:
        yield
    finally:
        _become(before)


def _become(uid):
    os.setresuid(0, 0, 0)
    os.setgroups([DOCKER_GROUP] if uid else [])
    os.setresgid(uid, uid, uid)
    os.setresuid(uid, uid, 0)


@pytest.fixture
def user(request):
    """Runs the test, and all that it starts, as that user; or as root, for the runners that are named so."""
    if not isolation.is_isolated():
        pytest.fail("the real runners run only in namespaces of their own; name tests/real, as root or with sudo")
    kind = request.getfixturevalue("kind") if "kind" in request.fixturenames else ""
    with acting_as(0 if kind.endswith("_as_root") else ID):
        yield
