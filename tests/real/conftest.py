import shutil
import tempfile

import pytest

from tests.real import isolation
from tests.real.agents import RealProject
from tests.real.mock_model import MockModel
from tests.real.runners import (  # noqa: F401
    docker,
    local,
    podman,
    podman_as_root,
    rootless_docker,
    sandbox,
    sandbox_as_root,
    shop,
)
from tests.real.slurm import slurm  # noqa: F401
from tests.real.user import add_user, user  # noqa: F401


def pytest_configure(config):
    config.addinivalue_line("markers", "long: waits out real retries, or repeats a case with another agent or runner")
    isolation.isolate()
    add_user()


@pytest.fixture(params=["claude", "codex"])
def agent(request):
    return request.param


@pytest.fixture
def folder():
    return "Pat's shop"


@pytest.fixture
def real(agent, folder):
    if not isolation.is_isolated():
        pytest.fail("the real agents run only in a network namespace; name tests/real, as root or with sudo")
    # Codex's sandbox may write anywhere in /tmp, so a test there would prove nothing.
    top, model = tempfile.mkdtemp(prefix="paneward", dir="/var/tmp"), MockModel(agent)
    made = RealProject(top, folder, agent, model)
    yield made
    made.close()
    model.close()
    shutil.rmtree(top, ignore_errors=True)
