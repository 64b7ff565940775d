"""The base of everything that floats over a screen."""

from pathlib import Path

from textual.content import Content
from textual.screen import ModalScreen
from textual.widgets import Button

from paneward.tui.screens.page import Page, Result


class Dialog(Page[Result], ModalScreen[Result], inherit_bindings=False):
    CSS_PATH = Path(__file__).with_name("dialogs.tcss")

    def on_button_pressed(self, event: Button.Pressed) -> None:
        self.app.call_later(self.app.run_action, event.button.name or "", self)


def button(text: str, key: str, action: str) -> Button:
    """It runs the same action as its key."""
    label = Content.assemble((key, "bold"), f" {text}")
    made = Button(label, name=action, id=text.lower(), compact=True)
    made.active_effect_duration = 0
    return made
