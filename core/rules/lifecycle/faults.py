"""Contained exceptions and hangs. The issue keeps its status and its slot."""

from paneward.core.model.alert import AlertKind, Fault
from paneward.core.model.assignment import Assignment
from paneward.core.model.event import EventKind
from paneward.core.model.issue import Issue
from paneward.core.model.jobs import Publish
from paneward.core.model.pull_request import PullRequest
from paneward.core.rules.lifecycle import alerts, transitions
from paneward.core.rules.transaction import Transaction

ALERT_AFTER = 5


def back_off(failures: int) -> float:
    return float(min(2 ** min(failures - 1, 6), 60))


def record(tx: Transaction, target: Assignment | PullRequest, fault: Fault) -> None:
    if fault.count <= ALERT_AFTER:
        tx.log(target if isinstance(target, PullRequest) else target.id, str(fault), EventKind.ERROR)
    reason = f"{fault.count} failures in a row; {fault}"
    needs_alert = fault.count >= ALERT_AFTER and target.alert is None
    if isinstance(target, PullRequest):
        alert = alerts.new_alert(tx, target, AlertKind.ERROR, reason).but(passing=True) if needs_alert else target.alert
        tx.put_pull(target.but(fault=fault, alert=alert))
        return
    if isinstance(target, Issue) and isinstance(job := target.job, Publish) and target.phase:
        # The work is checked and committed. It need not wait for GitHub, and neither need its dependents.
        target = transitions.integrate(tx, transitions.complete(tx, target), job)
    work = alerts.count_down(tx, tx.put(target.but(fault=fault)), blind=True, attended=False)
    if needs_alert:
        cause = "" if work.is_final else f"{fault.what}: {fault.error}"
        alerts.raise_alert(tx, work, AlertKind.ERROR, reason, fault.traceback, cause=cause, passing=True)


def clear(tx: Transaction, target: Assignment | PullRequest, what: str) -> None:
    """The step that had failed works again."""
    if target.fault is None or target.fault.what != what:
        return
    alert = None if target.alert and target.alert.passing else target.alert
    if isinstance(target, Assignment):
        tx.log(target.id, f"{what} works again")
        tx.put(target.but(fault=None, alert=alert))
    else:
        tx.put_pull(target.but(fault=None, alert=alert))
