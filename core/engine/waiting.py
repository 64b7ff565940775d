"""Waiting for the batch to reach a state, so that a command can say how it turned out."""

import asyncio
import contextlib
from collections.abc import Callable

TIMEOUT = 30.0


async def until(condition: Callable[[], object], timeout: float = TIMEOUT) -> bool:
    with contextlib.suppress(TimeoutError):
        async with asyncio.timeout(timeout):
            while not condition():
                await asyncio.sleep(0.05)
    return bool(condition())
