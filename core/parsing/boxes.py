"""The check boxes of a Markdown file."""

import re

from paneward.core.model.record import Record
from paneward.core.model.text import plain
from paneward.core.parsing import frontmatter, markdown
from paneward.core.parsing.edits import TextSpan

_TICKS = "xXvV✓✔✅☑"
_BOX = re.compile(
    r"(?:\s|\x1b\[[0-9;]*m)*+"  # Text that was pasted from a terminal may have kept its colours.
    rf"(?:(?:[-*+•–]|\d{{1,9}}[.)]|#{{1,6}})\s*+)?\[(?P<mark> ?[{_TICKS}~/?!>.-]\ufe0f? ?|\s{{0,2}})\]"
    r"(?![(\[:])(?P<star>\\?\*(?=\s))?\s*(?P<title>.*)"
)
_OPTIONAL = re.compile(
    r"(?i)^(?:[\W\d_]|T\d|Phase\b|\[\w{1,5}\]){0,40}?(?:optional\W{0,2}[:)\]]|optional\s*(?:$|[-–—(]))"
    r"|[(\[]optional[)\]][\W_]{0,4}$"
)
_OPTIONAL_SECTION = re.compile(r"(?i)\(optional\b|^[\W\d_]*+optional (?:tasks|enhancements|follow|extras)")
_GATES = re.compile(r"(?ms)^## Constitution Check.*?(?=^## |\Z)")
"""In spec-kit's plan, these boxes are ticked before any work begins."""


class Box(Record, frozen=True):
    title: str
    mark: str
    """What stands between the brackets; "" if nothing."""
    span: TextSpan
    end: int
    """The line after its last indented one."""
    section: str
    is_nested: bool
    is_optional: bool

    @property
    def is_ticked(self) -> bool:
        return bool(self.mark) and self.mark[0] in _TICKS

    @property
    def is_struck_out(self) -> bool:
        return self.title.startswith("~~")


def read(text: str) -> list[Box]:
    skipped, lines = frontmatter.header_lines(text), text.split("\n")
    found: list[Box] = []
    above: list[tuple[int, Box]] = []
    section, optional_level = "", 0
    shown = list(markdown.shown_lines("\n" * skipped + "\n".join(lines[skipped:])))
    ends = _ends(lines)
    for index, line, level in shown:
        box, indent = _BOX.match(line), _indent(line)
        if level and not box:
            section, above = line.strip("# \t"), []
            if not optional_level or level <= optional_level:
                optional_level = level if _OPTIONAL_SECTION.search(line) or _OPTIONAL.search(line) else 0
        elif box and (title := plain(box["title"]).strip()):
            # One space of indentation is a slip, not a level.
            above = [(depth, parent) for depth, parent in above if depth + 1 < indent and index < parent.end]
            is_optional = bool(box["star"] or optional_level or _OPTIONAL.search(title) or title.startswith("~~"))
            is_optional = is_optional or any(parent.is_optional for _, parent in above)
            span, end = TextSpan(index, *box.span("mark")), ends[index]
            found.append(Box(title, box["mark"].strip(), span, end, section, bool(above), is_optional))
            above.append((indent, found[-1]))
    return found


def _indent(line: str) -> int:
    return len(line[: len(line) - len(line.lstrip())].expandtabs(4))


def _ends(lines: list[str]) -> dict[int, int]:
    """For each line, the one after the last that is indented below it."""
    ends, last = {}, 0
    above: list[tuple[int, int]] = []
    for index, line in enumerate(lines):
        if line.strip():
            indent = _indent(line)
            while above and indent <= above[-1][1] + 1:
                ends[above.pop()[0]] = last + 1
            above.append((last := index, indent))
    return ends | {index: last + 1 for index, _ in above}


def required(text: str) -> list[Box]:
    """The boxes that must be ticked. If all are optional, all count, or nothing would show that work was done."""
    found = read(_GATES.sub("", text))
    return [box for box in found if not box.is_optional] or found


def tally(found: list[Box]) -> str:
    return f"{sum(box.is_ticked for box in found)}/{len(found)}" if found else ""
