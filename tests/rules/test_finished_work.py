"""What is known of finished work holds for one commit, and follows it no further."""

import pytest

from paneward.core.model import examination
from paneward.core.model.activity import Queued
from paneward.core.model.commands import Done, Merge, Reject
from paneward.core.model.delivery import (
    Approval,
    Approved,
    AwaitingReview,
    BranchDeleted,
    Confirmed,
    Merged,
    Unfinished,
)
from paneward.core.model.evidence import Evidence
from paneward.core.model.examination import AgentReview, Comparison, ReviewVerdict
from paneward.core.model.issue import Status
from paneward.core.model.jobs import Commit, Verify
from paneward.core.model.outcomes import Committed
from paneward.core.rules.lifecycle import transitions
from paneward.core.rules.merging import delivery, finished_work, forecast, landing, readiness
from paneward.core.rules.transaction import Transaction
from tests.rules.morning import FAILED, PASSED, Morning, done


def evidence(tree):
    return Evidence(("`check` passed",), tree, commit="h1", commands=("check",))


def is_to_be_checked(issue):
    return isinstance(issue.activity, Queued) and isinstance(issue.activity.job, Verify)


def step(issue, rule):
    """The issue after one rule, before the scheduler has moved it on."""
    morning = Morning(issue)
    tx = Transaction(morning.batch, morning.config, 100)
    rule(tx, morning["1"])
    return tx.batch.issues["1"]


@pytest.mark.parametrize(("tree", "commit"), [("checked", "new"), ("other", "h1")])
def test_evidence_follows_a_commit_only_if_it_has_the_same_tree(tree, commit):
    work = Committed("new", "b/1", tree, "c0")
    issue = step(done("1").but(evidence=evidence("checked")), lambda tx, i: finished_work.take_work(tx, i, work))
    assert issue.evidence.commit == commit


@pytest.mark.parametrize(
    ("examined", "same_lines_as", "head"), [("h1", "h1", "new"), ("h1", None, "h1"), ("older", "h1", "older")]
)
def test_a_verdict_follows_a_commit_only_if_it_has_the_lines_that_were_read(examined, same_lines_as, head):
    review, tested = AgentReview(examined, ReviewVerdict.DONE, "", 0), Comparison(examined, examination.Tested.YES)
    work = Committed("new", "b/1", "tree", "c0", same_lines_as=same_lines_as)
    issue = step(done("1", review=review, comparison=tested), lambda tx, i: finished_work.take_work(tx, i, work))
    assert (issue.review.head, issue.comparison.head) == (head, head)


@pytest.mark.parametrize("result", [None, Committed("new", "b/1", "other", "c0")])
def test_a_commit_of_other_files_than_passed_is_checked_again(result):
    job = Commit("t", tree="checked")
    issue = step(done("1"), lambda tx, i: finished_work.committed(tx, i, job, result, agent_lives=False))
    assert issue.branch.head == "h1" and is_to_be_checked(issue)


@pytest.mark.parametrize(
    ("fields", "has_changed", "is_checked_again"),
    [
        ({}, True, True),
        ({}, False, False),
        ({"merged": Merged("h1")}, True, False),
        ({"status": Status.FAILED}, True, False),
    ],
)
def test_what_an_agent_changed_after_its_signal_is_checked(fields, has_changed, is_checked_again):
    issue = done("1", **fields).with_checkout(may_change=True)
    issue = step(issue, lambda tx, i: finished_work.confirmed(tx, i, has_changed=has_changed))
    assert is_to_be_checked(issue) is is_checked_again
    assert not issue.checkout.may_change


def test_a_pass_is_forgotten_if_the_same_tree_fails_in_a_fresh_checkout():
    morning = Morning(done("1").but(evidence=evidence("t+h1")))
    morning.ask(Merge(subject="1"))
    morning.build()
    while morning.job:
        morning.check(FAILED if morning.job.length else PASSED)
    assert morning["1"].fix_rounds == 1 and morning["1"].evidence.tree is None


@pytest.mark.parametrize(("merged", "after", "rounds"), [(None, Unfinished(), 0), (Merged("h1"), Merged("h1"), 2)])
def test_work_that_is_done_again_starts_afresh_unless_it_is_merged(merged, after, rounds):
    issue = done("1").but(fix_rounds=2, delivery=merged or AwaitingReview())
    issue = step(issue, delivery.reopen)
    assert (issue.delivery, issue.fix_rounds) == (after, rounds)


@pytest.mark.parametrize(("reason", "recorded"), [("too slow", "rejected: too slow"), (" ", "rejected")])
def test_a_rejection_holds_what_is_built_on_it_and_is_not_over(reason, recorded):
    above = done("2", "1"), done("3", "1", status=Status.FAILED), done("4", "1", merged=Merged("h4"))
    morning = Morning(done("1"), *above)
    held = morning.apply(lambda tx: finished_work.reject(tx, morning["1"], reason))
    assert ([issue.id for issue in held], morning["1"].reason) == (["2"], recorded)


def test_only_a_branch_at_rest_is_taken_for_the_persons():
    morning = Morning(done("1"), done("2", status=Status.FAILED), done("4"))
    batch = morning.batch.but(issues=morning.batch.issues | {"4": morning["4"].with_checkout(may_change=True)})
    assert [issue.id for issue in readiness.to_survey(batch)] == ["1"]
    assert readiness.to_survey(batch.but(tasks_dir=None)) == []
    morning.ask(Merge(subject="1"))
    morning.build()
    morning.check(PASSED)
    assert readiness.to_survey(morning.batch) == []  # It is landing.


def test_a_commit_by_hand_on_a_confirmed_task_is_to_be_reviewed():
    morning = Morning(done("1", unchanged=True).but(delivery=Confirmed()))
    morning.survey()
    assert morning["1"].delivery == Confirmed()
    morning.survey(moved={"1": Committed("new", "b/1", "tree", "c0")})
    assert morning["1"].delivery == AwaitingReview()


def test_the_heads_that_a_squash_hides_are_those_of_all_landed_ancestors():
    morning = Morning(done("1", merged=Merged("m1")), done("2", "1"), done("3", "2"), done("4", merged=Merged("m4")))
    assert landing.landed_heads(morning.batch, morning["3"], {}) == ["m1"]
    assert landing.landed_heads(morning.batch, morning["3"], {"2": "q2", "3": "q3"}) == ["q2", "m1"]


def test_the_forecast_covers_only_what_may_yet_land():
    gone = done("3").but(delivery=BranchDeleted())
    morning = Morning(done("1"), done("2", merged=Merged("h2")), gone, done("4"))
    morning.ask(Reject(subject="4"))
    assert [issue.id for issue in forecast.covered(morning.batch)] == ["1"]


def test_approved_work_waits_while_its_agent_may_still_change_it():
    morning, issue = Morning(done("1")), done("1").but(delivery=Approved(Approval("h1")))
    assert readiness.ready(morning.batch.but(issues={"1": issue}), morning.config)
    assert not readiness.ready(morning.batch.but(issues={"1": issue.with_checkout(may_change=True)}), morning.config)


def test_what_a_failed_task_left_is_no_work_to_merge_or_confirm():
    assert not readiness.has_work_to_merge(done("1", status=Status.FAILED))
    failed = done("1", status=Status.FAILED, unchanged=True).but(delivery=AwaitingReview())
    assert not readiness.awaits_confirmation(failed)


def test_rejected_work_that_is_marked_done_waits_for_a_person():
    morning = Morning(done("1"), config='merge = "auto"\n')
    morning.ask(Reject(subject="1"))
    morning.ask(Done(subject="1"))
    morning.apply(lambda tx: transitions.finish_job(tx, morning["1"]))
    assert (morning["1"].delivery, morning.queued) == (AwaitingReview(), [])
