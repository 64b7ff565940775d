"""Syntax colours for a diff. A line is lexed only when it, or one just below it, is drawn.

No key waits for colours: a line is drawn plain until they are known.
"""

import gc
import signal
import time
from collections.abc import Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from functools import lru_cache
from pathlib import PurePosixPath
from typing import Any, NoReturn

from pygments.lexers import find_lexer_class_for_filename  # type: ignore[import-untyped]
from rich.segment import Segment
from rich.style import Style

from paneward.core.model.text import redact
from paneward.tui.review.diff import LONGEST_LINE, DiffLine, FileDiff
from paneward.tui.text.lines import Line

SECTION = 300
"""A long hunk is lexed afresh after this many lines, so that a jump to its end does not lex it all."""
LONGEST = 500
"""A longer line is left plain, since a lexer's patterns can take long over it."""
MOST_COLOURS = 60
"""A line that changes colour more often is left plain, since a screen full of those is slow to draw."""
SLOWEST = 0.04
"""A file is left plain once a line of it has taken so many seconds of CPU. Some patterns would take minutes."""

_loader = ThreadPoolExecutor(1, "lexers")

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
    text = redact(text[:LONGEST_LINE].removesuffix("\r").expandtabs(4))
    return text if text.isprintable() else "".join(c if c.isprintable() else f"<U+{ord(c):04X}>" for c in text)


def plain(row: DiffLine) -> Line:
    # With 256 colours both tints are grey, so the text must tell old from new.
    return (Segment(visible(row.text), Style.parse("red") if row.sign == "-" else Style.null()),)


class Highlighter:
    def __init__(self, file: FileDiff) -> None:
        self._file = file
        path = PurePosixPath(file.path)
        self._lexer = _lexer(f"a{path.suffix}" if path.suffix else path.name)
        self._sections: dict[int, tuple[dict[int, Line], Iterator[tuple[int, Line]]]] = {}
        self._is_too_slow = False

    def line(self, index: int, deadline: float) -> Line | None:
        """None if its colours are not known by the deadline, a `time.thread_time`. The next call goes on from there."""
        rows = self._file.lines
        if rows[index].sign == "-" or len(rows[index].text) > LONGEST or self._is_too_slow:
            return plain(rows[index])
        if not self._lexer.done():
            return None
        start = next((i for i in range(index, index - index % SECTION, -1) if rows[i].sign == "@"), None)
        start = index - index % SECTION if start is None else start
        if start not in self._sections:
            self._sections[start] = {}, self._lexed(start)
        done, rest = self._sections[start]
        while index not in done:
            if time.thread_time() > deadline:
                return None
            if (found := self._next(rest)) is None:
                break
            done[found[0]] = found[1] if len(found[1]) <= MOST_COLOURS else ()
        coloured = done.get(index, ())
        # Whatever a lexer makes of it, the text on screen is the diff's.
        return coloured if "".join(part.text for part in coloured) == visible(rows[index].text) else plain(rows[index])

    def _next(self, lines: Iterator[tuple[int, Line]]) -> tuple[int, Line] | None:
        try:
            with _cpu_limit(SLOWEST):
                return next(lines, None)
        except TimeoutError:
            self._is_too_slow = True
            return None

    def _lexed(self, start: int) -> Iterator[tuple[int, Line]]:
        rows = self._file.lines
        if (lexer := self._lexer.result()) is None:
            return
        end = min(start - start % SECTION + SECTION, len(rows))
        end = next((i for i in range(start + 1, end) if rows[i].sign == "@"), end)
        indexes = [i for i in range(start, end) if rows[i].new]
        code = "".join((visible(rows[i].text) if len(rows[i].text) <= LONGEST else "") + "\n" for i in indexes)
        yield from zip(indexes, _lines(lexer.get_tokens(code)), strict=False)


@contextmanager
def _cpu_limit(seconds: float) -> Iterator[None]:
    """Raise TimeoutError after so much CPU time. Only a signal stops a regular expression; a thread holds the GIL."""

    def stop(*_: object) -> NoReturn:
        raise TimeoutError

    collects = gc.isenabled()
    gc.disable()  # A collection would use up the time, and the error would be raised in some finalizer.
    signal.signal(signal.SIGVTALRM, stop)
    signal.setitimer(signal.ITIMER_VIRTUAL, seconds)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
        signal.signal(signal.SIGVTALRM, lambda *_: None)  # One may still be on its way.
        if collects:
            gc.enable()


def _lines(tokens: Iterator[tuple[Sequence[str], str]]) -> Iterator[Line]:
    parts: list[Segment] = []
    for kind, text in tokens:
        *whole, rest = text.split("\n")
        for piece in whole:
            yield tuple(Segment.simplify([*parts, Segment(piece, _style(kind))]))
            parts = []
        parts.append(Segment(rest, _style(kind)))


@lru_cache(maxsize=256)
def _lexer(name: str) -> Future[Any]:
    """Its module is imported and its patterns are compiled in a thread, since that takes longer than a key may."""
    return _loader.submit(_load, name)


def _load(name: str) -> Any:
    found = find_lexer_class_for_filename(name)
    return found and found(stripnl=False)


@lru_cache(maxsize=256)
def _style(kind: Sequence[str]) -> Style:
    name = ".".join(kind)
    return Style.parse(next((style for start, style in _STYLES.items() if name.startswith(start)), ""))
