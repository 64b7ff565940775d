"""Finished work whose task has since been cancelled or edited."""

from paneward.core.model.batch import Batch, Recheck
from paneward.core.model.event import EventKind
from paneward.core.model.issue import Issue, Status
from paneward.core.rules.lifecycle import rereading
from paneward.core.rules.merging import delivery, readiness
from paneward.core.rules.preconditions import is_landing
from paneward.core.rules.transaction import Transaction


def to_recheck(batch: Batch) -> list[Issue]:
    """The finished work that may yet be merged. What is landing is checked by the job that lands it."""

    def may_be_merged(issue: Issue) -> bool:
        if pull := batch.pull_of(issue):
            return issue.status is Status.COMPLETED and pull.is_open
        return readiness.has_work_to_merge(issue)

    return [issue for issue in batch.issues.values() if may_be_merged(issue) and not is_landing(batch, issue)]


def take(tx: Transaction, issue: Issue, found: Recheck, before: str | None) -> None:
    """Record what its task says now. `before` is the text that its agent got.

    An approval ends when the cancellation is first seen, so any that it has later was given in spite of that.
    """
    edit = rereading.unseen_edit(tx.batch, issue, before, found.current)
    if (found.cancelled, edit) == (issue.cancelled, issue.unseen_edit):
        return
    now = tx.put(issue.but(cancelled=found.cancelled, unseen_edit=edit))
    if now.cancelled and not issue.cancelled:
        tx.log(issue.id, f"{now.cancellation}; it is merged only if you name it", EventKind.ALERT)
        delivery.withdraw(tx, now)
    elif issue.cancelled and not now.cancelled:
        tx.log(issue.id, "its task is no longer cancelled")
