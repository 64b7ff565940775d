"""Some lines of introduction and then a diff, with a cursor. Only the rows in sight are coloured and laid out."""

import time
from collections.abc import Callable, Iterable, Sequence

from rich.style import Style
from textual import events

from paneward.core.model.durations import counted
from paneward.core.model.feedback import Place
from paneward.tui.review import diff_rows
from paneward.tui.review.diff import FileDiff
from paneward.tui.review.diff_rows import DiffRow, Kind
from paneward.tui.review.syntax import Highlighter, plain, visible
from paneward.tui.text.lines import Line, fit, gap, hanging, line, rule, span, tinted, wrap
from paneward.tui.widgets.canvas import Canvas

MARGIN = 3
"""Lines that are kept in sight below the cursor."""
COLOURING = 0.02
"""Seconds of CPU after which a paint leaves the remaining colours to the next, and the pause before that."""


class DiffView(Canvas):
    COMPONENT_CLASSES = {"diff-view--cursor", "diff-view--added", "diff-view--removed"}

    def __init__(self, introduction: Callable[[int], Sequence[Line]], title: Callable[[], Line]) -> None:
        super().__init__(id="text")
        self._introduce, self._title = introduction, title
        self._introduction: Sequence[Line] = ()
        self._shown: list[int] = []
        self._deadline = 0.0
        self._uncoloured = 0
        self.is_colouring = False
        """Whether it is about to be painted again, with more colours."""
        self.notes: dict[Place, str] = {}
        self.load([], ())

    def load(self, files: list[FileDiff], folded: Iterable[FileDiff]) -> None:
        self._files, self._folded = files, set(folded)
        self._rows = diff_rows.rows_of(files, self._folded)
        self._cache: dict[tuple[DiffRow | None, int, int, bool], list[Line]] = {}
        self._colours: dict[FileDiff, Highlighter] = {}
        # Both count from the diff's first row, so that they stay on their code as the introduction grows.
        self._top = self._cursor = -1_000_000_000

    @property
    def row(self) -> DiffRow | None:
        return self._rows[self._cursor] if 0 <= self._cursor < len(self._rows) else None

    @property
    def place(self) -> Place:
        return self.row.place if self.row else Place()

    def move(self, rows: int) -> None:
        self._cursor = self._within(self._within(self._cursor) + rows)
        self.redraw()

    def turn(self, pages: int) -> None:
        self.scroll_by(pages * max(len(set(self._shown)) - 2, 1))

    def scroll_by(self, rows: int) -> None:
        if rows < 0 or len(self._rows) - 1 not in self._shown:
            self._top = self._within(self._within(self._top) + rows)
        self.move(rows)

    def seek(self, is_wanted: Callable[[DiffRow], bool], step: int, *, wraps: bool = False) -> bool:
        """Go to the next such row in that direction, and bring it near the top."""
        before, after = range(max(self._cursor, 0)), range(max(self._cursor + 1, 0), len(self._rows))
        ahead, behind = (after, before) if step > 0 else (before[::-1], after[::-1])
        ranges = (ahead, behind, [self._cursor] if self.row else []) if wraps else (ahead,)
        found = next((index for each in ranges for index in each if is_wanted(self._rows[index])), None)
        if found is not None:
            self._cursor, self._top = found, found - 1
            self.redraw()
        return found is not None

    def fold(self) -> None:
        """Fold or unfold the cursor's file. From the list of files, go to it."""
        if (row := self.row) is None:
            return
        self._folded = self._folded - {row.file} if row.kind is Kind.LISTED else self._folded ^ {row.file}
        self._rows = diff_rows.rows_of(self._files, self._folded)
        self._cursor = self._rows.index(DiffRow(Kind.TITLE, row.file))
        if row.kind is Kind.LISTED or row.file not in self._folded:
            self._top = self._cursor - 1
        self.redraw()

    def _within(self, index: int) -> int:
        return max(min(index, len(self._rows) - 1), -len(self._introduction))

    def paint(self, width: int, height: int) -> Sequence[Line]:
        room, was_at_start = max(height - 1, 1), self._top <= -len(self._introduction)
        self._deadline, self._uncoloured = time.thread_time() + COLOURING, 0
        is_untouched = self._cursor <= -len(self._introduction)
        self._introduction = self._introduce(width - 2)
        self._cursor = -len(self._introduction) if is_untouched else self._within(self._cursor)
        first = -len(self._introduction) if was_at_start else self._within(min(self._top, self._cursor - 1))
        # Upwards from just below the cursor, as far as there is room or the old top is.
        top, used = self._cursor, min(MARGIN, room // 4, len(self._rows) - 1 - self._cursor)
        used += len(self._drawn(top, width, room)) if top < len(self._rows) else 0
        while top > first and (used := used + len(self._drawn(top - 1, width, room))) <= room:
            top -= 1
        self._shown, body = [], list[Line]()
        for index in range(top, len(self._rows)):
            if len(body) >= room:
                break
            body += (drawn := self._drawn(index, width, room))
            self._shown += [index] * len(drawn)
        # Near the end, what is above fills the room that is left.
        while top > -len(self._introduction) and len(body + (drawn := self._drawn(top - 1, width, room))) <= room:
            top -= 1
            body, self._shown = drawn + body, [top] * len(drawn) + self._shown
        self._top = top
        if self._uncoloured and not self.is_colouring:
            self.is_colouring = True
            self.set_timer(COLOURING, self._colour_more)
        return [self._heading(width), *body[:room]]

    def _colour_more(self) -> None:
        self.is_colouring = False
        self.redraw()

    def _heading(self, width: int) -> Line:
        row, note = self.row, f"{counted(len(self._files), 'file')} " if self._files else ""
        if row and row.kind is not Kind.LISTED:
            note = f"{row.file.path} · file {self._files.index(row.file) + 1}/{len(self._files)} "
        above = "↑" if self._top > -len(self._introduction) else ""
        below = "" if len(self._rows) - 1 in self._shown else "↓"
        note = (note + above + below).strip()
        return rule(self._title(), line(note[-(width // 2) :], "dim") if note else (), width)

    def _drawn(self, index: int, width: int, room: int) -> list[Line]:
        row = self._rows[index] if index >= 0 else None
        key = (row, width, room, index == self._cursor)
        if (lines := self._cache.get(key)) is None:
            before, lines = self._uncoloured, self._tinted(index, row, width, room)
            if row and row.kind is Kind.CODE and self._uncoloured == before:
                self._cache[key] = lines
        is_anchor = row and (row.kind is Kind.TITLE or row.sign in ("+", "-", " "))
        if row and is_anchor and (note := self.notes.get(row.place)):
            return lines + hanging([gap(6), span("✎ ", "bold yellow")], note, width - 1, "bold yellow")
        return lines

    def _tinted(self, index: int, row: DiffRow | None, width: int, room: int) -> list[Line]:
        lines = self._laid_out(row, width - 2, room) if row else [self._introduction[index]]
        tint = "cursor" if index == self._cursor else {"+": "added", "-": "removed"}.get(row.sign if row else "")
        if tint and (colour := self.get_component_rich_style(f"diff-view--{tint}").bgcolor):
            lines = [tinted(fit(each, width - 1), Style(bgcolor=colour)) for each in lines]
        return [(span("▌", "blue") if index == self._cursor else gap(1), *each) for each in lines]

    def notify_style_update(self) -> None:
        super().notify_style_update()
        self._cache = {}

    def _laid_out(self, row: DiffRow, width: int, room: int) -> list[Line]:
        if row.kind is Kind.SPACE:
            return [()]
        if row.kind is not Kind.CODE:
            draw = diff_rows.listed if row.kind is Kind.LISTED else diff_rows.title
            return [draw(row.file, row.file in self._folded, width)]
        if row.sign == "…":
            return wrap(row.text, width, "bold yellow")
        if row.sign in "@\\":
            return [fit(line(visible(row.text[:500]), "cyan" if row.sign == "@" else "dim"), width)]
        if row.file not in self._colours:
            self._colours[row.file] = Highlighter(row.file)
        if (code := self._colours[row.file].line(row.at, self._deadline)) is None:
            self._uncoloured += 1
            code = plain(row.file.lines[row.at])
        return diff_rows.code_lines(row, code, width, max(room - 2, 1))

    def on_click(self, event: events.Click) -> None:
        if event.chain == 2:
            self.fold()
        elif 0 < event.y <= len(self._shown):
            self._cursor = self._shown[event.y - 1]
            self.redraw()

    def on_mouse_scroll_down(self) -> None:
        self.scroll_by(3)

    def on_mouse_scroll_up(self) -> None:
        self.scroll_by(-3)
