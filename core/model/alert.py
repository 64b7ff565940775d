"""Things that need attention."""

from enum import StrEnum

from paneward.core.model.record import Record
from paneward.core.model.stopwatch import Stopwatch


class AlertKind(StrEnum):
    STALL = "stall"
    CRASH = "crash"
    QUESTION = "question"
    VERIFICATION = "verification"
    CONFLICT = "conflict"
    PULL_REQUEST = "pull_request"
    BASE = "base"
    """The base fails its checks by itself."""
    BUDGET = "budget"
    CHANGED = "changed"
    """A stranger has changed the task's text."""
    ERROR = "error"


class Alert(Record, frozen=True):
    id: str
    kind: AlertKind
    reason: str
    raised_at: float
    detail: str = ""
    """The end of the agent's screen, or of a failed command's output."""
    countdown: Stopwatch | None = None
    """Runs towards `alerts.answer_within`. None when a timeout would change nothing."""
    inspected_at: float | None = None
    dismissed: bool = False
    passing: bool = False
    """An error alert that closes by itself once the failing step works again."""


class Fault(Record, frozen=True):
    """A contained exception or hang."""

    what: str
    error: str
    where: str
    """The source position, if it is a bug."""
    traceback: str
    """Only for a bug or a hang."""
    at: float
    count: int = 1

    def __str__(self) -> str:
        return f"{self.what}: {self.error}" + (f" ({self.where})" if self.where else "")
