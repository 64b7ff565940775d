"""Saving what running agents have printed, since a reboot or a dead tmux server takes their panes with it."""

import asyncio
import contextlib
from collections.abc import Mapping
from functools import partial

from paneward.core.engine.workers import WorkerKey, WorkerKind, Workers
from paneward.core.model.activity import Run
from paneward.core.model.errors import UnavailableError

SAVE_EVERY = 5.0
"""Seconds between saves. Each is of one agent, so that fifty cost no more than one."""
LINES = 2000
PART = "transcripts"
_KEY = WorkerKey(WorkerKind.PART, PART)


class TranscriptSaver:
    def __init__(self, workers: Workers) -> None:
        self.workers = workers
        self.ledger = workers.ledger
        self._waiting: dict[str, None] = {}
        """Whose screen has changed since it was saved, in the order of their turns."""
        self._due = 0.0

    def changed(self, subject: str) -> None:
        self._waiting[subject] = None

    def tick(self, with_pane: Mapping[str, Run], clock: float) -> None:
        """Save the next transcript if that is due. `with_pane` has the runs whose pane was seen just now."""
        if clock < self._due or _KEY in self.workers:
            return
        self._waiting = {subject: None for subject in self._waiting if subject in with_pane}
        if subject := next(iter(self._waiting), None):
            del self._waiting[subject]
            self._due = clock + SAVE_EVERY
            self.workers.start(_KEY, partial(self._save, subject, with_pane[subject]))

    async def _save(self, subject: str, run: Run) -> None:
        adapters = self.ledger.adapters
        # The pane reader already shows a silent tmux, and the saver a full disk.
        with self.ledger.health.containing(PART), contextlib.suppress(UnavailableError, OSError):
            async with asyncio.timeout(3 * SAVE_EVERY):
                text = await adapters.terminal.scrollback(run, LINES)
            now = self.ledger.batch.assignment(subject).run
            if text and now and now.token == run.token:
                adapters.store.keep_scrollback(subject, run.token, text)
