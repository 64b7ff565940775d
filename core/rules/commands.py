"""What a person's commands do."""

from typing import assert_never

from paneward.core.model.alert import AlertKind
from paneward.core.model.batch import Outside, Plan
from paneward.core.model.commands import (
    Answer,
    Dismiss,
    Done,
    Inspect,
    IssueCommand,
    Merge,
    Pause,
    Reply,
    Resume,
    Retry,
    SetParallel,
    Skip,
    Stop,
)
from paneward.core.model.durations import counted
from paneward.core.model.event import EventKind
from paneward.core.model.github import IssueState
from paneward.core.model.issue import Issue, Phase, Status, label
from paneward.core.model.jobs import Commit, Launch, Prepare, Purpose, SetUp, Verify
from paneward.core.model.pull_request import PullRequest
from paneward.core.rules.lifecycle import stall, transitions
from paneward.core.rules.preconditions import find, has_foreign_pane, refusal
from paneward.core.rules.pulls import answers
from paneward.core.rules.scheduling.graph import waves
from paneward.core.rules.transaction import Transaction


def on_issue(tx: Transaction, command: IssueCommand) -> Answer:
    outside = command.subject.removeprefix("#")
    if isinstance(command, Done) and outside in tx.batch.outside:
        met = Outside(IssueState.CLOSED, tx.batch.outside[outside].title)
        tx.change(outside={**tx.batch.outside, outside: met})
        return _said(tx, None, f"{label(outside)} counts as done, on your word")
    target = find(tx.batch, command.subject)
    if reason := refusal(tx.batch, tx.config, command):
        return Answer(False, reason, bad_input=target is None)
    assert target
    if isinstance(target, Issue) and (pull := tx.batch.pull_of(target)):
        own_alert = target.alert and not target.alert.dismissed
        about_pull = pull.alert and target.is_final and not own_alert and target.status is not Status.FAILED
        if (
            isinstance(command, Merge)
            or (isinstance(command, Retry | Dismiss) and about_pull)
            or (isinstance(command, Dismiss) and not own_alert)
        ):
            target = pull
    if isinstance(target, PullRequest):
        return answers.obey(tx, target, command)
    left = f"; its pane {target.pane} is not paneward's, and was left running"
    text = _obey(tx, target, command)
    is_left = isinstance(command, Skip | Done) and has_foreign_pane(target) and not command.kill
    return _said(tx, target.id, text + left * is_left)


def _said(tx: Transaction, subject: str | None, text: str) -> Answer:
    tx.log(subject, text, EventKind.COMMAND)
    return Answer(True, f"{label(subject)}: {text}" if subject else text)


def _obey(tx: Transaction, issue: Issue, command: IssueCommand) -> str:
    match command:
        case Retry():
            _retry(tx, issue, command.kill)
            return "retried"
        case Skip():
            why = f" after a {issue.alert.kind}: {issue.alert.reason}" if issue.alert else ""
            transitions.fail(tx, issue, f"skipped{why}", kill=command.kill)
            return "skipped; its work stays"
        case Done():
            issue = transitions.complete(tx, issue.but(evidence=()), "marked done by a person", kill=command.kill)
            if issue.start:
                tx.put(issue.but(job=Commit(tx.token(), publish=False)))
            return "marked done; nothing is pushed"
        case Reply(text=text):
            message = f"A message from the person who runs this batch:\n\n{text}"
            if issue.is_final and not issue.phase:
                transitions.start_fix(tx, issue, message)
            else:
                transitions.resume(tx, issue, Purpose.REPLY, message, kill=command.kill)
            return "reply recorded"
        case Merge():
            tx.put(issue.but(merge_wanted=True, alert=None, fix_rounds=0))
            return "merge asked for"
        case Dismiss():
            assert issue.alert
            kept = issue.job if issue.phase is None else None
            tx.put(
                transitions.rest(tx, issue, graceful=False).but(
                    job=kept, alert=issue.alert.but(dismissed=True, countdown=None)
                )
            )
            return "alert dismissed"
        case Inspect():
            _inspect(tx, issue)
            return "inspected"
        case _:
            assert_never(command)


def _retry(tx: Transaction, issue: Issue, kill: bool) -> None:
    if issue.status is Status.FAILED:
        revived = issue.but(status=Status.PENDING, finished_at=None, reason="", reminders=0)
        tx.put(revived.but(note=issue.reason if issue.attempt else ""))
    elif issue.job and issue.fault and not isinstance(issue.job, Prepare | SetUp | Launch):
        # The work is done. Only the step after it failed, so only that runs again.
        tx.put(issue.but(job=issue.job.but(token=tx.token()), alert=None, fault=None))
    elif issue.is_final and not issue.phase:
        wanted = issue.merge_wanted or (issue.alert is not None and issue.alert.kind is AlertKind.CONFLICT)
        tx.put(issue.but(alert=None, fault=None, fix_rounds=0, merge_wanted=wanted))
    else:
        happened = f"{issue.alert.kind}: {issue.alert.reason}" if issue.alert else "a person asked for a retry"
        transitions.retry(tx, issue, happened, kill=kill)


def _inspect(tx: Transaction, issue: Issue) -> None:
    alert = issue.alert
    if alert and alert.kind is AlertKind.STALL:
        alert = None
    elif alert:
        alert = alert.but(inspected_at=tx.now, countdown=alert.countdown and alert.countdown.running(False, tx.now))
    tx.put(issue.but(alert=alert, run=issue.run and stall.restarted(issue.run, tx.now)))


def on_batch(tx: Transaction, command: Pause | Resume | SetParallel | Stop) -> Answer:
    match command:
        case Pause():
            tx.change(paused=tx.batch.paused or "paused by a person")
            return _said(tx, None, "dispatch is paused; running agents go on")
        case Resume():
            tx.change(paused=None, streak=None)
            return _said(tx, None, "dispatch goes on")
        case SetParallel(parallel):
            if parallel < 1:
                return Answer(False, "parallel must be 1 or more; to start nothing, pause", bad_input=True)
            tx.change(parallel=parallel)
            return _said(tx, None, f"up to {counted(parallel, 'agent')} at once")
        case Stop(kill):
            return _stop(tx, kill)
        case _:
            assert_never(command)


def _stop(tx: Transaction, kill: bool) -> Answer:
    ended, left = 0, []
    for issue in list(tx.batch.issues.values()):
        if has_foreign_pane(issue) and not kill:
            left.append(f"{issue.label} ({issue.pane})")
        elif issue.phase and issue.phase not in (Phase.PARKED, Phase.DELIVERING):
            ended += bool(issue.run or isinstance(issue.job, Launch))
            tx.put(_stopped(tx, issue, kill))
        elif issue.phase is Phase.PARKED and not issue.is_final:
            tx.put(_stopped(tx, issue, kill))
        elif issue.endings:
            tx.put(issue.but(endings=tuple(ending.but(due=tx.now) for ending in issue.endings)))
    text = f"stopped {counted(ended, 'agent')}; all work is kept, and `paneward` goes on with the batch"
    return _said(
        tx, None, text + (f". Left running, as not paneward's (--yes kills them): {', '.join(left)}" if left else "")
    )


def _stopped(tx: Transaction, issue: Issue, kill: bool) -> Issue:
    claimed = isinstance(issue.job or issue.queued, Verify)
    issue = transitions.end_agent(tx, issue, kill=kill).but(phase=None, alert=None, fault=None)
    if claimed:  # The agent had finished, so its claim is checked when the batch goes on.
        return transitions.begin(tx, issue, Verify(tx.token()))
    if issue.is_final:
        return transitions.retry(tx, issue, "")
    return issue.but(status=Status.PENDING, note="a person stopped the batch")


def add(tx: Transaction, plan: Plan) -> Answer:
    """Raises UserError if the new issues close a cycle."""
    known = {task.id for task in tx.batch.tasks}
    new = [issue for issue in plan.issues if issue.id not in known]
    waves({**tx.batch.issues, **{issue.id: issue for issue in new}}.values())
    for issue in new:
        tx.put(issue)
    outside = {**plan.outside, **tx.batch.outside}
    tx.change(outside={ref: state for ref, state in outside.items() if ref not in tx.batch.issues})
    text = "added " + (", ".join(issue.label for issue in new) or "nothing")
    return _said(tx, None, "; ".join((text, *plan.notes)))
