"""Noticing signal files and commands the moment that they are written."""

import asyncio
import os
import threading
from collections.abc import Callable

from paneward.core.adapters.storage import clean_guard
from paneward.core.adapters.storage.launch_files import LaunchFiles
from paneward.core.adapters.storage.workspace import Area
from paneward.core.adapters.system import inotify
from paneward.core.adapters.system.threads import in_thread

STEP_MS = 15
"""The time that a writer gets to finish. watchfiles' defaults take 80 ms, and 1.6 s while other files appear."""
SUFFIXES = (".exit", ".command")


class FolderWatcher:
    """Only a fast path. It misses what was there before it, so the engine also looks each second."""

    def __init__(self, area: Area) -> None:
        self.area = area
        self._replaced = asyncio.Event()

    async def watch(self, on_change: Callable[[], None]) -> None:
        """Returns after `restore_folders` found a folder replaced, since a watch does not survive that."""
        self._replaced.clear()
        self._make_folders()
        following = asyncio.create_task(self._follow(on_change))
        following.add_done_callback(lambda _: self._replaced.set())
        try:
            await self._replaced.wait()
        finally:
            following.cancel()
            await asyncio.wait([following])
        if not following.cancelled():
            following.result()

    async def _follow(self, on_change: Callable[[], None]) -> None:
        # watchfiles polls if it is asked to, and on WSL, whose Windows drives send no events.
        may_poll = os.environ.get("WATCHFILES_FORCE_POLLING") or "microsoft" in os.uname().release.lower()
        if may_poll or (descriptor := inotify.subscribe([self.area.signals, self.area.inbox])) is None:
            return await self._follow_in_thread(on_change)
        try:
            while True:
                await inotify.written(descriptor, SUFFIXES)
                await asyncio.sleep(STEP_MS / 1000)
                on_change()
        finally:
            os.close(descriptor)

    async def _follow_in_thread(self, on_change: Callable[[], None]) -> None:
        loop, stop, ended = asyncio.get_running_loop(), threading.Event(), threading.Event()

        def run() -> None:
            import watchfiles

            try:
                for _ in watchfiles.watch(
                    self.area.signals,
                    self.area.inbox,
                    watch_filter=lambda _change, path: path.endswith(SUFFIXES),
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
        self._replaced.set()
        return True

    def _make_folders(self) -> None:
        for folder in (self.area.signals, self.area.inbox, LaunchFiles(self.area).folder):
            folder.mkdir(parents=True, exist_ok=True)
        clean_guard.guard(self.area)
