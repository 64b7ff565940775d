"""How the batch's `parallel` slots are counted."""

from paneward.core.model.assignment import Assignment
from paneward.core.model.batch import Batch


def held(batch: Batch) -> int:
    """The slots of issues and reviews that are at work."""
    return sum(work.has_slot for work in batch.assignments)


def in_use(batch: Batch) -> int:
    """Those, and the slots of agents that are still being ended. One that had finished does not count."""
    return sum(work.has_slot or not is_clear(work) for work in batch.assignments)


def is_clear(work: Assignment) -> bool:
    """No earlier agent of it can still be at work."""
    return all(termination.graceful for termination in work.session.terminations)
