"""How well the claim that a task is done is supported."""

from paneward.core.config import Config
from paneward.core.model.batch import Batch
from paneward.core.model.examination import Tested
from paneward.core.model.issue import Issue

_WEAKEST_FIRST = (Tested.NO, Tested.UNKNOWN, Tested.NO_CODE, Tested.YES)


def support(batch: Batch, config: Config, issue: Issue) -> tuple[int, ...]:
    """A key that sorts the least supported work first."""
    return (
        not issue.branch.flags,
        not issue.branch.unchanged,
        batch.is_checked(issue, config.verify.commands),
        issue.verdict is not None and issue.verdict.is_done,
        _WEAKEST_FIRST.index(issue.tested),
    )
