"""What goes to a paired phone, and what is remembered of that."""

from enum import StrEnum

from paneward.core.model.record import Record


class Pairing(Record, frozen=True):
    """All but the server's address is secret."""

    server: str
    topic: str
    key: str
    """Signs the buttons' codes. It never leaves this machine."""
    token: str = ""

    def __repr__(self) -> str:
        return f"Pairing({self.server})"


class Verb(StrEnum):
    RETRY = "Retry"
    SKIP = "Skip"


class Notification(Record, frozen=True):
    id: str
    """It replaces an earlier one with this id."""
    title: str = ""
    text: str = ""
    """With none, the earlier one is only withdrawn."""
    codes: dict[Verb, str] = {}
    """Its buttons."""
    is_quiet: bool = False
    delay: int = 0
    """Seconds for which the server holds it back."""


class ShownAlert(Record, frozen=True):
    subject: str
    title: str
    verbs: tuple[Verb, ...]
    raised_at: float


class Sent(Record, frozen=True):
    """What one area has sent. Agents can read this, so it holds no topic and no code."""

    channel: str = ""
    """Tells whether it was sent under the present pairing."""
    alerts: dict[str, ShownAlert] = {}
    """The open ones, by id."""
    tapped: frozenset[str] = frozenset()
    """The alerts whose codes are used up."""
    results: str = ""
    """Names the end of a batch that was last told."""
    holds: dict[str, float] = {}
    """The long waits that were told, each with the time until which it is not told again."""
    renewed_at: float | None = None
    """When the message that the engine has died was last put off. None if the server holds none."""
