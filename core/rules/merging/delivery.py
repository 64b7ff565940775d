"""The state machine of finished work. Every change of a delivery is made here, and stored in the transaction."""

from typing import TypeVar

from paneward.core.model.delivery import (
    Approval,
    Approved,
    Approver,
    AwaitingReview,
    BranchDeleted,
    Confirmed,
    Delivery,
    HoldsDropped,
    InQueue,
    Merged,
    Rejected,
    SentBack,
    Unfinished,
    Unpushed,
    WithApproval,
    approval_of,
)
from paneward.core.model.feedback import Feedback, Veto, VetoKind
from paneward.core.model.issue import Issue
from paneward.core.model.outcomes import Committed
from paneward.core.model.pull_request import PullRequest
from paneward.core.rules.transaction import Transaction

D = TypeVar("D", Issue, PullRequest, Issue | PullRequest)


def _move(tx: Transaction, work: D, delivery: Delivery) -> D:
    moved = work.but(delivery=delivery)
    tx.store(moved)
    return moved


def approve(tx: Transaction, work: D, head: str, by: Approver) -> D:
    """Approve this head, with the lines and the flags that it has now."""
    approval = Approval(head, by=by)
    if isinstance(work, Issue):
        branch, pull = work.branch, tx.batch.pull_of(work)
        is_known = branch.head == head or (pull is not None and branch.head in pull.same_heads)
        approval = approval.but(own_base=branch.own_base if is_known else None, flags=branch.flags)
        if by is Approver.PERSON:
            work = work.with_feedback(seen=head, unsent=(), sent=())
    if isinstance(work.delivery, InQueue) and work.delivery.approval.head == head:
        return _move(tx, work, work.delivery.but(approval=approval))
    return _move(tx, work, Approved(approval))


def withdraw(tx: Transaction, work: D, *, has_changed: bool = False) -> D:
    """Take its approval away, if it has one. `has_changed`: because its lines or its flags are no longer the same."""
    match work.delivery:
        case Approved(approval) | InQueue(approval):
            return _move(tx, work, AwaitingReview(was_approved=has_changed and approval.by is Approver.PERSON))
        case Unpushed(approval=approval) | SentBack(approval=approval) | HoldsDropped(approval=approval):
            # One that no longer fits is kept until the work returns, so that the person can be told of it.
            return _move(tx, work, work.delivery if has_changed else work.delivery.but(approval=None))
        case _:
            return _move(tx, work, work.delivery)


def covers(approval: Approval, work: Committed) -> bool:
    """Whether it is an approval of this commit's own lines, and of all its flags."""
    is_same_commit = approval.head == work.head and approval.own_base in (None, work.own_base)
    return (is_same_commit or work.same_lines_as == approval.head) and set(work.flags) <= set(approval.flags)


def follow_commit(tx: Transaction, issue: Issue, work: Committed) -> Issue:
    """Carry the approval over to the issue's new commit if it covers that, and withdraw it if not."""
    delivery, approval = issue.delivery, issue.approval
    if approval is None or not isinstance(delivery, WithApproval):
        return tx.put(issue)
    if not covers(approval, work):
        if approval.by is Approver.PERSON:
            tx.log(issue.id, "it is no longer what was approved, so it returns for review")
        return withdraw(tx, issue, has_changed=True)
    carried = approval.but(head=work.head, own_base=work.own_base)
    if isinstance(delivery, InQueue) and work.head != approval.head:
        return _move(tx, issue, Approved(carried))
    return _move(tx, issue, delivery.but(approval=carried))


def present(tx: Transaction, issue: Issue) -> Issue:
    """The work is finished, or is back. It is approved if its approval was carried over to this very commit."""
    approval, branch = issue.approval, issue.branch
    if approval and approval.head == branch.head and set(branch.flags) <= set(approval.flags):
        return _move(tx, issue, Approved(approval))
    return _move(tx, issue, AwaitingReview(was_approved=approval is not None and approval.by is Approver.PERSON))


def unpushed(issue: Issue) -> Issue:
    """For a batch that is being put together, and so has no transaction."""
    return issue.but(delivery=Unpushed(issue.approval))


def await_push(tx: Transaction, issue: Issue) -> Issue:
    return tx.put(unpushed(issue))


def enqueue(tx: Transaction, issue: Issue) -> Issue:
    assert issue.approval
    return _move(tx, issue, InQueue(issue.approval))


def passed_queue(tx: Transaction, issue: Issue, base: str, commands: tuple[str, ...]) -> Issue:
    """Its pull request may be merged, for as long as the base and the checks stay as they are."""
    assert issue.approval
    return _move(tx, issue, InQueue(issue.approval, base, commands))


def dequeue(tx: Transaction, work: D) -> D:
    return _move(tx, work, Approved(work.delivery.approval)) if isinstance(work.delivery, InQueue) else work


def sent_back(tx: Transaction, issue: Issue, reason: str) -> Issue:
    return _move(tx, issue, SentBack(reason, issue.approval))


def holds_dropped(tx: Transaction, issue: Issue, commits: tuple[str, ...]) -> Issue:
    return _move(tx, issue, HoldsDropped(commits, issue.approval))


def branch_deleted(tx: Transaction, issue: Issue) -> Issue:
    return _move(tx, issue, BranchDeleted())


def merged(tx: Transaction, issue: Issue, how: Merged) -> Issue:
    return _move(tx, issue.but(feedback=Feedback()), how)


def confirmed(tx: Transaction, issue: Issue) -> Issue:
    return _move(tx, issue, Confirmed())


def merge_undone(tx: Transaction, issue: Issue) -> Issue:
    return _move(tx, issue.with_feedback(veto=Veto(VetoKind.MERGE_UNDONE, issue.branch.head)), AwaitingReview())


def rejected(tx: Transaction, issue: Issue) -> Issue:
    return _move(tx, issue.with_feedback(veto=Veto(VetoKind.REJECTED, issue.branch.head), unsent=()), Rejected())


def reopen(tx: Transaction, issue: Issue) -> Issue:
    """The issue is to be done again, so what became of its last work no longer holds, unless that was merged."""
    return issue if issue.merged else _move(tx, issue.but(fix_rounds=0), Unfinished())


def persons_approval(work: Issue | PullRequest) -> Approval | None:
    approval = approval_of(work.delivery)
    return approval if approval and approval.by is Approver.PERSON else None
