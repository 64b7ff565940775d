"""Saying what the merge queue does while a command waits for it."""

import contextlib
import threading
from collections.abc import Iterator

from paneward.core.adapters.storage.store import FileStore
from paneward.core.adapters.storage.workspace import Area
from paneward.core.adapters.system.files import stamp
from paneward.core.model.errors import UserError
from paneward.core.model.merge_queue import Check
from paneward.core.views.merges import queue_line
from paneward.tui.cli.common import say

EVERY = 0.2


@contextlib.contextmanager
def following_the_queue(area: Area) -> Iterator[None]:
    """It reads the state file, so it makes no difference which process runs the engine."""
    done = threading.Event()

    def follow() -> None:
        read, said = "", ""
        while not done.wait(EVERY):
            with contextlib.suppress(OSError, UserError):
                if read != (read := stamp(area.state_file.stat())) and (batch := FileStore(area).load()):
                    job = batch.queue.job
                    if isinstance(job, Check) and job.token != said:
                        say(f"merge queue: {queue_line(batch, area.config)}", err=True)
                        said = job.token

    thread = threading.Thread(target=follow, name="progress", daemon=True)
    thread.start()
    try:
        yield
    finally:
        done.set()
        thread.join()
