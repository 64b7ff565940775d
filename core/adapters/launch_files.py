"""The files of a launch, which its wrapper, its hooks and the engine share."""

import json
import sys
import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path

from paneward.core.adapters import process_families
from paneward.core.adapters.files import read_end, write_atomically
from paneward.core.adapters.workspace import Area

WRAPPER = (sys.executable, "-I", "-S", str(Path(__file__).with_name("agents") / "wrapper.py"))
"""Running agents name this path in their hooks, so it must stay the same in every release."""
_RECORDS = (".exit", ".hook", ".opening", ".settings.json", ".origin", ".resumed", ".policy.toml")


def wrapped(claim: Path, argv: Sequence[str], cwd: Path, env: Mapping[str, str]) -> list[str]:
    """The command for a new window. The rest goes by a file: a window has the server's environment, not ours."""
    claim.parent.mkdir(parents=True, exist_ok=True)
    spec = {"argv": argv, "cwd": str(cwd), "env": dict(env)}
    write_atomically(_spec_file(claim.name), json.dumps(spec).encode())
    return [*WRAPPER, "launch", str(claim), str(_spec_file(claim.name))]


def _spec_file(token: str) -> Path:
    return Path(tempfile.gettempdir()) / f"paneward-{token}.json"


class LaunchFiles:
    def __init__(self, area: Area) -> None:
        self.folder = area.home / "launches"

    def path(self, token: str, suffix: str = "") -> Path:
        """With no suffix, the claim, which holds the wrapper's process id."""
        return self.folder / f"{token}{suffix}"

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
        for suffix in _RECORDS:
            self.path(token, suffix).unlink(missing_ok=True)
