"""Which pull request is an issue's own."""

from paneward.core.model.batch import Batch
from paneward.core.model.forge import PullLink, PullStatus
from paneward.core.model.issue import Issue

CLOCK_SKEW = 5.0
"""Between this machine and the forge, whose times are also rounded down."""


def own_pull(batch: Batch, issue: Issue, links: tuple[PullLink, ...]) -> PullLink | None:
    """The issue's pull request: never a stranger's fork, nor one from before the issue was taken up."""
    began = (issue.dispatched_at or batch.created_at) - CLOCK_SKEW

    def is_own(link: PullLink) -> bool:
        if not batch.is_ours(link.head_repo):
            return False
        if link.number == issue.branch.pull or link.status is PullStatus.OPEN:
            return link.closes or link.head_branch == issue.branch.name
        if link.closes:
            return (link.closed_at or link.created_at) >= began
        return link.head_branch == issue.branch.name and link.created_at >= began

    rank = {PullStatus.MERGED: 2, PullStatus.OPEN: 1, PullStatus.CLOSED: 0}
    candidates = filter(is_own, links)
    return max(candidates, key=lambda p: (rank[p.status], p.head_branch == issue.branch.name, p.number), default=None)


def may_be_a_strangers(issue: Issue, pull: PullLink) -> bool:
    """It closes the issue from another branch, so it counts only if it holds the issue's commits."""
    return pull.head_branch != issue.branch.name and not issue.branch.unchanged


def to_publish(issue: Issue, pull: PullLink | None) -> tuple[int | None, bool]:
    """The pull request that delivered work goes to (None for a new one), and whether there is anything to push."""
    # A pull request that a person closed stays closed: it is not replaced by a twin.
    number = pull.number if pull and (pull.status is PullStatus.OPEN or issue.is_final) else None
    return number, not issue.branch.unchanged or bool(pull and pull.head_branch == issue.branch.name)
