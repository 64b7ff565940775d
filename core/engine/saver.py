"""Getting the batch and its events to disk, and waiting for that."""

import asyncio
import contextlib
from collections.abc import Callable

from paneward.core.engine.event_log import EventLog
from paneward.core.engine.health import HealthTracker
from paneward.core.model.batch import Batch
from paneward.core.ports import Store

LAZY_SAVE = 10.0
"""Seconds to delay saving a change that nothing acts on, such as a sign of life."""
PART = "state file"


class Saver:
    def __init__(self, store: Store, batch: Callable[[], Batch], events: EventLog, health: HealthTracker) -> None:
        self._store = store
        self._batch = batch
        self._events = events
        self._health = health
        self._on_disk: Batch | None = None
        self._urgent = asyncio.Event()
        self._waiting: list[asyncio.Future[None]] = []
        events.listeners.append(lambda _event: self.hurry())

    def hurry(self) -> None:
        self._urgent.set()

    async def saved(self) -> None:
        """Returns once the batch, as it is now, is on disk. While the disk is full, nothing acts."""
        if self._on_disk is not self._batch() or not self._events.is_written:
            self._waiting.append(waiter := asyncio.get_running_loop().create_future())
            self.hurry()
            await waiter

    def save_again(self) -> None:
        self._on_disk = None
        self.hurry()

    async def run(self) -> None:
        while True:
            with contextlib.suppress(TimeoutError):
                async with asyncio.timeout(LAZY_SAVE):
                    await self._urgent.wait()
            self._urgent.clear()
            batch, served = self._batch(), len(self._waiting)
            try:
                self._events.write()
                if batch is not self._on_disk:
                    await self._store.save(batch)
            except OSError as error:
                self._health.trouble(
                    PART, f"cannot be written ({error.strerror or error}); nothing starts until it can"
                )
                self.hurry()
                await asyncio.sleep(1)
                continue
            self._on_disk = batch
            self._health.trouble(PART, None)
            done, self._waiting = self._waiting[:served], self._waiting[served:]
            for waiter in done:
                if not waiter.done():
                    waiter.set_result(None)

    def save_at_once(self) -> None:
        """Save without the event loop, on the way out."""
        with contextlib.suppress(OSError):
            self._events.write()
            if self._on_disk is not (batch := self._batch()):
                self._store.write(batch)
                self._on_disk = batch
