"""A session that cannot go on is replaced by a new one, in the same worktree and the same attempt."""

from paneward.core.model.alert import AlertKind
from paneward.core.model.assignment import Assignment
from paneward.core.model.issue import Issue
from paneward.core.model.jobs import Purpose
from paneward.core.model.observation import AgentStatus
from paneward.core.model.text import one_line
from paneward.core.rules.lifecycle import alerts, transitions
from paneward.core.rules.transaction import Transaction

MOST_LOST = 3
"""A task that does not fit into a context at all would otherwise go round for ever."""
GO_ON = "Your earlier session could not go on. Look at `git status` and `git log`, and go on from there."


def start_afresh(tx: Transaction, work: Assignment, status: AgentStatus) -> None:
    run, text, lost = work.run, one_line(status.text, 200), work.tries.lost_sessions + 1
    assert run
    work = work.with_session(id=None)
    if lost > MOST_LOST:
        parked = transitions.park(tx, work.with_tries(lost_sessions=0))
        alerts.raise_alert(tx, parked, AlertKind.ERROR, f"{lost} of its sessions could not go on: {text}")
        return
    tx.log(work.id, f"its session cannot go on, so it gets a new one: {text}")
    # A new session is given the task again, but not the request of a fix round.
    request = work.session.note if isinstance(work, Issue) and work.is_final else ""
    parts = [part for part in (GO_ON, request) if part not in run.message]
    purpose = Purpose.NUDGE if run.purpose in (Purpose.TASK, Purpose.REVIEW) else run.purpose
    transitions.resume(tx, work.with_tries(lost_sessions=lost), purpose, "\n\n".join([*parts, run.message]).strip())
