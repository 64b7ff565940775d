"""Key bindings, and their description for people."""

from collections.abc import Iterable
from typing import NamedTuple

from textual.binding import Binding, BindingType

_NAMES = {
    "question_mark": "?",
    "slash": "/",
    "colon": ":",
    "exclamation_mark": "!",
    "left_square_bracket": "[",
    "right_square_bracket": "]",
    "left_curly_bracket": "{",
    "right_curly_bracket": "}",
    "plus": "+",
    "minus": "-",
    "equals_sign": "=",
    "escape": "esc",
    "up": "↑",
    "down": "↓",
    "left": "←",
    "right": "→",
    "pageup": "pgup",
    "pagedown": "pgdn",
}


def key(keys: str, action: str, name: str, tooltip: str) -> BindingType:
    """`name` is the binding's id, and its label in the key bar."""
    # A priority binding acts before the next key is routed, so keys typed ahead reach the dialog that it opens.
    return Binding(keys, action, name, tooltip=tooltip, id=name, priority=True)


class Key(NamedTuple):
    """All the keys for one action."""

    keys: tuple[str, ...]
    name: str
    tooltip: str
    action: str


def described(bindings: Iterable[Binding]) -> dict[str, Key]:
    """By id. Textual's own bindings, such as those for editing text, have none and are left out."""
    found: dict[str, Key] = {}
    for binding in bindings:
        if binding.id:
            before = found[binding.id].keys if binding.id in found else ()
            shown = _NAMES.get(binding.key, binding.key)
            found[binding.id] = Key((*before, shown), binding.description, binding.tooltip, binding.action)
    return found


WAYS_IN = [
    key("colon", "app.command_palette", "commands", "Search all commands by name"),
    key("question_mark", "help", "help", "Show the keys"),
]
MOVES = [
    key("j,down", "move(1)", "down", "Move down"),
    key("k,up", "move(-1)", "up", "Move up"),
    key("ctrl+d,pagedown", "page(1)", "page down", "Move down a page"),
    key("ctrl+u,pageup", "page(-1)", "page up", "Move up a page"),
    key("g,home", "move(-1_000_000_000)", "top", "Go to the top"),
    key("G,end", "move(1_000_000_000)", "bottom", "Go to the bottom"),
]
