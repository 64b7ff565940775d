"""Presenting finished work, and the approvals that paneward gives under `merge = "auto"`."""

from paneward.core.model.delivery import Approved, Approver, AwaitingReview, InQueue, SentBack, Unfinished
from paneward.core.model.issue import Issue, Status
from paneward.core.model.merge_queue import Land
from paneward.core.rules.merging import delivery, readiness
from paneward.core.rules.transaction import Transaction


def advance(tx: Transaction) -> None:
    opens_pulls = tx.batch.opens_pulls
    for issue in [issue for issue in tx.batch.issues.values() if issue.status is Status.COMPLETED]:
        if isinstance(issue.delivery, Unfinished | SentBack) and issue.branch.head and not issue.is_busy:
            issue = delivery.present(tx, issue)
        if not opens_pulls:  # A pull request is approved at a poll, since that also takes its CI and reviews.
            _follow_auto(tx, issue)


def _follow_auto(tx: Transaction, issue: Issue) -> None:
    match issue.delivery:
        case AwaitingReview() if issue.branch.head and not issue.is_busy:
            if readiness.may_approve_itself(tx.batch, tx.config, issue):
                delivery.approve(tx, issue, issue.branch.head, Approver.AUTO)
        case InQueue() if isinstance(tx.batch.queue.job, Land):
            pass
        case Approved(approval) | InQueue(approval) if approval.by is Approver.AUTO:
            if not readiness.may_approve_itself(tx.batch, tx.config, issue):
                delivery.withdraw(tx, issue)
