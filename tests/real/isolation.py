"""The real agents run only where nothing but this run's own loopback can be reached."""

import fcntl
import os
import shutil
import socket
import struct
import subprocess
import sys
from pathlib import Path

import psutil

OUTSIDE = "PANEWARD_OUTER_NETWORK"
SIOCSIFFLAGS, IFF_UP = 0x8914, 1


def _network():
    return str(Path("/proc/self/ns/net").readlink())


def is_isolated():
    if OUTSIDE not in os.environ or os.environ[OUTSIDE] == _network():
        return False
    return all(name == "lo" or not stats.isup for name, stats in psutil.net_if_stats().items())


def isolate():
    """Starts this process again as root, with a network and mounts of its own, if the system allows that."""
    sudo = [] if os.getuid() == 0 else ["sudo", "--preserve-env", "env", f"PATH={os.environ['PATH']}"]
    unshare = [*sudo, "unshare", "--net", "--mount"]
    if is_isolated():
        with socket.socket() as any_socket:
            fcntl.ioctl(any_socket, SIOCSIFFLAGS, struct.pack("16sH22x", b"lo", IFF_UP))
    elif OUTSIDE not in os.environ and shutil.which(unshare[0]) and subprocess.run([*unshare, "true"]).returncode == 0:
        os.execvpe(unshare[0], [*unshare, sys.executable, *sys.orig_argv[1:]], {**os.environ, OUTSIDE: _network()})
