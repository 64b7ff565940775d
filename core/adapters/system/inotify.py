"""Linux's file events, read by the event loop. Unlike a thread of watchfiles, they cost nothing while none comes."""

import asyncio
import contextlib
import os
import sys
from collections.abc import Iterable
from pathlib import Path

_CLOSE_WRITE, _MOVED_TO, _CREATE = 0x8, 0x80, 0x100


def subscribe(folders: Iterable[Path]) -> int | None:
    """A descriptor for the files that are written in these folders; None on another system, or at the user's limit."""
    if sys.platform != "linux":
        return None
    try:
        import ctypes

        libc = ctypes.CDLL(None)
        descriptor: int = libc.inotify_init1(os.O_NONBLOCK | os.O_CLOEXEC)
    except (ImportError, OSError, AttributeError):  # A build of Python without ctypes, or a static one.
        return None
    if descriptor < 0:
        return None
    if all(
        libc.inotify_add_watch(descriptor, bytes(each), _CLOSE_WRITE | _MOVED_TO | _CREATE) >= 0 for each in folders
    ):
        return descriptor
    os.close(descriptor)
    return None


async def written(descriptor: int, suffixes: tuple[str, ...]) -> None:
    """Wait until a file whose name ends in one of these has been written."""
    loop, found = asyncio.get_running_loop(), asyncio.Event()

    def read() -> None:
        with contextlib.suppress(BlockingIOError):
            events = os.read(descriptor, 1 << 16)
            if any(f"{suffix}\0".encode() in events for suffix in suffixes):  # Each event ends in its name and a NUL.
                found.set()

    loop.add_reader(descriptor, read)
    try:
        await found.wait()
    finally:
        loop.remove_reader(descriptor)
