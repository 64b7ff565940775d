"""The engine with a line printer in place of the pane."""

import asyncio
import contextlib
from collections.abc import Callable
from datetime import datetime
from typing import TYPE_CHECKING

from paneward.core.model.event import Event, EventKind
from paneward.core.model.issue import label
from paneward.tui.cli.common import say

if TYPE_CHECKING:
    from paneward.core.engine.engine import Engine
    from paneward.core.rules.transaction import Transaction

_PREFIXES = {EventKind.ALERT: "ALERT ", EventKind.ERROR: "error: "}


def line_of(event: Event) -> str:
    subject = f"{label(event.subject)}  " if event.subject else ""
    return f"{datetime.fromtimestamp(event.at):%H:%M:%S}  {subject}{_PREFIXES.get(event.kind, '')}{event.text}"


def print_events(engine: "Engine", *, err: bool) -> None:
    def show(tx: "Transaction") -> None:
        with contextlib.suppress(OSError, ValueError):  # A reader that has gone must not stop the batch.
            for event in tx.events:
                if event.kind is not EventKind.STAGE:
                    say(line_of(event), err=err)

    engine.ledger.on_commit.append(show)


async def wait_until(engine: "Engine", is_over: Callable[[], bool]) -> None:
    changed = asyncio.Event()
    unsubscribe = engine.subscribe(changed.set)
    while not (engine.handler.stopped or is_over()):
        changed.clear()
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(0.5):
                await changed.wait()
                await asyncio.sleep(0.02)
    unsubscribe()
