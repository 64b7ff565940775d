"""The frame around a part of the screen: a box where there is room, else one titled line."""

from collections.abc import Sequence
from typing import NamedTuple

from rich.segment import Segment

from paneward.tui.text.lines import Line, gap, rule, span, width_of

ROOMY = 34
"""From this height of the terminal on, parts get boxes and headings."""


class Frame(NamedTuple):
    width: int
    height: int
    boxed: bool

    @property
    def columns(self) -> int:
        """The width inside, between the margins."""
        return max(self.width - (4 if self.boxed else 2), 1)

    @property
    def rows(self) -> int:
        return max(self.height - (2 if self.boxed else 1), 0)

    def around(self, body: Sequence[Line], title: Line, note: Line = ()) -> list[Line]:
        top = rule(title, note, self.width, "╭╮" if self.boxed else "──")
        margin = gap(1)
        if not self.boxed:
            return [top, *((margin, *row) for row in body[: self.rows])]
        left, right, columns = span("│ ", "dim"), span(" │", "dim"), self.columns
        rows = [*body[: self.rows], *[()] * (self.rows - len(body))]
        return [top, *((left, *_exactly(row, columns), right) for row in rows), rule((), (), self.width, "╰╯")]


def _exactly(row: Line, width: int) -> Sequence[Segment]:
    spare = width - width_of(row)
    return row if spare == 0 else (*row, gap(spare)) if spare > 0 else Segment.adjust_line_length(list(row), width)
