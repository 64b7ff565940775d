"""Noticing what a person does with git to finished work and to the base."""

import asyncio

from paneward.core.engine.ledger import Ledger
from paneward.core.rules.merging import failures, history, readiness

EVERY = 3.0


class BranchMonitor:
    def __init__(self, ledger: Ledger) -> None:
        self.ledger = ledger

    async def run(self) -> None:
        while True:
            await self.look()
            batch = self.ledger.batch
            fetches = batch.has_remote_base and (batch.opens_pulls or batch.queue.red_base)
            await asyncio.sleep(self.ledger.config.poll if fetches else EVERY)

    async def look(self) -> None:
        ledger, base = self.ledger, self.ledger.adapters.base
        if ledger.batch.queue.red_base:
            tip = await base.tip()
            ledger.apply(lambda tx: failures.forget_red_base(tx, unless=tip))
        queue = ledger.batch.queue
        if issues := readiness.to_survey(ledger.batch):
            survey = await base.survey(issues)
            if ledger.batch.queue is queue:  # Or else it may have moved the base after that was read.
                ledger.apply(lambda tx: history.take_survey(tx, survey))
