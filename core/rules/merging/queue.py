"""The merge queue: build a candidate, check it, and move the base only to a tree that passed."""

from collections.abc import Iterable

from paneward.core.model.activity import Merging
from paneward.core.model.assignment import label
from paneward.core.model.batch import Batch
from paneward.core.model.jobs import MergePull
from paneward.core.model.merge_queue import Build, Built, Candidate, Check, Land, QueueEntry, Survey
from paneward.core.model.outcomes import Refusal, Verdict
from paneward.core.rules.lifecycle import transitions
from paneward.core.rules.merging import bisection, history, landing, readiness, setbacks
from paneward.core.rules.scheduling.graph import unmerged_ancestors
from paneward.core.rules.transaction import Transaction


def advance(tx: Transaction) -> None:
    """Give up a candidate that no longer stands, and begin the next."""
    queue = tx.batch.queue
    if queue.job and not isinstance(queue.job, Land) and not all(_stands(tx.batch, entry) for entry in queue.entries):
        _release(tx)
    if tx.batch.queue.job is None and (entries := _next_entries(tx)):
        for issue in (tx.batch.issues[entry.issue] for entry in entries if not tx.batch.uses_github):
            transitions.enqueue(tx, issue)
        tx.change(queue=tx.batch.queue.but(job=Build(tx.token(), entries)))


def _stands(batch: Batch, entry: QueueEntry) -> bool:
    issue = batch.issues[entry.issue]
    if pull := batch.pull_of(issue):
        return pull.queued == entry.head and not issue.is_busy
    return isinstance(issue.activity, Merging) and issue.branch.head == entry.head


def _next_entries(tx: Transaction) -> tuple[QueueEntry, ...]:
    batch, red = tx.batch, tx.batch.queue.red_base
    tried = red.tried if red else ()
    if batch.uses_github:
        # One at a time: GitHub merges them one by one, and each of those trees must have passed.
        if any(pull.passed_on or isinstance(pull.job, MergePull) for pull in batch.pulls.values() if not pull.alert):
            return ()
        waiting = (pull for pull in batch.pulls.values() if not pull.passed_on)
        queued = (QueueEntry(pull.issue, pull.queued) for pull in waiting if pull.issue and pull.queued)
        return tuple(entry for entry in queued if entry.head not in tried and _stands(batch, entry))[:1]
    issues = readiness.ready(batch, tx.config)
    if red:  # Any one of them may be what fixes the base, so each is tried alone, with what it builds on.
        first = next((issue for issue in issues if issue.branch.head not in tried), None)
        alone = {issue.id for issue in (first, *unmerged_ancestors(batch, first))} if first else set()
        issues = [issue for issue in issues if issue.id in alone]
    return tuple(QueueEntry(issue.id, issue.branch.head) for issue in issues if issue.branch.head)


def _release(tx: Transaction) -> None:
    """End the present candidate. Whatever is still wanted goes into a later one."""
    _dequeue(tx, tx.batch.queue.entries)
    tx.change(queue=tx.batch.queue.but(job=None, candidate=None))


def _dequeue(tx: Transaction, entries: Iterable[QueueEntry]) -> None:
    for issue in (tx.batch.issues[entry.issue] for entry in entries):
        if isinstance(issue.activity, Merging):
            transitions.finish_job(tx, issue)


def surveyed(tx: Transaction, survey: Survey) -> None:
    """git differs from the record, so the candidate is chosen again from what is true."""
    _release(tx)
    history.take_survey(tx, survey)


def built(tx: Transaction, job: Build, result: Built) -> None:
    setbacks.forget_red_base(tx, unless=result.base)
    merging = {step.entry.issue for step in result.steps}
    _dequeue(tx, [entry for entry in job.entries if entry.issue not in merging])
    for issue_id, files in result.left_out.items():
        tx.put(tx.batch.issues[issue_id].with_branch(left_out=files))
    for issue_id, why in result.unfit.items():
        setbacks.unfit(tx, tx.batch.issues[issue_id], why, [tx.batch.issues[other] for other in merging])
    tx.change(queue=tx.batch.queue.but(job=None, candidate=None))
    if result.steps:
        candidate = Candidate(result.base, result.steps)
        _go_on(tx, candidate if tx.config.verify.commands else candidate.but(good=len(result.steps)))


def checked(tx: Transaction, job: Check, verdict: Verdict) -> None:
    before, red = tx.batch.queue.candidate, tx.batch.queue.red_base
    assert before
    tx.log(None, f"merge queue: {describe(tx.batch)}: " + (verdict.problem or "passed"))
    if red and verdict.problem:
        tx.change(queue=tx.batch.queue.but(red_base=red.but(tried=(*red.tried, before.steps[-1].entry.head))))
        _release(tx)
        return
    if before.failure and job.length == before.bad and not verdict.problem:
        issue = tx.batch.issues[before.steps[max(job.length - 1, 0)].entry.issue]
        tx.log(issue.id, f"`{before.failure.command}` is flaky: it failed and then passed on the same files")
        tx.put(issue.but(history=issue.history.with_flaky(before.failure.command)))
    _go_on(tx, bisection.after_check(before, job.length, verdict))


def _go_on(tx: Transaction, candidate: Candidate) -> None:
    length = bisection.next_length(candidate)
    job = (
        Check(tx.token(), length)
        if length is not None
        else Land(tx.token(), candidate.good)
        if candidate.good
        else None
    )
    tx.change(queue=tx.batch.queue.but(job=job, candidate=candidate))
    if job is None or (isinstance(job, Land) and tx.batch.uses_github):
        landed(tx, True)


def landed(tx: Transaction, result: bool | Refusal) -> None:
    """`result` is False if the base had moved meanwhile."""
    candidate = tx.batch.queue.candidate
    assert candidate
    _release(tx)
    if isinstance(result, Refusal):
        setbacks.refused(tx, candidate, result)
    elif not result:
        tx.log(None, f"merge queue: {tx.batch.base} moved during the checks; building again")
    else:
        if candidate.good:
            setbacks.forget_red_base(tx)
            landing.record(tx, candidate)
        if candidate.bad is not None:
            setbacks.broken(tx, candidate)


def describe(batch: Batch) -> str:
    """What the queue is working on, such as "main + #3, #4"."""
    job, entries = batch.queue.job, batch.queue.entries
    names = [label(entry.issue) for entry in (entries[: job.length] if isinstance(job, Check | Land) else entries)]
    shown = ", ".join(names[:8]) + f" and {len(names) - 8} more" * (len(names) > 8)
    return f"{batch.base} + {shown}" if names else f"{batch.base} by itself"


def is_moving(batch: Batch) -> bool:
    """Whether it will get further without a person."""
    alerts = (batch.issues[entry.issue].alert for entry in batch.queue.entries)
    return batch.queue.job is not None and not any(alert and alert.passing for alert in alerts)
