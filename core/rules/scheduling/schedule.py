"""What may start now."""

from collections.abc import Sequence

from paneward.core.config import Config
from paneward.core.model.assignment import Assignment
from paneward.core.model.batch import Batch, StartHold
from paneward.core.model.durations import counted
from paneward.core.model.event import EventKind
from paneward.core.model.issue import Issue, Status
from paneward.core.model.jobs import Commit, Verify
from paneward.core.model.memory import Disk, Room
from paneward.core.model.observation import AgentState
from paneward.core.rules.examining import steps
from paneward.core.rules.lifecycle import budget, fallback, teardown, transitions
from paneward.core.rules.lifecycle.timeouts import seconds_left
from paneward.core.rules.merging import approvals, finished_work, queue
from paneward.core.rules.scheduling import cluster_jobs, disk, memory, slots
from paneward.core.rules.scheduling.agent_choice import agent_of
from paneward.core.rules.scheduling.graph import chain_lengths, unmet, urgencies
from paneward.core.rules.transaction import Transaction


def advance(tx: Transaction, *, dispatch: bool = True, room: Room | None = None, space: Disk | None = None) -> None:
    """Start whatever can start. It runs after every step that moved something."""
    steps.follow_reviews(tx)
    release(tx)
    cluster_jobs.unmark_ended(tx)
    budget.hold_batch(tx)
    if tx.batch.limits:
        fallback.hand_over(tx)
    _fill_slots(tx, dispatch, room, space)
    while budget.stop_overspent(tx):
        _fill_slots(tx, dispatch, room, space)
    finished_work.confirm_next(tx)
    teardown.advance(tx)
    approvals.advance(tx)
    queue.advance(tx)
    _finish(tx)


def release(tx: Transaction) -> None:
    for issue in list(tx.batch.issues.values()):
        if issue.status in (Status.BLOCKED, Status.PENDING):
            is_blocked = bool(issue.task.depends_on and unmet(tx.batch, tx.config, issue))
            if is_blocked != (issue.status is Status.BLOCKED):
                transitions.set_blocked(tx, issue, is_blocked)


def _fill_slots(tx: Transaction, dispatch: bool, room: Room | None, space: Disk | None) -> None:
    batch = tx.batch
    free = batch.parallel - slots.in_use(batch)
    if free <= 0 and not batch.limits:
        memory.admit(tx, disk.admit(tx, [], space), room)
        return
    waiting = slots.within_shares(batch, tx.config, _waiting(tx, dispatch), batch.parallel)
    if batch.limits:  # Those that are being ended will make room too.
        fallback.give_way(tx, len(waiting) - (batch.parallel - slots.held(batch)))
    for work in memory.admit(tx, disk.admit(tx, waiting[: max(free, 0)], space), room):
        if job := work.queued:
            transitions.take_slot(tx, work, job)
        elif isinstance(work, Issue):
            parents = (tx.batch.issues.get(dependency.id) for dependency in work.task.depends_on)
            failed = tuple(parent.id for parent in parents if parent and parent.status is Status.FAILED)
            transitions.dispatch(tx, work.with_branch(failed_dependencies=failed))


def _waiting(tx: Transaction, dispatch: bool) -> list[Assignment]:
    """What may take a slot: work that is under way first, then by priority, then what heads the longest chain."""
    batch = tx.batch

    def may_go(work: Assignment) -> bool:
        is_limited = bool(batch.limits) and agent_of(batch, tx.config, work) in batch.limits
        return (isinstance(work.queued, Verify) or not (is_limited or batch.held)) and slots.is_clear(work)

    queued = [work for work in batch.assignments if work.queued and may_go(work)]
    if not dispatch or batch.paused or budget.awaits_last_figures(batch, tx.config):
        return queued
    committing = {issue.id for issue in batch.issues.values() if isinstance(issue.job, Commit)}
    pending = [
        issue
        for issue in batch.issues.values()
        if issue.status is Status.PENDING
        and not issue.is_busy
        and may_go(issue)
        and not any(dependency.id in committing for dependency in issue.task.depends_on)
    ]
    if len(pending) > 1:
        lengths = chain_lengths(issue for issue in batch.issues.values() if not issue.is_final)
        urgency = urgencies(batch)
        pending.sort(
            key=lambda issue: (urgency.get(issue.id, (issue.rank, issue.task.priority)), lengths[issue.id]),
            reverse=True,
        )
    return [*queued, *pending]


def _finish(tx: Transaction) -> None:
    batch = tx.batch
    if any(not issue.is_final for issue in batch.issues.values()):
        if batch.finished_at is not None:
            tx.change(finished_at=None)
        return
    busy = any((issue.is_busy or issue.checkout.may_change) and not issue.alert for issue in batch.tasks)
    if batch.finished_at is None and batch.tasks and not busy:
        done, failed = batch.counts[Status.COMPLETED], batch.counts[Status.FAILED]
        tx.change(finished_at=tx.now)
        kind = EventKind.FAILURE if failed else EventKind.SUCCESS
        tx.log(None, f"batch finished: {counted(done, tx.batch.noun)} completed, {failed} failed", kind)
        tx.hook("finished", PANEWARD_COMPLETED=str(done), PANEWARD_FAILED=str(failed))


def is_under_way(issue: Assignment, config: Config) -> bool:
    """Whether it will move without a person."""
    is_failing = issue.alert is not None and issue.alert.passing
    if issue.is_watched:
        stays = issue.alert is not None and seconds_left(issue.alert, config, 0) is None
        return not (stays and issue.run and issue.run.state is AgentState.EXITED)
    return bool(issue.job or issue.session.terminations) and not is_failing


def can_move(batch: Batch, config: Config, apart_from: Sequence[Assignment] = ()) -> bool:
    """Whether anything runs, or will start without a person or an outside issue."""
    is_waiting = any(work.queued for work in batch.assignments) or (batch.counts[Status.PENDING] and not batch.paused)
    ends_by_itself = batch.held is StartHold.DAY or (batch.limits and not batch.held)
    return bool((is_waiting and ends_by_itself) or batch.hooks or queue.is_moving(batch)) or any(
        is_under_way(w, config) for w in batch.assignments if w not in apart_from
    )
