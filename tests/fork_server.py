"""Starts `paneward` by forking a process that has already imported it, since imports cost more than most commands.

Each command is a process of its own that runs the real `main()`, with its own arguments, folder, environment and
standard streams. But all share one hash seed and one order of imports, and none takes its modules apart at exit.
Tests marked `installed` cover those with the installed script, and `pytest --installed` does so for all.
"""

import atexit
import contextlib
import gc
import importlib
import json
import os
import pkgutil
import select
import signal
import socket
import struct
import subprocess
import sys
import time

LIBRARIES = ("github", "libtmux", "markdown_it", "psutil", "rich.console", "watchfiles", "yaml")
"""Those that paneward imports late, and most journeys need."""
NUMBER = struct.Struct("i")


class ForkServer:
    def __init__(self):
        self.requests, theirs = socket.socketpair()
        with theirs:
            self.process = subprocess.Popen(
                [sys.executable, "-P", __file__],
                env={"LANG": "C.UTF-8"},
                stdin=theirs,
                stdout=subprocess.DEVNULL,
                start_new_session=True,
            )

    def start(self, argv, cwd, env, stdout, stderr):
        """`stdout` and `stderr` are file descriptors."""
        ours, theirs = socket.socketpair()
        with theirs:
            socket.send_fds(self.requests, [b"."], [theirs.fileno(), stdout, stderr])
        ours.sendall(json.dumps([argv, str(cwd), env], default=os.fspath).encode() + b"\n")
        return Forked(argv, ours)

    def run(self, argv, cwd, env, timeout):
        """As `subprocess.run` with `capture_output` and `text`."""
        (out, out_end), (err, err_end) = os.pipe(), os.pipe()
        child = self.start(argv, cwd, env, out_end, err_end)
        os.close(out_end), os.close(err_end)
        said, unread, deadline = {out: b"", err: b""}, [out, err], time.monotonic() + timeout
        try:
            while unread:
                if not (ready := select.select(unread, [], [], max(deadline - time.monotonic(), 0))[0]):
                    raise subprocess.TimeoutExpired(argv, timeout, said[out], said[err])
                for pipe in ready:
                    said[pipe] += (part := os.read(pipe, 65536))
                    if not part:
                        unread.remove(pipe)
            child.wait(max(deadline - time.monotonic(), 0))
        finally:
            child.kill(), child.wait()
            os.close(out), os.close(err)
        return subprocess.CompletedProcess(argv, child.returncode, said[out].decode(), said[err].decode())

    def close(self):
        self.requests.close()
        self.process.wait()


class Forked:
    """What tests use of `subprocess.Popen`. The server sends the process id, and later the exit status."""

    def __init__(self, argv, replies):
        self.args = argv
        self.returncode = None
        self._replies = replies
        self.pid = self._receive()

    def _receive(self):
        reply = self._replies.recv(NUMBER.size, socket.MSG_WAITALL)
        assert reply, "the fork server has died; see the captured stderr, or run `pytest --installed`"
        return NUMBER.unpack(reply)[0]

    def wait(self, timeout=None):
        if self.returncode is None:
            if not select.select([self._replies], [], [], timeout)[0]:
                raise subprocess.TimeoutExpired(self.args, timeout)
            self.returncode = self._receive()
            self._replies.close()
        return self.returncode

    def poll(self):
        with contextlib.suppress(subprocess.TimeoutExpired):
            return self.wait(0)

    def send_signal(self, number):
        if self.poll() is None:
            with contextlib.suppress(ProcessLookupError):
                os.kill(self.pid, number)

    def terminate(self):
        self.send_signal(signal.SIGTERM)

    def kill(self):
        self.send_signal(signal.SIGKILL)


def _import_all():
    for package in ("paneward.core", "paneward.tui.cli", "paneward.tui.report"):
        for module in pkgutil.walk_packages(importlib.import_module(package).__path__, f"{package}."):
            importlib.import_module(module.name)
    for name in LIBRARIES:
        importlib.import_module(name)
    sys.modules["psutil"].sensors_battery = lambda: None  # The developer's own would add warnings.


def _serve():
    """Fork for each request. Returns only in a child, with what that is to run."""
    requests, running = socket.socket(fileno=sys.stdin.fileno()), {}

    def report_exits():
        while running and (ended := os.waitpid(-1, os.WNOHANG))[0]:
            with running.pop(ended[0]) as replies, contextlib.suppress(OSError):
                replies.send(NUMBER.pack(os.waitstatus_to_exitcode(ended[1])))

    wake_up, woken = socket.socketpair()
    wake_up.setblocking(False)
    signal.set_wakeup_fd(wake_up.fileno())
    signal.signal(signal.SIGCHLD, lambda *_: None)
    while True:
        if woken in select.select([requests, woken], [], [])[0]:
            woken.recv(4096)
            report_exits()
            continue
        if not (descriptors := socket.recv_fds(requests, 1, 3)[1]):  # The tests have ended, or were killed.
            for pid in running:
                os.kill(pid, signal.SIGKILL)
            os._exit(0)
        replies, streams = socket.socket(fileno=descriptors[0]), descriptors[1:]
        with replies.makefile("rb") as lines:
            order = json.loads(lines.readline())
        if (pid := os.fork()) == 0:
            signal.set_wakeup_fd(-1)
            signal.signal(signal.SIGCHLD, signal.SIG_DFL)
            requests.detach()
            for inherited in (wake_up, woken, replies, *running.values()):
                inherited.close()
            return *order, streams
        running[pid] = replies
        replies.send(NUMBER.pack(pid))
        for stream in streams:
            os.close(stream)


def _become(argv, cwd, env, streams):
    for target, stream in enumerate([os.open(os.devnull, os.O_RDONLY), *streams]):
        os.dup2(stream, target)
        os.close(stream)
    os.chdir(cwd)
    os.environ.clear()
    os.environ.update(env)
    time.tzset()
    sys.argv = argv


def _run_main():
    """Exit as usual, by joining threads and running exit handlers, up to the slow part: freeing every module."""
    from paneward.tui.cli.main import main

    status = 1

    @atexit.register  # The first to be registered runs last.
    def leave():
        sys.stdout.flush(), sys.stderr.flush()
        os._exit(status)

    try:
        main()
    except SystemExit as end:
        status = end.code if isinstance(end.code, int) else int(end.code is not None)
        raise


if __name__ == "__main__":
    gc.disable()
    _import_all()
    gc.freeze()
    _become(*_serve())
    _run_main()
