"""The safety rules of delivery, on task branches: what may land, and on whose approval."""

import pytest

from paneward.core.model.alert import Alert, AlertKind, Fault
from paneward.core.model.batch import Batch
from paneward.core.model.commands import Annotate, Approve, Dismiss, Merge, Reject, Reply, Retry
from paneward.core.model.delivery import (
    Approval,
    Approved,
    Approver,
    AwaitingReview,
    BranchDeleted,
    Confirmed,
    HoldsDropped,
    InQueue,
    Merged,
    Rejected,
    SentBack,
    Unpushed,
)
from paneward.core.model.feedback import Feedback, Note, Place, Veto, VetoKind
from paneward.core.model.issue import Dependency, Status
from paneward.core.model.jobs import Transplant, Verify
from paneward.core.model.merge_queue import Build, Check, Dropped, Land, Landing
from paneward.core.model.outcomes import Committed, Conflict, Refusal, Verdict
from paneward.core.parsing.config_file import parse_config
from paneward.core.rules.lifecycle import transitions, verification
from paneward.core.rules.merging import history
from paneward.core.rules.preconditions import refusal
from paneward.core.views.delivery import Fate, status_of
from paneward.core.views.merges import merge_outcome, selection_to_merge
from paneward.core.views.needs import needs
from tests.builders import approved, changed
from tests.rules.morning import AUTO, CHECK, FAILED, FLAG, OTHER_FLAG, PASSED, UNDONE, Morning, done, sent_back


@pytest.mark.parametrize(
    ("before", "same_lines", "after", "is_queued"),
    [
        ((), True, (), True),
        ((), False, (), False),
        ((FLAG,), True, (FLAG,), True),
        ((FLAG,), False, (FLAG,), False),
        ((FLAG,), True, (), True),
        ((), True, (FLAG,), False),
        ((FLAG,), True, (FLAG, OTHER_FLAG), False),
    ],
)
def test_an_approval_survives_a_send_back_only_with_the_same_lines_and_no_new_flag(
    before, same_lines, after, is_queued
):
    morning = sent_back(flags=before)
    morning.returns("1", same_lines=same_lines, flags=after)
    assert morning.queued == (["1"] if is_queued else [])
    if is_queued:
        assert morning.job.entries[0].head == "fixed"
    else:
        assert morning["1"].delivery == AwaitingReview(was_approved=True) and morning["1"].feedback.seen == "h1"
        assert "changed since you approved it" in needs(morning.batch, morning.config)[0].what


def test_a_new_flag_on_the_very_same_commit_cancels_an_approval():
    morning = sent_back()
    morning.returns("1", same_lines=True, flags=(FLAG,), head="h1")
    assert morning.queued == []


@pytest.mark.parametrize(("flags", "is_queued"), [((), True), ((FLAG,), False)])
def test_under_auto_other_lines_are_approved_again_unless_they_are_flagged(flags, is_queued):
    morning = sent_back(AUTO, flags=(FLAG,))
    morning.returns("1", same_lines=False, flags=flags)
    assert morning.queued == (["1"] if is_queued else [])


@pytest.mark.parametrize("when", ["held", "queued", "sent back"])
def test_a_reply_withdraws_an_approval_and_costs_no_round(when):
    morning = sent_back() if when == "sent back" else Morning(done("0"), done("1", *(["0"] if when == "held" else [])))
    if when == "sent back":
        morning.apply(lambda tx: transitions.park(tx, morning["1"].with_session(terminations=())))
    else:
        morning.ask(Approve(subject="1", seen="h1"))
    rounds = morning["1"].fix_rounds
    assert morning.ask(Reply(subject="1", text="more")).ok
    morning.returns("1", same_lines=True, head="h1")
    assert (morning["1"].delivery, morning.job, morning["1"].fix_rounds) == (AwaitingReview(), None, rounds)


@pytest.mark.parametrize("same_lines", [True, False])
def test_a_persons_commit_on_queued_work_ends_its_candidate(same_lines):
    morning = Morning(done("1"))
    morning.ask(Merge(subject="1"))
    morning.build()
    assert morning.survey(moved={"1": Committed("h2", "b/1", "t", "c0", same_lines_as="h1" if same_lines else None)})
    assert [entry.head for entry in morning.batch.queue.entries] == (["h2"] if same_lines else [])


def test_the_same_commit_on_another_base_is_other_lines():
    morning = Morning(done("0"), approved(done("1", "0")))
    morning.survey(moved={"1": Committed("h1", "b/1", "t", "older")})
    assert morning["1"].approval is None


@pytest.mark.parametrize(
    ("issues", "queued"),
    [
        ([done("1")], ["1"]),
        ([done("2", "1"), done("1")], ["1", "2"]),
        ([done("1", flags=(FLAG,))], []),
        ([done("1", flags=(FLAG,)), done("2", "1"), done("3", "2"), done("4")], ["4"]),
        ([approved(done("1", flags=(FLAG,))), done("2", "1")], ["1"]),
        ([done("1", flags=(FLAG,), merged=Merged("h1")), done("2", "1")], ["2"]),
        ([done("1", flags=(FLAG,), unchanged=True), done("2", "1")], []),
        ([done("1", evidence=())], []),
        ([changed(done("1"), head="newer")], ["1"]),
        ([done("1", unchanged=True)], []),
        ([done("1", failed_dependencies=("9",))], []),
        ([done("1", feedback=UNDONE)], []),
        ([done("1", feedback=Feedback(veto=Veto(VetoKind.REJECTED, "h1")))], []),
        ([done("1", feedback=Feedback(veto=Veto(VetoKind.REJECTED, "older")))], ["1"]),
        ([done("1", delivery=BranchDeleted())], []),
        ([done("1", delivery=HoldsDropped(("x",), Approval("h1")))], []),
        ([done("1", may_change=True)], []),
        ([done("1", alert=Alert("a", AlertKind.CONFLICT, "why", 0))], []),
        ([done("1", alert=Alert("a", AlertKind.BASE, "why", 0))], ["1"]),
        ([done("1", alert=Alert("a", AlertKind.ERROR, "why", 0, passing=True))], ["1"]),
    ],
)
def test_what_auto_merges(issues, queued):
    assert Morning(*issues, config=AUTO).queued == queued


def test_a_commit_newer_than_its_evidence_is_not_merged_by_itself_if_nothing_can_check_it():
    morning = Morning(changed(done("1"), head="newer"), done("2"))
    morning.configure(AUTO)
    assert morning.queued == ["2"]


@pytest.mark.parametrize("config", ["", 'merge = "never"\n'])
def test_nothing_lands_unapproved_and_an_automatic_approval_ends_with_its_setting(config):
    assert Morning(done("1"), config=config).job is None
    morning = Morning(done("1"), config=AUTO)
    morning.configure(config + CHECK)
    assert (morning.job, morning["1"].delivery) == (None, AwaitingReview())


def test_never_holds_a_persons_approval_too():
    morning = Morning(approved(done("1")))
    morning.configure('merge = "never"')
    assert (morning.job, morning.status().fate) == (None, Fate.HELD)


def test_a_child_that_is_approved_first_waits_for_its_parent():
    morning = Morning(done("1"), done("2", "1"))
    assert "merge that first" in morning.ask(Merge(subject="2")).text
    assert morning.ask(Approve(subject="2", seen="h2")).ok and morning.job is None
    morning.ask(Approve(subject="1", seen="h1"))
    assert morning.queued == ["1", "2"]


@pytest.mark.parametrize("command", [Approve, Merge])
def test_only_the_head_that_was_seen_is_approved(command):
    morning = Morning(done("1"))
    assert not morning.ask(command(subject="1", seen="older")).ok and morning["1"].approval is None


@pytest.mark.parametrize("is_retried_and_fails", [False, True])
def test_work_that_holds_rejected_work_never_lands(is_retried_and_fails):
    morning = Morning(approved(done("1")), approved(done("2", "1")))
    morning.ask(Reject(subject="1"))
    assert (morning.job, morning["1"].delivery, morning["2"].approval) == (None, Rejected(), None)
    if is_retried_and_fails:
        morning.ask(Retry(subject="1"))
        morning.apply(lambda tx: transitions.fail(tx, morning["1"], "it cannot be done"))
    assert "which was rejected" in morning.ask(Approve(subject="2", seen="h2")).text


def test_it_is_too_late_to_reject_or_reply_during_the_landing():
    morning = Morning(done("1"), config=AUTO)
    morning.build(), morning.check(PASSED)
    assert not morning.ask(Reject(subject="1")).ok and not morning.ask(Reply(subject="1", text="wait")).ok
    morning.configure(CHECK)
    morning.land()
    assert morning["1"].merged == Merged("h1", "m+h1", 100)


def test_a_check_that_is_added_while_the_queue_runs_is_run():
    morning = Morning(approved(done("1")))
    morning.build()
    morning.config = parse_config('verify.commands = ["check", "lint"]')
    morning.check(PASSED)
    assert isinstance(morning.job, Build) and not morning.batch.is_checked(morning["1"], ("check", "lint"))
    morning.build(), morning.check(Verdict(("`check` passed", "`lint` passed"))), morning.land()
    assert morning["1"].evidence.commands == ("check", "lint") and morning.batch.is_checked(morning["1"], ("later",))


@pytest.mark.parametrize("verdict", [PASSED, FAILED])
def test_a_verdict_of_other_commands_is_no_verdict(verdict):
    morning = Morning(done("1", status=Status.DISPATCHED))
    job = Verify("t", "tree", commands=("old",))
    morning.apply(lambda tx: verification.verified(tx, morning["1"], verdict.but(commands=("old",)), job))
    assert isinstance(morning["1"].job, Verify) and morning["1"].job.tree is None


def test_with_no_commands_the_queue_only_lands():
    morning = Morning(approved(done("1")))
    morning.configure(""), morning.build()
    assert morning.job.length == 1 and isinstance(morning.job, Land)


def test_the_first_bad_branch_goes_back_and_those_before_it_land():
    morning = Morning(*(done(name) for name in "123"), config=AUTO)
    morning.build(), morning.check(FAILED, PASSED, FAILED, FAILED), morning.land()
    assert morning["1"].merged and morning["2"].delivery.reason == "merged with main, `check` failed"
    assert (morning["2"].fix_rounds, morning["2"].branch.pending_merges, morning.queued) == (1, ("main",), ["3"])
    assert "#1 1" in morning["2"].session.note and morning["2"].history.failures == 1


def test_a_failure_that_does_not_repeat_is_flaky_and_lands():
    morning = Morning(done("1"), config=AUTO)
    morning.build(), morning.check(FAILED, PASSED, PASSED), morning.land()
    assert morning["1"].merged and morning["1"].history.flaky == ("check",)


@pytest.mark.parametrize("way_out", ["retry", "the base moves", "the checks change", "a branch fixes it"])
def test_a_red_base_blames_no_agent_and_names_the_likely_cause(way_out):
    morning = Morning(done("1"), done("2"), config=AUTO)
    morning.build(), morning.check(FAILED, FAILED, *[FAILED.but(hint="It lacks node_modules")] * 2)
    assert morning["1"].alert.kind is AlertKind.BASE and "It lacks node_modules" in morning["1"].alert.reason
    assert (morning["1"].phase, morning.queued) == (None, ["2"])
    morning.build(), morning.check(PASSED if way_out == "a branch fixes it" else FAILED)
    if way_out == "a branch fixes it":
        morning.land()
    else:
        assert morning.job is None and not morning.survey() and morning.job is None
        {
            "retry": lambda: morning.ask(Retry(subject="1")),
            "the base moves": lambda: morning.survey(base="m1"),
            "the checks change": lambda: morning.configure(AUTO + 'verify.commands = ["other"]'),
        }[way_out]()
    assert morning.queued[0] == "1" and morning["1"].alert is morning.batch.queue.red_base is None


def test_a_base_that_moves_during_every_check_ends_in_an_alert():
    morning = Morning(done("1"), config=AUTO)
    for _ in range(3):
        assert morning["1"].alert is None
        morning.build(), morning.check(PASSED), morning.land(Landing.OVERTAKEN)
    assert "moved during each of the last 3 checks" in morning["1"].alert.reason and morning.job is None
    morning.ask(Retry(subject="1"))
    morning.build(), morning.check(PASSED), morning.land(Landing.OVERTAKEN)
    morning.build(), morning.check(PASSED), morning.land()
    assert morning["1"].merged and morning.batch.queue.overtaken == 0


def test_the_users_edits_hold_only_the_work_on_those_files():
    morning = Morning(done("1"), done("2"), config=AUTO)
    morning.build(), morning.check(PASSED), morning.land(Refusal("in the way", ("f2",)))
    assert (morning.queued, morning["2"].alert.reason, morning["2"].merged) == (["1"], "in the way", None)


def test_rounds_run_out_and_retry_gives_new_ones_but_no_approval():
    morning = sent_back("prs.fix_rounds = 1\n")
    morning.returns("1", same_lines=True)
    morning.build(_1=Conflict(("f1",)))
    assert morning["1"].alert.reason.endswith("after 1 fix round") and not (morning["1"].phase or morning.job)
    morning.ask(Retry(subject="1"))
    assert (morning.queued, morning["1"].fix_rounds) == (["1"], 0)
    unapproved = Morning(done("1", alert=Alert("a", AlertKind.CONFLICT, "why", 0)))
    assert unapproved.ask(Retry(subject="1")).ok and unapproved.job is None


def test_work_that_was_sent_back_keeps_its_turn_at_its_files():
    morning = Morning(approved(done("1")), done("2", files=("f1",)), done("3"))
    morning.build(_1=Conflict(("f1",)))
    morning.ask(Approve(subject="2", seen="h2")), morning.ask(Approve(subject="3", seen="h3"))
    assert morning.queued == ["3"] and "it waits for #1" in morning.status("2").text
    morning.build(), morning.check(PASSED), morning.returns("1", same_lines=True), morning.land()
    assert morning.queued == ["1"]


def test_a_parent_does_not_wait_for_the_turn_of_its_own_child():
    assert Morning(approved(done("1")), approved(done("2", "1", files=("f1",), fix_rounds=1))).queued == ["1", "2"]


def test_a_conflict_with_what_is_about_to_land_waits_for_that():
    morning = Morning(done("1"), done("2", files=("f1",)), config=AUTO)
    morning.build(_2=Conflict(("f1",)))
    assert (morning["2"].phase, morning["2"].fix_rounds, morning.queued) == (None, 0, ["1"])


def test_a_branch_that_git_cannot_merge_is_named_and_the_rest_go_on():
    morning = Morning(done("1"), done("2"), config=AUTO)
    morning.build(_1=Refusal("unrelated histories"))
    assert "unrelated histories" in morning["1"].alert.reason and morning.queued == ["2"]


@pytest.mark.parametrize("start", ["m0", None])
def test_a_dropped_commit_does_not_come_back(start):
    morning = Morning(approved(done("1")))
    morning.build(_1=Dropped(("abcdefgh",), "Oops"))
    morning.ask(Dismiss(subject="1"))
    assert morning.job is None and not morning.ask(Merge(subject="1")).ok
    morning.ask(Retry(subject="1"))
    assert isinstance(morning["1"].job, Transplant)
    morning.apply(lambda tx: history.transplanted(tx, morning["1"], start))
    assert morning["1"].phase == ("verifying" if start else "starting") and morning.job is None


def test_what_a_person_does_with_git_is_followed():
    morning = Morning(done("1"))
    assert not morning.survey()
    assert morning.survey(in_base=frozenset("1")) and morning["1"].merged.by_hand
    assert not morning.survey(in_base=frozenset("1"), deleted=frozenset("1"))
    assert morning.survey() and morning["1"].feedback.veto.kind is VetoKind.MERGE_UNDONE
    morning.configure(AUTO + CHECK)
    assert morning.job is None and morning.ask(Merge(subject="1")).ok and morning.queued == ["1"]
    assert morning.survey(deleted=frozenset("1")) and (morning.job, morning["1"].delivery) == (None, BranchDeleted())
    assert morning.survey() and (morning.job, morning["1"].delivery) == (None, AwaitingReview())


def test_notes_are_stored_until_they_are_sent_and_then_stay_in_view():
    morning, note = Morning(done("1")), Note(Place("a.py", 3, code="x = 1"), "Why?")
    for each in (note.but(text="first"), note, Note(Place("b.py"), "gone"), Note(Place("b.py"), "")):
        morning.ask(Annotate(subject="1", note=each))
    assert morning["1"].feedback == Feedback(unsent=(note,))
    morning.ask(Reply(subject="1", text="", seen="h1"))
    assert (
        morning["1"].feedback == Feedback("h1", sent=(note,)) and "a.py:3\n> x = 1\nWhy?" in morning["1"].session.note
    )


def test_merge_all_leaves_what_only_a_person_can_approve():
    morning = Morning(done("1", flags=(FLAG,)), done("2", "1"), done("3", feedback=UNDONE), done("4", "3"), done("5"))
    subjects, left = selection_to_merge(morning.batch, morning.config, ())
    assert subjects == ["5"] and len(left) == 4


SEEN, STUCK = Approval("h1"), Fault("merging", "git is down", "", "", 0, count=2)


@pytest.mark.parametrize(
    ("fields", "fate", "text", "command"),
    [
        ({"status": Status.DISPATCHED}, Fate.NONE, "", ""),
        ({"unchanged": True}, Fate.AWAITING_REVIEW, "confirm that none was needed", "paneward done 1"),
        ({"unchanged": True, "delivery": Confirmed()}, Fate.NONE, "you confirmed it", ""),
        ({}, Fate.AWAITING_REVIEW, "", "paneward merge 1"),
        (
            {"delivery": AwaitingReview(True)},
            Fate.AWAITING_REVIEW,
            "it has changed since you approved it",
            "paneward merge 1",
        ),
        ({"feedback": UNDONE}, Fate.AWAITING_REVIEW, "its merge was undone", "paneward merge 1"),
        ({"delivery": Approved(SEEN)}, Fate.APPROVED, "waits for the merge queue", "paneward merge 1"),
        ({"delivery": InQueue(SEEN.but(by=Approver.AUTO))}, Fate.APPROVED, "in the merge queue", "paneward merge 1"),
        ({"delivery": InQueue(SEEN), "fault": STUCK}, Fate.STUCK, "merging: git is down", "paneward retry 1"),
        (
            {"delivery": Approved(SEEN), "depends_on": (Dependency("0", ""),)},
            Fate.HELD,
            "it waits for you to approve #0",
            "paneward merge 1",
        ),
        ({"delivery": SentBack("CI failed", SEEN)}, Fate.SENT_BACK, "sent back: CI failed", ""),
        ({"delivery": Unpushed()}, Fate.STUCK, "its work is not pushed", "paneward retry 1"),
        (
            {"delivery": HoldsDropped(("x",))},
            Fate.STUCK,
            "it holds a commit that was taken off main",
            "paneward retry 1",
        ),
        ({"delivery": BranchDeleted()}, Fate.NONE, "its branch was deleted", ""),
        (
            {"delivery": BranchDeleted(), "feedback": UNDONE},
            Fate.STUCK,
            "its merge was undone and",
            "git branch b/1 h1",
        ),
        ({"delivery": Merged("h1", by_hand=True)}, Fate.MERGED, "merged by hand", ""),
        ({"delivery": Merged("h1", left_out=("a",))}, Fate.MERGED, "merged; it leaves out", ""),
        (
            {"delivery": Rejected(), "status": Status.FAILED, "reason": "rejected"},
            Fate.REJECTED,
            "rejected",
            "paneward retry 1",
        ),
    ],
)
def test_the_status_that_the_pane_the_cli_and_the_report_read(fields, fate, text, command):
    issue, config = changed(done("1"), **fields), parse_config(CHECK)
    batch = Batch("main", "b", "n", 0, "main", "claude", 3, {"0": done("0"), "1": issue}, tasks_dir="tasks")
    status = status_of(batch, config, issue)
    assert (
        (status.fate, status.command) == (fate, command)
        and status.text.startswith(text)
        and bool(status.text) == bool(text)
    )
    assert command != "paneward retry 1" or refusal(batch, config, Retry(subject="1")) is None
    outcome = merge_outcome(batch, config, issue)
    assert (outcome and outcome.ok) == {Fate.APPROVED: None, Fate.MERGED: True}.get(fate, False)


def test_a_failing_queue_is_named_to_all_that_wait_for_it():
    morning = Morning(done("1", fault=STUCK), done("2"), config=AUTO)
    assert (
        isinstance(morning.job, Build | Check)
        and "git is down" in merge_outcome(morning.batch, morning.config, morning["2"]).text
    )


@pytest.mark.parametrize("name", ["1", "2"])
def test_a_failing_queue_is_tried_again_at_once_by_the_retry_that_is_advised(name):
    morning = Morning(done("1"), done("2"), config=AUTO)
    morning.apply(lambda tx: tx.put(tx.batch.issues["1"].but(fault=STUCK)))
    job = morning.job
    assert morning.status(name).command == f"paneward retry {name}" and morning.ask(Retry(subject=name)).ok
    assert morning.job.token != job.token and morning.queued == ["1", "2"] and morning["1"].fault is None
