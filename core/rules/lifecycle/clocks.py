"""Time that must not count: the machine's sleep, a jump of its clock, and the time when no pane ran."""

from paneward.core.model.stopwatch import Stopwatch
from paneward.core.rules.transaction import Transaction


def jumped(tx: Transaction, seconds: float, offset: float) -> None:
    """Limits and pull requests keep the wall clock's time, as GitHub and the models' makers do."""
    tx.change(clock_offset=offset)

    def later(at: float | None) -> float | None:
        return None if at is None else min(at + seconds, tx.now)

    for issue in list(tx.batch.issues.values()):
        if run := issue.run:
            run = run.but(
                quiet=run.quiet.shifted(seconds, tx.now),
                silent=run.silent.shifted(seconds, tx.now),
                idle=run.idle and run.idle.shifted(seconds, tx.now),
                blind_since=later(run.blind_since),
                empty_since=later(run.empty_since),
                doubt="",
                doubt_at=None,
            )
        if (alert := issue.alert) and alert.countdown:
            alert = alert.but(
                countdown=alert.countdown.shifted(seconds, tx.now), inspected_at=later(alert.inspected_at)
            )
        if run or alert:
            tx.put(issue.but(run=run, alert=alert))


def compared(tx: Transaction, offset: float) -> None:
    """At a start: did the machine sleep, or its clock jump, while no engine ran?"""
    if tx.batch.clock_offset is not None and abs(offset - tx.batch.clock_offset) > 2:
        jumped(tx, offset - tx.batch.clock_offset, offset)
    tx.change(clock_offset=offset)


def restarted(tx: Transaction) -> None:
    """Nobody could answer an alert while no pane ran, and no sign of life was seen."""
    for issue in list(tx.batch.issues.values()):
        run, alert = issue.run, issue.alert
        if run:
            run = run.but(idle=None, blind_since=None, doubt="", doubt_at=None)
        if alert and alert.countdown:
            alert = alert.but(countdown=Stopwatch(tx.now))
        if alert and alert.passing:  # What failed is about to be tried again.
            alert = None
        tx.put(issue.but(run=run, alert=alert, fault=None))
    for pull in tx.batch.pulls.values():
        tx.put_pull(pull.but(fault=None, alert=None if pull.alert and pull.alert.passing else pull.alert))
