"""Runs the pane until the person quits, and starts it afresh if it breaks."""

import asyncio
import time

from paneward.core.client import EngineClient
from paneward.tui.app import PaneApp
from paneward.tui.control.view import PaneSession
from paneward.tui.text.lines import clean

FIRST_WAIT = 0.05
LONGEST_WAIT = 10.0


async def run_pane(client: EngineClient, *, title: str = "", pulls_first: bool = False) -> None:
    """Returns when the person quits or the batch is stopped."""
    memory = PaneSession(tab="pulls", reported=client.snapshot.batch.finished_at) if pulls_first else PaneSession()
    wait, greeting = FIRST_WAIT, ""
    while not client.snapshot.stopped:
        began = time.monotonic()
        crash = await _run_once(client, title, memory, greeting)
        if crash is None:
            return
        client.contain("pane", crash)
        greeting = clean(f"The pane restarted after an error, which is in the log: {type(crash).__name__}: {crash}")
        wait = FIRST_WAIT if time.monotonic() - began > 60 else min(wait * 2, LONGEST_WAIT)
        if wait > 1:
            print(f"{greeting}. The batch runs on; trying again in {wait:.0f} s.", flush=True)
        await asyncio.sleep(wait)


async def _run_once(client: EngineClient, title: str, memory: PaneSession, greeting: str) -> BaseException | None:
    try:
        app = PaneApp(client, title, memory, greeting)
        await app.run_async()
    except Exception as error:  # noqa: BLE001 - the isolation boundary
        return error
    # Textual swallows a cancellation, which the caller must still see.
    if (task := asyncio.current_task()) and task.cancelling():
        raise asyncio.CancelledError
    return app.crash
