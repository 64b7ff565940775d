"""The one place where the batch changes. Each change is logged, saved and announced."""

import asyncio
import contextlib
import time
import traceback
from collections import deque
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import TypeVar

from paneward.core.config import Config
from paneward.core.model.alert import Fault
from paneward.core.model.batch import Batch
from paneward.core.model.errors import RefusedError, UnavailableError, UserError
from paneward.core.model.event import Event, EventKind
from paneward.core.model.text import one_line, plain, redact
from paneward.core.rules.lifecycle import clocks, faults
from paneward.core.rules.preconditions import find
from paneward.core.rules.scheduling import schedule
from paneward.core.rules.transaction import Transaction
from paneward.core.services.wiring import Adapters

T = TypeVar("T")
RECENT_EVENTS = 300
LAZY_SAVE = 10.0
"""Changes that nothing acts on, such as a sign of life, wait this long for company."""
LONGEST_GAP = 5.0
"""The time is read each second. A longer gap is the machine's sleep, or a jump of its clock."""


class Ledger:
    def __init__(self, adapters: Adapters, batch: Batch, config: Config, *, dispatch: bool) -> None:
        self.adapters = adapters
        self.batch = batch
        self.config = config
        self.dispatch = dispatch
        self.troubles: dict[str, str] = {}
        readable = (event for event in adapters.store.events(100_000) if event.kind is not EventKind.STAGE)
        self.events = deque(readable, RECENT_EVENTS)
        self.on_commit: list[Callable[[Transaction], None]] = []
        self.on_change: Callable[[], None] = lambda: None
        self._unlogged: deque[Event] = deque(maxlen=10_000)
        self._on_disk: Batch | None = None
        self._urgent = asyncio.Event()
        self._waiting: list[asyncio.Future[None]] = []
        self._read_at = adapters.clock()

    def now(self) -> float:
        now = self.adapters.clock()
        gap, self._read_at = now - self._read_at, now
        if not -1 < gap < LONGEST_GAP:
            self.apply(lambda tx: clocks.jumped(tx, gap, self.clock_offset))
        return now

    @property
    def clock_offset(self) -> float:
        return self.adapters.clock() - asyncio.get_running_loop().time()

    def apply(self, rule: Callable[[Transaction], T]) -> T:
        now = self.now()
        tx = Transaction(self.batch, self.config, now)
        result = rule(tx)
        if self._commit(tx):
            self.advance()
        return result

    def advance(self) -> None:
        with self.containing("scheduler"):
            now = self.now()
            tx = Transaction(self.batch, self.config, now)
            schedule.advance(tx, dispatch=self.dispatch)
            self._commit(tx)

    def _commit(self, tx: Transaction) -> bool:
        if tx.batch is tx.before and not tx.events:
            return False
        tx.log_stages()
        self.batch, moved = tx.batch, tx.moved
        self.events.extend(event for event in tx.events if event.kind is not EventKind.STAGE)
        self._unlogged.extend(tx.events)
        if moved or tx.events:
            self._urgent.set()
        for listener in self.on_commit:
            listener(tx)
        self.on_change()
        return moved

    def log(self, subject: str | None, text: str, kind: EventKind = EventKind.INFO) -> None:
        self.apply(lambda tx: tx.log(subject, text, kind))

    async def saved(self) -> None:
        """Returns once the batch, as it is now, is on disk. While the disk is full, nothing acts."""
        if self._on_disk is not self.batch or self._unlogged:
            self._waiting.append(waiter := asyncio.get_running_loop().create_future())
            self._urgent.set()
            await waiter

    def save_again(self) -> None:
        self._on_disk = None
        self._urgent.set()

    async def keep_saving(self) -> None:
        while True:
            with contextlib.suppress(TimeoutError):
                async with asyncio.timeout(LAZY_SAVE):
                    await self._urgent.wait()
            self._urgent.clear()
            batch, served = self.batch, len(self._waiting)
            try:
                self._write_events()
                if batch is not self._on_disk:
                    await self.adapters.store.save(batch)
            except OSError as error:
                self.trouble(
                    "state file", f"cannot be written ({error.strerror or error}); nothing starts until it can"
                )
                self._urgent.set()
                await asyncio.sleep(1)
                continue
            self._on_disk = batch
            self.trouble("state file", None)
            done, self._waiting = self._waiting[:served], self._waiting[served:]
            for waiter in done:
                if not waiter.done():
                    waiter.set_result(None)

    def _write_events(self) -> None:
        if self._unlogged:
            self.adapters.store.log(self._unlogged)
            self._unlogged.clear()

    def save_at_once(self) -> None:
        """For the way out."""
        with contextlib.suppress(OSError):
            self._write_events()
            if self._on_disk is not self.batch:
                self.adapters.store.write(self.batch)
                self._on_disk = self.batch

    def trouble(self, part: str, reason: str | None) -> None:
        """Show what is wrong with a part that all issues share, or that it is well again."""
        old = self.troubles.get(part)
        if reason == old:
            return
        self.troubles = {name: text for name, text in self.troubles.items() if name != part}
        if reason:
            self.troubles[part] = reason
        if reason is None or old is None:
            event = Event(
                self.adapters.clock(),
                EventKind.ERROR if reason else EventKind.INFO,
                f"{part}: {reason or 'works again'}",
            )
            tx = Transaction(self.batch, self.config, event.at)
            tx.events.append(event)
            self._commit(tx)
        self.on_change()

    @contextlib.contextmanager
    def containing(self, part: str) -> Iterator[None]:
        """The isolation boundary for a shared part."""
        try:
            yield
        except Exception as error:  # noqa: BLE001
            fault = self.describe(part, error)
            self.trouble(part, str(fault).removeprefix(f"{part}: "))
        else:
            self.trouble(part, None)

    def describe(self, what: str, error: BaseException, count: int = 1) -> Fault:
        """Also writes the traceback to the log. It shows no local variables, since they may hold a token."""
        origin = error.__cause__ if isinstance(error, TimeoutError) and error.__cause__ else error
        frames = traceback.extract_tb(origin.__traceback__)
        frame = next((f for f in reversed(frames) if "asyncio" not in Path(f.filename).parts), None)
        if isinstance(error, UnavailableError | RefusedError | UserError):
            text = str(error)
        else:
            text = "no answer in time" if isinstance(error, TimeoutError) else f"{type(error).__name__}: {error}"
        trace = redact(plain("".join(traceback.format_exception(error))))
        where = f"{Path(frame.filename).name}:{frame.lineno}" if frame else ""
        fault = Fault(what, one_line(redact(text), 400), where, trace[-6000:], self.adapters.clock(), count)
        if count <= faults.ALERT_AFTER and self.troubles.get(what) != str(fault).removeprefix(f"{what}: "):
            with contextlib.suppress(OSError):
                self.adapters.store.log_error(time.time(), str(fault), trace)
        return fault

    def fault(self, subject: str, what: str, error: BaseException, count: int | None = None) -> None:
        """The isolation boundary for one issue or pull request records here."""
        target = find(self.batch, subject)
        earlier = target.fault.count if target and target.fault and target.fault.what == what else 0
        fault = self.describe(what, error, count or earlier + 1)
        with self.containing("error handling"):
            if target:
                self.apply(lambda tx: faults.record(tx, find(tx.batch, subject) or target, fault))
            else:
                self.log(subject, str(fault), EventKind.ERROR)

    def recovered(self, subject: str, what: str) -> None:
        if (target := find(self.batch, subject)) and target.fault:
            self.apply(lambda tx: faults.clear(tx, find(tx.batch, subject) or target, what))
