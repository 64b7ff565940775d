"""This machine's memory and disk, in bytes."""

from paneward.core.model.record import Record


class Memory(Record, frozen=True):
    """One reading."""

    free: int
    used: dict[str, int] = {}
    """By each agent with all its children, under its launch's token."""


class Room(Record, frozen=True):
    """The last reading, and what all readings so far say of an agent's need."""

    memory: Memory
    peaks: dict[str, int] = {}
    """The most that each of the latest agents has used."""
    grown: frozenset[str] = frozenset()
    """The agents that were past their start when the reading was made."""


class Disk(Record, frozen=True):
    """Where worktrees are made."""

    free: int
    need: int
    """The size of one."""


def size_in_words(size: int) -> str:
    unit = next((unit for unit in (3, 2) if size >= 1000 * 1024 ** (unit - 1)), 1)
    amount = size / 1024**unit
    return f"{amount:.{1 if amount < 10 and unit > 1 else 0}f} {' KMG'[unit]}B"
