"""Running an engine in this process until it ends or a signal arrives."""

import asyncio
import contextlib
import gc
import os
import signal
import sys
import threading
from collections.abc import AsyncIterator, Callable

from paneward.core.client import EngineHost
from paneward.tui.cli.printer import printer

HEAD_START = 0.2
"""For the first frame, before threads that import libtmux, watchfiles and PyGithub compete with it."""
_RESTORE_TERMINAL = "\x1b[?1000l\x1b[?1003l\x1b[?1006l\x1b[?1004l\x1b[?2004l\x1b[<u\x1b[?1049l\x1b[?25h\x1b[?7h"


@contextlib.asynccontextmanager
async def until_signalled(
    engine: EngineHost, *, has_pane: bool, on_hang_up: Callable[[], object] = lambda: None
) -> AsyncIterator[None]:
    """Run the engine. On a signal, save and exit at once: Textual's own way out can hang once its terminal is gone."""
    modes = None
    if has_pane:
        import termios

        modes = termios.tcgetattr(0)

    def say_goodbye() -> None:
        with contextlib.suppress(Exception):
            if modes:
                os.write(1, _RESTORE_TERMINAL.encode())
                termios.tcsetattr(0, termios.TCSANOW, modes)
            printer.wait()
            print(
                "paneward has quit; its agents run on, and `paneward` goes on with them",
                file=sys.__stderr__,
                flush=True,
            )

    def leave(number: int) -> None:
        engine.save_at_once()
        if number == signal.SIGHUP:
            with contextlib.suppress(OSError):
                on_hang_up()
        goodbye = threading.Thread(target=say_goodbye, daemon=True)
        goodbye.start()
        goodbye.join(1)  # Nothing may be reading.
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
    async with engine.running(head_start=(HEAD_START if has_pane else 0)):
        yield
    if not has_pane:  # What is still to be printed may wait for a reader, with no event loop to take a signal.
        for number in numbers:
            loop.remove_signal_handler(number)
