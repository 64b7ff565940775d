"""When this machine last started."""

import contextlib


def booted_at() -> float:
    """The time of the last boot. In a container it is the container's start, which no process outlives either."""
    import psutil

    with contextlib.suppress(psutil.Error):
        return max(psutil.boot_time(), psutil.Process(1).create_time())
    return psutil.boot_time()
