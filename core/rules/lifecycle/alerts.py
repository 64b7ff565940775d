"""Raising alerts, and deciding those that nobody answers."""

from paneward.core.model.alert import Alert, AlertKind
from paneward.core.model.assignment import A, Assignment, label
from paneward.core.model.batch import Streak
from paneward.core.model.durations import in_words
from paneward.core.model.event import EventKind
from paneward.core.model.issue import Issue
from paneward.core.model.pull_request import PullRequest
from paneward.core.model.review import ReviewAssignment
from paneward.core.model.stopwatch import Stopwatch
from paneward.core.model.text import one_line, tail
from paneward.core.rules.lifecycle import transitions
from paneward.core.rules.lifecycle.timeouts import Decision, on_timeout, seconds_left
from paneward.core.rules.preconditions import has_foreign_pane
from paneward.core.rules.transaction import Transaction

STREAK = 3
LONGEST_REASON = 500
AFTER_INSPECT = 600.0
"""A countdown that Inspect stopped goes on this long after the person has left the pane."""


def new_alert(tx: Transaction, about: Assignment | PullRequest, kind: AlertKind, reason: str) -> Alert:
    reason = one_line(reason, LONGEST_REASON)
    subject, issue_id = (about.subject, about.issue) if isinstance(about, PullRequest) else (about.id, about.id)
    tx.log(about if isinstance(about, PullRequest) else subject, f"{kind}: {reason}", EventKind.ALERT)
    tx.hook("alert", issue_id, PANEWARD_SUBJECT=subject, PANEWARD_ALERT_KIND=kind, PANEWARD_ALERT_REASON=reason)
    return Alert(tx.token(), kind, reason, tx.now)


def raise_alert(
    tx: Transaction,
    issue: A,
    kind: AlertKind,
    reason: str,
    detail: str = "",
    *,
    cause: str = "",
    passing: bool = False,
) -> A:
    """`cause` names a reason that other issues may share."""
    # Every timeout ends the agent, so none is set for a pane that paneward may not kill.
    times_out = issue.has_slot and kind not in (AlertKind.ERROR, AlertKind.PULL_REQUEST) and not has_foreign_pane(issue)
    alert = new_alert(tx, issue, kind, reason).but(
        detail=tail(detail, 20), countdown=Stopwatch(tx.now) if times_out else None, passing=passing
    )
    _count_streak(tx, issue, cause)
    return tx.put(issue.but(alert=alert))


def _count_streak(tx: Transaction, issue: Assignment, cause: str) -> None:
    streak = tx.batch.streak
    earlier = streak.issues if streak and streak.cause == cause else ()
    issues = tuple(dict.fromkeys((*earlier, issue.id)))
    tx.change(streak=Streak(cause, issues) if cause else None)
    if cause and len(issues) >= STREAK and not tx.batch.paused:
        why = f"{', '.join(map(label, issues))} all stopped for one cause: {one_line(cause, 120)}"
        tx.change(paused=why)
        tx.log(None, f"dispatch paused: {why}; fix it, then resume", EventKind.ALERT)


def close(tx: Transaction, issue: A, kind: AlertKind, why: str) -> A:
    """Close an alert of this kind, since its cause has gone."""
    if issue.alert is None or issue.alert.kind is not kind:
        return issue
    tx.log(issue.id, f"{kind} alert closed: {why}")
    return tx.put(issue.but(alert=None))


def reviewer_broke(tx: Transaction, issue: A, how: str, detail: str = "") -> A:
    is_for_pull = isinstance(issue, ReviewAssignment) and issue.pull  # A task's flag says the rest.
    reason = f"the review gave no verdict: {how}" if is_for_pull else how
    return raise_alert(tx, transitions.park(tx, issue), AlertKind.ERROR, reason, detail)


def count_down(tx: Transaction, issue: A, *, blind: bool, attended: bool) -> A:
    alert = issue.alert
    if alert is None or alert.countdown is None:
        return issue
    if attended and alert.inspected_at is not None and tx.now - alert.inspected_at > 60:
        alert = alert.but(inspected_at=tx.now)
    inspecting = alert.inspected_at is not None and tx.now - alert.inspected_at < AFTER_INSPECT
    runs = not (blind or inspecting)
    assert alert.countdown
    alert = alert.but(countdown=alert.countdown.running(runs, tx.now))
    issue = tx.put(issue.but(alert=alert))
    if runs and seconds_left(alert, tx.config, tx.now) == 0:
        _time_out(tx, issue, alert, f"in {in_words(tx.config.alerts.answer_within)}")
    return tx.current(issue)


def decide_ended(tx: Transaction) -> None:
    """Decide at once the alerts whose agents have ended, since no person will answer them."""
    for work in tx.batch.assignments:
        if work.has_ended_with_alert and work.alert and seconds_left(work.alert, tx.config, tx.now) is not None:
            _time_out(tx, work, work.alert, "before all else was done")


def _time_out(tx: Transaction, work: Assignment, alert: Alert, when: str) -> None:
    decision = on_timeout(work, alert, tx.config)
    tx.log(work.id, f"{decision}: nobody answered its {alert.kind} alert {when}", EventKind.TIMEOUT)
    if decision is Decision.RETRIED:
        transitions.retry(
            tx, work.with_tries(auto_retries=work.tries.auto_retries + 1), f"{alert.kind}: {alert.reason}"
        )
    elif not isinstance(work, Issue):
        reviewer_broke(tx, work, alert.reason, alert.detail)
    elif decision is Decision.SKIPPED:
        transitions.fail(tx, work, f"skipped after an unanswered {alert.kind}: {alert.reason}")
    else:
        transitions.park(tx, work)
