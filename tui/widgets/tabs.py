"""A row of numbered tabs."""

from collections.abc import Sequence

from paneward.tui.text.lines import Line, joined, span


def tabs(titles: Sequence[str], current: int) -> Line:
    """The current one is in brackets, which also shows without colour."""
    return joined(
        (
            (span(f"[{index + 1} {title}]", "bold blue"),)
            if index == current
            else (span(f" {index + 1} ", "dim"), span(f"{title} "))
            for index, title in enumerate(titles)
        ),
        "",
    )


def tab_at(titles: Sequence[str], x: int) -> int | None:
    for index, title in enumerate(titles):
        if 0 <= x < len(title) + 4:
            return index
        x -= len(title) + 4
    return None
