"""Whether the disk has room for another worktree."""

from collections.abc import Sequence

from paneward.core.model.activity import Starting
from paneward.core.model.assignment import Assignment, Lack, Wait
from paneward.core.model.memory import Disk, size_in_words
from paneward.core.rules.scheduling import slots
from paneward.core.rules.transaction import Transaction


def admit(tx: Transaction, waiting: Sequence[Assignment], disk: Disk | None) -> list[Assignment]:
    """Those that have a worktree, or can get one. Room for one more is left, since the checks need a checkout too."""
    refused, why = [], ""
    if disk and waiting:
        being_made = sum(isinstance(work.activity, Starting) and not work.session.id for work in tx.batch.assignments)
        fitting = max(disk.free // max(disk.need, 1) - being_made - 1, 0)
        refused = [work for work in waiting if work.checkout.start is None][fitting:]
        why = f"room on the disk (a worktree takes about {size_in_words(disk.need)})"
    return slots.hold_back(tx, waiting, {work.id for work in refused}, Wait(Lack.DISK, why))
