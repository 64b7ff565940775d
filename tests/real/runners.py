"""Each kind of runner as a fixture, which gives its [runner] table and the variables that it needs."""

import json
import os
import shutil
import subprocess
import tempfile
from pathlib import Path

import psutil
import pytest

from tests.project import Project

IMAGE = "localhost/paneward-test:1"
CONFINED = ["sandbox", "container"]
KINDS = ["local", *CONFINED, "slurm"]
"""Each is the name of a fixture."""
on_each = pytest.mark.parametrize("kind", KINDS)
confined = pytest.mark.parametrize("kind", CONFINED)


def podman_env():
    folder = Path(os.environ["PANEWARD_REAL_TOOLS"], "podman")
    return {"CONTAINERS_CONF": str(folder / "containers.conf"), "CONTAINERS_STORAGE_CONF": str(folder / "storage.conf")}


TABLES = {
    "local": "[runner]",
    "sandbox": '[runner]\nkind = "sandbox"',
    "container": f'[runner]\nkind = "container"\nimage = "{IMAGE}"',
}


@pytest.fixture
def local():
    return TABLES["local"], {}


@pytest.fixture
def sandbox():
    return TABLES["sandbox"], {}


@pytest.fixture
def container():
    return TABLES["container"], podman_env()


class RunnerProject(Project):
    """Its scripted agent is given the trace folder to write to, and what it needs to read."""

    def __init__(self, top, kind, table, env):
        super().__init__(top, "Pat's shop")
        self.kind, self.table, self.home = kind, table, self.top / "home"
        self.env |= env
        self.settle()

    def settle(self, text="", *, env=(), writable=(), more=""):
        table = self.table
        if self.kind in ("sandbox", "container"):
            folders = [self.trace, self.top / "scripts", self.bin, *writable]
            table += f"\nwritable = {json.dumps([*map(str, folders)])}\nenv = {json.dumps(['TRACE', *env])}"
        agent = str(self.bin / "agent")
        commands = f"command = {json.dumps([agent])}\nresume_command = {json.dumps([agent, 'resume'])}"
        self.configure(f"{text}\n{table}\n{more}", agent=commands)

    def traced(self, name):
        path = self.trace / name
        return path.read_text() if path.exists() else ""

    def containers(self):
        """Those of this project, running or not."""
        if self.kind != "container":
            return []
        listed = subprocess.run(
            [shutil.which("podman"), "ps", "-a", "--format=json"], env=self.env, capture_output=True, check=True
        )
        return [each["Id"] for each in json.loads(listed.stdout) if str(self.trace) in each["Mounts"]]

    def close(self):
        for child in self.children:
            child.kill()
        for name in self.containers():
            subprocess.run(["podman", "rm", "-f", "-t", "0", name], env=self.env, capture_output=True)
        super().close()


@pytest.fixture
def shop(kind, request):
    # /tmp is replaced inside, so what is refused there would prove nothing.
    top = tempfile.mkdtemp(prefix="paneward", dir="/var/tmp")
    made = RunnerProject(top, kind, *request.getfixturevalue(kind))
    yield made
    errors = made.unplanted_errors()
    made.close()
    shutil.rmtree(top, ignore_errors=True)
    assert not errors


def sleepers(shop):
    """The living `sleep` processes that this project started, wherever they run."""
    found = psutil.process_iter(["name", "environ", "status"])
    return [
        each
        for each in found
        if each.info["name"] == "sleep" and (each.info["environ"] or {}).get("TRACE") == str(shop.trace)
    ]


def commit_hooks(shop, **hooks):
    """As husky keeps them: in the worktree, where an agent can change them."""
    for name, text in hooks.items():
        shop.write(f".hooks/{name.replace('_', '-')}", f"#!/bin/sh\n{text}\n").chmod(0o755)
    shop.git("add", ".hooks")
    shop.git("commit", "-qm", "hooks")
    shop.git("config", "core.hooksPath", ".hooks")
