"""Runs `srun`, and cancels its job if srun ends first. A script on the standard library alone, so that it starts fast.

slurm_keeper.py RECORD NAME SRUN...

It needs no engine. Slurm itself lets the job of a killed srun run on, and a waiting srun can outlive its terminal.
"""

import contextlib
import os
import re
import signal
import subprocess
import sys
from pathlib import Path

NO_STATUS = 1


def keep(record: Path, name: str, srun: list[str]) -> int:
    """Returns the exit status that the node recorded."""
    with record.open("a", encoding="utf-8") as file:
        file.write(f"keeper {os.getpid()}\n")
    for keyboard in (signal.SIGINT, signal.SIGQUIT):  # Unlike SIG_IGN, a handler is not inherited.
        signal.signal(keyboard, lambda *_: None)
    child = subprocess.Popen(srun)
    for ending in (signal.SIGHUP, signal.SIGTERM):
        signal.signal(ending, lambda *_: child.kill())
    is_clean = child.wait() == 0
    status = re.search(r"^exit (\d+)$", record.read_text(encoding="utf-8"), re.MULTILINE)
    if not (is_clean and status):
        env = {key: value for key, value in os.environ.items() if not key.startswith("SCANCEL_")}
        command = ["scancel", f"--user={os.getuid()}", f"--name={name}"]
        with contextlib.suppress(OSError):  # The engine tries again.
            subprocess.run(command, env=env, capture_output=True, start_new_session=True, check=False)
    return int(status[1]) if status else NO_STATUS


if __name__ == "__main__":
    sys.exit(keep(Path(sys.argv[1]), sys.argv[2], sys.argv[3:]))
