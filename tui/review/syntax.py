"""Syntax colours for a diff. A line is lexed only when it, or one just below it, is drawn."""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from pathlib import PurePosixPath
from typing import Any

from pygments.lexers import find_lexer_class_for_filename  # type: ignore[import-untyped]
from rich.segment import Segment
from rich.style import Style

from paneward.core.model.text import redact
from paneward.tui.review.diff import FileDiff
from paneward.tui.text.lines import Line

SECTION = 300
"""A long hunk is lexed afresh after this many lines, so that a jump to its end does not lex it all."""
LONGEST = 500
"""A longer line is left plain, since a lexer's patterns can take long over it."""

_STYLES = {
    "Comment": "italic bright_black",
    "Keyword.Type": "cyan",
    "Keyword": "magenta",
    "Operator.Word": "magenta",
    "Literal.String": "yellow",
    "Literal.Number": "cyan",
    "Name.Builtin": "cyan",
    "Name.Attribute": "cyan",
    "Name.Function": "blue",
    "Name.Class": "bold blue",
    "Name.Decorator": "blue",
    "Name.Tag": "blue",
    "Generic.Heading": "bold",
    "Generic.Subheading": "bold",
}


def visible(text: str) -> str:
    """A line of code with its control characters spelled out, since a reviewer must see that they are there."""
    text = redact(text.removesuffix("\r").expandtabs(4))
    return text if text.isprintable() else "".join(c if c.isprintable() else f"<U+{ord(c):04X}>" for c in text)


class Highlighter:
    def __init__(self, file: FileDiff) -> None:
        self._file = file
        self._sections: dict[int, tuple[dict[int, Line], Iterator[tuple[int, Line]]]] = {}

    def line(self, index: int) -> Line:
        rows = self._file.lines
        if rows[index].sign == "-":  # With 256 colours both tints are grey, so the text must tell old from new.
            return (Segment(visible(rows[index].text), Style.parse("red")),)
        start = next((i for i in range(index, index - index % SECTION, -1) if rows[i].sign == "@"), None)
        start = index - index % SECTION if start is None else start
        if start not in self._sections:
            self._sections[start] = {}, self._lexed(start)
        done, rest = self._sections[start]
        while index not in done and (found := next(rest, None)):
            done[found[0]] = found[1]
        text, coloured = visible(rows[index].text), done.get(index, ())
        # Whatever a lexer makes of it, the text on screen is the diff's.
        return coloured if "".join(part.text for part in coloured) == text else (Segment(text, Style.null()),)

    def _lexed(self, start: int) -> Iterator[tuple[int, Line]]:
        path, rows = PurePosixPath(self._file.path), self._file.lines
        if (lexer := _lexer(f"a{path.suffix}" if path.suffix else path.name)) is None:
            return
        end = min(start - start % SECTION + SECTION, len(rows))
        end = next((i for i in range(start + 1, end) if rows[i].sign == "@"), end)
        indexes = [i for i in range(start, end) if rows[i].new]
        code = "".join((visible(rows[i].text) if len(rows[i].text) <= LONGEST else "") + "\n" for i in indexes)
        yield from zip(indexes, _lines(lexer.get_tokens(code)), strict=False)


def _lines(tokens: Iterator[tuple[Sequence[str], str]]) -> Iterator[Line]:
    parts: list[Segment] = []
    for kind, text in tokens:
        *whole, rest = text.split("\n")
        for piece in whole:
            yield tuple(Segment.simplify([*parts, Segment(piece, _style(kind))]))
            parts = []
        parts.append(Segment(rest, _style(kind)))


@lru_cache(maxsize=256)
def _lexer(name: str) -> Any:
    found = find_lexer_class_for_filename(name)
    return found and found(stripnl=False)


@lru_cache(maxsize=256)
def _style(kind: Sequence[str]) -> Style:
    name = ".".join(kind)
    return Style.parse(next((style for start, style in _STYLES.items() if name.startswith(start)), ""))
