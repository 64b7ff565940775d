"""What the runner has room for: places on a cluster, or this machine's memory and disk."""

import asyncio
import contextlib
from collections.abc import Callable, Mapping

from paneward.core.engine.ledger import Ledger
from paneward.core.engine.waiting import next_beat
from paneward.core.model.errors import UnavailableError
from paneward.core.model.observation import Placement
from paneward.core.rules.scheduling import cluster_jobs, memory, slots

TICK = 1.0
MEMORY_EVERY = 15
MEMORY_EVERY_IF_SHORT = 3
"""These two are in ticks."""
STRAYS_END_WITHIN = 10.0


class RunnerMonitor:
    def __init__(self, ledger: Ledger, wake: Callable[[str], None]) -> None:
        """`wake` is given each subject whose agent's placement has changed."""
        self.ledger = ledger
        self.runner = ledger.adapters.runner
        self._wake = wake
        self._placements: Mapping[str, Placement] = {}

    async def placement(self, token: str, *, afresh: bool) -> Placement:
        """A verdict needs it afresh."""
        return (await self.runner.placements() if afresh else self._placements).get(token, Placement())

    async def follow_placements(self) -> None:
        self.ledger.apply(lambda tx: cluster_jobs.note_waits(tx, {}))  # An earlier engine may have had another runner.
        while True:
            before, self._placements = self._placements, await self.runner.placements()
            if before or self._placements:
                self._take_in(before)
            await next_beat(TICK)

    def _take_in(self, before: Mapping[str, Placement]) -> None:
        self.ledger.health.trouble("runner", next((p.unknown for p in self._placements.values() if p.unknown), None))
        self.ledger.apply(lambda tx: cluster_jobs.note_waits(tx, self._placements))
        for work in self.ledger.batch.assignments:
            if work.run and before.get(work.run.token) != self._placements.get(work.run.token):
                self._wake(work.id)

    async def end_strays(self) -> None:
        """End the jobs that nothing wants any more, such as a killed engine's check of an issue that was skipped."""
        with contextlib.suppress(TimeoutError, UnavailableError, OSError):  # The next engine tries again.
            async with asyncio.timeout(STRAYS_END_WITHIN):
                strays = cluster_jobs.strays(self.ledger.batch, await self.runner.placements())
                await asyncio.gather(*map(self.runner.end, strays))

    async def follow_memory(self) -> None:
        while True:
            for tick in range(1, MEMORY_EVERY + 1):
                await next_beat(TICK)
                await self._read_disk()
                if tick % MEMORY_EVERY_IF_SHORT == 0 and self._is_short():
                    break
            await self.read_memory()
            if self._is_short():
                self.ledger.advance()

    def _is_short(self) -> bool:
        return any(slots.is_held_back(work) for work in self.ledger.batch.assignments if work.waits_for)

    async def _read_disk(self) -> None:
        if self.ledger.config.worktrees:
            with self.ledger.health.containing("disk"):
                self.ledger.disk = await self.ledger.adapters.worktrees.disk(self.ledger.batch)

    async def read_memory(self) -> None:
        ledger = self.ledger
        if not ledger.mode.watches:  # It starts only the agent that a person asked for.
            return
        ages = {work.run.token: ledger.now() - work.run.started_at for work in ledger.batch.assignments if work.run}
        await self._read_disk()
        with ledger.health.containing("memory"):
            reading = await self.runner.memory(list(ages))
            ledger.room = memory.learn(ledger.room, reading, ages) if reading else None
