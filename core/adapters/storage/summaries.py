"""The agent's own account of its work."""

import contextlib
from pathlib import Path

from paneward.core.adapters.storage.workspace import Area
from paneward.core.adapters.system.files import read_end, read_start, write_atomically
from paneward.core.model.text import plain, redact

MOST_BYTES = 64 * 1024


class SummaryFiles:
    def __init__(self, area: Area) -> None:
        self.area = area

    def path(self, issue_id: str) -> Path:
        """Where the agent writes it: beside the signal file."""
        return self.area.signals / f"issue-{issue_id}.summary.md"

    def written(self, issue_id: str) -> str:
        try:
            data, info = read_start(self.path(issue_id), MOST_BYTES)
        except OSError:
            return ""
        cut = "\n\n(The rest is left out: the summary is larger than 64 KB.)" if info.st_size > MOST_BYTES else ""
        return data.decode("utf-8-sig", errors="replace").strip() + cut

    def keep(self, issue_id: str, text: str) -> None:
        write_atomically(self._kept(issue_id), redact(plain(text)).encode())

    def read(self, issue_id: str) -> str:
        return read_end(self._kept(issue_id), 4 * MOST_BYTES)

    def clear(self, issue_id: str) -> None:
        for path in (self.path(issue_id), self._kept(issue_id)):
            with contextlib.suppress(OSError):
                path.unlink()

    def _kept(self, issue_id: str) -> Path:
        return self.area.issue_folder(issue_id) / "summary.md"
