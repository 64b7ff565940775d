"""What holds whichever forge a repo is on, or if it is on none."""

import asyncio
import json
from http.server import BaseHTTPRequestHandler, HTTPServer
from threading import Thread

import pytest

from paneward.core.adapters.gitea import gateway as gitea
from paneward.core.adapters.runners.variables import for_inside
from paneward.core.config import RunnerConfig
from paneward.core.engine.effects.pulls import merge
from paneward.core.model.errors import MethodNotAllowedError, NoForgeError
from paneward.core.model.forge import Mergeable
from paneward.core.model.jobs import MergePull, UpdateBranch
from paneward.core.rules.pulls.repeats import outcome_by_now
from paneward.core.services.wiring import places
from tests.forges.relay import Relay
from tests.project import wait_for
from tests.pulls.repository import COPILOT, GREEN, RUNNING, configure, with_ci
from tests.pulls.samples import REPO, facts


@pytest.mark.parametrize(
    ("wanted", "tried"), [(None, ["REBASE", "SQUASH", "MERGE"]), ("merge", ["MERGE"]), ("squash", ["SQUASH"])]
)
def test_a_wanted_method_of_merging_is_the_only_one_tried(wanted, tried):
    class Refusing(list):
        async def merge(self, pull, head, method):
            self.append(method)
            raise MethodNotAllowedError

    with pytest.raises(MethodNotAllowedError):
        asyncio.run(merge(forge := Refusing(), REPO.but(merge_methods=("REBASE",)), facts(), "head", wanted))
    assert forge == tried


@pytest.mark.parametrize(
    ("origin", "levels"),
    [
        ("git@gitlab.com:acme/shop.git", []),
        ("https://git.example/acme/shop.git", []),
        ("/srv/shop.git", []),
        ("https://github.com/acme/shop.git", ["warning"]),  # With no token, so nothing is asked of it.
    ],
)
def test_doctor_passes_task_files_wherever_origin_is(project, origin, levels):
    project.git("remote", "add", "origin", origin), project.task("1"), project.program("gh", "#!/bin/sh\nexit 1")
    found = json.loads(project.run("doctor", "--json").stdout)["findings"]
    assert [each["level"] for each in found if each["topic"] == "forge"] == levels


def test_a_pull_request_that_cannot_be_read_holds_up_no_other_and_is_not_stuck_in_silence(project, hub):
    project.expect_errors("reading the forge's answer")
    configure(project, 'merge = "auto"'), with_ci(hub, RUNNING)
    bad, good = (hub.add_pull(f"copilot/{name}", author=COPILOT) for name in ("bad", "good"))
    hub.broken = {bad.number}
    preview = project.run("prs", "--dry-run", code=1)
    assert "#102" in preview.stdout and "PR #101: " in preview.stderr

    engine = project.start("prs")
    wait_for(lambda: "ALERT" in project.output(), project.output)
    hub.set_checks(good.number, GREEN)
    wait_for(lambda: good.state == "MERGED", project.output)
    assert "GitHub: " not in project.output() and engine.poll() is None
    hub.broken = set()
    wait_for(lambda: [pull["alert"] or pull["error"] for pull in project.status()["prs"]] == [None, None])


@pytest.mark.parametrize("job", [MergePull("t", "head-101"), UpdateBranch("t", "head-101")])
def test_a_write_that_is_answered_with_try_again_is_not_tried_again_in_a_conflict(job):
    assert "conflicts" in outcome_by_now(job, facts(), facts(mergeable=Mergeable.CONFLICTS), gitea.GITEA).reason


@pytest.mark.parametrize(
    ("url", "remotes", "slug"),
    [
        ("https://git.example/", {"origin": "https://GIT.example/a/b.git"}, "a/b"),
        ("https://git.example:3000/api/v1", {"origin": "ssh://git@git.example:2222/a/b"}, "a/b"),
        ("https://git.example/forge", {"origin": "https://git.example/forge/a/b"}, "a/b"),
        ("https://codeberg.org", {"origin": "git@codeberg.org:me/b", "upstream": "git@codeberg.org:a/b"}, "a/b"),
        ("https://git.example", {"origin": "https://github.com/x/y", "home": "https://git.example/a/b"}, "a/b"),
        ("https://git.example", {"origin": "work:a/b"}, "a/b"),
        ("https://git.example", {"origin": "https://github.com/a/b"}, None),
        ("https://git.example", {"origin": "https://git.example.other.example/a/b"}, None),
        ("https://git.example", {"origin": "https://git.example@other.example/a/b"}, None),
        ("git.example", {"origin": "https://git.example/a/b"}, None),
        ("", {"origin": "https://gitea.example/a/b"}, None),
    ],
)
def test_gitea_is_chosen_only_for_a_remote_on_its_host(tmp_path, url, remotes, slug):
    (tmp_path / "ssh").write_text('#!/bin/sh\n[ "$3" = work ] && echo hostname git.example')
    (tmp_path / "ssh").chmod(0o755)
    env = {"GITEA_URL": url, "GITEA_TOKEN": "made-up-token", "PATH": str(tmp_path)}
    if slug:
        assert gitea.connect(remotes, env, "", None).url == f"{url.removesuffix('/api/v1').rstrip('/')}/{slug}"
    else:
        with pytest.raises(NoForgeError, match="GITEA_URL"):
            gitea.connect(remotes, env, "", None)


@pytest.mark.parametrize(
    ("remotes", "base_and_fork"),
    [
        ({"origin": "git.example/a/b", "upstream": "git.example/a/b"}, ("origin", None)),
        ({"origin": "git.example/me/b", "upstream": "git.example/a/b"}, ("upstream", "me/b")),
        ({"origin": "github.com/a/b", "home": "git.example/a/b"}, ("home", None)),
    ],
)
def test_branches_are_pushed_to_the_forge_and_not_to_a_mirror(remotes, base_and_fork):
    remotes = {name: f"https://{url}" for name, url in remotes.items()}
    forge = gitea.connect(remotes, {"GITEA_URL": "https://git.example", "GITEA_TOKEN": "made-up-token"}, "", None)
    assert places(remotes, forge) == base_and_fork


def test_the_gitea_token_follows_no_redirect_and_a_batch_stays_on_its_forge(project, hub):
    hub.add_issue(1, "One"), project.script("1", "fail no")
    project.run("run", "1", "--headless", code=1)
    elsewhere, seen = project.talks_to(Relay(hub.url)), []

    class Redirect(BaseHTTPRequestHandler):
        def do_GET(self):
            seen.append(self.headers["Authorization"])
            self.send_response(301), self.send_header("Location", elsewhere.url + self.path), self.end_headers()

    with HTTPServer(("127.0.0.1", 0), Redirect) as server:
        Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        env = {"GITEA_URL": f"http://127.0.0.1:{server.server_port}", "GITEA_TOKEN": "made-up-token"}
        project.git("remote", "add", "mirror", f"{env['GITEA_URL']}/acme/shop")
        (project.top / "home/.netrc").write_text("machine 127.0.0.1 login someone password else\n")
        project.run("prs", "--dry-run", env=env)
        assert seen == []
        assert "redirects elsewhere" in project.run("prs", "--dry-run", "--area", "new", env=env, code=2).stderr
        server.shutdown()
    assert (seen, elsewhere.answered) == (["token made-up-token"], [])


@pytest.mark.parametrize("name", ["GH_TOKEN", "GITEA_TOKEN", "GITEA_SERVER_TOKEN", "FORGEJO_TOKEN"])
def test_a_confined_command_gets_no_forges_token_under_any_name(tmp_path, name):
    env = {name: "made-up-token", "RENAMED": "made-up-token", "COLOUR": "red"}
    passed, _ = for_inside(RunnerConfig(kind="sandbox"), env, env, tmp_path)
    assert passed.keys() & env.keys() == {"COLOUR"}


def test_a_run_ends_though_each_poll_takes_longer_than_the_time_between_two(project, hub):
    project.configure('poll = "0.002s"'), with_ci(hub), hub.add_issue(1, "One")
    hub.rate_limit = None
    project.run("run", "1", "--headless", timeout=30)
    project.wait(1, pr="ready_to_merge")
