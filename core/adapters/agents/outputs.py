"""The files in which an agent reports. It may write them with no question, and as little else as it can be told."""

import shlex
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple, Self

from paneward.core.adapters.storage.workspace import Area

ECHO = "echo (?:ok|'[^']*')"


class Outputs(NamedTuple):
    signal: Path
    summary: Path
    usage: Path

    @classmethod
    def of(cls, area: Area, issue_id: str) -> Self:
        signal = area.signal_file(issue_id)
        return cls(signal, signal.with_suffix(".summary.md"), signal.with_suffix(".usage.json"))

    def variables(self) -> dict[str, str]:
        return {f"PANEWARD_{name.upper()}_FILE": str(path) for name, path in self._asdict().items()}

    def echo_pattern(self, literal: Callable[[str], str]) -> str:
        """A pattern for the commands that write fixed words to one of the files, and do nothing else."""
        targets = [word for name, path in self.variables().items() for word in (shlex.quote(path), f'"${name}"')]
        return f"{ECHO} > (?:{'|'.join(map(literal, targets))})"
