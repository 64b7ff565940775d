"""Reading paneward.toml again when it changes."""

import asyncio

from paneward.core.config import FILE_NAME, Config
from paneward.core.engine.observers.branch_monitor import BranchMonitor
from paneward.core.engine.waiting import next_beat
from paneward.core.model.commands import Answer
from paneward.core.model.errors import UserError
from paneward.core.rules import settings
from paneward.core.rules.lifecycle import budget

EVERY = 1.0


class SettingsMonitor:
    def __init__(self, branches: BranchMonitor) -> None:
        self.branches = branches
        self.ledger = branches.ledger
        self._seen = self.ledger.config
        self._one_at_a_time = asyncio.Lock()

    async def run(self) -> None:
        while True:
            await next_beat(EVERY)
            await self.catch_up()

    async def catch_up(self) -> None:
        """Take the file as it is now, if that may be done. A verdict of the checks waits for this."""
        async with self._one_at_a_time:
            try:
                # An editor may have emptied the file to write it, so it must stand for a moment.
                while (config := self.ledger.adapters.settings.read() or self.ledger.config) != self._seen:
                    self._seen = config
                    if config != self.ledger.config:
                        await self.branches.look()  # It may have come with a merge by hand.
                        await asyncio.sleep(EVERY)
            except UserError as error:
                why = str(error).removeprefix(FILE_NAME).lstrip(": ")
                self.ledger.health.trouble(FILE_NAME, f"{why}. The last good settings stay")
                return
            if config == self.ledger.config:
                self.ledger.health.trouble(FILE_NAME, None)
            else:
                await self._consider(config)

    async def _consider(self, config: Config) -> None:
        port = self.ledger.adapters.settings
        is_from_git = await port.is_from_git()
        if why := settings.why_held(self.ledger.batch, is_from_git=is_from_git):
            self.ledger.health.trouble(FILE_NAME, why)
        elif port.read() == config:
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
