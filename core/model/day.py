"""What an area has spent in the last 24 hours. It outlives each batch."""

import math

from paneward.core.model.record import Record
from paneward.core.model.usage import Usage

DAY = 86400
STEP = 300
"""Seconds whose costs are kept as one charge, so that a day holds few."""


class Charge(Record, frozen=True):
    expires_at: float
    usage: Usage


class Day(Record, frozen=True):
    charges: tuple[Charge, ...] = ()
    """The oldest first."""
    reached: float | None = None
    """The limit that no agent may work under at present."""

    @property
    def usage(self) -> Usage:
        return sum((charge.usage for charge in self.charges), Usage())

    @property
    def spent(self) -> float:
        return sum(charge.usage.cost_usd or 0 for charge in self.charges)

    def charged(self, usage: Usage, now: float) -> "Day":
        cost = Usage(cost_usd=usage.cost_usd, is_partial=usage.lacks_cost or None)
        charges, expires_at = self.at(now).charges, math.ceil(now / STEP) * STEP + DAY
        if charges and charges[-1].expires_at >= expires_at:  # It is later only if the clock was set back.
            return self.but(charges=(*charges[:-1], charges[-1].but(usage=charges[-1].usage + cost)))
        return self.but(charges=(*charges, Charge(expires_at, cost)))

    def at(self, now: float) -> "Day":
        """Without the charges that have expired."""
        if self.charges and self.charges[0].expires_at <= now:
            return self.but(charges=tuple(charge for charge in self.charges if charge.expires_at > now))
        return self

    def falls_to(self, amount: float) -> float | None:
        """When no more than this will be left, if nothing is added. None if that is so already."""
        later = 0.0
        for charge in reversed(self.charges):
            later += charge.usage.cost_usd or 0
            if later > amount:
                return charge.expires_at
        return None
