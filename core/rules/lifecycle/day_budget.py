"""`budget.day`: while it is used up, no agent runs. Their work queues, and goes on by itself when there is room."""

from paneward.core.model.activity import Verifying, Working
from paneward.core.model.alert import AlertKind
from paneward.core.model.assignment import Assignment, Lack, Wait
from paneward.core.model.day import Day
from paneward.core.model.issue import Issue, Status
from paneward.core.model.jobs import Launch, Purpose, Verify
from paneward.core.model.observation import AgentState
from paneward.core.rules.lifecycle import prompts, transitions
from paneward.core.rules.transaction import Transaction

RESUMES_AT = 0.9
"""Of the limit. A resumed session pays for its whole context again, so going on for a few cents would waste them."""
WAIT = Wait(Lack.BUDGET, "room in budget.day")


def room_at(day: Day) -> float | None:
    """When work goes on, if it is held."""
    return None if day.reached is None else day.falls_to(day.reached * RESUMES_AT)


def follow(tx: Transaction) -> None:
    """Forget what is older than a day, and see whether the limit holds. A changed limit is judged afresh."""
    day, limit = tx.batch.day.at(tx.now), tx.config.budget.day
    is_reached = limit is not None and (day.spent >= limit or (day.reached == limit and room_at(day) is not None))
    day = day.but(reached=limit if is_reached else None)
    if day != tx.batch.day:
        tx.change(day=day)
    if is_reached or tx.before.day.reached is not None:
        for work in tx.batch.assignments:
            _mark(tx, _park(tx, work) if is_reached else work)


def _park(tx: Transaction, work: Assignment) -> Assignment:
    """End its agent, if that could go on spending. Checks, commits and merges cost nothing, so they go on."""
    run = work.run
    if isinstance(work.job, Launch):
        return transitions.queue(tx, work, work.job.but(token=tx.token()))
    if run is None or not run.tagged or run.state in (AgentState.EXITED, AgentState.ASKING):
        return work
    if isinstance(work.activity, Verifying):
        return transitions.verify_without_agent(tx, work)
    assert isinstance(work.activity, Working)
    tx.log(work.id, "parked until there is room in budget.day")
    if work.alert and not (work.alert.passing or work.alert.kind is AlertKind.STALL):
        return transitions.park(tx, work)  # Its alert still needs an answer.
    return transitions.queue(tx, work, Launch(tx.token(), Purpose.LIMIT, prompts.AFTER_DAY))


def _mark(tx: Transaction, work: Assignment) -> None:
    is_pending = isinstance(work, Issue) and work.status is Status.PENDING
    needs_agent = is_pending or (work.queued is not None and not isinstance(work.queued, Verify))
    should_wait = tx.batch.day.reached is not None and needs_agent
    if should_wait != (work.waits_for == WAIT):
        tx.put(work.but(waits_for=WAIT if should_wait else None))
