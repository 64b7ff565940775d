"""A program on a pseudo-terminal, with the time at which its output arrives."""

import fcntl
import os
import re
import select
import struct
import subprocess
import termios
import threading
import time

_ESCAPE = re.compile(r"\x1b\[[0-?]*[ -/]*[@-~]")


class Terminal:
    def __init__(self, project, command, size=(200, 50), env=None):
        self.master, slave = os.openpty()
        fcntl.ioctl(slave, termios.TIOCSWINSZ, struct.pack("HHHH", size[1], size[0], 0, 0))
        self.chunks = []
        self.arrived = threading.Condition()
        self.began = time.perf_counter()
        streams = {"stdin": slave, "stdout": slave, "stderr": slave}
        self.child = subprocess.Popen(command, cwd=project.root, env={**project.env, **(env or {})}, **streams)
        project.children.append(self.child)
        os.close(slave)
        threading.Thread(target=self._read, daemon=True).start()

    def _read(self):
        try:
            while select.select([self.master], [], []) and (data := os.read(self.master, 1 << 16)):
                with self.arrived:
                    self.chunks.append((time.perf_counter(), data))
                    self.arrived.notify_all()
        except OSError:
            os.close(self.master)

    def forget(self):
        """Drop the output so far. Returns the time, to measure from."""
        with self.arrived:
            self.chunks.clear()
        return time.perf_counter()

    def when(self, pattern, timeout=60):
        """The time at which the output since `forget` first matched."""
        text, read = "", 0
        with self.arrived:
            while True:
                for at, data in self.chunks[read:]:
                    text += _ESCAPE.sub("", re.sub(r"\x1b\[\d+;\d+H", "\n", data.decode(errors="ignore")))
                    if re.search(pattern, text):
                        return at
                read = len(self.chunks)
                assert self.arrived.wait(timeout), f"{pattern} never showed in: {text[-2000:]}"

    def press(self, key):
        os.write(self.master, key.encode())

    def close(self):
        self.child.kill()
        self.child.wait()


def pane(project, *words, size=(200, 50)):
    """The real pane, with its agents on the project's tmux server."""
    if not project.panes():
        project.tmux("new-session", "-d", "sleep 3600")
    return Terminal(project, [*project.command, "run", *words], size, {"TMUX": f"{project.socket},0,0"})
