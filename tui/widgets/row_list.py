"""A list with a cursor. Only the rows in sight are ever laid out."""

from collections.abc import Callable, Sequence

from textual import events
from textual.message import Message

from paneward.tui.text.lines import Line, fit, line, span, tinted, wrap
from paneward.tui.widgets.canvas import Canvas
from paneward.tui.widgets.frame import ROOMY, Frame


class RowList(Canvas):
    COMPONENT_CLASSES = {"row-list--cursor"}

    class Moved(Message):
        """The mouse has moved the cursor."""

    class Chosen(Message):
        """A row was double-clicked."""

    class TitleClicked(Message):
        def __init__(self, x: int) -> None:
            super().__init__()
            self.x = x

    def __init__(self, title: Callable[[], Line], *, id: str) -> None:
        super().__init__(id=id)
        self._title = title
        self.ids: Sequence[str] = ()
        self.filter = ""
        self._cursor = 0
        self._top = 0

    def row(self, row_id: str, width: int) -> Line:
        raise NotImplementedError

    def heading(self, width: int) -> Line:
        raise NotImplementedError

    def when_empty(self) -> str:
        raise NotImplementedError

    def footer(self) -> Line:
        """A line below the rows, if it has one."""
        return ()

    @property
    def selected(self) -> str | None:
        return self.ids[self._cursor] if self.ids else None

    def list_ids(self, ids: Sequence[str]) -> None:
        """The cursor stays on its row; if that has gone, in its place."""
        selected, self.ids = self.selected, ids
        self._cursor = max(min(self._cursor, len(ids) - 1), 0)
        if selected != self.selected:
            self.select(selected)

    def select(self, row_id: str | None) -> None:
        if row_id is not None and row_id in self.ids:
            self._cursor = self.ids.index(row_id)

    def move(self, rows: int) -> None:
        self._cursor = max(min(self._cursor + rows, len(self.ids) - 1), 0)

    def matches(self, text: str) -> bool:
        text = text.casefold()
        return all(word in text for word in self.filter.casefold().split())

    @property
    def page(self) -> int:
        return max(self.outer_size.height - self.overhead, 1)

    @property
    def overhead(self) -> int:
        """The lines that are not rows."""
        return 1 + self._has_heading + bool(self.footer()) + (self.app.size.height >= ROOMY)

    @property
    def _has_heading(self) -> bool:
        return self.app.size.height >= 20

    def paint(self, width: int, height: int) -> Sequence[Line]:
        frame = Frame(width, height, self.app.size.height >= ROOMY)
        note = line(f"/{self.filter}  ", "bold yellow") if self.filter else ()
        footer = [fit((span(" "), *self.footer()), frame.columns)] if self.footer() else []
        if not self.ids:
            text = f"Nothing matches “{self.filter}”. Esc clears the filter." if self.filter else self.when_empty()
            return frame.around([(), *wrap(text, frame.columns, "dim"), *footer], self._title(), note)
        room, columns = max(height - self.overhead, 1), frame.columns - 1
        margin = min(2, (room - 1) // 2)
        self._top = min(max(self._top, self._cursor + margin + 1 - room), self._cursor - margin)
        self._top = max(min(self._top, len(self.ids) - room), 0)
        rows = [(span(" "), *self.heading(columns))] if self._has_heading else []
        for index, row_id in enumerate(self.ids[self._top : self._top + room], self._top):
            row = self.row(row_id, columns)
            if index == self._cursor:
                cursor = self.get_component_rich_style("row-list--cursor", partial=True)
                rows.append(tinted((span("▌", "blue"), *fit(row, columns)), cursor))
            else:
                rows.append((span(" "), *row))
        more = ("↑" if self._top > 0 else "") + ("↓" if self._top + room < len(self.ids) else "")
        return frame.around(
            rows + footer, self._title(), note + line(f"{self._cursor + 1}/{len(self.ids)}{more}", "dim")
        )

    def on_click(self, event: events.Click) -> None:
        offset = event.y - 1 - self._has_heading
        if event.y == 0:
            self.post_message(self.TitleClicked(event.x - 3))
        elif event.chain == 2:  # The first click may have scrolled another row under the pointer.
            self.post_message(self.Chosen())
        elif 0 <= offset < min(self.page, len(self.ids) - self._top):
            self._cursor = self._top + offset
            self.post_message(self.Moved())

    def on_mouse_scroll_down(self) -> None:
        self.move(1)
        self.post_message(self.Moved())

    def on_mouse_scroll_up(self) -> None:
        self.move(-1)
        self.post_message(self.Moved())
