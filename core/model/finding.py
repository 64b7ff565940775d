"""What `doctor` found."""

from enum import StrEnum

from paneward.core.model.record import Record


class Level(StrEnum):
    OK = "ok"
    WARNING = "warning"
    PROBLEM = "problem"


class Finding(Record, frozen=True):
    topic: str
    level: Level
    text: str
    """What is so; for a warning or a problem, then its fix."""
