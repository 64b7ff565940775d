"""An agent's screen as lines. Of all escape codes, only colours and text attributes get through."""

import re
from functools import lru_cache

from rich.ansi import AnsiDecoder
from rich.style import Style

from paneward.tui.text.lines import Line, span

_SGR = re.compile(r"\x1b\[([0-9;:]{0,80})m")


def screen_lines(screen: str) -> list[Line]:
    """The screen as styled lines. Runs of blank ones become one, since agents keep their prompt far below."""
    rows: list[Line] = []
    style = Style.null()
    for raw in screen.split("\n"):
        row, style = _decoded(raw, style)  # tmux carries attributes over from one line to the next.
        if row or (rows and rows[-1]):
            rows.append(row)
    return rows if not rows or rows[-1] else rows[:-1]


def screen_end(screen: str, height: int) -> list[Line]:
    rows = screen_lines(screen)
    if len(rows) > height and height < 12:
        rows = [row for row in rows if row]
    return rows[-height:] if height > 0 else []


@lru_cache(maxsize=512)
def _decoded(raw: str, style: Style) -> tuple[Line, Style]:
    parts = []
    for index, piece in enumerate(_SGR.split(raw.expandtabs())):
        if index % 2:
            style = _after(style, piece)
        elif piece:
            parts.append(span(piece, style))
    return tuple(parts) if any(part.text.strip() for part in parts) else (), style


@lru_cache(maxsize=1024)
def _after(style: Style, codes: str) -> Style:
    decoder = AnsiDecoder()
    decoder.style = style
    decoder.decode_line(f"\x1b[{codes or 0}m")
    return decoder.style
