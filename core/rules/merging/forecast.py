"""Whose work the forecast of conflicts covers."""

from paneward.core.model.batch import Batch
from paneward.core.model.delivery import BranchDeleted
from paneward.core.model.issue import Issue
from paneward.core.rules.merging import readiness
from paneward.core.rules.merging.landing import landed_heads


def covered(batch: Batch) -> list[Issue]:
    """Running issues, and finished work that is on its way to the base."""

    def is_unmerged(issue: Issue) -> bool:
        pull = batch.pull_of(issue)
        has_branch = not isinstance(issue.delivery, BranchDeleted)
        return readiness.has_work_to_merge(issue) and has_branch and (pull is None or pull.is_open)

    return [i for i in batch.issues.values() if i.checkout.start and (not i.is_final or is_unmerged(i))]


def with_landed_heads(batch: Batch, issues: list[Issue]) -> dict[str, list[str]]:
    return {issue.id: landed_heads(batch, issue, {}) for issue in issues}
