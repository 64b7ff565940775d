"""The base of the screens that show long text."""

from collections.abc import Sequence

from textual.app import ComposeResult

from paneward.tui.control.keys import MOVES, WAYS_IN, key
from paneward.tui.control.links import copy
from paneward.tui.screens.searchable import Searchable
from paneward.tui.text.lines import Line
from paneward.tui.widgets.key_bar import KeyBar
from paneward.tui.widgets.pager import Pager


class Reader(Searchable):
    BINDINGS = [
        *MOVES,
        key("slash", "search", "search", "Look for some text"),
        key("n", "find(1)", "next match", "Go to the next line that holds it"),
        key("N", "find(-1)", "previous match", "Go to the previous line that holds it"),
        key("y", "copy", "copy", "Copy all of the text; the report as Markdown"),
        *WAYS_IN,
        key("escape,q", "close", "back", "Go back"),
    ]
    HINTS: Sequence[str] = ("down", "up", "search", "copy", "help", "back")

    def __init__(self) -> None:
        super().__init__()
        self.pager = Pager(self.heading)

    def heading(self) -> Line:
        raise NotImplementedError

    def compose(self) -> ComposeResult:
        yield self.pager
        yield KeyBar(self.hints)

    def action_move(self, rows: int) -> None:
        self.pager.move(rows)

    def action_page(self, pages: int) -> None:
        self.pager.move(pages * self.pager.page)

    def go_to_match(self, text: str, step: int) -> bool:
        return self.pager.find(text, step)

    def action_copy(self) -> None:
        copy(self.pane, self.pager.text, "Copied the text")
