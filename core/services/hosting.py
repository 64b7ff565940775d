"""Taking an area's lock, and making its engine in this process."""

import contextlib
import os
import shlex
import time
from collections.abc import Iterator

from paneward.core.adapters.storage.lock import AreaLock, Holder
from paneward.core.adapters.storage.workspace import Area
from paneward.core.adapters.tmux.server import socket_of
from paneward.core.client import EngineHost
from paneward.core.engine.engine import Engine
from paneward.core.engine.modes import Mode
from paneward.core.model.errors import UserError
from paneward.core.model.text import joined
from paneward.core.services import batch_loader
from paneward.core.services.batch_loader import LoadedBatch
from paneward.core.services.wiring import open_adapters


def running_engine(area: Area) -> Holder | None:
    """Who holds the area's lock, after waiting for any command that holds it only briefly."""
    deadline = time.monotonic() + 60
    while (holder := AreaLock(area).holder()) and holder.brief and time.monotonic() < deadline:
        time.sleep(0.05)
    return holder


def already_running(area: Area, holder: Holder) -> UserError:
    how = "in the background" if holder.background else holder.headless and "headless"
    where = joined([f"process {holder.pid}", how], ", ")
    if holder.pane and holder.socket:
        where += f", in tmux pane {holder.pane}: tmux -S {shlex.quote(holder.socket)} attach -t {holder.pane}"
    return UserError(
        f"the area {area.name} is already running ({where}); steer it with `paneward status`, `add` or `stop`, "
        "or use --area NAME to run beside it"
    )


def state_stamp(area: Area) -> tuple[int, int] | None:
    with contextlib.suppress(FileNotFoundError):
        return (info := area.state_file.stat()).st_ino, info.st_mtime_ns
    return None


@contextlib.contextmanager
def locked(area: Area, *, headless: bool, brief: bool = False, background: bool = False) -> Iterator[AreaLock]:
    env, lock = os.environ, AreaLock(area)
    pane = env.get("TMUX_PANE") if env.get("TMUX") else None
    while not lock.acquire(
        Holder(socket=socket_of(env), pane=pane, headless=headless, brief=brief, background=background)
    ):
        if holder := running_engine(area):
            raise already_running(area, holder)
    try:
        yield lock
    finally:
        lock.release()


async def open_engine(area: Area, lock: AreaLock, loaded: LoadedBatch, mode: Mode | None = None) -> EngineHost:
    await batch_loader.record(area, os.environ, loaded)
    adapters = await open_adapters(area, lock, loaded.batch, os.environ, loaded.forge)
    return Engine(adapters, loaded.batch, mode or Mode())
