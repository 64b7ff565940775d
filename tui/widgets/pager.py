"""Long text that scrolls, and can be searched."""

from collections.abc import Callable, Sequence

from rich.style import Style

from paneward.tui.text.lines import Line, line, tinted
from paneward.tui.widgets.canvas import Canvas
from paneward.tui.widgets.frame import Frame

Source = Callable[[int], Sequence[Line]]
"""From a width to all the lines."""

_FOUND = Style(reverse=True)


class Pager(Canvas):
    def __init__(self, title: Callable[[], Line]) -> None:
        super().__init__(id="text")
        self._title = title
        self._source: Source = lambda _: ()
        self._laid_out: tuple[int, Sequence[Line]] | None = None
        self._top = 0
        self._follows = False
        self._found: int | None = None

    def load(self, source: Source, *, from_end: bool = False) -> None:
        self._source, self._top, self._follows, self._found = source, 0, from_end, None
        self.reload()

    def reload(self) -> None:
        """The source has more to say. The place is kept."""
        self._laid_out = None
        self.redraw()

    @property
    def page(self) -> int:
        return max(self.outer_size.height - 1, 1)

    @property
    def _rows(self) -> Sequence[Line]:
        return self._laid_out[1] if self._laid_out else ()

    @property
    def text(self) -> str:
        return "\n".join("".join(part.text for part in row).rstrip() for row in self._rows)

    def move(self, rows: int) -> None:
        last = max(len(self._rows) - self.page, 0)
        self._top = max(min(self._top + rows, last), 0)
        self._follows = self._top == last > 0
        self.redraw()

    def find(self, text: str, step: int) -> bool:
        """Go to the next line in that direction that holds the text, round the end if need be."""
        rows, text = self._rows, text.casefold()
        start = self._top - step if self._found is None else self._found
        for offset in range(1, len(rows) + 1):
            index = (start + offset * step) % len(rows)
            if text in "".join(part.text for part in rows[index]).casefold():
                self._found = index
                self.move(index - self.page // 3 - self._top)
                return True
        return False

    def paint(self, width: int, height: int) -> Sequence[Line]:
        frame = Frame(width, height, boxed=False)
        if self._laid_out is None or self._laid_out[0] != width:
            self._laid_out = (width, self._source(frame.columns))
        rows = self._rows
        last = max(len(rows) - frame.rows, 0)
        top = self._top = last if self._follows else min(self._top, last)
        shown = enumerate(rows[top : top + frame.rows], top)
        body = [tinted(row, _FOUND) if index == self._found else row for index, row in shown]
        place = line(f"{top + 1}-{top + len(body)}/{len(rows)}", "dim") if last else ()
        return frame.around(body, self._title(), place)

    def on_mouse_scroll_down(self) -> None:
        self.move(3)

    def on_mouse_scroll_up(self) -> None:
        self.move(-3)
