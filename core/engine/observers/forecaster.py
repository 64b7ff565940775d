"""Keeping the forecast of conflicts up to date, at a cost that does not grow with the batch."""

import asyncio
import contextlib

from paneward.core.engine.ledger import Ledger
from paneward.core.model.errors import RefusedError, UnavailableError
from paneward.core.rules.merging import forecast

SHORTEST_GAP = 2.0
GAP_PER_WORKTREE = 0.25
"""One running agent's worktree is read after each gap, in turn. The more there are, the longer the gap."""


class Forecaster:
    def __init__(self, ledger: Ledger) -> None:
        self.ledger = ledger
        self._turns = 0

    async def run(self) -> None:
        while True:
            running = [issue for issue in forecast.covered(self.ledger.batch) if issue.is_watched]
            await asyncio.sleep(max(SHORTEST_GAP, GAP_PER_WORKTREE * len(running)))
            self._turns += 1
            if self.ledger.batch.queue.job is None:  # While the base moves, its answer would be stale at once.
                await self._update(running[self._turns % len(running)].id if running else None)

    async def _update(self, due: str | None) -> None:
        port, issues = self.ledger.adapters.forecast, forecast.covered(self.ledger.batch)
        # It is only advice, and a worktree that an agent is changing can fail to be read.
        with contextlib.suppress(UnavailableError, RefusedError, OSError):
            for issue in issues:
                if issue.id == due or (issue.is_final and not issue.phase):
                    await port.read(issue, with_edits=issue.id == due)
            clashes = await port.clashes(forecast.with_landed_heads(self.ledger.batch, issues))
            if clashes != self.ledger.batch.forecast:
                self.ledger.apply(lambda tx: tx.change(forecast=clashes))
