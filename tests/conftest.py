import contextlib
import gc
import os

import pytest

from paneward.core.adapters.github.hosts import TOKEN_VARIABLES
from tests.fakes.github import FakeGitHub
from tests.fork_server import ForkServer
from tests.project import Project

collect_ignore = ["upgrade"]  # It installs packages; `.ci/try-upgrade` runs it.

for name in ("TMUX", "TMUX_PANE", "NO_COLOR", "GH_HOST", "GH_REPO", "GITHUB_API_URL", *TOKEN_VARIABLES):
    os.environ.pop(name, None)


def pytest_addoption(parser):
    parser.addoption("--installed", action="store_true", help="start every paneward command with the installed script")


@pytest.hookimpl(tryfirst=True)  # Before `-m` selects.
def pytest_collection_modifyitems(items):
    for item in items:
        if {"project", "fork_server", "fake"} & set(item.fixturenames):
            item.add_marker("slow")


def pytest_collection_finish():
    """Keep the garbage collector from walking all the imported modules again and again."""
    gc.freeze()
    gc.set_threshold(20_000)


@pytest.fixture(scope="session")
def fork_server():
    with contextlib.closing(ForkServer()) as server:
        yield server


@pytest.fixture
def project(tmp_path, request):
    is_installed = request.config.getoption("installed") or request.node.get_closest_marker("installed")
    made = Project(tmp_path, fork_server=None if is_installed else request.getfixturevalue("fork_server"))
    yield made
    made.close()
    if errors := made.unplanted_errors():
        pytest.fail("contained errors that `project.expect_errors` did not declare:\n" + "\n".join(errors), False)


@pytest.fixture
def hub(project):
    """A fake GitHub as the project's origin."""
    fake = project.talks_to(FakeGitHub(project.top / "origin.git"))
    project.git("remote", "add", "origin", project.top / "origin.git")
    project.git("push", "-q", "origin", "main")
    project.env |= fake.env()
    project.configure('poll = "0.3s"')
    return fake


@pytest.fixture(autouse=True, scope="session")
def _own_folders(tmp_path_factory):
    """Keeps a runner in the tests' own process out of the user's home, and an engine from the user's phone."""
    os.environ["XDG_CONFIG_HOME"] = str(tmp_path_factory.mktemp("config"))
    os.environ["XDG_STATE_HOME"] = str(tmp_path_factory.mktemp("state"))
