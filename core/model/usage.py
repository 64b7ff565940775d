"""Tokens and cost. What is not known is None, never 0."""

from collections.abc import Callable
from typing import Any

from msgspec.structs import astuple

from paneward.core.model.record import Record


class Usage(Record, frozen=True):
    input_tokens: int | None = None
    """Without those that were read from the cache or written to it."""
    output_tokens: int | None = None
    """With those of reasoning."""
    cache_read_tokens: int | None = None
    cache_write_tokens: int | None = None
    cost_usd: float | None = None
    """An estimate at API prices."""

    def __add__(self, other: "Usage") -> "Usage":
        """The sum of what is known. A figure is unknown only if it is so in both."""
        return self._merged(other, lambda mine, theirs: theirs if mine is None else mine + (theirs or 0))

    def __sub__(self, earlier: "Usage") -> "Usage":
        """What was added since `earlier`. It is never negative, and unknown if this figure is."""
        return self._merged(earlier, lambda mine, theirs: None if mine is None else max(mine - (theirs or 0), 0))

    def _merged(self, other: "Usage", merge: Callable[[Any, Any], Any]) -> "Usage":
        return Usage(*map(merge, astuple(self), astuple(other)))


class UsageReport(Record, frozen=True):
    """What an agent's own records say of its present session."""

    session: str
    """A key that stays the same for as long as `total` counts on from where it was."""
    total: Usage
    """Over all resumes of the session."""
    allowance: str = ""
    """What is left of the plan, where the agent tells it."""
