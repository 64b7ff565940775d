"""Podman and Docker, each with a store of this run's own that holds the test image."""

import contextlib
import json
import os
import shutil
import subprocess
import tempfile
from pathlib import Path

from tests.project import wait_for
from tests.real import user

IMAGE = "localhost/paneward-test:2"
# These work with no systemd, no overlay file system and low limits. The host's network is the tests' own loopback.
_CONTAINERS_CONF = """\
[containers]
default_ulimits = ["nofile=1024:1024", "nproc=1024:1024"]
netns = "host"
[engine]
runtime = "runc"
cgroup_manager = "cgroupfs"
events_logger = "none"
tmp_dir = "{folder}/libpod"
"""
_STORAGE_CONF = """\
[storage]
driver = "vfs"
graphroot = "{folder}/store"
rootless_storage_path = "{folder}/store"
runroot = "{folder}/run"
"""


def tools():
    return Path(os.environ["PANEWARD_REAL_TOOLS"]).resolve()


@contextlib.contextmanager
def _folder_of(uid):
    with user.acting_as(uid):
        folder = Path(tempfile.mkdtemp(prefix="engine", dir="/var/tmp"))
        folder.chmod(0o755)
    try:
        yield folder
    finally:
        with user.acting_as(0):
            shutil.rmtree(folder, ignore_errors=True)


def _import_image(program, env):
    subprocess.run(
        [program, "import", "--change", "ENV PATH=/bin", tools() / "image-2.tar", IMAGE],
        env=env,
        stdout=subprocess.DEVNULL,
        check=True,
    )


@contextlib.contextmanager
def podman(uid):
    """Gives the variables that lead to it."""
    with _folder_of(uid) as folder:
        env = {"PATH": f"{os.environ['PATH']}:/usr/sbin", "XDG_RUNTIME_DIR": str(folder)}
        with user.acting_as(uid):
            for name, text in (("CONTAINERS_CONF", _CONTAINERS_CONF), ("CONTAINERS_STORAGE_CONF", _STORAGE_CONF)):
                (folder / name).write_text(text.format(folder=folder))
                env[name] = str(folder / name)
            _import_image("podman", {**env, "HOME": str(folder)})
        yield env
        # A test may end while a container is being made. The second step ends what holds a rootless one's namespaces.
        with user.acting_as(uid):
            for words in (["rm", "--all", "--force", "--time=0"], ["system", "migrate"]):
                subprocess.run(["podman", *words], env={**env, "HOME": str(folder)}, stdout=subprocess.DEVNULL)


@contextlib.contextmanager
def docker(uid):
    """A daemon that runs as that user. Gives the variables that lead to it, and past Podman."""
    with _folder_of(uid) as folder:
        with user.acting_as(uid):
            env = {"PATH": str(_all_but_podman(folder / "bin")), "DOCKER_HOST": f"unix://{folder}/socket"}
            daemon = _start_daemon(folder, env["DOCKER_HOST"], is_rootless=uid != 0)
        try:
            wait_for(lambda: "API listen" in (folder / "log").read_text(), (folder / "log").read_text)
            _import_image("docker", {**env, "HOME": str(folder)})
            yield env
        finally:
            with user.acting_as(uid):
                daemon.terminate()
                daemon.wait()


def _start_daemon(folder, host, *, is_rootless):
    settings = {
        "hosts": [host],
        "group": "0" if is_rootless else str(user.DOCKER_GROUP),
        "data-root": f"{folder}/store",
        "exec-root": f"{folder}/run",
        "pidfile": f"{folder}/pid",
        "deprecated-key-path": f"{folder}/key.json",
        "storage-driver": "vfs",
        "bridge": "none",
        "iptables": False,
        "ip-forward": False,
    }
    (folder / "daemon.json").write_text(json.dumps(settings))
    start = ["unshare", "--mount"]
    if is_rootless:
        start = ["rootlesskit", f"--state-dir={folder}/kit", "--net=host", "--copy-up=/etc", "--copy-up=/run"]
        # The links to a rootful daemon's folders would be in this one's way.
        start += ["sh", "-c", 'rm -f /run/docker /run/containerd; exec "$@"', "-"]
    programs = tools() / "docker/usr"
    path = f"{programs}/bin:{programs}/sbin:{os.environ['PATH']}:/usr/sbin"
    with (folder / "log").open("w") as log:
        return subprocess.Popen(
            [*start, "dockerd", f"--config-file={folder}/daemon.json"],
            env={"PATH": path, "HOME": str(folder), "XDG_RUNTIME_DIR": str(folder)},
            stdin=subprocess.DEVNULL,
            stdout=log,
            stderr=log,
        )


def _all_but_podman(folder):
    """A folder to stand for PATH, since paneward takes Podman wherever it finds it."""
    folder.mkdir()
    (folder / "docker").symlink_to(tools() / "docker/usr/bin/docker")
    for path in (path for entry in os.get_exec_path() for path in Path(entry).glob("*")):
        if path.name != "podman" and not os.path.lexists(folder / path.name):
            (folder / path.name).symlink_to(path)
    return folder
