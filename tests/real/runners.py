"""Each kind of runner as a fixture, which gives its [runner] table and the variables that it needs."""

import atexit
import contextlib
import json
import os
import shutil
import subprocess
import tempfile

import psutil
import pytest

from tests.project import Project
from tests.real import engines, user

CONTAINERS = ["podman", "docker", "rootless_docker", "podman_as_root"]
CONFINED = ["sandbox", "sandbox_as_root", *CONTAINERS]
KINDS = ["local", *CONFINED, "slurm"]
"""Each is the name of a fixture."""
USUAL = [kind for kind in KINDS if not kind.endswith("_as_root")]
TABLES = {
    "local": "[runner]",
    "sandbox": '[runner]\nkind = "sandbox"',
    "container": f'[runner]\nkind = "container"\nimage = "{engines.IMAGE}"',
}


def on(*always, long=()):
    """Runs a test on these runners, and in `make test-real-long` on those others."""
    others = [pytest.param(kind, marks=pytest.mark.long) for kind in long if kind not in always]
    return pytest.mark.parametrize("kind", [*always, *others])


def podman_env():
    """For a benchmark: the variables of a Podman whose store lasts as long as this process."""
    stack = contextlib.ExitStack()
    atexit.register(stack.close)
    return stack.enter_context(engines.podman(os.getuid()))


@pytest.fixture
def local():
    return TABLES["local"], {}


@pytest.fixture
def sandbox():
    return TABLES["sandbox"], {}


@pytest.fixture
def sandbox_as_root():
    return TABLES["sandbox"], {}


@pytest.fixture(scope="session")
def podman():
    with engines.podman(user.ID) as env:
        yield TABLES["container"], env


@pytest.fixture(scope="session")
def podman_as_root():
    with engines.podman(0) as env:
        yield TABLES["container"], env


@pytest.fixture(scope="session")
def docker():
    with engines.docker(0) as env:
        yield TABLES["container"], env


@pytest.fixture(scope="session")
def rootless_docker():
    with engines.docker(user.ID) as env:
        yield TABLES["container"], env


def with_runner(project, env):
    """The project's variables and the runner's. The project's own programs stay first on PATH."""
    path = project.env["PATH"].replace(os.environ["PATH"], env.get("PATH", os.environ["PATH"]))
    return project.env | env | {"PATH": path}


class RunnerProject(Project):
    """Its scripted agent is given the trace folder to write to, and what it needs to read."""

    def __init__(self, top, kind, table, env):
        super().__init__(top, "Pat's shop")
        self.kind, self.table, self.home = kind, table, self.top / "home"
        self.env = with_runner(self, env)
        self.engine = "docker" if "docker" in kind else "podman"
        self.settle()

    def settle(self, text="", *, env=(), writable=(), more=""):
        table = self.table
        if self.kind in CONFINED:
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
        if self.kind not in CONTAINERS:
            return []
        command = [self.engine, "ps", "--all", "--no-trunc", "--format={{.ID}} {{.Mounts}}"]
        listed = subprocess.check_output(command, env=self.env, text=True)
        return [line.split()[0] for line in listed.splitlines() if str(self.trace) in line]

    def close(self):
        for child in self.children:
            child.kill()
        for name in self.containers():
            subprocess.run([self.engine, "kill", name], env=self.env, capture_output=True)
        super().close()


@pytest.fixture
def shop(kind, user, request):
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
