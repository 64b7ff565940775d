"""This machine's memory, in bytes."""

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
