"""Keeping the machine awake while work is live."""

import asyncio
from collections.abc import Callable

from paneward.core.engine.ledger import Ledger
from paneward.core.model.battery import cannot_stay_awake
from paneward.core.model.errors import UnavailableError

EVERY = 5.0
TRY_AGAIN = 60.0


class SleepGuard:
    def __init__(self, ledger: Ledger, is_needed: Callable[[], bool]) -> None:
        self._power = ledger.adapters.power
        self._health = ledger.health
        self._is_needed = is_needed

    async def run(self) -> None:
        while True:
            if self._is_needed():
                async with asyncio.TaskGroup() as group:
                    hold = group.create_task(self._hold())
                    while self._is_needed():
                        battery = self._power.battery()
                        self._health.trouble("power", battery.warning if battery else None)
                        await asyncio.sleep(EVERY)
                    await asyncio.sleep(EVERY)  # An idle laptop may sleep at once, with the results not yet sent.
                    hold.cancel()
                self._health.trouble("power", None)
                self._health.trouble("sleep", None)
            else:
                await asyncio.sleep(EVERY)

    async def _hold(self) -> None:
        while True:
            recovery = asyncio.get_running_loop().call_later(EVERY, self._health.trouble, "sleep", None)
            try:
                await self._power.stay_awake()
            except UnavailableError as error:
                if self._power.battery():  # A server or a container often has no inhibitor, and needs none.
                    self._health.trouble("sleep", cannot_stay_awake(error))
            finally:
                recovery.cancel()
            await asyncio.sleep(TRY_AGAIN)
