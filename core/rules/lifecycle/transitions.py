"""The moves that an issue can make. Every other rule changes a status or a phase through these."""

from paneward.core.model.event import EventKind
from paneward.core.model.issue import Issue, Phase, Role, Status
from paneward.core.model.jobs import Ending, Job, Launch, Prepare, Purpose, SetUp, Verify
from paneward.core.rules.transaction import Turn

GRACE = 3.0
"""Seconds for a finished agent to print its last words."""


def take_up(issue: Issue, job: Job) -> Issue:
    phase = {SetUp: Phase.SETUP, Verify: Phase.VERIFYING}.get(type(job), Phase.STARTING)
    return issue.but(job=job, queued=None, phase=phase)


def begin(turn: Turn, issue: Issue, job: Job) -> Issue:
    """Now if the issue has a slot, else when it gets one."""
    issue = issue.but(alert=None, fault=None)
    return turn.put(take_up(issue, job) if issue.has_slot else issue.but(job=None, queued=job, phase=Phase.QUEUED))


def end_agent(turn: Turn, issue: Issue, *, graceful: bool = False, kill: bool = False) -> Issue:
    """Also drops the issue's job. A pane without paneward's tag is left alone unless a person said `kill`."""
    due = turn.now + GRACE * graceful
    endings = [ending if graceful else ending.but(due=min(ending.due, due)) for ending in issue.endings]
    if isinstance(issue.job, Launch):  # Its window may be opening this instant.
        endings.append(Ending(issue.job.token, None, turn.now))
    if (run := issue.run) and (run.tagged or kill):
        endings.append(Ending(run.token, run.pane, due, run.tagged, graceful))
    return issue.but(run=None, job=None, queued=None, endings=tuple(endings))


def first_job(turn: Turn, issue: Issue, purpose: Purpose, message: str) -> Job:
    launch = Launch(turn.token(), purpose, message)
    return Prepare(turn.token(), launch) if issue.worktree else launch


def new_attempt(turn: Turn, issue: Issue) -> tuple[Issue, Job]:
    issue = issue.but(
        status=Status.DISPATCHED,
        attempt=issue.attempt + 1,
        dispatched_at=issue.dispatched_at or turn.now,
        session=None,
        agent=None,
        reminders=0,
        nudges=0,
        limit_hits=0,
    )
    turn.log(issue.id, f"dispatched, attempt {issue.attempt}", EventKind.ATTEMPT)
    return issue, first_job(turn, issue, Purpose.TASK, issue.note)


def retry(turn: Turn, issue: Issue, what_happened: str, *, kill: bool = False) -> Issue:
    issue = end_agent(turn, issue, kill=kill)
    if issue.is_final:  # A fix round or a review: `note` holds its request.
        purpose = Purpose.REVIEW if issue.role is Role.REVIEW else Purpose.FIX
        return begin(turn, issue.but(reminders=0), first_job(turn, issue, purpose, issue.note))
    return begin(turn, *new_attempt(turn, issue.but(note=what_happened)))


def resume(turn: Turn, issue: Issue, purpose: Purpose, message: str, *, kill: bool = False) -> Issue:
    """The only way that a message reaches an agent: keys typed into its pane could approve a command."""
    return begin(turn, end_agent(turn, issue, kill=kill), Launch(turn.token(), purpose, message))


def start_fix(turn: Turn, issue: Issue, request: str, owed: tuple[str, ...] = ()) -> Issue:
    """Send completed work back to its agent. The status stays."""
    issue = end_agent(turn, issue).but(note=request, owed=owed, reminders=0, nudges=0, auto_retries=0)
    return begin(turn, issue, first_job(turn, issue, Purpose.FIX, request))


def park(turn: Turn, issue: Issue) -> Issue:
    """Free the slot. The alert, the session and the work stay."""
    alert = issue.alert and issue.alert.but(countdown=None)
    return turn.put(end_agent(turn, issue).but(phase=Phase.PARKED, alert=alert))


def rest(turn: Turn, issue: Issue, *, graceful: bool = True, kill: bool = False) -> Issue:
    """Nothing is going on any more."""
    return turn.put(end_agent(turn, issue, graceful=graceful, kill=kill).but(phase=None, alert=None, fault=None))


def complete(turn: Turn, issue: Issue, reason: str = "", *, kill: bool = False) -> Issue:
    if issue.status is not Status.COMPLETED:
        issue = issue.but(status=Status.COMPLETED, finished_at=turn.now, reason=reason, note="")
        how = reason or ("checked" if issue.evidence else "unchecked: no check is set")
        turn.log(issue.id, f"completed, {how}" + (", with no change" if issue.unchanged else ""), EventKind.SUCCESS)
        turn.change(streak=None)
    return rest(turn, issue, kill=kill)


def fail(turn: Turn, issue: Issue, reason: str, *, graceful: bool = False, kill: bool = False) -> Issue:
    turn.log(issue.id, f"failed: {reason}", EventKind.FAILURE)
    issue = issue.but(status=Status.FAILED, finished_at=turn.now, reason=reason)
    return rest(turn, issue, graceful=graceful, kill=kill)
