"""Timeouts that count only the time for which this process was awake."""

import asyncio
import contextlib
import math
from collections.abc import AsyncIterator

STEP = 1.0
LATE = 0.5
"""A timer that fires this many seconds late has slept through SIGSTOP, Ctrl-Z or a pause of the machine."""


@contextlib.asynccontextmanager
async def awake_timeout(seconds: float) -> AsyncIterator[None]:
    """Like `asyncio.timeout`, but counted in steps, so that a suspension uses none of it up. It may be infinite."""
    if math.isinf(seconds):
        yield
        return
    loop = asyncio.get_running_loop()
    timer: asyncio.TimerHandle

    def start_step(left: float, may_repeat: bool) -> asyncio.TimerHandle:
        due = loop.time() + min(left, STEP)
        return loop.call_at(due, end_step, left, due, may_repeat)

    def end_step(left: float, due: float, may_repeat: bool) -> None:
        nonlocal timer
        if may_repeat and loop.time() - due > LATE:  # Never twice in a row, or an overloaded loop would wait for ever.
            timer = start_step(left, may_repeat=False)
        elif left > STEP:
            timer = start_step(left - STEP, may_repeat=True)
        else:
            timeout.reschedule(loop.time())

    async with asyncio.timeout(None) as timeout:
        timer = start_step(seconds, may_repeat=True)
        try:
            yield
        finally:
            timer.cancel()
