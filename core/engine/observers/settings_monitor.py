"""Reading paneward.toml again when it changes."""

import asyncio

from paneward.core.config import FILE_NAME, Config
from paneward.core.engine.observers.branch_monitor import BranchMonitor
from paneward.core.model.commands import Answer
from paneward.core.model.errors import UserError
from paneward.core.rules import settings
from paneward.core.rules.lifecycle import budget

EVERY = 1.0


class SettingsMonitor:
    def __init__(self, branches: BranchMonitor) -> None:
        self.branches = branches
        self.ledger = branches.ledger

    async def run(self) -> None:
        ledger, seen = self.ledger, self.ledger.config
        while True:
            await asyncio.sleep(EVERY)
            try:
                config = ledger.adapters.settings.read() or ledger.config
            except UserError as error:
                ledger.health.trouble(
                    FILE_NAME, f"{str(error).removeprefix(FILE_NAME).lstrip(': ')}. The last good settings stay"
                )
                continue
            if config != seen:  # An editor may have emptied the file to write it, so it must stand for a moment.
                seen = config
                await self.branches.look()  # It may have come with a merge by hand.
            elif config == ledger.config:
                ledger.health.trouble(FILE_NAME, None)
            elif why := settings.why_held(ledger.batch):
                ledger.health.trouble(FILE_NAME, why)
            else:
                self._take(config, on_request=False)

    def reload(self) -> Answer:
        self._take(self.ledger.adapters.settings.read() or self.ledger.config, on_request=True)
        return Answer(True, f"{FILE_NAME} is in force as it stands")

    def _take(self, config: Config, *, on_request: bool) -> None:
        self.ledger.adapters.settings.take(config)
        self.ledger.health.trouble(FILE_NAME, None)
        self.ledger.apply(lambda tx: settings.taken(tx, on_request=on_request))
        if self.ledger.mode.watches:  # At once, or a headless run could end with work parked under the old limit.
            self.ledger.apply(budget.enforce)
        self.ledger.advance()
