"""A suspension uses up no timeout."""

import asyncio

import pytest

from paneward.core.deadlines import awake_timeout
from tests.simulation.loop import VirtualLoop


@pytest.mark.parametrize(
    ("seconds", "suspended_at", "expires_at"),
    [(10, None, 10), (0.25, None, 0.25), (10, 3.5, 1010.5), (10, 9.5, 1010.5), (0.25, 0.125, 1000.375)],
)
def test_only_time_awake_counts(seconds, suspended_at, expires_at):
    def suspend():
        loop._skipper.now += 1000

    async def hang():
        if suspended_at:
            loop.call_at(suspended_at, suspend)
        async with awake_timeout(seconds):
            await asyncio.sleep(5000)

    with asyncio.Runner(loop_factory=VirtualLoop) as runner, pytest.raises(TimeoutError):
        loop = runner.get_loop()
        runner.run(hang())
    assert loop.time() == pytest.approx(expires_at)
