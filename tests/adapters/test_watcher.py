"""Both ways of hearing of a file: Linux's own events, and watchfiles where there are none."""

import asyncio
import shutil

import pytest

from paneward.core.adapters.storage.watcher import FolderWatcher
from paneward.core.adapters.storage.workspace import Area
from paneward.core.adapters.system import inotify
from paneward.core.adapters.system.files import write_atomically
from paneward.core.config import Config


@pytest.fixture(params=["inotify", "watchfiles", "polling"])
def area(request, tmp_path, monkeypatch):
    if request.param == "watchfiles":
        monkeypatch.setattr(inotify, "subscribe", lambda _folders: None)
    if request.param == "polling":
        monkeypatch.setenv("WATCHFILES_FORCE_POLLING", "1")
        monkeypatch.delattr(inotify, "subscribe")
    return Area(tmp_path, "main", Config())


async def hears(watcher, write):
    """Returns the watch, which runs on. It misses what comes before it has begun, so that is written again."""
    heard = asyncio.Event()
    watch = asyncio.create_task(watcher.watch(heard.set))
    while not heard.is_set():
        await asyncio.sleep(0.05)
        assert not watch.done(), watch.result()
        write()
    return watch


def test_a_signal_and_a_command_are_heard_also_once_the_folders_were_replaced(area):
    async def run():
        watcher = FolderWatcher(area)
        watch = await hears(watcher, lambda: area.signal_file("1").write_text("ok"))
        shutil.rmtree(area.root / ".workspace")
        assert watcher.restore_folders()
        await watch
        watch = await hears(watcher, lambda: write_atomically(area.inbox / "1.command", b"{}"))
        watch.cancel()
        await asyncio.wait([watch])
        assert asyncio.all_tasks() == {asyncio.current_task()}

    asyncio.run(run())


def test_a_watch_that_fails_says_so(tmp_path, monkeypatch):
    def refuse(_folders):
        raise OSError("no more watches")

    monkeypatch.setattr(inotify, "subscribe", refuse)
    with pytest.raises(OSError, match="no more watches"):
        asyncio.run(FolderWatcher(Area(tmp_path, "main", Config())).watch(lambda: None))
