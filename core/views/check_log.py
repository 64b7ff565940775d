"""The log of an issue's checks and hooks, as people read it."""

import re
from typing import NamedTuple

PASSING_END = 5
"""So many lines of a command that passed are kept, since test runners end with their totals."""
_ENTRY = re.compile(r"^(?=── \w+ \d\d \d\d:\d\d:\d\d .* ──$)", re.MULTILINE)


class LogEntry(NamedTuple):
    heading: str
    """Empty for what comes before the first heading."""
    output: str


def entries(log: str) -> list[LogEntry]:
    """The oldest first."""
    return [
        LogEntry(*part.partition("\n")[::2]) if _ENTRY.match(part) else LogEntry("", part) for part in _ENTRY.split(log)
    ]


def has_passed(heading: str) -> bool:
    return heading.endswith(" passed ──")


def shortened(log: str) -> str:
    """With only the end of the output of each command that passed."""
    parts = []
    for heading, output in entries(log):
        rows = output.rstrip().split("\n")
        if has_passed(heading) and (left_out := len(rows) - PASSING_END) > 1:
            rows = [f"… {left_out:,} earlier lines are left out; --full prints them", *rows[-PASSING_END:]]
        parts.append("\n".join([heading, *rows]).strip("\n"))
    return "\n\n".join(filter(None, parts))
