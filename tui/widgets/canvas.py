"""A widget that shows lines, and repaints only those that changed."""

from collections.abc import Callable, Sequence
from typing import cast

from rich.style import Style
from textual.geometry import Region, Size
from textual.strip import Strip
from textual.widget import Widget

from paneward.tui.base_app import BaseApp
from paneward.tui.text.lines import Line, wrap

Painter = Callable[[int, int], Sequence[Line]]
"""From a width and a height to lines."""


class Canvas(Widget):
    """It bypasses Textual's borders and padding, which cost more for each line than the line itself."""

    def __init__(self, painter: Painter | None = None, *, id: str) -> None:
        super().__init__(id=id)
        self._painter = painter
        self._lines: Sequence[Line] = ()
        self._strips: dict[Line, Strip] = {}
        self._painted_for: Size | None = None
        self._base = Style()

    def paint(self, width: int, height: int) -> Sequence[Line]:
        return self._painter(width, height) if self._painter else ()

    def redraw(self) -> None:
        if self._painted_for is None or not self.display:
            self._painted_for = None
            self.refresh(layout=self.styles.is_auto_height and self.display)
            return
        width, height = self._painted_for
        old, new = self._lines, self._try_paint(width, height)
        if old == new:
            return
        self._lines = new
        if len(old) != len(new) and self.styles.is_auto_height:
            self.refresh(layout=True)
        else:
            changed = [y for y in range(max(len(old), len(new))) if old[y : y + 1] != new[y : y + 1]]
            self.refresh(*(Region(0, y, width, 1) for y in changed))

    def _try_paint(self, width: int, height: int) -> list[Line]:
        if self.styles.is_auto_height:
            height = self.app.size.height
        try:
            return list(self.paint(width, height))
        except Exception as error:  # noqa: BLE001 - the isolation boundary
            cast(BaseApp[object], self.app).contain(f"the {self.id}", error)
            return wrap(f"! This could not be drawn: {type(error).__name__}: {error}", width, "red")

    def get_content_height(self, container: Size, viewport: Size, width: int) -> int:
        return len(self._try_paint(width, viewport.height))

    def notify_style_update(self) -> None:
        super().notify_style_update()
        self._painted_for = None

    def render_lines(self, crop: Region) -> list[Strip]:
        size = self.outer_size
        if size != self._painted_for:
            self._painted_for, self._base, self._strips = size, self.rich_style, {}
            self._lines = self._try_paint(*size)
        elif len(self._strips) > 4 * size.height:
            self._strips = {row: self._strips[row] for row in self._lines if row in self._strips}
        strips = [self.render_line(y) for y in crop.line_range]
        return strips if crop.width == size.width else [strip.crop(crop.x, crop.right) for strip in strips]

    def render_line(self, y: int) -> Strip:
        row = self._lines[y] if y < len(self._lines) else ()
        strip = self._strips.get(row)
        if strip is None:
            strip = Strip([part for part in row if part.text]).adjust_cell_length(self.outer_size.width)
            strip = strip.apply_style(self._base)
            for line_filter in self.get_line_filters():
                strip = strip.apply_filter(line_filter, self.background_colors[1])
            self._strips[row] = strip
        return strip
