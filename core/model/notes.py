"""What a plan says besides its issues."""

import re
from collections.abc import Iterable
from enum import StrEnum

from paneward.core.model.record import Record
from paneward.core.model.text import first_few, one_line

_MOST_NAMED = 8


class Handling(StrEnum):
    LEFT_OUT = "left out"
    PASSED_OVER = "passed over"
    """It is taken for no task."""
    DOUBTED = "warning: planned"


class ItemNote(Record, frozen=True):
    """What the plan does with one task or file, and why."""

    name: str
    why: str
    handling: Handling = Handling.LEFT_OUT
    detail: str = ""
    """Follows `why` where the note has a line to itself."""


PlanNote = str | ItemNote


def note_lines(notes: Iterable[PlanNote], *, verbose: bool = False) -> list[str]:
    """The notes as text. Unless `verbose`, items that are handled alike for one reason share a line."""
    groups: dict[object, list[PlanNote]] = {}
    for note in notes:
        groups.setdefault(note if verbose or isinstance(note, str) else (note.handling, note.why), []).append(note)
    return [_line(group) for group in groups.values()]


def _line(group: list[PlanNote]) -> str:
    if isinstance(first := group[0], str):
        return first
    names = [one_line(note.name, 80) for note in group if isinstance(note, ItemNote)]
    if len(names) == 1:
        return f"{first.handling} {names[0]}: {first.why}{first.detail}"
    return f"{first.handling} {each_of(first_few(names, _MOST_NAMED), first.why)}"


def each_of(several: str, why: str) -> str:
    """Give several items a reason that is worded for one."""
    return f"each of {several}: {why}" if re.search(r"\bits?\b", why) else f"{several}: {why}"
