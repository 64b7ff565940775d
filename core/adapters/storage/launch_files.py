"""The files of a launch, which its wrapper, its hooks and the engine share."""

import json
import shutil
import sys
import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from paneward.core.adapters.storage.workspace import Area
from paneward.core.adapters.system import process_families
from paneward.core.adapters.system.files import file_in, read_end, write_atomically

WRAPPER = (sys.executable, "-I", "-S", str(Path(__file__).parents[1] / "agents" / "wrapper.py"))
"""Running agents name this path in their hooks, so it must stay the same in every release."""
_RECORDS = (".exit", ".hook", ".opening", ".origin", ".resumed")
OWN_FILES = ".files"
"""The suffix of a folder with the files that only its program needs."""
CONFINED = ("sandbox", "container")
"""The kinds of runner in which an agent writes to an outbox, in the place of the signal folder."""
# An event comes on stdin, or as an argument.
_SPOOL = 'f="$0/.hook.$$"; if [ $# = 0 ]; then cat; else printf %s "$1"; fi > "$f" && mv "$f" "$f.event"'


class RelayPlan(NamedTuple):
    """What the wrapper, which stays outside, carries over for a confined agent."""

    outbox: str
    files: list[str]
    """Each is copied there from the outbox when it changes, in this order."""
    kept: list[str]
    """Those of them that the agent finds as an earlier launch left them."""


def wrapped(
    claim: Path, argv: Sequence[str], cwd: Path, env: Mapping[str, str], relay: RelayPlan | None = None
) -> list[str]:
    """The command for a new window. The rest goes by a file: a window has the server's environment, not ours."""
    claim.parent.mkdir(parents=True, exist_ok=True)
    spec = {"argv": argv, "cwd": str(cwd), "env": dict(env), "relay": relay}
    write_atomically(_spec_file(claim.name), json.dumps(spec).encode())
    return [*WRAPPER, "launch", str(claim), str(_spec_file(claim.name))]


def _spec_file(token: str) -> Path:
    return Path(tempfile.gettempdir()) / f"paneward-{token}.json"


class LaunchFiles:
    def __init__(self, area: Area) -> None:
        self.area = area
        self.folder = area.home / "launches"

    def path(self, token: str, suffix: str = "") -> Path:
        """With no suffix, the claim, which holds the wrapper's process id."""
        return file_in(self.folder, f"{token}{suffix}")

    def hook_command(self, token: str) -> list[str]:
        """What an agent runs to record an event. A confined one may have no Python, and leaves that to the wrapper."""
        if self.area.config.runner.kind in CONFINED:
            return ["/bin/sh", "-c", _SPOOL, str(self.area.signals)]
        return [*WRAPPER, "hook", str(self.path(token, ".hook"))]

    def wrapper_pid(self, token: str) -> int | None:
        """None unless the wrapper lives."""
        pid = read_end(self.path(token), 20) if token else ""
        return int(pid) if pid.isdecimal() and process_families.was_given(int(pid), str(self.path(token))) else None

    def leader(self, token: str) -> process_families.Leader | None:
        """The wrapper, living or not, as the leader of its pane's session."""
        return process_families.recorded_leader(self.path(token), self.path(token, ".exit"), str(self.path(token)))

    def remove(self, token: str) -> None:
        """The claim and the note of its session stay."""
        _spec_file(token).unlink(missing_ok=True)
        shutil.rmtree(self.path(token, OWN_FILES), ignore_errors=True)
        for suffix in _RECORDS:
            self.path(token, suffix).unlink(missing_ok=True)
