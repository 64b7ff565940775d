"""An event loop whose clock jumps to the next timer, so that an hour takes an instant."""

import asyncio
import selectors


class _Skipper(selectors.SelectSelector):
    now = 0.0

    def select(self, timeout=None):
        assert timeout is not None, "every task waits, and no timer is set"
        self.now += timeout
        return []


class VirtualLoop(asyncio.SelectorEventLoop):
    def __init__(self):
        self._skipper = _Skipper()
        super().__init__(self._skipper)
        self._clock_resolution = 1e-6

    def time(self):
        return self._skipper.now
