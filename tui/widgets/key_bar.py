"""The bottom line: the keys that matter now. Each can be clicked."""

from collections.abc import Callable, Sequence

from textual import events

from paneward.tui.control.keys import Key
from paneward.tui.text.lines import Line, span
from paneward.tui.widgets.canvas import Canvas


class KeyBar(Canvas):
    def __init__(self, hints: Callable[[], Sequence[Key]]) -> None:
        """The last two hints are always shown; of the others, as many as fit."""
        super().__init__(id="keys")
        self._hints = hints
        self._shown: list[Key] = []

    def paint(self, width: int, height: int) -> Sequence[Line]:
        self._shown = list(self._hints())
        while len(self._shown) > 2 and sum(map(_width, self._shown)) > width:
            del self._shown[-3]
        return [tuple(part for hint in self._shown for part in _hint(hint))]

    def on_click(self, event: events.Click) -> None:
        edge = 0
        for hint in self._shown:
            edge += _width(hint)
            if event.x < edge:
                self.app.call_later(self.app.run_action, hint.action, self.screen)
                return


def _hint(hint: Key) -> Line:
    return (span(f" {hint.keys[0]}", "bold blue"), span(f" {hint.name} "))


def _width(hint: Key) -> int:
    return len(hint.keys[0]) + len(hint.name) + 3
