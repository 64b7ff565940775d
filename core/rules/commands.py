"""What a person's commands do."""

from typing import assert_never

from paneward.core.model.activity import Phase, Starting
from paneward.core.model.alert import AlertKind
from paneward.core.model.assignment import Assignment, label
from paneward.core.model.batch import Outside, Plan
from paneward.core.model.commands import (
    Annotate,
    Answer,
    Approve,
    Dismiss,
    Done,
    Inspect,
    IssueCommand,
    Merge,
    MoveUp,
    Pause,
    Reject,
    Reply,
    Resume,
    Retry,
    SetParallel,
    Skip,
    Stop,
)
from paneward.core.model.delivery import Approver, HoldsDropped, Unpushed
from paneward.core.model.durations import counted
from paneward.core.model.event import EventKind
from paneward.core.model.evidence import Evidence
from paneward.core.model.feedback import Note, Place
from paneward.core.model.forge import IssueState
from paneward.core.model.issue import Issue, Status, TextVersion
from paneward.core.model.jobs import Commit, Launch, Publish, Purpose, Transplant, Verify
from paneward.core.model.notes import note_lines
from paneward.core.model.pull_request import PullRequest
from paneward.core.model.text import joined
from paneward.core.rules.examining import steps
from paneward.core.rules.lifecycle import budget, limits, prompts, rereading, stall, transitions
from paneward.core.rules.merging import delivery, failures, finished_work, queue, sending_back
from paneward.core.rules.merging.readiness import awaits_confirmation, keeps_failing
from paneward.core.rules.preconditions import find, has_foreign_pane, lacks_verdict, refusal
from paneward.core.rules.pulls import answers
from paneward.core.rules.scheduling import agent_choice
from paneward.core.rules.scheduling.carry_over import inherit
from paneward.core.rules.scheduling.graph import waves
from paneward.core.rules.transaction import Transaction


def on_issue(tx: Transaction, command: IssueCommand) -> Answer:
    outside = command.subject.removeprefix("#")
    if isinstance(command, Done) and outside in tx.batch.outside:
        met = Outside(IssueState.CLOSED, tx.batch.outside[outside].title)
        tx.change(outside={**tx.batch.outside, outside: met})
        return _said(tx, None, f"{label(outside)} counts as done, since you say so")
    target = find(tx.batch, command.subject)
    if reason := refusal(tx.batch, tx.config, command):
        return Answer(False, reason, bad_input=target is None)
    assert target
    if isinstance(target, Issue) and (pull := tx.batch.pull_of(target)):
        own_alert = target.alert and not target.alert.dismissed
        about_pull = pull.alert and target.is_final and not own_alert and target.status is not Status.FAILED
        if (
            isinstance(command, Approve | Merge)
            or (isinstance(command, Retry | Dismiss) and about_pull)
            or (isinstance(command, Dismiss) and not own_alert)
        ):
            target = pull
    if isinstance(target, PullRequest):
        return answers.on_command(tx, target, command)
    text = _run(tx, target, command)
    if isinstance(command, Annotate):
        return Answer(True, "")
    if isinstance(command, Skip | Done) and has_foreign_pane(target) and not command.kill:
        text += f"; its pane {target.pane} is not paneward's, and was left running"
    return _said(tx, target.id, text)


def _said(tx: Transaction, subject: str | None, text: str) -> Answer:
    tx.log(subject, text, EventKind.COMMAND)
    return Answer(True, f"{label(subject)}: {text}" if subject else text)


def _run(tx: Transaction, issue: Assignment, command: IssueCommand) -> str:
    match command:
        case Retry(agent=agent, model=model):
            choice = joined([agent, model], " ")
            if isinstance(issue, Issue) and (agent or model):
                issue = tx.put(agent_choice.overridden(tx.batch, tx.config, issue, agent, model))
                if issue.status in (Status.PENDING, Status.BLOCKED):
                    return f"will run with {choice}"
            if isinstance(issue, Issue) and issue.status is Status.PENDING:
                limits.end_early(tx, limited := agent_choice.agent_of(tx.batch, tx.config, issue))
                return f"the limit on {limited} is taken to be over"
            _retry(tx, issue, command)
            return f"retried with {choice}" if choice else "retried"
        case MoveUp():
            assert isinstance(issue, Issue)
            tx.put(issue.but(rank=max(other.rank for other in tx.batch.issues.values()) + 1))
            return joined(
                ["moved up; it starts next", issue.status is Status.BLOCKED and "after what it waits on"], ", "
            )
        case Skip():
            assert isinstance(issue, Issue)
            why = f" after a {issue.alert.kind}: {issue.alert.reason}" if issue.alert else ""
            why = ", since a stranger changed its text" if issue.unaccepted else why
            transitions.fail(tx, issue, f"skipped{why}", kill=command.kill)
            return "skipped; its work stays"
        case Done() | Approve() if isinstance(issue, Issue) and awaits_confirmation(issue):
            delivery.confirmed(tx, issue)
            return "confirmed: it needed no change"
        case Done():
            assert isinstance(issue, Issue)
            issue = delivery.reopen(tx, issue) if issue.is_rejected else issue  # It returns for review.
            issue = transitions.complete(
                tx, issue.but(evidence=Evidence()), "marked done by a person", kill=command.kill
            )
            if issue.checkout.start:
                transitions.integrate(tx, issue, Commit(tx.token(), publish=False))
            return "marked done; nothing is pushed"
        case Reply():
            _reply(tx, issue, command)
            return "reply recorded"
        case Annotate(note=note):
            assert isinstance(issue, Issue)
            others = tuple(each for each in issue.feedback.unsent if each.place != note.place)
            tx.put(issue.with_feedback(unsent=(*others, note) if note.text else others))
            return ""
        case Approve() | Merge():
            assert isinstance(issue, Issue) and issue.branch.head
            head = issue.branch.head
            if issue.alert and issue.alert.kind is not AlertKind.BASE:
                issue = issue.but(alert=None, fix_rounds=0)
            delivery.approve(tx, issue.but(fault=None), head, Approver.PERSON)
            return "approved"
        case Reject():
            assert isinstance(issue, Issue)
            held = ", ".join(other.label for other in finished_work.reject(tx, issue, command.reason))
            return joined(["rejected; its branch stays", held and f"Held, as they build on it: {held}"], ". ")
        case Dismiss():
            assert issue.alert
            dismissed = issue.alert.but(dismissed=True, countdown=None)
            issue = transitions.rest(tx, issue, graceful=False) if issue.phase else issue
            tx.put(issue.but(alert=dismissed, fault=None))
            return "alert dismissed"
        case Inspect():
            _inspect(tx, issue)
            return "inspected"
        case _:
            assert_never(command)


def _reply(tx: Transaction, work: Assignment, command: Reply) -> None:
    """A reply asks for other work than was approved, so it withdraws the approval."""
    text = command.text
    if isinstance(work, Issue):
        work = delivery.withdraw(tx, work)
        if command.seen:
            notes = work.feedback.unsent
            sent = (*notes, Note(Place(), text)) if text.strip() else notes
            work = work.with_feedback(seen=command.seen, unsent=(), sent=(*work.feedback.sent, *sent))
            text = prompts.from_notes(notes, text)
    message = f"A message from the person who runs this batch:\n\n{text}"
    if isinstance(work, Issue) and work.is_final and not work.phase:
        sending_back.start_round(tx, work, "it has your message", message)
    else:  # A reply gives it its time again.
        transitions.resume(tx, work.with_tries(clock=None), Purpose.REPLY, message, kill=command.kill)


def _retry(tx: Transaction, work: Assignment, command: Retry) -> None:
    work = rereading.accept(work) if isinstance(work, Issue) else work
    if isinstance(work, Issue) and work.status is Status.FAILED:
        transitions.requeue(tx, work.with_tries(reminders=0), work.reason if work.tries.attempt else "")
    elif work.job and work.fault and not isinstance(work.activity, Starting):
        transitions.renew_job(tx, work)  # The work is done. Only the step after it failed, so only that runs again.
    elif isinstance(work, Issue) and work.is_final and not work.phase:
        _retry_finished(tx, work, is_from_review=command.seen is not None)
    else:
        happened = f"{work.alert.kind}: {work.alert.reason}" if work.alert else "a person asked for a retry"
        if work.alert and work.alert.kind is AlertKind.CHANGED:  # That attempt never began.
            work, happened = work.with_tries(attempt=work.tries.attempt - 1), work.session.note
        transitions.retry(tx, work, happened, kill=command.kill)


def _retry_finished(tx: Transaction, issue: Issue, *, is_from_review: bool) -> None:
    is_stopped = keeps_failing(tx.batch, issue) and not is_from_review
    if issue.alert or is_stopped or isinstance(issue.delivery, HoldsDropped | Unpushed):
        _retry_delivery(tx, issue)
    elif lacks_verdict(issue):
        steps.review_again(tx, issue)
    elif is_from_review:
        issue = delivery.withdraw(tx, issue).with_session(id=None).with_tries(test_requests=0, review_rounds=0)
        request = joined(
            [prompts.ANOTHER_TRY, *(f"It was flagged: {flag.text}" for flag in issue.branch.flags)], "\n\n"
        )
        sending_back.start_round(tx, issue.with_feedback(seen=None), "you asked for another attempt", request)


def _retry_delivery(tx: Transaction, issue: Issue) -> None:
    """Try the step that failed again. That approves nothing, since the alert did not show the work."""
    queue.try_again(tx)
    issue = tx.put(issue.but(alert=None, fault=None, fix_rounds=0))
    failures.forget_red_base(tx)
    if isinstance(issue.delivery, HoldsDropped) and not issue.is_busy:
        transitions.integrate(tx, issue, Transplant(tx.token()))
    elif isinstance(issue.delivery, Unpushed) and not issue.is_busy:
        transitions.integrate(tx, issue, Publish(tx.token()))


def _inspect(tx: Transaction, issue: Assignment) -> None:
    alert = issue.alert
    if alert and alert.kind is AlertKind.STALL:
        alert = None
    elif alert:
        alert = alert.but(inspected_at=tx.now, countdown=alert.countdown and alert.countdown.running(False, tx.now))
    issue = tx.put(issue.but(alert=alert))
    if issue.run:
        transitions.update_run(tx, issue, stall.restarted(issue.run, tx.now))


def on_batch(tx: Transaction, command: Pause | Resume | SetParallel | Stop) -> Answer:
    match command:
        case Pause():
            tx.change(paused=tx.batch.paused or "paused by a person")
            return _said(tx, None, "dispatch is paused; running agents go on")
        case Resume():
            has_passed = tx.batch.until is not None and tx.batch.until <= tx.now
            tx.change(paused=None, streak=None, until=None if has_passed else tx.batch.until)
            budget.hold_batch(tx)
            if why := budget.hold_text(tx.batch, tx.config):
                return Answer(False, f"nothing can start: {why}")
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
    for issue in tx.batch.assignments:
        if has_foreign_pane(issue) and not kill:
            left.append(f"{issue.label} ({issue.pane})")
        elif issue.phase and issue.phase not in (Phase.PARKED, Phase.COMPARING, Phase.REVIEWING, Phase.DELIVERING):
            ended += bool(issue.run or isinstance(issue.job, Launch))
            _suspend(tx, issue, kill)
        elif issue.phase is Phase.PARKED and not issue.is_final:
            _suspend(tx, issue, kill)
        elif issue.session.terminations:
            tx.put(issue.with_session(terminations=tuple(each.but(due=tx.now) for each in issue.session.terminations)))
    text = f"stopped {counted(ended, 'agent')}; all work is kept, and `paneward` goes on with the batch"
    return _said(
        tx, None, text + (f". Left running, as not paneward's (--yes kills them): {', '.join(left)}" if left else "")
    )


def _suspend(tx: Transaction, work: Assignment, kill: bool) -> None:
    """End its agent, and leave it so that the next engine goes on with it."""
    has_claim = isinstance(work.job or work.queued, Verify)
    work = transitions.rest(tx, work, graceful=False, kill=kill)
    if isinstance(work, Issue) and has_claim:
        transitions.verify(tx, work)
    elif isinstance(work, Issue) and not work.is_final:
        transitions.requeue(tx, work, "a person stopped the batch")
    else:
        transitions.retry(tx, work, "")


def add(tx: Transaction, plan: Plan, *, is_named: bool = True) -> Answer:
    """Add planned issues to the batch. Raises UserError if they close a cycle."""
    known = {task.id for task in tx.batch.tasks}
    new = [issue for issue in plan.issues if issue.id not in known]
    waves({**tx.batch.issues, **{issue.id: issue for issue in new}}.values())
    for issue in new:
        accepted = TextVersion(issue.task.digest, tx.now) if issue.task.digest else None
        issue = inherit(issue, earlier) if (earlier := tx.batch.issues.get(issue.id)) and earlier.is_rejected else issue
        tx.put(
            issue.but(is_named=is_named, accepted=accepted if is_named else tx.batch.dropped.get(issue.id, accepted))
        )
    outside = {**plan.outside, **tx.batch.outside}
    tx.change(outside={ref: state for ref, state in outside.items() if ref not in tx.batch.issues})
    text = "added " + (", ".join(issue.label for issue in new) or "nothing")
    return _said(tx, None, "; ".join((text, *note_lines(plan.notes)[:20])))
