"""Time that must not count: the machine's sleep, a jump of its clock, and the time when no pane ran."""

from paneward.core.model.durations import in_short
from paneward.core.model.stopwatch import Stopwatch
from paneward.core.rules.lifecycle import transitions
from paneward.core.rules.transaction import Transaction


def jumped(tx: Transaction, seconds: float, offset: float) -> None:
    """Shift every stopwatch by the jump. Limits and pull requests are left alone: they go by the wall clock."""
    tx.change(clock_offset=offset)

    def later(at: float | None) -> float | None:
        return None if at is None else min(at + seconds, tx.now)

    for work in tx.batch.assignments:
        if run := work.run:
            run = run.but(
                quiet=run.quiet.shifted(seconds, tx.now),
                silent=run.silent.shifted(seconds, tx.now),
                idle=run.idle and run.idle.shifted(seconds, tx.now),
                blind_since=later(run.blind_since),
                empty_since=later(run.empty_since),
                doubt="",
                doubt_at=None,
            )
            work = transitions.update_run(tx, work, run)
        if clock := work.tries.clock:
            work = tx.put(work.with_tries(clock=clock.shifted(seconds, tx.now)))
        if (alert := work.alert) and alert.countdown:
            alert = alert.but(
                countdown=alert.countdown.shifted(seconds, tx.now), inspected_at=later(alert.inspected_at)
            )
            tx.put(work.but(alert=alert))


def compared(tx: Transaction, offset: float) -> None:
    """At a start, allow for any sleep or jump of the clock since the last engine ran."""
    if tx.batch.clock_offset is not None and abs(offset - tx.batch.clock_offset) > 2:
        jumped(tx, offset - tx.batch.clock_offset, offset)
    tx.change(clock_offset=offset)


def restarted(tx: Transaction) -> None:
    """Restart countdowns and forget doubts, since nobody could answer and nothing was seen while no engine ran."""
    for work in tx.batch.assignments:
        if run := work.run:
            work = transitions.update_run(tx, work, run.but(idle=None, blind_since=None, doubt="", doubt_at=None))
        alert = work.alert
        if alert and alert.countdown:
            alert = alert.but(countdown=Stopwatch(tx.now))
        if alert and alert.passing:  # What failed is about to be tried again.
            alert = None
        tx.put(work.but(alert=alert, fault=None))
    for agent, limit in tx.batch.limits.items():
        if limit.until > tx.now:
            tx.log(None, f"{agent} is held for another {in_short(limit.until - tx.now)}: {limit.text}")
    for pull in tx.batch.pulls.values():
        tx.put_pull(pull.but(fault=None, alert=None if pull.alert and pull.alert.passing else pull.alert))
