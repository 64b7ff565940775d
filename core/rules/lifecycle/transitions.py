"""The moves that an issue can make. Every other rule changes a status or a phase through these."""

from paneward.core.model.event import EventKind
from paneward.core.model.issue import Issue, Phase, Role, Status
from paneward.core.model.jobs import Job, Launch, Prepare, Purpose, SetUp, Termination, Verify
from paneward.core.rules.transaction import Transaction

GRACE = 3.0
"""Seconds for a finished agent to print its last words."""


def take_up(issue: Issue, job: Job) -> Issue:
    phase = {SetUp: Phase.SETUP, Verify: Phase.VERIFYING}.get(type(job), Phase.STARTING)
    return issue.but(job=job, queued=None, phase=phase)


def begin(tx: Transaction, issue: Issue, job: Job) -> Issue:
    """Now if the issue has a slot, else when it gets one."""
    issue = issue.but(alert=None, fault=None)
    return tx.put(take_up(issue, job) if issue.has_slot else issue.but(job=None, queued=job, phase=Phase.QUEUED))


def end_agent(tx: Transaction, issue: Issue, *, graceful: bool = False, kill: bool = False) -> Issue:
    """Also drops the issue's job. A pane without paneward's tag is left alone unless a person said `kill`."""
    due = tx.now + GRACE * graceful
    endings = [ending if graceful else ending.but(due=min(ending.due, due)) for ending in issue.endings]
    if isinstance(issue.job, Launch):  # Its window may be opening this instant.
        endings.append(Termination(issue.job.token, None, tx.now))
    if (run := issue.run) and (run.tagged or kill):
        endings.append(Termination(run.token, run.pane, due, run.tagged, graceful))
    return issue.but(run=None, job=None, queued=None, endings=tuple(endings))


def first_job(tx: Transaction, issue: Issue, purpose: Purpose, message: str) -> Job:
    launch = Launch(tx.token(), purpose, message)
    return Prepare(tx.token(), launch) if issue.worktree else launch


def new_attempt(tx: Transaction, issue: Issue) -> tuple[Issue, Job]:
    issue = issue.but(
        status=Status.DISPATCHED,
        attempt=issue.attempt + 1,
        dispatched_at=issue.dispatched_at or tx.now,
        session=None,
        agent=None,
        reminders=0,
        nudges=0,
        limit_hits=0,
    )
    tx.log(issue.id, f"dispatched, attempt {issue.attempt}", EventKind.ATTEMPT)
    return issue, first_job(tx, issue, Purpose.TASK, issue.note)


def retry(tx: Transaction, issue: Issue, what_happened: str, *, kill: bool = False) -> Issue:
    issue = end_agent(tx, issue, kill=kill)
    if issue.is_final:  # A fix round or a review: `note` holds its request.
        purpose = Purpose.REVIEW if issue.role is Role.REVIEW else Purpose.FIX
        return begin(tx, issue.but(reminders=0), first_job(tx, issue, purpose, issue.note))
    return begin(tx, *new_attempt(tx, issue.but(note=what_happened)))


def resume(tx: Transaction, issue: Issue, purpose: Purpose, message: str, *, kill: bool = False) -> Issue:
    """The only way that a message reaches an agent: keys typed into its pane could approve a command."""
    return begin(tx, end_agent(tx, issue, kill=kill), Launch(tx.token(), purpose, message))


def start_fix(tx: Transaction, issue: Issue, request: str, owed: tuple[str, ...] = ()) -> Issue:
    """Send completed work back to its agent. The status stays."""
    issue = end_agent(tx, issue).but(note=request, owed=owed, reminders=0, nudges=0, auto_retries=0)
    return begin(tx, issue, first_job(tx, issue, Purpose.FIX, request))


def park(tx: Transaction, issue: Issue) -> Issue:
    """Free the slot. The alert, the session and the work stay."""
    alert = issue.alert and issue.alert.but(countdown=None)
    return tx.put(end_agent(tx, issue).but(phase=Phase.PARKED, alert=alert))


def rest(tx: Transaction, issue: Issue, *, graceful: bool = True, kill: bool = False) -> Issue:
    """Nothing is going on any more."""
    return tx.put(end_agent(tx, issue, graceful=graceful, kill=kill).but(phase=None, alert=None, fault=None))


def complete(tx: Transaction, issue: Issue, reason: str = "", *, kill: bool = False) -> Issue:
    if issue.status is not Status.COMPLETED:
        issue = issue.but(status=Status.COMPLETED, finished_at=tx.now, reason=reason, note="")
        how = reason or ("checked" if issue.evidence else "unchecked: no check is set")
        tx.log(issue.id, f"completed, {how}" + (", with no change" if issue.unchanged else ""), EventKind.SUCCESS)
        tx.change(streak=None)
    return rest(tx, issue, kill=kill)


def fail(tx: Transaction, issue: Issue, reason: str, *, graceful: bool = False, kill: bool = False) -> Issue:
    tx.log(issue.id, f"failed: {reason}", EventKind.FAILURE)
    issue = issue.but(status=Status.FAILED, finished_at=tx.now, reason=reason)
    return rest(tx, issue, graceful=graceful, kill=kill)
