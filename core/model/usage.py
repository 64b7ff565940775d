"""Tokens and cost. What is not known is None, never 0."""

from collections.abc import Callable
from typing import Any

from msgspec.structs import astuple

from paneward.core.model.record import Record


class _Bound(Record, frozen=True, kw_only=True):
    is_partial: bool | None = None
    """True if the cost leaves something out, so that it is only a lower bound."""


class Usage(_Bound, frozen=True):
    input_tokens: int | None = None
    """Without those that were read from the cache or written to it."""
    output_tokens: int | None = None
    """With those of reasoning."""
    cache_read_tokens: int | None = None
    cache_write_tokens: int | None = None
    cost_usd: float | None = None
    """An estimate at API prices."""

    @property
    def has_tokens(self) -> bool:
        return bool(self.input_tokens or self.output_tokens or self.cache_read_tokens or self.cache_write_tokens)

    @property
    def lacks_cost(self) -> bool:
        """Whether anything was used whose cost is not known."""
        return bool(self.is_partial) or (self.cost_usd is None and self.has_tokens)

    def __add__(self, other: "Usage") -> "Usage":
        """The sum of what is known. A figure is unknown only if it is so in both."""
        total = self._merged(other, lambda mine, theirs: theirs if mine is None else mine + (theirs or 0))
        is_partial = (self.lacks_cost or other.lacks_cost) and (total.cost_usd is not None or not total.has_tokens)
        return total.but(is_partial=is_partial or None)

    def __sub__(self, earlier: "Usage") -> "Usage":
        """What was added since `earlier`. It is never negative, and unknown if this figure is."""
        added = self._merged(earlier, lambda mine, theirs: None if mine is None else max(mine - (theirs or 0), 0))
        return added.but(is_partial=(self.is_partial and (added.has_tokens or not earlier.is_partial)) or None)

    def _merged(self, other: "Usage", merge: Callable[[Any, Any], Any]) -> "Usage":
        return Usage(*map(merge, astuple(self)[:-1], astuple(other)[:-1]))


class UsageReport(Record, frozen=True):
    """What an agent's own records say of its present session."""

    session: str
    """A key that stays the same for as long as `total` counts on from where it was."""
    total: Usage
    """Over all resumes of the session."""
    allowance: str = ""
    """What is left of the plan, where the agent tells it."""
