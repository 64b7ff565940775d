"""A reviewer's notes, and the one message that they become."""

from collections.abc import Mapping
from typing import NamedTuple


class Place(NamedTuple):
    """What a note is about: a line, or with no number a file, or with no path the work as a whole."""

    path: str = ""
    number: int = 0
    is_removed: bool = False
    code: str = ""

    def __str__(self) -> str:
        if not self.number:
            return self.path or "The work as a whole"
        return f"{self.path}, removed line {self.number}" if self.is_removed else f"{self.path}:{self.number}"


Notes = dict[Place, str]


def message(notes: Mapping[Place, str], last_words: str) -> str:
    """Each note quotes its line, since the numbers shift as soon as the agent edits."""
    parts = [
        "\n".join([str(place), *[f"> {place.code.strip()[:200]}"] * bool(place.code.strip()), text])
        for place, text in sorted(notes.items())
    ]
    return "\n\n".join(
        filter(None, ["Notes from a review of your work. Deal with each." * bool(notes), *parts, last_words])
    )
