"""Blocking calls that cannot be cancelled, kept off the event loop."""

import asyncio
import contextlib
import threading
from collections.abc import Callable
from typing import TypeVar

from paneward.core.deadlines import awake_timeout
from paneward.core.model.errors import UnavailableError

T = TypeVar("T")


def in_thread(call: Callable[[], T], name: str = "paneward") -> "asyncio.Future[T]":
    """Run the call in a daemon thread of its own. A pool's hung threads would starve other work and block exit."""
    loop = asyncio.get_running_loop()
    future: asyncio.Future[T] = loop.create_future()

    def settle(deliver: Callable[[], None]) -> None:
        with contextlib.suppress(RuntimeError):  # The loop has closed.
            loop.call_soon_threadsafe(lambda: None if future.done() else deliver())

    def run() -> None:
        try:
            result = call()
        except Exception as error:  # noqa: BLE001  handed to whoever awaits
            caught = error
            settle(lambda: future.set_exception(caught))
        else:
            settle(lambda: future.set_result(result))

    threading.Thread(target=run, name=name, daemon=True).start()
    return future


class SerialExecutor:
    """Runs one call at a time, so that hangs never pile up. A call that is given up on before its turn never runs."""

    def __init__(self, name: str, timeout: float) -> None:
        self.name = name
        self.timeout = timeout
        self._free = asyncio.Lock()

    async def call(self, call: Callable[[], T]) -> T:
        try:
            async with awake_timeout(self.timeout):
                await self._free.acquire()
            future = in_thread(call, self.name)
            future.add_done_callback(self._release)
            async with awake_timeout(self.timeout):
                return await asyncio.shield(future)
        except TimeoutError:
            raise UnavailableError(f"{self.name} did not answer in {self.timeout:g} s") from None

    def _release(self, future: "asyncio.Future[T]") -> None:
        if not future.cancelled():
            future.exception()  # Its caller may have left; asyncio would print it as never retrieved.
        self._free.release()
