"""Following what running agents use, from their own records."""

from paneward.core.engine.ledger import Ledger
from paneward.core.engine.waiting import next_beat
from paneward.core.model.assignment import Assignment
from paneward.core.rules.lifecycle import budget
from paneward.core.rules.transaction import Transaction

EVERY = 5.0


class UsageMonitor:
    def __init__(self, ledger: Ledger) -> None:
        self.ledger = ledger
        self._last_run: dict[str, Assignment] = {}
        """Each one as it was while its last agent ran. A retry forgets the session before that agent is dead."""
        ledger.on_commit.append(self._follow)

    def _follow(self, tx: Transaction) -> None:
        self._last_run |= {old.id: old for old, new in tx.changes() if old and old.run and not new.run}

    async def run(self) -> None:
        while True:
            await next_beat(1 if self.ledger.config.budget.limits_cost else EVERY)
            for work in self.ledger.batch.assignments:
                if work.run:
                    await self._read(work)

    async def read_last(self, subject: str) -> None:
        """Take the final figures of an agent that has ended."""
        await self._read(self._last_run.pop(subject, self.ledger.batch.assignment(subject)))
        work = self.ledger.batch.assignment(subject)
        if work.spending.first_run is None and work.spending.sessions:
            self.ledger.apply(lambda tx: tx.put(work.but(spending=work.spending.but(first_run=work.spending.total))))

    async def _read(self, work: Assignment) -> None:
        ledger, agent = self.ledger, work.session.agent
        if agent is None:
            return
        with ledger.health.containing("reading usage"):  # Records that cannot be read must not hold up the work.
            report = await ledger.adapters.agents.usage(agent, work)
            now = ledger.batch.get(work.id)
            if report and isinstance(now, Assignment) and now.spending.sessions.get(report.session) != report.total:
                ledger.apply(lambda tx: budget.record(tx, tx.current(work), agent, report))
                ledger.apply(budget.enforce)
