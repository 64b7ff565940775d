"""Whether a pull request is waited for, and whose it is."""

import pytest

from paneward.core.adapters.github.profile import GITHUB
from paneward.core.model.alert import Alert, AlertKind
from paneward.core.model.forge import Ci, PullLink, PullStatus
from paneward.core.model.issue import Status
from paneward.core.model.jobs import MarkReady
from paneward.core.model.pull_request import Owner, Situation
from paneward.core.rules.pulls import ownership, progress
from paneward.core.rules.pulls.classifier import standing
from tests.pulls.samples import NOW, REPO, Bench, completed, facts

AUTO = 'merge = "auto"'


def stands(owner, situation=Situation.LABELLED):
    return standing(situation, "", GITHUB).but(owner=owner)


NO_CI_YET = {"facts": facts(ci=Ci.NONE), "standing": stands(Owner.CI, Situation.AWAITS_CI)}


@pytest.mark.parametrize(
    ("config", "changes", "is_awaited"),
    [
        ("", {}, False),
        ("", {"job": MarkReady("t")}, True),
        ("", {"job": MarkReady("t"), "alert": Alert("a", AlertKind.ERROR, "", NOW, passing=True)}, False),
        ("", {"standing": None}, True),
        ("", {"facts": None}, True),
        ("", {"pushed_at": NOW}, True),
        ("", {"standing": stands(Owner.CI)}, True),
        ("", {"standing": stands(Owner.PANEWARD)}, True),
        ("", {"standing": stands(Owner.AGENT)}, True),
        ("", {"standing": stands(Owner.AGENT), "issue": None}, False),
        ("", {"standing": stands(Owner.AGENT), "facts": facts(author="copilot-swe-agent")}, False),
        ("", {**NO_CI_YET, "facts": facts(ci=Ci.PENDING)}, True),
        ("", NO_CI_YET, False),
        (AUTO, NO_CI_YET, True),
        (AUTO, {**NO_CI_YET, "standing": stands(Owner.PERSON, Situation.AWAITS_CI)}, False),
    ],
)
def test_a_run_waits_for_a_pull_request_only_while_it_can_move_by_itself(config, changes, is_awaited):
    bench = Bench(config, completed(1))
    pull = bench.pull().but(facts=facts(), standing=stands(Owner.PERSON)).but(**changes)
    assert progress.any_awaited(bench.batch.but(pulls={101: pull}), bench.config, [101]) is is_awaited


def link(status=PullStatus.OPEN, branch="paneward/main/1"):
    return PullLink(101, status, "head", branch, REPO.slug, NOW)


@pytest.mark.parametrize(
    ("branch", "unchanged", "is_doubted"),
    [("paneward/main/1", False, False), ("theirs", False, True), ("theirs", True, False)],
)
def test_a_pull_request_from_another_branch_must_show_that_it_holds_the_work(branch, unchanged, is_doubted):
    assert ownership.may_be_a_strangers(completed(1, unchanged=unchanged), link(branch=branch)) is is_doubted


@pytest.mark.parametrize(
    ("issue", "pull", "expected"),
    [
        (completed(1), None, (None, True)),
        (completed(1), link(PullStatus.CLOSED), (101, True)),
        (completed(1, status=Status.DISPATCHED), link(PullStatus.CLOSED), (None, True)),
        (completed(1, status=Status.DISPATCHED), link(), (101, True)),
        (completed(1, unchanged=True), None, (None, False)),
        (completed(1, unchanged=True), link(), (101, True)),
        (completed(1, unchanged=True), link(branch="theirs"), (101, False)),
    ],
)
def test_where_work_is_pushed_and_that_a_closed_pull_request_gets_no_twin(issue, pull, expected):
    assert ownership.to_publish(issue, pull) == expected
