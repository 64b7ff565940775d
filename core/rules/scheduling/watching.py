"""A batch that stays open: what it drops, and what it forgets so as not to grow without end."""

from collections.abc import Iterable

from paneward.core.model.assignment import label
from paneward.core.model.batch import Batch, Outside
from paneward.core.model.issue import Issue, Status, TextVersion
from paneward.core.rules import settings
from paneward.core.rules.merging.readiness import awaits_confirmation
from paneward.core.rules.scheduling.graph import dependents
from paneward.core.rules.transaction import Transaction

KEPT = 100
"""How many finished issues with nothing left to do a watching batch holds."""
MOST_DROPPED = 1000
REOPENED = "its task is open again, or has changed; this batch does not run it again, but name it and the next will"
REOPENED_EARLIER = "its task is open, though it was finished earlier; `paneward add` runs it again"


def note_reopened(tx: Transaction, issue_ids: Iterable[str]) -> None:
    """Name finished tasks that are open again. None runs at once, since its own agent may be who changed it."""
    for issue_id in issue_ids:
        issue = tx.batch.issues.get(issue_id)
        remark = REOPENED if issue and not issue.is_carried else REOPENED_EARLIER
        if issue is None:
            tx.log(None, f"{label(issue_id)}: {remark}")
        elif issue.remark != remark:
            tx.log(issue_id, remark)
            tx.put(issue.but(remark=remark))


def drop_unmatched(tx: Transaction, matching: frozenset[str]) -> None:
    """Drop the issues that have not started and no longer match. What waits on one goes on waiting for it."""
    waiting = (i for i in tx.batch.tasks if i.status in (Status.PENDING, Status.BLOCKED) and not i.is_in_use)
    dropped = [issue for issue in waiting if not (issue.tries.attempt or issue.is_named or issue.id in matching)]
    for issue in dropped:
        tx.log(issue.id, "dropped, since it no longer matches")
    if dropped:
        versions = {
            i.id: i.accepted or TextVersion(i.task.digest, tx.batch.created_at) for i in dropped if i.task.digest
        }
        tx.change(dropped=dict([*(tx.batch.dropped | versions).items()][-MOST_DROPPED:]))
        tx.remove({issue.id for issue in dropped})
        needed = dependents(tx.batch)
        tx.change(outside=tx.batch.outside | {i.id: Outside(title=i.title) for i in dropped if i.id in needed})


def to_retire(batch: Batch) -> list[Issue]:
    def is_over(issue: Issue) -> bool:
        branch, pull = issue.branch, batch.pull_of(issue)
        has_no_work = (
            issue.merged or issue.checkout.start is None or (branch.unchanged and not awaits_confirmation(issue))
        )
        is_quiet = not (issue.is_in_use or issue.alert or issue.marked or (pull and (pull.is_open or pull.job)))
        return issue.status is Status.COMPLETED and bool(has_no_work) and is_quiet

    over = {issue.id: issue for issue in batch.issues.values() if is_over(issue)}
    children, changers = dependents(batch), {issue.id for issue in settings.changers(batch)}
    oldest = sorted(over.values(), key=lambda issue: issue.finished_at or 0)[:-KEPT]
    return [i for i in oldest if i.id not in changers and all(child in over for child in children.get(i.id, ()))]


def retire(tx: Transaction, issues: list[Issue]) -> None:
    batch, gone = tx.batch, {issue.id for issue in issues}
    tx.remove(gone)
    reviews = {name: each for name, each in batch.reviews.items() if each.is_in_use or each.issue not in gone}
    ended = [*issues, *(each for name, each in batch.reviews.items() if name not in reviews)]
    needed = dependents(tx.batch)
    tx.change(
        retired=batch.retired + len(gone),
        retired_usage=sum((work.spending.total for work in ended), batch.retired_usage),
        pulls={number: pull for number, pull in batch.pulls.items() if pull.issue not in gone},
        reviews=reviews,
        outside={ref: state for ref, state in batch.outside.items() if ref in needed},
    )
