"""What holds whichever forge a repo is on, or if it is on none."""

import asyncio
import json

import pytest

from paneward.core.engine.effects.pulls import merge
from paneward.core.model.errors import MethodNotAllowedError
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
