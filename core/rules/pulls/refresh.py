"""Which pull requests a step of the rules makes worth reading again, ahead of the next poll."""

from collections.abc import Iterable, Iterator

from paneward.core.model.activity import Phase
from paneward.core.model.assignment import Assignment
from paneward.core.model.batch import Batch
from paneward.core.model.delivery import Approved, InQueue
from paneward.core.model.issue import Issue
from paneward.core.model.jobs import HandBack, MergePull, ReadDetails, UpdateBranch
from paneward.core.model.pull_request import Owner, PullRequest
from paneward.core.model.review import ReviewAssignment
from paneward.core.rules.merging.delivery import persons_approval
from paneward.core.rules.scheduling.graph import dependents, descendants, unmerged_parents
from paneward.core.rules.transaction import Transaction


def outdated(tx: Transaction) -> set[int]:
    """What was read of these before this step may no longer hold."""
    numbers = {new.branch.pull for _, new in _moved_issues(tx) if new.branch.pull}
    for old, new in _changed_pulls(tx):
        if old.job and not new.job:
            numbers.update(tx.batch.pulls if _has_merged(old, new) else [new.number])
    return numbers


def refused(tx: Transaction) -> set[int]:
    """The forge has just refused a write. Trying it again at once would only use up its attempts."""
    return {new.number for old, new in _changed_pulls(tx) if old.job and not new.job and new.last_refusal}


def due(tx: Transaction, *, after_any_write: bool) -> set[int]:
    batch = tx.batch
    numbers = set(batch.pulls.keys() - tx.before.pulls.keys()) if batch.pulls is not tx.before.pulls else set()
    numbers = {number for number in numbers if batch.pulls[number].facts is None}
    at_rest = [new for _, new in _moved_issues(tx) if not new.is_busy]
    numbers.update(issue.branch.pull for issue in (*at_rest, *_cleared_to_merge(tx)) if issue.branch.pull)
    numbers.update(
        new.pull
        for old, new in tx.changes()
        if isinstance(new, ReviewAssignment)
        and new.pull
        and new.phase is Phase.PARKED
        and old
        and old.phase is not new.phase
    )
    parents = [issue.id for issue in at_rest]
    for old, new in _changed_pulls(tx):
        written = None if new.job else old.job
        if new.issue and old.facts and new.facts and _position(old) != _position(new):
            parents.append(new.issue)
        if _has_merged(old, new):
            numbers.update(batch.pulls)
        elif isinstance(written, MergePull | UpdateBranch) and new.last_refusal:  # It is the next one's turn.
            numbers.update(n for n, p in batch.pulls.items() if p.standing and p.standing.owner is Owner.PANEWARD)
        is_followed = written and after_any_write and not isinstance(written, HandBack | ReadDetails)
        is_retried = old.alert and not new.alert and old.escalations != new.escalations and not new.job
        if is_followed or is_retried or old.agent_review != new.agent_review:
            numbers.add(new.number)
    return numbers | _pulls_above(batch, parents)


def pulls_below(batch: Batch, numbers: Iterable[int]) -> set[int]:
    """Their dependencies' open pull requests. If one was squashed unseen, its child would seem to conflict."""
    issues = [issue for n in numbers if n in batch.pulls and (issue := batch.issues.get(batch.pulls[n].issue or ""))]
    found: dict[str, Issue] = {}
    for issue in issues:
        new = [parent for parent in unmerged_parents(batch, issue) if parent.id not in found]
        found |= {parent.id: parent for parent in new}
        issues += new
    return {parent.branch.pull for parent in found.values() if parent.branch.pull}


def _pulls_above(batch: Batch, parents: list[str]) -> set[int]:
    children = dependents(batch) if parents and batch.pulls else {}
    above = (batch.issues[child] for parent in parents for child in descendants(children, parent))
    return {issue.branch.pull for issue in above if issue.branch.pull}


def _position(pull: PullRequest) -> object:
    return pull.facts and (pull.facts.head, pull.facts.status)


def _has_merged(old: PullRequest, new: PullRequest) -> bool:
    return isinstance(old.job, MergePull) and new.pushed_at is not None and not new.job


def _cleared_to_merge(tx: Transaction) -> Iterator[Issue]:
    """Those that have just passed the merge queue, or that a person has just approved."""
    for old, new in tx.changes():
        if isinstance(old, Issue) and isinstance(new, Issue) and old.delivery != new.delivery:
            has_passed = isinstance(new.delivery, InQueue) and new.delivery.passed_on
            if has_passed or (isinstance(new.delivery, Approved) and not old.approval and persons_approval(new)):
                yield new


def _moved_issues(tx: Transaction) -> Iterator[tuple[Assignment, Issue]]:
    for old, new in tx.changes():
        if old and isinstance(new, Issue) and (old.job, old.phase) != (new.job, new.phase):
            yield old, new


def _changed_pulls(tx: Transaction) -> Iterator[tuple[PullRequest, PullRequest]]:
    if tx.batch.pulls is not tx.before.pulls:
        for number, new in tx.batch.pulls.items():
            if (old := tx.before.pulls.get(number)) and old is not new:
                yield old, new
