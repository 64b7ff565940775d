"""Handing finished work back to its agent, a limited number of times."""

from paneward.core.model.alert import AlertKind
from paneward.core.model.durations import counted
from paneward.core.model.event import EventKind
from paneward.core.model.issue import Issue
from paneward.core.model.pull_request import PullRequest
from paneward.core.rules.lifecycle import alerts, transitions
from paneward.core.rules.merging import delivery
from paneward.core.rules.pulls import escalation
from paneward.core.rules.transaction import Transaction


def send_back(
    tx: Transaction, issue: Issue, problem: str, request: str, *, merges: tuple[str, ...] = (), detail: str = ""
) -> bool:
    """Start a fix round. If none is left, ask a person and return False. `merges` are refs to bring in."""
    if not take_round(tx, issue, problem, detail):
        return False
    tx.log(issue.id, f"{problem}; sent back to its agent", EventKind.FAILURE)
    start_round(tx, tx.current(issue), problem, request, merges)
    return True


def start_round(tx: Transaction, issue: Issue, problem: str, request: str, merges: tuple[str, ...] = ()) -> None:
    """Start a fix round without counting it, as when a person asks for it."""
    transitions.start_fix(tx, delivery.sent_back(tx, issue, problem), request, merges)


def take_round(tx: Transaction, work: Issue | PullRequest, problem: str, detail: str = "") -> bool:
    """Count a fix round. If none is left, ask a person and return False."""
    if work.fix_rounds < tx.config.prs.fix_rounds:
        tx.store(work.but(fix_rounds=work.fix_rounds + 1))
        return True
    ask_person(tx, work, f"{problem}, after {counted(work.fix_rounds, 'fix round')}", detail)
    return False


def ask_person(tx: Transaction, work: Issue | PullRequest, reason: str, detail: str = "") -> None:
    """Escalate its pull request, or raise an alert if it has none."""
    tx.store(work)
    if isinstance(work, PullRequest):
        escalation.block(tx, work, reason)
    elif pull := tx.batch.pull_of(work):
        escalation.block(tx, pull, reason)
    else:
        alerts.raise_alert(tx, work, AlertKind.CONFLICT, reason, detail)
