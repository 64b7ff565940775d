"""What a person has seen of an issue's work, and said about it."""

from enum import StrEnum

from paneward.core.model.record import Record


class Place(Record, frozen=True, order=True):
    """What a note is about: a line, or with no number a file, or with no path the work as a whole."""

    path: str = ""
    number: int = 0
    is_removed: bool = False
    code: str = ""

    def __str__(self) -> str:
        if not self.number:
            return self.path or "The work as a whole"
        return f"{self.path}, removed line {self.number}" if self.is_removed else f"{self.path}:{self.number}"


class Note(Record, frozen=True):
    place: Place
    text: str


class VetoKind(StrEnum):
    REJECTED = "rejected"
    MERGE_UNDONE = "merge_undone"


class Veto(Record, frozen=True):
    """A person turned this head down, so paneward does not approve it again."""

    kind: VetoKind
    head: str | None


class Feedback(Record, frozen=True):
    seen: str | None = None
    """The head that they last approved, or sent notes on."""
    unsent: tuple[Note, ...] = ()
    sent: tuple[Note, ...] = ()
    """Since they last approved it."""
    veto: Veto | None = None
