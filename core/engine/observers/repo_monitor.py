"""Naming what has happened to git's shared settings and the stash while agents ran."""

from paneward.core.engine.ledger import Ledger
from paneward.core.engine.waiting import next_beat
from paneward.core.rules import settings

EVERY = 3.0


class RepoMonitor:
    def __init__(self, ledger: Ledger) -> None:
        self.ledger = ledger

    async def run(self) -> None:
        while True:
            await self.look()
            await next_beat(EVERY)

    async def look(self) -> None:
        """Each job begins with this, so that none commits with settings that an agent has just changed."""
        ledger, batch = self.ledger, self.ledger.batch
        if not ledger.config.worktrees:
            return
        agents_run = batch.queue.job is not None or any(
            work.job or work.run or work.session.terminations for work in batch.assignments
        )
        notices = await ledger.adapters.shared_git.look(batch, agents_run=agents_run)
        if notices != ledger.batch.notices:
            ledger.apply(lambda tx: settings.noticed(tx, notices))

    async def accept(self) -> None:
        await self.look()
        self.ledger.adapters.shared_git.accept()
        await self.look()
