"""Isolated workers. An exception or a hang in one touches its own issue alone."""

import asyncio
import math
from collections.abc import Awaitable, Callable, Coroutine
from typing import Any

from paneward.core.engine.ledger import Ledger
from paneward.core.model.errors import UnavailableError
from paneward.core.rules.lifecycle.faults import back_off

Key = tuple[str, str]
"""The kind of work, and whose it is."""


class Workers:
    def __init__(self, ledger: Ledger, longest_deadline: float = math.inf) -> None:
        self.ledger = ledger
        self.longest_deadline = longest_deadline
        self.tasks: dict[Key, asyncio.Task[None]] = {}
        self._failures: dict[Key, tuple[int, float]] = {}

    def start(self, key: Key, work: Callable[[], Coroutine[Any, Any, None]]) -> None:
        """It begins once the last worker with this key has wound up."""
        before = self.cancel(key)

        async def run() -> None:
            try:
                if before:
                    await asyncio.wait([before])
                await work()
            except Exception as error:  # noqa: BLE001
                self.ledger.trouble(key[0], str(self.ledger.describe(key[0], error)))

        def forget(task: "asyncio.Task[None]") -> None:
            if self.tasks.get(key) is task:
                del self.tasks[key]

        self.tasks[key] = asyncio.create_task(run(), name=" ".join(key))
        self.tasks[key].add_done_callback(forget)

    def cancel(self, key: Key) -> "asyncio.Task[None] | None":
        task = self.tasks.get(key)
        if task and task is not asyncio.current_task() and not task.cancelling():
            task.cancel()
        return task

    async def attempt(self, subject: str, what: str, deadline: float, step: Callable[[], Awaitable[None]]) -> float:
        """Returns 0, or after a failure the seconds to wait before the next try."""
        key, loop = (what, subject), asyncio.get_running_loop()
        deadline = min(deadline, self.longest_deadline)
        try:
            async with asyncio.timeout(None if math.isinf(deadline) else deadline):
                await step()
        except Exception as error:  # noqa: BLE001
            count = self._failures.get(key, (0, 0))[0]
            told = error.retry_at - self.ledger.now() if isinstance(error, UnavailableError) and error.retry_at else 0
            count += told <= 0 or count == 0  # Waiting out a rate limit is not failing again.
            wait = max(back_off(count), told)
            self._failures[key] = count, loop.time() + wait
            self.ledger.fault(subject, what, error, count)
            return wait
        self._failures.pop(key, None)
        self.ledger.recovered(subject, what)
        return 0

    async def persist(self, subject: str, what: str, deadline: float, step: Callable[[], Awaitable[None]]) -> None:
        """Record, then act; and again until it works."""
        try:
            while True:
                await self.ledger.saved()
                if not (wait := await self.attempt(subject, what, deadline, step)):
                    return
                await asyncio.sleep(wait)
        finally:
            self._failures.pop((what, subject), None)

    def once(self, subject: str, what: str, deadline: float, step: Callable[[], Awaitable[None]]) -> bool:
        """Unless the last one is still running or backing off. Returns whether it started."""
        key = (what, subject)
        if key in self.tasks or self._failures.get(key, (0, 0))[1] > asyncio.get_running_loop().time():
            return False

        async def work() -> None:
            await self.attempt(subject, what, deadline, step)

        self.start(key, work)
        return True

    async def dismiss(self, patience: float = 5) -> None:
        tasks = [task for key in list(self.tasks) if (task := self.cancel(key)) and task is not asyncio.current_task()]
        if tasks:
            await asyncio.wait(tasks, timeout=patience)
