import pytest

from paneward.core.adapters.github.profile import GITHUB
from paneward.core.config import Config
from paneward.core.model.alert import Alert, AlertKind
from paneward.core.model.batch import Batch, Outside
from paneward.core.model.delivery import Merged
from paneward.core.model.event import Event, EventKind, Stage
from paneward.core.model.forge import IssueState
from paneward.core.model.issue import Dependency, Status
from paneward.core.model.pull_request import Owner, PullRequest, PullState, Situation, Standing
from paneward.core.views.report import Span, build_report
from tests.builders import changed, make_issue


def task(name, status, *after, **fields):
    needs = tuple(Dependency(parent, "body") for parent in after)
    return make_issue(name, "", depends_on=needs, status=Status(status), branch=f"work/{name}", **fields)


def report(*issues, config=None, events=(), now=100, **fields):
    batch = Batch("main", "", "", 0, "main", "claude", 3, {issue.id: issue for issue in issues}, forge=GITHUB, **fields)
    return build_report(batch, config or Config(), events, now)


def alert(kind, **fields):
    return Alert("a", kind, "why", 0, **fields)


def pulls(state, owner, **fields):
    return {"pulls": {40: PullRequest(40, standing=Standing(Situation.READY, state, "", owner, ""), **fields)}}


TASKS = {"tasks_dir": "tasks"}
BUILT = task("1", "completed", start="abc", head="def")


@pytest.mark.parametrize(
    ("issues", "fields", "commands"),
    [
        ([task("1", "pending"), task("2", "blocked", "1"), task("3", "dispatched")], {}, []),
        ([], {"paused": "why"}, ["paneward resume"]),
        ([task("1", "dispatched", alert=alert(AlertKind.STALL))], {}, ["paneward retry 1"]),
        ([task("1", "dispatched", alert=alert(AlertKind.QUESTION))], {}, ['paneward reply 1 "…"']),
        ([task("1", "completed", alert=alert(AlertKind.ERROR, dismissed=True))], {}, []),
        ([task("a b", "failed")], {}, ["paneward retry 'a b'"]),
        ([task("1", "blocked", "7")], {"outside": {"7": Outside(IssueState.OPEN)}}, ["paneward add 7"]),
        ([task("1", "blocked", "7")], {"outside": {"7": Outside(IssueState.GONE)}}, ["paneward done 7"]),
        ([task("1", "blocked", "o/r#7")], {}, ["paneward done 'o/r#7'"]),
        ([BUILT], TASKS, ["paneward merge 1"]),
        ([BUILT], TASKS | {"config": Config(merge="never")}, ["git merge work/1"]),
        ([changed(BUILT, merged=Merged("abc"))], TASKS, []),
        ([changed(BUILT, is_carried=True)], TASKS, ["paneward merge 1"]),
        ([changed(BUILT, unchanged=True)], TASKS, ["paneward done 1"]),
        ([changed(BUILT, alert=alert(AlertKind.CONFLICT))], TASKS, ["paneward retry 1"]),
        ([BUILT], {}, ["git push origin work/1"]),
        ([task("1", "completed", start="abc", worktree="w")], TASKS, ["git -C w status"]),
        ([task("1", "completed", start="abc")], {}, []),
        ([], pulls(PullState.READY_TO_MERGE, Owner.PERSON), ["paneward merge pr-40"]),
        ([], pulls(PullState.PENDING_REVIEW, Owner.PERSON), ["gh pr view --web 40"]),
        ([], pulls(PullState.PENDING_REVIEW, Owner.CI), []),
        ([], pulls(PullState.BLOCKED, Owner.PERSON, alert=alert(AlertKind.PULL_REQUEST)), ["paneward retry pr-40"]),
    ],
)
def test_what_needs_a_person(issues, fields, commands):
    assert [need.command for need in report(*issues, **fields).needs] == commands


def test_a_branch_names_the_one_to_merge_first():
    needs = report(BUILT, task("2", "completed", "1", start="def", head="ghi"), **TASKS).needs
    assert [need.what for need in needs] == ["work/1 is not merged", "work/2 is not merged; merge #1 first"]


def test_a_failure_holds_up_only_what_it_still_blocks():
    issues = [
        task("1", "failed"),
        task("2", "blocked", "1", "5"),
        task("3", "blocked", "2"),
        task("4", "dispatched", "1", failed_dependencies=("1",)),
        task("5", "dispatched"),
    ]
    held = report(*issues, config=Config(on_dependency_failure="hold")).issues[0]
    assert (held.held_up, held.went_without) == (("2", "3"), ("4",))
    assert report(*issues).issues[0].held_up == ()


def test_the_timeline_runs_from_stage_to_stage():
    entered = [(0, "1", "queued"), (10, "1", "working"), (10, "2", "setup"), (10, "2", "working"), (30, "1", "over")]
    events = [Event(at, EventKind.STAGE, stage, subject) for at, subject, stage in entered]
    timeout = Event(20, EventKind.TIMEOUT, "retried", "1")
    found = report(task("1", "completed"), task("2", "dispatched"), events=[*events, timeout])
    assert found.issues[0].spans == (Span(Stage.QUEUED, 0, 10), Span(Stage.WORKING, 10, 30))
    assert found.issues[1].spans == (Span(Stage.WORKING, 10, 100),)
    assert found.seconds == {Stage.QUEUED: 10, Stage.WORKING: 110}
    assert found.timeouts == (timeout,)


def test_a_finished_batchs_time_stops_with_its_last_work():
    assert report(finished_at=50).until == 50
    assert report(finished_at=50, events=[Event(70, EventKind.STAGE, "over", "1")]).until == 70


def test_only_the_issues_that_were_asked_for_are_listed():
    found = report(task("1", "completed"), task("2", "completed", is_carried=True))
    assert [(entry.id, entry.result) for entry in found.issues] == [("1", "unchecked")]


def test_a_pull_request_made_without_a_failed_dependency_says_so():
    issue = task("1", "completed", start="abc", pull=40, failed_dependencies=("7",))
    (need,) = report(issue, **pulls(PullState.READY_TO_MERGE, Owner.PERSON, issue="1")).needs
    assert (need.command, need.what.rpartition("; ")[2]) == (
        "paneward merge pr-40",
        "it was made without #7, which failed",
    )
