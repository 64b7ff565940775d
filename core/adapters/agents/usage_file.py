"""The usage that any agent can report by itself, in PANEWARD_USAGE_FILE. Each launch reports its own."""

from pathlib import Path
from typing import Annotated

import msgspec

from paneward.core.adapters.agents.transcripts import stamp_of
from paneward.core.adapters.system.files import read_start, write_atomically
from paneward.core.model.record import Record
from paneward.core.model.usage import Usage

MOST_BYTES = 64 * 1024
_Count = Annotated[int, msgspec.Meta(ge=0, le=10**15)] | None


class _Written(Record, frozen=True):
    input_tokens: _Count = None
    output_tokens: _Count = None
    cache_read_tokens: _Count = None
    cache_write_tokens: _Count = None
    cost_usd: Annotated[float, msgspec.Meta(ge=0, le=10**9)] | None = None


class _SessionUsage(Record, frozen=True):
    session: str = ""
    """The token of the session's first launch."""
    earlier: Usage = Usage()
    """What its earlier launches reported."""
    counted: str = ""
    """The stamp of the last file that was added to that, in case of a crash before it was deleted."""


class UsageFile:
    def __init__(self, path: Path, saved_file: Path) -> None:
        self.path = path
        self.saved_file = saved_file
        self._saved: _SessionUsage | None = None
        self._stamp = ""
        self._latest = Usage()

    @property
    def saved(self) -> _SessionUsage:
        if self._saved is None:
            try:
                self._saved = msgspec.json.decode(self.saved_file.read_bytes(), type=_SessionUsage)
            except (OSError, msgspec.DecodeError):
                self._saved = _SessionUsage()
        return self._saved

    def total(self) -> Usage:
        """The sum over the session's launches. Bad content, as in the middle of a write, changes nothing."""
        stamp = stamp_of(self.path)
        if stamp not in (self._stamp, self.saved.counted, ""):
            self._stamp = stamp
            try:
                written = msgspec.json.decode(read_start(self.path, MOST_BYTES)[0].decode("utf-8-sig"), type=_Written)
                self._latest = Usage(*msgspec.structs.astuple(written))
            except (OSError, ValueError, RecursionError):
                pass
        return self.saved.earlier + self._latest

    def begin(self, token: str, *, resumed: bool) -> None:
        """Clear the file for a new launch, keeping its figures if the session goes on."""
        saved = self.saved.but(earlier=self.total()) if resumed else _SessionUsage(token)
        saved = saved.but(counted=stamp_of(self.path))
        write_atomically(self.saved_file, msgspec.json.encode(saved))
        self._saved, self._latest = saved, Usage()
        if self.path.is_file():
            self.path.unlink()
