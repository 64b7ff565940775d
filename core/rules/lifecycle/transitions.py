"""The state machine. Every change of a status or an activity is made here, and stored in the transaction."""

import msgspec

from paneward.core.model.activity import (
    Comparing,
    Delivering,
    Idle,
    InReview,
    Integrating,
    Parked,
    Queued,
    Run,
    Starting,
    Verifying,
    Working,
)
from paneward.core.model.assignment import A, Assignment
from paneward.core.model.event import EventKind
from paneward.core.model.evidence import Evidence
from paneward.core.model.issue import Issue, Status
from paneward.core.model.jobs import (
    Commit,
    Compare,
    GitJob,
    Launch,
    Prepare,
    Publish,
    Purpose,
    SlotJob,
    TearDown,
    Termination,
    Verify,
    WindUp,
)
from paneward.core.model.review import ReviewAssignment
from paneward.core.model.text import joined
from paneward.core.rules.merging import delivery
from paneward.core.rules.transaction import Transaction

GRACE = 3.0
"""Seconds for a finished agent to print its last words."""


def _end_agent(tx: Transaction, work: A, *, graceful: bool = False, kill: bool = False) -> A:
    """Record that its agent must be ended, and drop its job. A pane that is not ours is left alone without `kill`."""
    due = tx.now + GRACE if graceful else tx.now
    terminations = [each if graceful else each.but(due=min(each.due, due)) for each in work.session.terminations]
    if isinstance(work.job, Launch):  # Its window may be opening this instant.
        terminations.append(Termination(work.job.token, None, tx.now))
    if (run := work.run) and (run.tagged or kill):
        terminations.append(Termination(run.token, run.pane, due, run.tagged, graceful))
    return work.with_session(terminations=tuple(terminations)).but(activity=Idle())


def take_slot(tx: Transaction, work: A, job: SlotJob) -> A:
    """Carry out a job in the slot that it has, or has just been given."""
    return tx.put(work.but(activity=Verifying(job, work.run) if isinstance(job, Verify) else Starting(job)))


def _begin(tx: Transaction, work: A, job: SlotJob, *, has_slot: bool) -> A:
    work = work.but(alert=None, fault=None)
    return take_slot(tx, work, job) if has_slot else tx.put(work.but(activity=Queued(job)))


def restart(tx: Transaction, work: A, job: SlotJob, *, kill: bool = False) -> A:
    """End the agent and carry out the job: now if it has a slot, else when it gets one."""
    return _begin(tx, _end_agent(tx, work, kill=kill), job, has_slot=work.has_slot)


def queue(tx: Transaction, work: A, job: SlotJob) -> A:
    """End the agent and give up the slot. The job is carried out when it gets one again."""
    return _begin(tx, _end_agent(tx, work), job, has_slot=False)


def verify_without_agent(tx: Transaction, work: A) -> A:
    """End the agent that made the claim. The checks go on."""
    assert isinstance(work.activity, Verifying)
    return tx.put(_end_agent(tx, work, graceful=True).but(activity=Verifying(work.activity.job)))


def verify(tx: Transaction, issue: Issue) -> Issue:
    """Run the checks, with the agent left alive in case they fail."""
    issue = issue if issue.has_slot else _end_agent(tx, issue)
    return _begin(tx, issue.but(evidence=Evidence()), Verify(tx.token()), has_slot=issue.has_slot)


def first_job(tx: Transaction, work: Assignment, purpose: Purpose, message: str) -> SlotJob:
    launch = Launch(tx.token(), purpose, message)
    return Prepare(tx.token(), launch) if work.checkout.path or isinstance(work, ReviewAssignment) else launch


def _new_attempt(tx: Transaction, issue: Issue) -> tuple[Issue, SlotJob]:
    issue = issue.but(status=Status.DISPATCHED, dispatched_at=issue.dispatched_at or tx.now)
    issue = issue.with_tries(
        attempt=issue.tries.attempt + 1, reminders=0, nudges=0, limit_hits=0, lost_sessions=0, clock=None
    ).with_tries(servers_lost=0, task_edits=0, test_requests=0, review_rounds=0)
    tx.log(issue.id, f"dispatched, attempt {issue.tries.attempt}", EventKind.ATTEMPT)
    return issue.with_session(id=None, agent=None), first_job(tx, issue, Purpose.TASK, issue.session.note)


def dispatch(tx: Transaction, issue: Issue) -> Issue:
    """Give a pending issue its slot."""
    return take_slot(tx, *_new_attempt(tx, issue))


def retry(tx: Transaction, work: A, what_happened: str, *, kill: bool = False) -> A:
    """Start a new attempt. A fix round or a review is given its request again."""
    if isinstance(work, Issue) and not work.is_final:
        restart(tx, *_new_attempt(tx, work.with_session(note=what_happened)), kill=kill)
        return tx.current(work)
    purpose = Purpose.FIX if isinstance(work, Issue) else Purpose.REVIEW
    return restart(
        tx, work.with_tries(reminders=0, clock=None), first_job(tx, work, purpose, work.session.note), kill=kill
    )


def resume(tx: Transaction, work: A, purpose: Purpose, message: str, *, kill: bool = False) -> A:
    """End the agent and resume its session with a message. Keys typed into its pane could approve a command."""
    return restart(tx, work, Launch(tx.token(), purpose, message), kill=kill)


def start_fix(tx: Transaction, issue: Issue, request: str, pending_merges: tuple[str, ...] = ()) -> Issue:
    """Send completed work back to its agent. The status stays."""
    issue = issue.with_session(note=request).with_branch(pending_merges=pending_merges)
    issue = issue.with_tries(reminders=0, nudges=0, auto_retries=0, lost_sessions=0, clock=None).but(
        evidence=Evidence()
    )
    return restart(tx, issue, first_job(tx, issue, Purpose.FIX, request))


def watch(tx: Transaction, work: A, run: Run, *, limited: bool = False) -> A:
    """Its agent runs."""
    return tx.put(work.but(activity=Working(run, limited)))


def update_run(tx: Transaction, work: A, run: Run) -> A:
    """Store what was seen of its agent. The activity stays of the same kind."""
    assert isinstance(work.activity, Working | Verifying)
    return tx.put(work.but(activity=work.activity.but(run=run)))


def renew_job(tx: Transaction, work: A) -> A:
    """Carry out the same job again from its start."""
    activity = work.activity
    assert isinstance(activity, Starting | Verifying | Comparing | Delivering | Integrating)
    job = msgspec.structs.replace(activity.job, token=tx.token())
    return tx.put(work.but(activity=msgspec.structs.replace(activity, job=job), alert=None, fault=None))


def deliver(tx: Transaction, issue: Issue, job: Commit | Publish) -> Issue:
    """Free the slot, and commit or push the verified work."""
    return tx.put(_end_agent(tx, issue, graceful=True).but(activity=Delivering(job)))


def compare(tx: Transaction, issue: Issue) -> Issue:
    return tx.put(issue.but(activity=Comparing(Compare(tx.token()))))


def await_review(tx: Transaction, issue: Issue) -> Issue:
    return tx.put(issue.but(activity=InReview()))


def integrate(tx: Transaction, issue: A, job: GitJob | TearDown | WindUp) -> A:
    return tx.put(issue.but(activity=Integrating(job)))


def finish_job(tx: Transaction, issue: A) -> A:
    """The job that it had with no agent is done. Its alert stays."""
    return tx.put(issue.but(activity=Idle()))


def await_answer(tx: Transaction, issue: Issue) -> Issue:
    """Drop the job. An agent's pane stays, so that it can be inspected."""
    return watch(tx, issue, issue.run) if issue.run else tx.put(issue.but(activity=Parked()))


def park(tx: Transaction, work: A) -> A:
    """Free the slot. The alert, the session and the work stay."""
    alert = work.alert and work.alert.but(countdown=None)
    return tx.put(_end_agent(tx, work).but(activity=Parked(), alert=alert))


def rest(tx: Transaction, work: A, *, graceful: bool = True, kill: bool = False) -> A:
    """End all that is going on."""
    return tx.put(_end_agent(tx, work, graceful=graceful, kill=kill).but(alert=None, fault=None))


def set_blocked(tx: Transaction, issue: Issue, is_blocked: bool) -> Issue:
    return tx.put(issue.but(status=Status.BLOCKED if is_blocked else Status.PENDING))


def requeue(tx: Transaction, issue: Issue, note: str) -> Issue:
    """Make an idle issue pending again. Its next attempt is told `note`."""
    issue = delivery.reopen(tx, issue).but(is_carried=False)
    return tx.put(issue.with_session(note=note).but(status=Status.PENDING, finished_at=None, reason=""))


def complete(tx: Transaction, issue: Issue, reason: str = "", *, kill: bool = False) -> Issue:
    if issue.status is not Status.COMPLETED:
        issue = issue.with_session(note="").but(status=Status.COMPLETED, finished_at=tx.now, reason=reason)
        how = reason or ("checked" if issue.evidence.checks else "unchecked: no check is set")
        tx.log(
            issue.id, joined(["completed", how, issue.branch.unchanged and "with no change"], ", "), EventKind.SUCCESS
        )
        tx.change(streak=None)
    return rest(tx, issue, kill=kill)


def fail(tx: Transaction, issue: Issue, reason: str, *, graceful: bool = False, kill: bool = False) -> Issue:
    tx.log(issue.id, reason if issue.is_rejected else f"failed: {reason}", EventKind.FAILURE)
    issue = issue.but(status=Status.FAILED, finished_at=tx.now, reason=reason)
    return rest(tx, issue, graceful=graceful, kill=kill)
