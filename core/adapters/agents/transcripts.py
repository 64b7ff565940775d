"""An agent's own record of a session, followed as it grows."""

import contextlib
import os
import threading
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import msgspec

from paneward.core.adapters.system.files import stamp
from paneward.core.model.usage import Usage

TranscriptEntry = dict[str, Any]
MALFORMED = (LookupError, TypeError, AttributeError, ValueError, ArithmeticError)
"""What an entry of an unexpected shape raises. No agent promises to keep its format."""


class Transcript:
    """Subclasses say where one program keeps its files, and what their entries mean."""

    WANTED: tuple[bytes, ...] = ()
    """Lines with none of these are not decoded."""
    RECORDS_ERRORS = False

    def __init__(self, session: str, env: Mapping[str, str], launches: Path) -> None:
        self.session = session
        self.env = env
        self.launches = launches
        self.total = Usage()
        self.allowance = ""
        self.last_message = ""
        self._calls: dict[str, Usage] = {}
        self._offsets: dict[Path, int] = {}
        self._stamps: dict[Path, str] = {}
        self._lock = threading.Lock()

    def find(self) -> list[Path]:
        """The session's files, and the folders in which more of them can appear."""
        raise NotImplementedError

    def read_entry(self, entry: TranscriptEntry) -> None:
        raise NotImplementedError

    def error(self, since: float) -> str:
        """The error that ended its last turn, if that began after `since`. It blocks."""
        return ""

    def can_resume(self) -> bool:
        """False if a resume would go on without the history, and not say so."""
        return True

    def resuming_prompt(self, message: str) -> str:
        """What a resume is started with. It blocks, and is for a transcript that has not been read yet."""
        return message

    def is_stale(self) -> bool:
        return not self._stamps or any(stamp_of(path) != seen for path, seen in self._stamps.items())

    def refresh(self) -> None:
        """Take in what is new. It blocks."""
        with self._lock, contextlib.suppress(OSError):
            stamps = {path: stamp_of(path) for path in self.find()}
            self.read([path for path in stamps if path.is_file()])
            self._stamps = stamps

    def read(self, files: list[Path]) -> None:
        for entry in self.entries(files):
            with contextlib.suppress(*MALFORMED):
                self.read_entry(entry)

    def entries(self, files: list[Path]) -> Iterator[TranscriptEntry]:
        for path in files:
            for line in self.new_lines(path):
                if any(word in line for word in self.WANTED):
                    with contextlib.suppress(msgspec.DecodeError, UnicodeDecodeError, RecursionError):
                        yield msgspec.json.decode(line, type=dict[str, Any])

    def new_lines(self, path: Path) -> Iterator[bytes]:
        """The whole lines that were added since the last call. The last line may be half written."""
        with path.open("rb") as file:
            offset = self._offsets.get(path, 0)
            if offset > file.seek(0, os.SEEK_END):  # It was rewritten. `count` knows the calls that it repeats.
                offset = 0
            self._offsets[path] = file.seek(offset)
            for line in file:
                if line.endswith(b"\n"):
                    self._offsets[path] += len(line)
                    yield line
                else:
                    return

    def count(self, call: str, usage: Usage) -> None:
        """Add one call of the model. Of a call that is recorded again, only what has grown is added."""
        earlier = self._calls.get(call, Usage())
        growth = usage - earlier
        self.total += growth
        self._calls[call] = earlier + growth

    def set_last_message(self, text: str) -> None:
        self.last_message = text.strip() or self.last_message


def tokens(*counts: object) -> Usage:
    """Usage from counts in the order of its fields. Raises ValueError for what is no count."""
    return Usage(*msgspec.convert(counts, list[int | None]))


def stamp_of(path: Path) -> str:
    try:
        return stamp(path.stat())
    except OSError:
        return ""
