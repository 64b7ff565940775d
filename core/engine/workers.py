"""Isolated workers. An exception or a hang in one touches its own issue alone."""

import asyncio
import math
from collections.abc import Awaitable, Callable
from enum import Enum
from typing import NamedTuple

from paneward.core.deadlines import awake_timeout
from paneward.core.engine.ledger import Ledger
from paneward.core.model.errors import UnavailableError
from paneward.core.model.event import EventKind
from paneward.core.rules.lifecycle import faults

Step = Callable[[], Awaitable[None]]


class WorkerKind(Enum):
    """The kinds of worker. Each value is what a person is told if the worker itself breaks."""

    PART = "engine"
    JOB = "job"
    TERMINATION = "ending the agent"
    WRITE = "writing to the forge"
    QUEUE = "merging"
    HOOK = "hook"
    ANSWER = "answering a command"
    SIGNAL = "reading the signal"
    MONITOR = "watching the agent"
    MARK = "marking the window"


class WorkerKey(NamedTuple):
    work: WorkerKind
    owner: str
    """The id of its subject, or another name that sets it apart from its kind."""


class Workers:
    def __init__(self, ledger: Ledger, longest_deadline: float = math.inf) -> None:
        self.ledger = ledger
        self._longest_deadline = longest_deadline
        self._tasks: dict[WorkerKey, asyncio.Task[None]] = {}
        self._failures: dict[WorkerKey, tuple[int, float]] = {}

    def __contains__(self, key: WorkerKey) -> bool:
        return key in self._tasks

    def of(self, *kinds: WorkerKind) -> "list[asyncio.Task[None]]":
        return [task for key, task in self._tasks.items() if key.work in kinds]

    def start(self, key: WorkerKey, work: Step) -> None:
        """Start a worker, once the last one with this key has wound up."""
        before = self.cancel(key)

        async def run() -> None:
            try:
                if before:
                    await asyncio.wait([before])
                await work()
            except Exception as error:  # noqa: BLE001
                health = self.ledger.health
                health.trouble(key.work.value, str(health.describe(key.work.value, error)))
            finally:
                forget(asyncio.current_task())  # At once, so that work recorded this instant gets a new worker.

        def forget(task: "asyncio.Task[None] | None") -> None:
            if task and self._tasks.get(key) is task:
                del self._tasks[key]

        self._tasks[key] = asyncio.create_task(run(), name=f"{key.work.value} {key.owner}")
        self._tasks[key].add_done_callback(forget)

    def cancel(self, key: WorkerKey) -> "asyncio.Task[None] | None":
        task = self._tasks.get(key)
        if task and task is not asyncio.current_task() and not task.cancelling():
            task.cancel()
        return task

    async def attempt(self, key: WorkerKey, deadline: float, step: Step, what: str = "") -> float:
        """Try a step once. Returns 0, or after a failure the seconds to wait before the next try."""
        what, deadline = what or key.work.value, min(deadline, self._longest_deadline)
        try:
            async with awake_timeout(deadline):
                await step()
        except Exception as error:
            if (task := asyncio.current_task()) and task.cancelling():
                # Its tidying up has failed, which hides that it was cancelled. It must not try its old job again.
                self.ledger.health.describe(what, error)
                raise asyncio.CancelledError from error
            count = self._failures.get(key, (0, 0))[0]
            told = error.retry_at - self.ledger.now() if isinstance(error, UnavailableError) and error.retry_at else 0
            count += told <= 0 or count == 0  # Waiting out a rate limit is not failing again.
            wait = max(faults.back_off(count), told)
            self._failures[key] = count, asyncio.get_running_loop().time() + wait
            self.record_fault(key.owner, what, error, count)
            return wait
        self._failures.pop(key, None)
        self.clear_fault(key.owner, what)
        return 0

    async def persist(self, key: WorkerKey, deadline: float, step: Step, what: str = "") -> None:
        """Wait for the batch to be on disk, then try the step until it works."""
        try:
            while True:
                await self.ledger.saver.saved()
                if not (wait := await self.attempt(key, deadline, step, what)):
                    return
                await asyncio.sleep(wait)
        finally:
            self._failures.pop(key, None)

    def once(self, key: WorkerKey, deadline: float, step: Step) -> bool:
        """Start one try, unless the last is still running or backing off. Returns whether it started."""
        if key in self._tasks or self._failures.get(key, (0, 0))[1] > asyncio.get_running_loop().time():
            return False

        async def work() -> None:
            await self.attempt(key, deadline, step)

        self.start(key, work)
        return True

    def record_fault(self, subject: str, what: str, error: BaseException, count: int | None = None) -> None:
        """Record a contained error on its issue, review or pull request."""
        ledger = self.ledger
        target = ledger.batch.get(subject)
        earlier = target.fault.count if target and target.fault and target.fault.what == what else 0
        fault = ledger.health.describe(what, error, count or earlier + 1)
        with ledger.health.containing("error handling"):
            if target:
                ledger.apply(lambda tx: faults.record(tx, tx.batch.get(subject) or target, fault))
            else:
                ledger.log(subject, str(fault), EventKind.ERROR)

    def clear_fault(self, subject: str, what: str) -> None:
        if (target := self.ledger.batch.get(subject)) and target.fault:
            self.ledger.apply(lambda tx: faults.clear(tx, tx.batch.get(subject) or target, what))

    async def cancel_all(self, timeout: float = 5) -> None:
        tasks = [task for key in list(self._tasks) if (task := self.cancel(key)) and task is not asyncio.current_task()]
        if tasks:
            await asyncio.wait(tasks, timeout=timeout)
