"""The pane's colours. Lines name the sixteen terminal colours, and each theme says what those look like."""

import os

from rich.terminal_theme import TerminalTheme
from textual.theme import Theme

# The greys are those of the 256-colour palette, which is all that tmux passes on by default.
DARK = Theme(
    "paneward-dark",
    primary="#7aa7f5",
    warning="#f0c062",
    error="#f5788a",
    success="#8fd17a",
    foreground="#dadada",
    background="#1c1c1c",
    surface="#262626",
    panel="#3a3a3a",
)
LIGHT = Theme(
    "paneward-light",
    primary="#1f5fcc",
    warning="#935f00",
    error="#c42336",
    success="#1a7431",
    foreground="#1c1c1c",
    background="#ffffff",
    surface="#eeeeee",
    panel="#dadada",
    dark=False,
)
TERMINAL = "ansi-dark"
"""Textual's theme that leaves all colours to the terminal."""
CYCLE = (DARK.name, LIGHT.name, TERMINAL)


def _palette(background: str, foreground: str, colours: str) -> TerminalTheme:
    back, fore, *rest = [(r, g, b) for r, g, b in map(bytes.fromhex, [background, foreground, *colours.split()])]
    return TerminalTheme(back, fore, rest[:8], [rest[8], *rest[1:7], fore])


DARK_PALETTE = _palette("1c1c1c", "dadada", "303030 f5788a 8fd17a f0c062 7aa7f5 c49cf2 62cfdc c6c6c6 808080")
LIGHT_PALETTE = _palette("ffffff", "1c1c1c", "1c1c1c c42336 1a7431 935f00 1f5fcc 8244cc 0a7080 6c6c6c 767676")


def first_theme() -> str:
    if "NO_COLOR" in os.environ:
        return TERMINAL
    is_light = os.environ.get("COLORFGBG", "").rpartition(";")[2] in ("7", "15")
    return {"dark": DARK.name, "light": LIGHT.name, "terminal": TERMINAL}.get(
        os.environ.get("PANEWARD_THEME", ""), LIGHT.name if is_light else DARK.name
    )
