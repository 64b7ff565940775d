"""Asks before something that is hard to undo."""

from textual.app import ComposeResult
from textual.containers import Horizontal, Vertical
from textual.content import Content

from paneward.tui.control.keys import key
from paneward.tui.screens.dialog import Dialog, button
from paneward.tui.text.lines import Line, clean, fit, line, wrap
from paneward.tui.widgets.canvas import Canvas


class Confirmation(Dialog[bool]):
    BINDINGS = [
        key("y,enter", "agree", "yes", "Go ahead"),
        key("n,escape,q", "close", "no", "Leave it"),
    ]

    def __init__(self, question: str, about: str, warning: str) -> None:
        super().__init__()
        self._question, self._about, self._warning = question, about, warning

    def compose(self) -> ComposeResult:
        with Vertical(classes="box") as box:
            box.border_title = Content(clean(self._question))
            yield Canvas(self._paint, id="question")
            yield Horizontal(button("Yes", "y", "agree"), button("No", "n", "close"), classes="buttons")

    def _paint(self, width: int, _height: int) -> list[Line]:
        about = [fit(line(self._about, "bold"), width)] if self._about else []
        return [*about, *wrap(self._warning, width)]

    def action_agree(self) -> None:
        self.close(True)
