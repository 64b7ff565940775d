"""An engine with no terminal, which runs while no pane is open."""

import contextlib
import os
import signal
import subprocess
import sys
import time
from collections.abc import Callable, Mapping
from pathlib import Path

from paneward.core.adapters.storage.lock import AreaLock, Holder
from paneward.core.adapters.storage.workspace import Area
from paneward.core.adapters.system.files import read_end
from paneward.core.model.batch import Batch
from paneward.core.model.errors import UserError
from paneward.core.model.text import tail

MARK = "PANEWARD_IN_BACKGROUND"
"""Holds the id of the process that the new engine takes over from."""
TIMEOUT = 30.0


def is_needed(batch: Batch) -> bool:
    """Whether anything may still happen in the batch."""
    is_live = any(not work.is_final or work.is_in_use for work in batch.assignments)
    return (
        is_live
        or bool(batch.queue.job or batch.hooks or batch.watch)
        or any(p.is_open and p.issue for p in batch.pulls.values())
    )


def log_file(area: Area) -> Path:
    return area.home / "background.log"


def start(area: Area, env: Mapping[str, str]) -> "subprocess.Popen[bytes]":
    """It begins as soon as this process has let go of the area's lock."""
    kept = {name: value for name, value in env.items() if name != "TMUX_PANE"} | {MARK: str(os.getpid())}
    command = [sys.executable, "-P", "-m", "paneward.tui", "run", "--headless", "--area", area.name]
    with log_file(area).open("wb") as log:
        return subprocess.Popen(
            command, cwd=area.root, env=kept, stdin=subprocess.DEVNULL, stdout=log, stderr=log, start_new_session=True
        )


def wait_for_start(area: Area, child: "subprocess.Popen[bytes]") -> None:
    _wait(lambda: bool((holder := AreaLock(area).holder()) and holder.background) or child.poll() is not None)
    if child.poll() not in (None, 0, 1):
        raise UserError(f"the batch could not go on in the background: {tail(read_end(log_file(area), 2000), 1)}")


def has_begun(area: Area) -> bool:
    """Whether an engine runs in the background. One that a closing window has only just started is waited for."""
    is_new = log_file(area).exists() and time.time() - log_file(area).stat().st_mtime < 5
    _wait(lambda: AreaLock(area).holder() is not None, 5 if is_new else 0)
    return (holder := AreaLock(area).holder()) is not None and holder.background


def wait_for_release(area: Area, pid: int) -> None:
    _wait(lambda: (holder := AreaLock(area).holder()) is None or holder.pid not in (0, pid))


def take_over(area: Area, holder: Holder) -> None:
    """End the background engine. Its agents and checks run on, for the next engine to find."""
    with contextlib.suppress(ProcessLookupError):
        os.kill(holder.pid, signal.SIGTERM)
    wait_for_release(area, holder.pid)


def _wait(condition: Callable[[], bool], seconds: float = TIMEOUT) -> None:
    deadline = time.monotonic() + seconds
    while not condition() and time.monotonic() < deadline:
        time.sleep(0.02)
