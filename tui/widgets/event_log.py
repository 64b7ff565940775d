"""Events as lines."""

from collections.abc import Iterable, Sequence
from functools import lru_cache

from paneward.core.model.event import Event, EventKind
from paneward.tui.text.lines import Line, fit, hanging, line, rule, span
from paneward.tui.text.marks import EVENT, clock, name_of
from paneward.tui.widgets.frame import Frame


def latest_events(events: Sequence[Event], frame: Frame) -> list[Line]:
    shown = events[-frame.rows :] if frame.rows else ()
    rows = [_one_line(event, frame.columns) for event in shown]
    return frame.around(rows or [line("Nothing has happened yet.", "dim")], line("Events", "bold"))


def all_events(events: Iterable[Event], width: int, *, of_one: bool = False) -> list[Line]:
    """In full, under a heading for each day. One issue's events also get a heading for each attempt."""
    rows: list[Line] = []
    day = ""
    for event in events:
        if event.kind is EventKind.STAGE:
            continue
        if (today := clock(event.at, "%a %b %d")) != day:
            day = today
            rows.append(line(day, "bold"))
        if of_one and event.kind is EventKind.ATTEMPT:
            rows.append(rule((span(clock(event.at, "%H:%M:%S "), "dim"), span(event.text, "bold cyan")), (), width))
            continue
        rows += hanging(_lead(event, named=not of_one), event.text, width, _style(event))
    return rows


@lru_cache(maxsize=64)
def _one_line(event: Event, width: int) -> Line:
    return fit((*_lead(event, named=True), span(event.text, _style(event))), width)


def _lead(event: Event, *, named: bool) -> Line:
    mark = EVENT[event.kind]
    name = line(name_of(event) + " ", "bold") if named and event.subject else ()
    return (span(clock(event.at, "%H:%M:%S "), "dim"), span(mark.symbol + " ", mark.style), *name)


def _style(event: Event) -> str:
    return "red" if event.kind is EventKind.ERROR else ""
