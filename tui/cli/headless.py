"""The engine with a line printer in place of the pane."""

import asyncio
import contextlib
from collections.abc import Callable
from datetime import datetime

from paneward.core.client import EngineHost
from paneward.core.model.assignment import label
from paneward.core.model.event import Event, EventKind
from paneward.tui.cli.common import say_later

_PREFIXES = {EventKind.ALERT: "ALERT ", EventKind.ERROR: "error: "}


def line_of(event: Event) -> str:
    subject = f"{label(event.subject)}  " if event.subject else ""
    return f"{datetime.fromtimestamp(event.at):%H:%M:%S}  {subject}{_PREFIXES.get(event.kind, '')}{event.text}"


def print_events(engine: EngineHost, *, err: bool) -> None:
    def show(event: Event) -> None:
        if event.kind is not EventKind.STAGE:
            say_later(line_of(event), err=err)

    engine.follow_events(show)


async def until_finished(engine: EngineHost, may_end: Callable[[], bool] = lambda: True) -> None:
    changed = asyncio.Event()
    unsubscribe = engine.subscribe(changed.set)
    while not (engine.snapshot.stopped or (engine.is_finished and may_end())):
        changed.clear()
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(0.5):
                await changed.wait()
                await asyncio.sleep(0.02)
    unsubscribe()
