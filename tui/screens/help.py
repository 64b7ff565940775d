"""The keys of the screen below, read from its live bindings."""

from collections.abc import Sequence

from paneward.core.model.issue import Status
from paneward.tui.control.keys import Key
from paneward.tui.screens.reader import Reader
from paneward.tui.text.lines import Line, cell, hanging, line, rule
from paneward.tui.text.marks import FLAG, STATUS

_LEGEND = [
    (str(STATUS[Status.BLOCKED]), STATUS[Status.BLOCKED].style, "It waits on a dependency"),
    (str(STATUS[Status.PENDING]), STATUS[Status.PENDING].style, "It waits for a free slot"),
    ("● working", STATUS[Status.DISPATCHED].style, "It is dispatched; the word is its phase"),
    ("▲ stalled", "yellow", "It needs you; the word is the kind of alert"),
    ("! error", "red", "One of its checks failed, and is tried again; the detail has the traceback"),
    (str(FLAG), FLAG.style, "It may have bought its pass, so it is merged only on your word"),
    ("TIME", "dim", "Since it was dispatched"),
    ("QUIET", "dim", "Since its last commit, changed file or pipeline step"),
]


class Help(Reader):
    HINTS = ("down", "up", "search", "back")

    def __init__(self, keys: Sequence[Key]) -> None:
        super().__init__()
        self._described = keys

    def on_mount(self) -> None:
        self.pager.load(self._text)

    def heading(self) -> Line:
        return line("Keys", "bold")

    def _text(self, width: int) -> list[Line]:
        rows = []
        for entry in self._described:
            name = cell(entry.name, (15 if width >= 95 else 0), "bold")
            rows += hanging(cell(" ".join(entry.keys), 12, "bold blue") + name, entry.tooltip, width)
        rows += [(), rule(line("In the list", "bold"), (), width)]
        for sign, style, meaning in _LEGEND:
            rows += hanging(cell(sign, 12, style), meaning, width)
        return rows

    async def action_help(self) -> None:
        self.close()
