"""Waiting: for the batch to reach a state, so that a command can say how it turned out, or for the next look."""

import asyncio
import contextlib
from collections.abc import Callable

TIMEOUT = 30.0
EARLY = 0.01
"""A timer may fire this much before its beat, which must not then come twice."""


async def until(condition: Callable[[], object], timeout: float = TIMEOUT) -> bool:
    with contextlib.suppress(TimeoutError):
        async with asyncio.timeout(timeout):
            while not condition():
                await asyncio.sleep(0.05)
    return bool(condition())


async def next_beat(every: float) -> None:
    """Sleep until the clock is at a multiple of `every`. Parts that wake together cost less than one by one."""
    now = asyncio.get_running_loop().time()
    await asyncio.sleep(every * ((now + EARLY) // every + 1) - now)
