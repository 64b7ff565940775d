import pytest

from tests.forges.gitea import GiteaServer
from tests.forges.sites import GiteaSite, GitHubSite
from tests.project import wait_for


@pytest.fixture(scope="session")
def gitea_server(tmp_path_factory):
    server = GiteaServer(tmp_path_factory.mktemp("gitea"))
    try:
        server.set_up()
        yield server
    finally:
        server.kill()


@pytest.fixture(params=["gitea", "github"])
def site(request, project):
    """Either forge, as the project's origin."""
    site = GiteaSite(request.getfixturevalue("gitea_server")) if request.param == "gitea" else GitHubSite()
    site.serve(project)
    project.env["NO_PROXY"] = "127.0.0.1"
    project.git("remote", "add", "origin", site.remote)
    project.git("push", "-q", "origin", "main")
    if request.param == "gitea":
        wait_for(lambda: not site.call("bot", "GET", "")["empty"])
    project.expect_errors("Gitea is still checking")  # It does so after each push, for as long as it likes.
    return site
