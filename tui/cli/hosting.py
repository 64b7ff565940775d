"""Having this process be an area's engine: the lock, and leaving on a signal."""

import asyncio
import contextlib
import gc
import os
import shlex
import signal
import sys
import time
from collections.abc import AsyncIterator, Iterator

from paneward.core.adapters.lock import AreaLock, Holder
from paneward.core.adapters.tmux import socket_of
from paneward.core.adapters.workspace import Area
from paneward.core.engine.engine import Engine
from paneward.core.model.errors import UserError
from paneward.core.services import batch_loader
from paneward.core.services.wiring import open_adapters

HEAD_START = 0.2
"""For the first frame, before threads that import libtmux, watchfiles and PyGithub compete with it."""
_RESTORE_TERMINAL = "\x1b[?1000l\x1b[?1003l\x1b[?1006l\x1b[?1004l\x1b[?2004l\x1b[<u\x1b[?1049l\x1b[?25h\x1b[?7h"


def running_engine(area: Area) -> Holder | None:
    """Waits for a command that holds the lock only briefly."""
    deadline = time.monotonic() + 60
    while (holder := AreaLock(area).holder()) and holder.brief and time.monotonic() < deadline:
        time.sleep(0.05)
    return holder


def already_running(area: Area, holder: Holder) -> UserError:
    where = f"process {holder.pid}" + (", headless" if holder.headless else "")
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
def locked(area: Area, *, headless: bool, brief: bool = False) -> Iterator[AreaLock]:
    env, lock = os.environ, AreaLock(area)
    pane = env.get("TMUX_PANE") if env.get("TMUX") else None
    while not lock.acquire(Holder(socket=socket_of(env), pane=pane, headless=headless, brief=brief)):
        if holder := running_engine(area):
            raise already_running(area, holder)
    try:
        yield lock
    finally:
        lock.release()


async def engine_for(area: Area, lock: AreaLock, found: batch_loader.LoadedBatch, *, dispatch: bool = True) -> Engine:
    await batch_loader.record(area, os.environ, found)
    return Engine(
        await open_adapters(area, lock, found.batch, os.environ, found.github), found.batch, dispatch=dispatch
    )


@contextlib.asynccontextmanager
async def until_signalled(engine: Engine, *, has_pane: bool) -> AsyncIterator[None]:
    """Textual's own way out can hang once its terminal is gone, so this saves and leaves at once."""
    modes = None
    if has_pane:
        import termios

        modes = termios.tcgetattr(0)

    def leave(number: int) -> None:
        engine.ledger.save_at_once()
        with contextlib.suppress(Exception):
            if modes:
                os.write(1, _RESTORE_TERMINAL.encode())
                termios.tcsetattr(0, termios.TCSANOW, modes)
            print(
                "paneward has quit; its agents run on, and `paneward` goes on with them",
                file=sys.__stderr__,
                flush=True,
            )
        os._exit(128 + number)

    loop = asyncio.get_running_loop()
    # Under nohup, a hang-up is meant to be ignored.
    numbers = [
        n
        for n in (signal.SIGHUP, signal.SIGTERM, signal.SIGINT)
        if n != signal.SIGHUP or signal.getsignal(n) != signal.SIG_IGN
    ]
    for number in numbers:
        loop.add_signal_handler(number, leave, number)
    loop.call_later(1, gc.freeze)
    loop.call_later(1.1, gc.enable)
    async with engine.running(head_start=HEAD_START * has_pane):
        yield
