"""Styled lines of text. All that is shown passes through `span`, so none of it is ever markup or an escape code."""

from bisect import bisect_right
from collections.abc import Iterable, Sequence
from functools import cache, lru_cache
from itertools import accumulate

from rich.cells import cell_len, chop_cells, get_character_cell_size
from rich.segment import Segment
from rich.style import Style

from paneward.core.model.text import plain, redact

Line = tuple[Segment, ...]

_BREAKS = dict.fromkeys(map(ord, "\n\t\u2028\u2029"), " ")


def clean(text: str) -> str:
    """The text as one line, with no escape codes and no secrets."""
    return redact(text if text.isprintable() else plain(text).translate(_BREAKS))


def span(text: str, style: str | Style = "") -> Segment:
    return Segment(clean(text), Style.parse(style) if isinstance(style, str) else style)


def line(text: str, style: str = "") -> Line:
    return (span(text, style),)


@lru_cache(maxsize=512)
def gap(width: int) -> Segment:
    return span(" " * width)


def hint(key: str, text: str) -> Line:
    return (span(key, "bold blue"), span(" " + text))


def width_of(parts: Iterable[Segment]) -> int:
    return sum(cell_len(part.text) for part in parts)


def fit(parts: Sequence[Segment], width: int) -> Line:
    """Pad the line to exactly this width, or cut it with an ellipsis."""
    spare = width - width_of(parts)
    if spare >= 0:
        return (*parts, gap(spare)) if spare else tuple(parts)
    if width <= 0:
        return ()
    kept = Segment.adjust_line_length(list(parts), width - 1)
    return (*kept, span("…", (kept[-1].style if kept else None) or ""))


def cell(text: str, width: int, style: str = "") -> Line:
    """A table's column, with the space after it."""
    return (*fit(line(text, style), width), gap(1)) if width > 0 else ()


def spread(left: Sequence[Segment], right: Sequence[Segment], width: int) -> Line:
    """Put one part at each edge. The left one is cut if there is no room."""
    return (*fit(left, width - width_of(right) - 1), gap(1), *right) if right else fit(left, width)


def joined(parts: Iterable[Sequence[Segment]], between: str = "  ") -> Line:
    found: list[Segment] = []
    for part in parts:
        if part:
            found += [span(between, "dim"), *part] if found else part
    return tuple(found)


def tinted(parts: Iterable[Segment], style: Style) -> Line:
    return tuple(Segment.apply_style(parts, post_style=style))


def wrap(text: str, width: int, style: str = "") -> list[Line]:
    """Break text into lines, at spaces where there are any. Line breaks and indentation stay."""
    width = max(width, 2)
    parsed = Style.parse(style)
    return [(Segment(piece, parsed),) for row in text.split("\n") for piece in _pieces(row, width)]


def chop(text: str, width: int, style: str = "") -> list[Line]:
    """Break one line of code at the edge."""
    parsed = Style.parse(style)
    return [(Segment(piece, parsed),) for piece in chopped(clean(text.expandtabs(4)), max(width, 2))]


def chopped(text: str, width: int) -> list[str]:
    """Pieces that fit the width. A character counts for a cell at least, so that no piece is slow to draw."""
    if text.isascii():
        return [text[start : start + width] for start in range(0, len(text) or 1, width)]
    pieces, start, edges = [], 0, [0, *accumulate(map(_cells, text))]
    while start < len(text):
        end = max(bisect_right(edges, edges[start] + width) - 1, start + 1)
        pieces.append(text[start:end])
        start = end
    return pieces


@cache
def _cells(character: str) -> int:
    """Rich's own cache is smaller than the alphabet of Chinese."""
    return get_character_cell_size(character) or 1


def _pieces(row: str, width: int) -> list[str]:
    row = clean(row.expandtabs(4)).rstrip()
    if cell_len(row) <= width:
        return [row]
    pieces: list[str] = []
    current: str | None = None
    for word in row.split(" "):
        if current is not None and cell_len(current) + 1 + cell_len(word) <= width:
            current += " " + word
            continue
        if current and current.strip():
            pieces.append(current)
        *whole, current = chop_cells(word, width) or [""]
        pieces += whole
    return [*pieces, current or ""]


def hanging(lead: Sequence[Segment], text: str, width: int, style: str = "") -> list[Line]:
    """Text wrapped in a column of its own, after a lead such as a label."""
    indent = width_of(lead)
    first, *rest = wrap(text, width - indent, style)
    return [(*lead, *first), *((gap(indent), *row) for row in rest)]


@lru_cache(maxsize=4)
def quoted(text: str, width: int) -> Sequence[Line]:
    """Someone else's words, behind a bar on each line, so that they cannot pass for paneward's."""
    return tuple((span("▏ ", "dim"), *row) for row in wrap(text.strip(), width - 2)) if text.strip() else ()


def rule(title: Sequence[Segment], note: Sequence[Segment], width: int, ends: str = "──") -> Line:
    """A horizontal line with a title near its start and, if there is room, a note near its end."""
    room = width - 6
    left = (gap(1), *fit(title, min(width_of(title), room)), gap(1)) if title else ()
    right = (gap(1), *note, gap(1)) if note and min(width_of(title), 30) + width_of(note) + 3 <= room else ()
    if right and width_of(left + right) > width - 5:
        left = (gap(1), *fit(title, room - width_of(right) - 1), gap(1))
    fill = "─" * (width - 4 - width_of(left + right))
    return (span(ends[0] + "─", "dim"), *left, span(fill, "dim"), *right, span("─" + ends[1], "dim"))


def bar(shares: Sequence[tuple[float, str, str]], width: int) -> Line:
    """Shares, each with its character and style, side by side. None that is above zero is lost to rounding."""
    shares = [share for share in shares if share[0] > 0]
    total = sum(size for size, _, _ in shares)
    cells = [max(round(size / total * width), 1) for size, _, _ in shares]
    if cells:
        cells[cells.index(max(cells))] += width - sum(cells)
    return tuple(span(mark * count, style) for count, (_, mark, style) in zip(cells, shares, strict=True))
