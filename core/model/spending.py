"""What an issue's agents have used."""

from paneward.core.model.record import Record
from paneward.core.model.usage import Usage


class Spending(Record, frozen=True):
    sessions: dict[str, Usage] = {}
    """Each session's total so far."""
    first_run: Usage | None = None
    """The total when its agent was first started again; None until then."""
    earlier: Usage = Usage()
    """What an earlier batch spent of this."""
    unreported: tuple[str, ...] = ()
    """The agents that have begun a session and told nothing of it."""

    @property
    def total(self) -> Usage:
        total = sum(self.sessions.values(), Usage()) - self.earlier
        return total.but(is_partial=True) if self.unreported else total

    @property
    def rework(self) -> Usage:
        """What retries, reminders and fix rounds have used."""
        return Usage() if self.first_run is None else self.total - self.first_run
