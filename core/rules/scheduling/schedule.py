"""What may start now."""

from paneward.core.config import Config
from paneward.core.model.batch import Batch
from paneward.core.model.durations import counted
from paneward.core.model.event import EventKind
from paneward.core.model.issue import Issue, Phase, Role, Status
from paneward.core.model.jobs import Commit, Verify
from paneward.core.model.observation import AgentState
from paneward.core.rules.lifecycle import transitions
from paneward.core.rules.lifecycle.limits import agent_of
from paneward.core.rules.merging import delivery
from paneward.core.rules.scheduling.graph import chain_lengths
from paneward.core.rules.transaction import Transaction
from paneward.core.views.overview import counts, seconds_left, unmet


def slots_in_use(batch: Batch) -> int:
    """An agent that is being ended still counts, unless it had finished."""
    return sum(issue.has_slot or any(not e.graceful for e in issue.endings) for issue in batch.issues.values())


def advance(tx: Transaction, *, dispatch: bool = True) -> None:
    """Runs after every step that moved something."""
    release(tx)
    _fill_slots(tx, dispatch)
    delivery.land_next(tx)
    _finish(tx)


def release(tx: Transaction) -> None:
    for issue in list(tx.batch.issues.values()):
        if issue.status in (Status.BLOCKED, Status.PENDING):
            status = Status.BLOCKED if issue.depends_on and unmet(tx.batch, tx.config, issue) else Status.PENDING
            if status is not issue.status:
                tx.put(issue.but(status=status))


def _fill_slots(tx: Transaction, dispatch: bool) -> None:
    free = tx.batch.parallel - slots_in_use(tx.batch)
    if free <= 0:
        return
    for issue in _waiting(tx, dispatch)[:free]:
        job = issue.queued
        if job is None:
            failed = (d.id for d in issue.depends_on if (p := tx.batch.issues.get(d.id)) and p.status is Status.FAILED)
            issue, job = transitions.new_attempt(tx, issue.but(without=tuple(failed)))
        tx.put(transitions.take_up(issue, job))


def _waiting(tx: Transaction, dispatch: bool) -> list[Issue]:
    """Work that is under way goes first; then the pending issue that heads the longest chain."""
    batch = tx.batch
    free_to_go = [
        issue
        for issue in batch.issues.values()
        if (issue.phase is Phase.QUEUED or issue.status is Status.PENDING)
        and (isinstance(issue.queued, Verify) or agent_of(tx.batch, tx.config, issue) not in batch.limits)
        and all(ending.graceful for ending in issue.endings)
    ]
    queued = [issue for issue in free_to_go if issue.queued]
    if not dispatch or batch.paused:
        return queued
    committing = {issue.id for issue in batch.issues.values() if isinstance(issue.job, Commit)}
    pending = [i for i in free_to_go if not i.queued and not any(d.id in committing for d in i.depends_on)]
    if len(pending) > 1:
        lengths = chain_lengths(issue for issue in batch.issues.values() if not issue.is_final)
        pending.sort(key=lambda issue: -lengths[issue.id])
    return queued + pending


def _finish(tx: Transaction) -> None:
    batch = tx.batch
    if any(not issue.is_final for issue in batch.issues.values()):
        if batch.finished_at is not None:
            tx.change(finished_at=None)
        return
    busy = any((i.has_slot or i.job or i.queued) and not i.alert for i in batch.issues.values() if i.role is Role.TASK)
    if batch.finished_at is None and batch.tasks and not busy:
        done, failed = counts(batch)[Status.COMPLETED], counts(batch)[Status.FAILED]
        tx.change(finished_at=tx.now)
        kind = EventKind.FAILURE if failed else EventKind.SUCCESS
        tx.log(None, f"batch finished: {counted(done, 'issue')} completed, {failed} failed", kind)
        tx.hook("finished", PANEWARD_COMPLETED=str(done), PANEWARD_FAILED=str(failed))


def is_under_way(issue: Issue, config: Config) -> bool:
    """It will move without a person."""
    is_failing = issue.alert is not None and issue.alert.passing
    if issue.is_watched:
        stays = issue.alert is not None and seconds_left(issue.alert, config, 0) is None
        return not (stays and issue.run and issue.run.state is AgentState.EXITED)
    return bool(issue.job or issue.endings) and not is_failing


def can_move(batch: Batch, config: Config) -> bool:
    """Some issue runs, or will start without a person or an outside issue."""
    issues = batch.issues.values()
    held_by_limit = batch.limits and any(i.queued or (i.status is Status.PENDING and not batch.paused) for i in issues)
    return bool(held_by_limit or batch.hooks) or any(is_under_way(issue, config) for issue in issues)
