"""The rows of a diff under review, and how each is drawn."""

from enum import Enum, auto

from rich.segment import Segment

from paneward.core.model.feedback import Place
from paneward.core.model.record import Record
from paneward.tui.review.diff import LONGEST_LINE, FileDiff
from paneward.tui.text.lines import Line, chopped, gap, joined, line, rule, span, spread, width_of


class Kind(Enum):
    LISTED = auto()
    """The file's row in the list of files."""
    SPACE = auto()
    TITLE = auto()
    CODE = auto()


class DiffRow(Record, frozen=True, gc=False):
    kind: Kind
    file: FileDiff
    at: int = 0
    """For code, its index in the file's lines."""

    @property
    def sign(self) -> str:
        return self.file.lines[self.at].sign if self.kind is Kind.CODE else ""

    @property
    def place(self) -> Place:
        if self.sign not in ("+", "-", " "):
            return Place(self.file.path)
        code = self.file.lines[self.at]
        return Place(self.file.path, code.new or code.old, not code.new, code.text)

    @property
    def text(self) -> str:
        """What a search looks through."""
        if self.kind is Kind.CODE:
            return self.file.lines[self.at].text
        return self.file.path if self.kind is Kind.TITLE else ""


def rows_of(files: list[FileDiff], folded: set[FileDiff]) -> list[DiffRow]:
    rows = [DiffRow(Kind.LISTED, file) for file in files]
    for file in files:
        rows += [DiffRow(Kind.SPACE, file), DiffRow(Kind.TITLE, file)]
        if file not in folded:
            rows += [DiffRow(Kind.CODE, file, index) for index in range(len(file.lines))]
    return rows


def counts(file: FileDiff) -> Line:
    if not file.is_counted:
        return line("not shown", "yellow")
    return joined([line(f"+{file.added}", "green"), line(f"-{file.removed}", "red")], " ")


def listed(file: FileDiff, is_folded: bool, width: int) -> Line:
    remarks = ", ".join(filter(None, [*file.remarks, file.made_by_tool, "folded" if is_folded else ""]))
    cut = line("cut ", "bold yellow") if file.is_cut and file.is_counted else ()
    return spread((span(_short(file.path)), span(f"  {_short(remarks)}", "dim")), cut + counts(file), min(width, 100))


def title(file: FileDiff, is_folded: bool, width: int) -> Line:
    remarks = ", ".join([*file.remarks, "folded: enter shows it"] if is_folded else file.remarks)
    name = line(_short(file.path), "bold")
    return rule(joined([name, line(_short(remarks), "dim") if remarks else ()]), counts(file), width)


def _short(text: str) -> str:
    """A path can be thousands of characters long, and no row is."""
    return text if len(text) <= 300 else f"{text[:300]}…"


def code_lines(row: DiffRow, code: Line, width: int, most: int) -> list[Line]:
    """A line of code behind its numbers, on at most `most` lines of the screen."""
    found = row.file.lines[row.at]
    style = {"+": "green", "-": "red"}.get(found.sign, "dim")
    sides = (found.old, found.new) if width >= 90 else (found.new or found.old,)
    gutter = (span("".join(f"{number or '':>4} " for number in sides), style), span(f"{found.sign} ", f"bold {style}"))
    room = max(width - width_of(gutter), 2)
    pieces = _divided(code, chopped("".join(part.text for part in code), room)[:most])
    undrawn = sum(len(part.text) for part in code) - sum(len(part.text) for piece in pieces for part in piece)
    if rest := undrawn + max(len(found.text) - LONGEST_LINE, 0):
        pieces.append(line(f"… and {rest:,} more characters", "yellow"))
    return [gutter + pieces[0], *((gap(width_of(gutter)), *piece) for piece in pieces[1:])]


def _divided(code: Line, pieces: list[str]) -> list[Line]:
    """The pieces of its text, in its colours."""
    if len(code) == 1:
        return [(Segment(piece, code[0].style),) for piece in pieces]
    styles = (part.style for part in code for _ in part.text)
    return [tuple(Segment.simplify(map(Segment, piece, styles))) for piece in pieces]
