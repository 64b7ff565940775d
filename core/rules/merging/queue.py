"""The merge queue: build a candidate, check it, and move the base only to a tree that passed."""

from collections.abc import Callable, Iterable

import msgspec

from paneward.core.config import Config
from paneward.core.model.activity import Idle
from paneward.core.model.assignment import label
from paneward.core.model.batch import Batch
from paneward.core.model.delivery import InQueue
from paneward.core.model.issue import Issue
from paneward.core.model.jobs import MergePull
from paneward.core.model.merge_queue import Build, Built, Candidate, Check, Land, Landing, QueueEntry
from paneward.core.model.outcomes import Refusal, Verdict
from paneward.core.model.text import first_few
from paneward.core.rules.merging import bisection, delivery, failures, landing, readiness
from paneward.core.rules.scheduling.graph import unmerged_ancestors
from paneward.core.rules.transaction import Transaction


def advance(tx: Transaction) -> None:
    """Give up a candidate that no longer stands, and begin the next."""
    queue = tx.batch.queue
    if queue.red_base and queue.red_base.commands != tx.config.verify.commands:
        failures.forget_red_base(tx)
    if queue.job and not isinstance(queue.job, Land) and not _stands(tx.batch, tx.config):
        _release(tx)
    if tx.batch.queue.job is None and (entries := _next_entries(tx)):
        for entry in entries:
            delivery.enqueue(tx, tx.batch.issues[entry.issue])
        tx.change(queue=tx.batch.queue.but(job=Build(tx.token(), entries)))


def _stands(batch: Batch, config: Config) -> bool:
    """Whether all that the candidate holds is still queued as it was, and it is checked with today's commands."""
    candidate = batch.queue.candidate
    if config.merge == "never" or (candidate and candidate.commands != config.verify.commands):
        return False
    return all(_queued_entry(batch, batch.issues[entry.issue]) == entry for entry in batch.queue.entries)


def _queued_entry(batch: Batch, issue: Issue) -> QueueEntry | None:
    if not (isinstance(issue.delivery, InQueue) and isinstance(issue.activity, Idle)):
        return None
    approved, pull = issue.delivery.approval.head, batch.pull_of(issue)
    if pull and pull.facts:
        return QueueEntry(issue.id, pull.facts.head) if approved in (pull.facts.head, *pull.same_heads) else None
    return QueueEntry(issue.id, approved)


def _next_pull(batch: Batch) -> tuple[QueueEntry, ...]:
    """One at a time: the forge merges them one by one, and each of those trees must have passed."""
    tried = batch.queue.red_base.tried if batch.queue.red_base else ()
    entries = []
    for pull in batch.pulls.values():
        issue = batch.issue_of(pull)
        has_passed = issue is not None and isinstance(issue.delivery, InQueue) and issue.delivery.passed_on
        if (has_passed or isinstance(pull.job, MergePull)) and not pull.alert:
            return ()
        if issue and not has_passed and (entry := _queued_entry(batch, issue)) and entry.head not in tried:
            entries.append(entry)
    return tuple(entries[:1])


def _next_entries(tx: Transaction) -> tuple[QueueEntry, ...]:
    batch, red = tx.batch, tx.batch.queue.red_base
    tried = red.tried if red else ()
    if batch.opens_pulls:
        return () if tx.config.merge == "never" else _next_pull(batch)
    issues = readiness.ready(batch, tx.config)
    if red:  # Any one of them may be what fixes the base, so each is tried alone, with what it builds on.
        first = next((issue for issue in issues if issue.branch.head not in tried), None)
        alone = {issue.id for issue in (first, *unmerged_ancestors(batch, first))} if first else set()
        issues = [issue for issue in issues if issue.id in alone]
    return tuple(QueueEntry(issue.id, issue.approval.head) for issue in issues if issue.approval)


def _release(tx: Transaction) -> None:
    """End the present candidate. Whatever is still wanted goes into a later one."""
    _dequeue(tx, tx.batch.queue.entries)
    tx.change(queue=tx.batch.queue.but(job=None, candidate=None))


def _dequeue(tx: Transaction, entries: Iterable[QueueEntry]) -> None:
    for issue in (tx.batch.issues[entry.issue] for entry in entries):
        if issue.is_merging:  # A pull request stays queued until a poll says otherwise.
            delivery.dequeue(tx, issue)


def begin_again(tx: Transaction, correct: Callable[[Transaction], None]) -> None:
    """The record is out of date, so the candidate is chosen again once that is corrected."""
    _release(tx)
    correct(tx)


def try_again(tx: Transaction) -> None:
    """Run a job that has been failing now, and not only after its back-off."""
    queue = tx.batch.queue
    if queue.job and (first := tx.batch.issues[queue.entries[0].issue]).fault and not first.job:
        tx.put(first.but(fault=None, alert=None if first.alert and first.alert.passing else first.alert))
        tx.change(queue=queue.but(job=msgspec.structs.replace(queue.job, token=tx.token())))


def built(tx: Transaction, job: Build, result: Built) -> None:
    failures.forget_red_base(tx, unless=result.base)
    merging = {step.entry.issue for step in result.steps}
    _dequeue(tx, [entry for entry in job.entries if entry.issue not in merging])
    for issue_id, why in result.unfit.items():
        failures.unfit(tx, tx.batch.issues[issue_id], why, [tx.batch.issues[other] for other in merging])
    tx.change(queue=tx.batch.queue.but(job=None, candidate=None))
    if result.steps:
        candidate = Candidate(result.base, result.steps, tx.config.verify.commands)
        _go_on(tx, candidate if tx.config.verify.commands else candidate.but(good=len(result.steps)))


def checked(tx: Transaction, job: Check, verdict: Verdict) -> None:
    before, red = tx.batch.queue.candidate, tx.batch.queue.red_base
    assert before
    if not _stands(tx.batch, tx.config):
        _release(tx)
        return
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
    tx.change(queue=tx.batch.queue.but(candidate=candidate))
    if length is not None:
        tx.change(queue=tx.batch.queue.but(job=Check(tx.token(), length)))
    elif candidate.good and not tx.batch.opens_pulls:
        tx.change(queue=tx.batch.queue.but(job=Land(tx.token(), candidate.good)))
    else:
        landed(tx, Landing.LANDED)


def landed(tx: Transaction, result: Landing | Refusal) -> None:
    candidate = tx.batch.queue.candidate
    assert candidate
    _release(tx)
    if isinstance(result, Refusal):
        failures.refused(tx, candidate, result)
    elif result is Landing.OVERTAKEN:
        failures.overtaken(tx, candidate)
    elif result is Landing.LANDED:
        tx.change(queue=tx.batch.queue.but(overtaken=0))
        if candidate.good:
            failures.forget_red_base(tx)
            landing.record(tx, candidate)
        if candidate.bad is not None:
            failures.broken(tx, candidate)


def describe(batch: Batch) -> str:
    """What the queue is working on, such as "main + #3, #4"."""
    job, entries = batch.queue.job, batch.queue.entries
    names = [label(entry.issue) for entry in (entries[: job.length] if isinstance(job, Check | Land) else entries)]
    return f"{batch.base} + {first_few(names, 8)}" if names else f"{batch.base} by itself"


def is_moving(batch: Batch) -> bool:
    """Whether it will get further without a person."""
    alerts = (batch.issues[entry.issue].alert for entry in batch.queue.entries)
    return batch.queue.job is not None and not any(alert and alert.passing for alert in alerts)
