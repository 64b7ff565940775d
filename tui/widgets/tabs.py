"""A row of numbered tabs."""

from collections.abc import Mapping

from paneward.tui.text.lines import Line, joined, span


def tabs(titles: Mapping[int, str], current: int) -> Line:
    """Each is under the number of its key. The current one is in brackets, which also shows without colour."""
    return joined(
        (
            (span(f"[{number} {title}]", "bold blue"),)
            if number == current
            else (span(f" {number} ", "dim"), span(f"{title} "))
            for number, title in titles.items()
        ),
        "",
    )


def tab_at(titles: Mapping[int, str], x: int) -> int | None:
    for number, title in titles.items():
        if 0 <= x < len(title) + 4:
            return number
        x -= len(title) + 4
    return None
