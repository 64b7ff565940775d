"""Lines of the event log."""

from enum import StrEnum

from paneward.core.model.record import Record


class EventKind(StrEnum):
    INFO = "info"
    ATTEMPT = "attempt"
    """An attempt begins."""
    SUCCESS = "success"
    FAILURE = "failure"
    ALERT = "alert"
    TIMEOUT = "timeout"
    """Decided because nobody answered."""
    COMMAND = "command"
    ERROR = "error"
    STAGE = "stage"
    """For the report's timeline, not for reading: `text` is the Stage that the issue enters."""


class Stage(StrEnum):
    """Where an issue's time goes."""

    BLOCKED = "blocked"
    QUEUED = "queued"
    SETUP = "setup"
    WORKING = "working"
    VERIFYING = "verifying"
    LIMITED = "limited"
    ALERTED = "alerted"
    OVER = "over"


class Event(Record, frozen=True):
    at: float
    kind: EventKind
    text: str
    subject: str | None = None
    """The id of an issue, a review or a pull request."""
    name: str | None = None
    """The subject as people write it, where that is more than its label."""
