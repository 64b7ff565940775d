"""Asks for a line of text."""

from collections.abc import Callable

from textual import events
from textual.app import ComposeResult
from textual.containers import Horizontal, Vertical
from textual.content import Content
from textual.widgets import Input

from paneward.tui.control.keys import key
from paneward.tui.screens.dialog import Dialog
from paneward.tui.text.lines import clean, line, wrap
from paneward.tui.widgets.canvas import Canvas


class TextField(Input):
    def __init__(self, text: str, placeholder: str = "") -> None:
        super().__init__(text, placeholder, compact=True, select_on_focus=False)
        self.cursor_blink = False

    def on_paste(self, event: events.Paste) -> None:
        # Input would keep only the first line, and any escape codes in it.
        event.text = clean(event.text.replace("\r\n", "\n").replace("\r", "\n"))


class Prompt(Dialog[str]):
    BINDINGS = [key("escape", "close", "cancel", "Close without sending")]

    def __init__(self, title: str, hint: str, text: str = "", enter: str = "sends") -> None:
        super().__init__()
        self._enter = enter
        self._title, self._hint, self._field = title, hint, TextField(text)

    def compose(self) -> ComposeResult:
        with Vertical(classes="box") as box:
            box.border_title = Content(clean(self._title))
            box.border_subtitle = f"enter {self._enter} · esc cancels"
            yield Canvas(lambda width, _: wrap(self._hint, width, "dim"), id="hint")
            yield self._field

    def on_mount(self) -> None:
        self.set_focus(self._field)

    def on_input_submitted(self, event: Input.Submitted) -> None:
        self.close(event.value.strip())


class FilterPrompt(Dialog[str]):
    """One line at the bottom. What is behind it follows each key."""

    BINDINGS = [key("escape", "cancel", "cancel", "Clear it")]

    def __init__(self, text: str, changed: Callable[[str], None] = lambda _: None) -> None:
        super().__init__()
        self._field = TextField(text, "words to look for; enter keeps them, esc clears them")
        self._changed = changed

    def compose(self) -> ComposeResult:
        yield Horizontal(Canvas(lambda *_: [line(" /", "bold yellow")], id="sign"), self._field)

    def on_mount(self) -> None:
        self.set_focus(self._field)

    def on_input_changed(self, event: Input.Changed) -> None:
        if self.is_active:
            self._changed(event.value)

    def on_input_submitted(self, event: Input.Submitted) -> None:
        self.close(event.value.strip())

    def action_cancel(self) -> None:
        self.close()
        self._changed("")
