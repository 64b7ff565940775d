"""Noticing signal files and commands the moment that they are written."""

import asyncio
import threading
from collections.abc import Callable

from paneward.core.adapters.storage import clean_guard
from paneward.core.adapters.storage.launch_files import LaunchFiles
from paneward.core.adapters.storage.workspace import Area
from paneward.core.adapters.system.threads import in_thread

STEP_MS = 15
"""watchfiles looks at its queue this often. Its defaults take 80 ms, and 1.6 s while other files appear."""


class FolderWatcher:
    """Only a fast path. It misses what was there before it, so the engine also looks each second."""

    def __init__(self, area: Area) -> None:
        self.area = area
        self._stop = threading.Event()

    async def watch(self, on_change: Callable[[], None]) -> None:
        """Returns after `restore_folders` found a folder replaced, since a watch does not survive that."""
        loop = asyncio.get_running_loop()
        stop = self._stop = threading.Event()
        ended = threading.Event()
        self._make_folders()

        def run() -> None:
            import watchfiles

            try:
                for _ in watchfiles.watch(
                    self.area.signals,
                    self.area.inbox,
                    watch_filter=lambda _change, path: path.endswith((".exit", ".command")),
                    step=STEP_MS,
                    debounce=2 * STEP_MS,
                    recursive=False,
                    stop_event=stop,
                ):
                    loop.call_soon_threadsafe(on_change)
            finally:
                ended.set()

        try:
            await in_thread(run, "watcher")
        finally:
            stop.set()
            ended.wait(1)  # Python aborts if it exits while the thread is in watchfiles' native code.

    def restore_folders(self) -> bool:
        """Returns whether the folders, and so the state file, had been deleted."""
        if self.area.state_file.exists() and self.area.inbox.exists():
            return False
        self._make_folders()
        self._stop.set()
        return True

    def _make_folders(self) -> None:
        for folder in (self.area.signals, self.area.inbox, LaunchFiles(self.area).folder):
            folder.mkdir(parents=True, exist_ok=True)
        clean_guard.guard(self.area)
