"""What each poll reads. What only waits is read in turns, so that a poll's cost does not grow with the batch."""

from collections.abc import Iterable
from typing import Generic, TypeVar

from paneward.core.model.batch import Batch
from paneward.core.model.issue import Issue, Status
from paneward.core.model.pull_request import Owner
from paneward.core.rules.merging.delivery import persons_approval

T = TypeVar("T")

TURN = 100
"""How many of each kind that waits are read in one poll."""
LATE_PULL = 600.0
"""How long a pipeline's pull request is looked for after its signal."""


class Turns(Generic[T]):
    def __init__(self) -> None:
        self._read_in: dict[T, int] | None = None
        self._round = 0

    def take(self, waiting: list[T]) -> list[T]:
        """Those that have gone unread the longest. The first time it is all, as nobody watched them until now."""
        self._round += 1
        read_in = {item: (self._read_in or {}).get(item, 0) for item in waiting}
        due = waiting if self._read_in is None else sorted(waiting, key=read_in.__getitem__)[:TURN]
        self._read_in = read_in | dict.fromkeys(due, self._round)
        return due


class PollSchedule:
    def __init__(self) -> None:
        self._issues = Turns[str]()
        self._outside = Turns[str]()
        self._pulls = Turns[int]()

    def issues(self, batch: Batch, tasks: Iterable[Issue], now: float) -> list[str]:
        active: list[str] = []
        waiting: list[str] = []
        for issue in tasks:
            if not issue.is_final or _may_get_pull(issue, now):
                (waiting if issue.status in (Status.PENDING, Status.BLOCKED) else active).append(issue.id)
        outside = [ref for ref, state in batch.outside.items() if not state.is_met]
        return active + self._issues.take(waiting) + self._outside.take(outside)

    def pulls(self, batch: Batch, numbers: Iterable[int]) -> list[int]:
        active: list[int] = []
        waiting: list[int] = []
        for number in sorted(numbers):
            pull = batch.pulls.get(number)
            waits = pull and pull.standing and pull.standing.owner in (Owner.PERSON, Owner.NOBODY)
            is_moving = pull and (pull.pushed_at or persons_approval(batch.deliverable(pull)))
            (waiting if waits and not is_moving else active).append(number)
        return active + self._pulls.take(waiting)


def _may_get_pull(issue: Issue, now: float) -> bool:
    is_pipelines = bool(issue.tries.attempt) and not (issue.checkout.start or issue.branch.pull)
    return is_pipelines and now - (issue.finished_at or 0) < LATE_PULL
