"""Printing from a thread, so that a reader that stops reading holds up nothing else."""

import atexit
import contextlib
import threading
from collections import deque

import click

MOST_WAITING = 10_000
"""Lines kept for a reader that lags. Beyond that the oldest go."""


class Printer:
    def __init__(self) -> None:
        self._lines: deque[tuple[str, bool]] = deque(maxlen=MOST_WAITING)
        self._left_out = 0
        self._is_printing = False
        self._changed = threading.Condition()
        self._thread: threading.Thread | None = None

    def add(self, line: str, *, err: bool) -> None:
        """Never blocks."""
        with self._changed:
            self._left_out += len(self._lines) == self._lines.maxlen
            self._lines.append((line, err))
            self._changed.notify_all()
            if self._thread is None:
                self._thread = threading.Thread(target=self._run, name="printer", daemon=True)
                self._thread.start()
                atexit.register(self.wait)

    def wait(self) -> None:
        """Returns once all lines are printed."""
        with self._changed:
            self._changed.wait_for(lambda: not (self._lines or self._is_printing))

    def _run(self) -> None:
        while True:
            with self._changed:
                self._is_printing = False
                self._changed.notify_all()
                self._changed.wait_for(lambda: self._lines)
                (line, err), left_out = self._lines.popleft(), self._left_out
                self._is_printing, self._left_out = True, 0
            if left_out:
                line = f"({left_out:,} lines left out while nothing read them; `paneward logs ID` has all)\n{line}"
            with contextlib.suppress(OSError, ValueError):  # A reader that has gone must not stop the batch.
                click.echo(line, err=err)


printer = Printer()
