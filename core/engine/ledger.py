"""The one place where the batch changes. Each change is logged, saved and announced."""

import asyncio
from collections.abc import Callable
from typing import TypeVar

from paneward.core.config import Config
from paneward.core.engine.event_log import EventLog
from paneward.core.engine.health import HealthTracker
from paneward.core.engine.modes import Mode
from paneward.core.engine.saver import Saver
from paneward.core.model.batch import Batch
from paneward.core.model.event import EventKind
from paneward.core.model.memory import Disk, Room
from paneward.core.ports import Adapters
from paneward.core.rules.lifecycle import clocks
from paneward.core.rules.scheduling import schedule
from paneward.core.rules.transaction import Transaction

T = TypeVar("T")
LONGEST_GAP = 5.0
"""The clock is followed each second. A longer gap is the machine's sleep, or a jump of its clock."""
SCHEDULER = "scheduler"


class Ledger:
    def __init__(self, adapters: Adapters, batch: Batch, mode: Mode, on_change: Callable[[], None]) -> None:
        self.adapters = adapters
        self.batch = batch
        self.mode = mode
        self.room: Room | None = None
        """The last reading of memory. None sets no limit."""
        self.disk: Disk | None = None
        self.on_change = on_change
        self.on_commit: list[Callable[[Transaction], None]] = []
        self.events = EventLog(adapters.store)
        self.health = HealthTracker(adapters, self.events, on_change)
        self.saver = Saver(adapters.store, lambda: self.batch, self.events, self.health)
        self._followed_at = adapters.clock()

    @property
    def config(self) -> Config:
        return self.adapters.area.config

    def now(self) -> float:
        return self.adapters.clock()

    @property
    def clock_offset(self) -> float:
        return self.now() - asyncio.get_running_loop().time()

    def follow_clock(self) -> float:
        """The time now, after allowing for any jump since the last call."""
        now = self.now()
        gap, self._followed_at = now - self._followed_at, now
        if not -1 < gap < LONGEST_GAP:
            self.apply(lambda tx: clocks.jumped(tx, gap, self.clock_offset))
        return now

    def apply(self, rule: Callable[[Transaction], T]) -> T:
        tx = self._begin()
        result = rule(tx)
        if self._commit(tx):
            self.advance()
        return result

    def advance(self) -> None:
        with self.health.containing(SCHEDULER):
            tx = self._begin()
            schedule.advance(tx, dispatch=self.mode.dispatches, room=self.room, space=self.disk)
            self._commit(tx)

    def log(self, subject: str | None, text: str, kind: EventKind = EventKind.INFO) -> None:
        self.apply(lambda tx: tx.log(subject, text, kind))

    def _begin(self) -> Transaction:
        now = self.follow_clock()
        return Transaction(self.batch, self.config, now)

    def _commit(self, tx: Transaction) -> bool:
        """Returns whether the step moved something."""
        if tx.batch is tx.before and not tx.events:
            return False
        tx.log_stages()
        self.batch, moved = tx.batch, tx.moved
        self.events.add(*tx.events)
        if moved:
            self.saver.hurry()
        for listener in self.on_commit:
            listener(tx)
        self.on_change()
        return moved
