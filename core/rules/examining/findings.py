"""A reviewer's findings: one line for each thing that the task asks for."""

import re

from paneward.core.model.record import Record
from paneward.core.parsing import boxes
from paneward.core.parsing.markdown import TooIntricateError

MOST_BOXES = 60
_FINDING = re.compile(r"(?im)^[\W\d]*?(?P<word>not met|met)[*_`]*\s*:[*_`]*\s*(?:\[(?P<box>\d+)\]\s*)?(?P<text>.*)$")


class RequirementFinding(Record, frozen=True):
    is_met: bool
    text: str
    box: int | None = None
    """The number of the acceptance box that it is about, from 1."""

    def __str__(self) -> str:
        return f"{'met' if self.is_met else 'not met'}: {self.text}"


def read(text: str) -> list[RequirementFinding]:
    return [
        RequirementFinding(found["word"].lower() == "met", found["text"].strip(), int(found["box"] or 0) or None)
        for found in _FINDING.finditer(text)
    ]


def acceptance_boxes(task: str) -> list[boxes.Box]:
    try:
        return [box for box in boxes.read(task) if not box.is_optional][:MOST_BOXES]
    except TooIntricateError:
        return []


def beside_boxes(task: str, review: str) -> dict[int, RequirementFinding]:
    """The finding for each box, by the box's line in the task: the one with its number, or else with its words."""
    findings, found = sorted(read(review), key=lambda each: each.is_met), {}
    for number, box in enumerate(acceptance_boxes(task), 1):
        words = box.title.casefold().rstrip(".")
        own = (each for each in findings if each.box == number or (not each.box and words in each.text.casefold()))
        if finding := next(own, None):
            found[box.span.line] = finding
    return found
