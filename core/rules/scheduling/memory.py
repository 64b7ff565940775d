"""How many more agents fit into this machine's memory, learnt from those that have run."""

from collections.abc import Mapping, Sequence
from statistics import mean

from paneward.core.model.activity import Starting, Working
from paneward.core.model.assignment import Assignment, Lack, Wait
from paneward.core.model.batch import Batch
from paneward.core.model.jobs import Verify
from paneward.core.model.memory import Memory, Room, size_in_words
from paneward.core.rules.scheduling import slots
from paneward.core.rules.transaction import Transaction

MEGABYTE = 1024 * 1024
FIRST_GUESS = 400 * MEGABYTE
"""What an agent is taken to need until one has been measured."""
GROWS_FOR = 30.0
"""Seconds for which a new agent uses less than it will."""
REMEMBERED = 20
"""How many agents that have ended still count towards the need."""


def learn(before: Room | None, memory: Memory, ages: Mapping[str, float]) -> Room:
    """Take in a reading. `ages` has the seconds for which each agent has run."""
    peaks = dict(before.peaks) if before else {}
    grown = frozenset(token for token in memory.used if ages.get(token, 0) >= GROWS_FOR)
    expected = need(peaks)
    for token, used in memory.used.items():
        if used and (token in grown or used > expected):  # A young one can only show that the need is greater.
            peaks[token] = max(used, peaks.get(token, 0))
    for token in [token for token in peaks if token not in memory.used][:-REMEMBERED]:
        del peaks[token]
    return Room(memory, peaks, grown)


def need(peaks: Mapping[str, int]) -> int:
    """The mean, since agents seldom reach their peaks together."""
    return round(mean(peaks.values())) if peaks else FIRST_GUESS


def spare(batch: Batch, room: Room) -> int:
    """The free memory, less what agents that are starting or have only just started will yet take."""
    each, promised = need(room.peaks), 0
    for work in _occupying(batch):
        if isinstance(work.activity, Starting):
            promised += each
        elif isinstance(work.activity, Working) and (token := work.activity.run.token) not in room.grown:
            promised += max(each - room.memory.used.get(token, 0), 0)
    return room.memory.free - promised


def admit(tx: Transaction, waiting: Sequence[Assignment], room: Room | None) -> list[Assignment]:
    """Those that may take a free slot. The others are marked with the reason."""
    refused, why = set[str](), ""
    if room and waiting:
        each = need(room.peaks)
        is_alone = not _occupying(tx.batch)  # Then waiting would free nothing.
        fitting = max(spare(tx.batch, room) // each, int(is_alone))
        refused = {work.id for work in [work for work in waiting if not isinstance(work.queued, Verify)][fitting:]}
        why = f"memory (an agent needs about {size_in_words(max(round(each // MEGABYTE, -1), 10) * MEGABYTE)})"
    return slots.hold_back(tx, waiting, refused, Wait(Lack.MEMORY, why))


def _occupying(batch: Batch) -> list[Assignment]:
    return [work for work in batch.assignments if work.has_slot]
