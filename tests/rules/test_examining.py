"""The steps after the checks, as tables."""

import pytest

from paneward.core.model.activity import InReview
from paneward.core.model.alert import AlertKind
from paneward.core.model.commands import Merge, Reply, Retry, Skip, Stop
from paneward.core.model.examination import AgentReview, Comparison, ReviewVerdict, SplitWork, Tested
from paneward.core.model.flag import Flag, FlagKind
from paneward.core.model.issue import Status
from paneward.core.model.jobs import Compare
from paneward.core.model.outcomes import Committed, Conflict, Ran
from paneward.core.rules import commands
from paneward.core.rules.examining import comparison, findings, reviews, steps
from paneward.core.rules.examining.file_kinds import is_code, is_test
from paneward.core.rules.lifecycle import alerts, transitions, verification
from paneward.core.views.merges import to_review
from tests.rules.morning import AUTO, FLAG, Morning, done

REVIEWER = 'verify.reviewer = "codex"\n'
OLD_TESTS = Flag(FlagKind.OLD_TESTS, "they fail")


@pytest.mark.parametrize(
    ("kind", "paths"),
    [
        (
            "test",
            "tests/a.py test/x/y.js src/a_test.go a.test.ts a.spec.tsx test_a.py conftest.py app/tests.py test.js",
        ),
        ("test", "src/test/java/A.java ATest.kt A.Tests/B.cs spec/a_spec.rb pkg/testdata/in.txt __snapshots__/a.snap"),
        ("test", "tests/fixtures/README.md src/__mocks__/fs.js a.golden t/basic.t features/a.feature e2e/login.ts"),
        (
            "code",
            "src/a.py latest.py contest/a.go attest.js requirements.txt CMakeLists.txt numpy/testing/a.py Makefile",
        ),
        (
            "prose",
            "README.md docs/a.rst docs/a.txt CHANGELOG LICENSE specs/001-a/tasks.md docs/test-plan.md docs/a.png",
        ),
    ],
)
def test_the_kind_of_a_file(kind, paths):
    kinds = {path: "test" if is_test(path) else "code" if is_code(path) else "prose" for path in paths.split()}
    assert kinds == dict.fromkeys(kinds, kind)


@pytest.mark.parametrize(
    ("status", "output", "lacking", "is_inline", "tested"),
    [
        (1, "AssertionError", (), False, "yes"),
        (1, "Cannot find module './new'", ("node_modules",), False, "yes"),
        (1, "Cannot find module 'left-pad'", ("node_modules",), False, "unknown"),
        (127, "sh: 1: check: not found", (), False, "unknown"),
        (None, "", (), False, "unknown"),
        (0, "", (), False, "no"),
        (0, "", (), True, "unknown"),
        (1, "AssertionError", (), True, "yes"),
    ],
)
def test_what_the_new_tests_say_of_the_old_code(status, output, lacking, is_inline, tested):
    verdict = verification.command_verdict(Ran("check", "" if status == 0 else "failed", output, status))
    verdict = verification.failed_afresh(verdict, lacking) if verdict.problem else verdict
    assert comparison.tested(SplitWork(has_inline_tests=is_inline), verdict) == tested


def test_findings_are_read_however_they_are_dressed_and_put_beside_their_boxes():
    task = "# T\n\n- [ ] Add tax\n- [ ] Round it.\n- [ ] Log it\n- [ ] (optional) Sing"
    review = "Intro.\n- **met:** [1] tax (a.py:1)\n2. Not met: round it (a.py:2): no\nmet: [1] too\nunmet needs: none"
    beside = findings.beside_boxes(task, review)
    assert {line: finding.is_met for line, finding in beside.items()} == {2: True, 3: False}
    assert len(findings.read(review)) == 3


def committed(config, tests="compare", **fields):
    morning = Morning(
        done("1", status=Status.DISPATCHED, **fields),
        done("2", "1", status=Status.BLOCKED, head=None, evidence=()),
        config=config,
        tests=tests,
    )
    morning.apply(lambda tx: steps.next_step(tx, morning["1"]))
    return morning


def compare(morning, tested=Tested.YES, flag=None):
    assert isinstance(morning["1"].job, Compare) and not morning["1"].has_slot and morning["2"].status is Status.BLOCKED
    morning.apply(lambda tx: steps.compared(tx, morning["1"], Comparison(morning["1"].branch.head, tested, flag)))


def review(morning, missing="", account=""):
    assert morning["1"].activity == InReview() and morning["2"].status is Status.BLOCKED
    morning.apply(lambda tx: reviews.take_verdict(tx, tx.batch.reviews["review-1"], missing, account))


def kinds(morning):
    return [flag.kind for flag in morning["1"].branch.flags]


@pytest.mark.parametrize(
    ("tested", "flag", "is_merged"), [(Tested.YES, None, True), (Tested.NO, None, True), (Tested.YES, OLD_TESTS, False)]
)
def test_only_the_old_tests_hold_a_merge(tested, flag, is_merged):
    morning = committed(AUTO)
    compare(morning, tested, flag)
    assert (morning["1"].status, morning["1"].tested, morning.queued == ["1"]) == ("completed", tested, is_merged)


def test_off_compares_nothing():
    issue = committed("", tests="off")["1"]
    assert (issue.status, issue.tested) == ("completed", "unknown")


@pytest.mark.parametrize(
    ("missing", "account", "verdict"),
    [("", "met: all", "done"), ("half", "", "not_done"), ("", "met: a\nnot met: b", "not_done")],
)
def test_the_reviewers_verdict(missing, account, verdict):
    morning = committed(AUTO + REVIEWER)
    compare(morning), review(morning, missing, account)
    assert morning["1"].review.verdict == verdict and (morning.queued == ["1"]) is (verdict == "done")


@pytest.mark.parametrize(
    ("config", "fields", "flag"), [(AUTO, {"flags": (FLAG,)}, None), (AUTO, {}, OLD_TESTS), ("", {}, None)]
)
def test_a_model_lifts_no_flag_and_approves_for_nobody(config, fields, flag):
    morning = committed(config + REVIEWER, **fields)
    compare(morning, flag=flag), review(morning)
    assert morning["1"].verdict.is_done and morning.queued == []


def test_each_new_head_is_examined_and_after_two_rounds_the_findings_are_a_flag():
    morning = committed(AUTO + REVIEWER)
    for head in ("second", "third", None):
        compare(morning), review(morning, "half")
        if head:
            assert "half" in (morning["1"].queued or morning["1"].job).message
            morning.returns("1", same_lines=False, head=head)
    assert (kinds(morning), morning["1"].verdict.rounds, morning.queued) == (["review"], 2, [])


@pytest.mark.parametrize(("kind", "goes_on"), [(AlertKind.ERROR, True), (AlertKind.BUDGET, False)])
def test_a_reviewer_that_breaks_holds_the_merge_and_one_over_its_budget_is_waited_for(kind, goes_on):
    morning = committed(AUTO + REVIEWER)
    compare(morning)
    morning.apply(lambda tx: alerts.raise_alert(tx, transitions.park(tx, tx.batch.reviews["review-1"]), kind, "why"))
    assert (kinds(morning), morning["1"].verdict, morning.queued) == (["review"] if goes_on else [], None, [])


@pytest.mark.parametrize("command", [Skip(subject="1"), Retry(subject="1"), Reply(subject="1", text="more")])
def test_a_reviewer_ends_when_its_task_goes_on_without_it(command):
    morning = committed(REVIEWER)
    compare(morning)
    assert morning.ask(command).ok and morning.batch.reviews["review-1"].phase is None


def test_stop_keeps_the_work_that_waits_for_its_reviewer():
    morning = committed(REVIEWER)
    compare(morning)
    morning.apply(lambda tx: commands.on_batch(tx, Stop()))
    assert morning["1"].activity == InReview() and morning.batch.reviews["review-1"].phase


def test_what_was_found_stays_with_the_same_lines_and_a_persons_commit_lifts_no_flag():
    morning = committed(AUTO + REVIEWER)
    compare(morning, flag=OLD_TESTS), review(morning)
    found = morning.batch
    morning.survey(moved={"1": Committed("mine", "b/1", "t", "c0")})
    assert (kinds(morning), morning["1"].tested, morning["1"].verdict) == (["old_tests"], "unknown", None)
    morning.batch = found
    morning.ask(Merge(subject="1")), morning.build(_1=Conflict(("f1",))), morning.returns("1", same_lines=True)
    assert (kinds(morning), morning["1"].tested, morning.queued) == (["old_tests"], "yes", ["1"])


def test_the_least_supported_work_comes_first():
    def examined(name, tested, is_reviewed=False):
        verdict = AgentReview(f"h{name}", ReviewVerdict.DONE) if is_reviewed else None
        return done(name, comparison=Comparison(f"h{name}", tested), review=verdict)

    weakest_first = [
        *(done("1", flags=(FLAG,)), done("2", unchanged=True), done("3", evidence=())),
        *(examined("4", Tested.NO), examined("5", Tested.UNKNOWN), examined("6", Tested.YES)),
        *(examined("7", Tested.NO, True), examined("8", Tested.YES, True)),
    ]
    morning = Morning(*reversed(weakest_first))
    assert to_review(morning.batch, morning.config) == weakest_first
