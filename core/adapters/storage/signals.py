"""The files that agents and pipelines write."""

import contextlib
import os
import re
import shutil
from pathlib import Path

import msgspec

from paneward.core.adapters.storage.workspace import Area
from paneward.core.adapters.system.files import MEGABYTE, file_in, is_disk_full, read_start, stamp, write_atomically
from paneward.core.adapters.system.machine import booted_at
from paneward.core.model.observation import Pipeline, Signal
from paneward.core.model.record import Record
from paneward.core.model.text import one_line, redact

MOST_BYTES = 64 * 1024
_SIGNAL_NAME = re.compile(r"issue-(.+)\.exit")
_PIPELINE_NAME = re.compile(r"issue-(.+)\.state\.json")


class _PipelineState(Record, frozen=True):
    area: str | None = None
    step: str | int | None = None


class SignalFiles:
    def __init__(self, area: Area) -> None:
        self.area = area

    def signalled(self) -> set[str]:
        return set(_ids(self.area.signals, _SIGNAL_NAME))

    def pipelines(self) -> set[str]:
        return set(_ids(self.area.pipelines, _PIPELINE_NAME))

    async def read(self, issue_id: str) -> Signal | None:
        path = self.area.signal_file(issue_id)
        try:
            data, info = read_start(path, MOST_BYTES)
            if not data and info.st_mtime and is_disk_full(path.parent):
                # Backdating takes no room, and still marks the file as lost once there is room again.
                os.utime(path, (0, 0))
                data, info = read_start(path, MOST_BYTES)
        except FileNotFoundError:
            return None
        text = data.decode("utf-8-sig", errors="replace")
        if info.st_size > MOST_BYTES:
            text = f"the signal file is larger than 64 KB, and begins: {text[:500]}"
        # A power cut, too, leaves a file that was just written empty.
        return Signal(redact(text), stamp(info), is_lost=not data and info.st_mtime < booted_at())

    async def clear(self, issue_id: str, only: str | None = None) -> None:
        """Move it away; with `only`, just that writing of it."""
        path, folder = self.area.signal_file(issue_id), self.area.issue_folder(issue_id)
        self.area.signals.mkdir(parents=True, exist_ok=True)
        with contextlib.suppress(FileNotFoundError):
            if not path.is_file():  # A folder or a pipe, which would be in the next agent's way.
                odd = folder / f"odd-signal-{path.lstat().st_mtime_ns}"
                folder.mkdir(parents=True, exist_ok=True)
                shutil.move(path, odd)
            elif (signal := await self.read(issue_id)) and only in (None, signal.stamp):
                write_atomically(folder / "last-signal", signal.text.encode())  # A copy, with no token in it.
                path.unlink()

    async def pipeline(self, issue_id: str) -> Pipeline | None:
        try:
            data, info = read_start(file_in(self.area.pipelines, f"issue-{issue_id}.state.json"), MEGABYTE)
        except FileNotFoundError:
            return None
        try:
            state = msgspec.json.decode(data.decode("utf-8-sig", errors="replace"), type=_PipelineState)
        except msgspec.DecodeError:  # Half written. It is there all the same, and that is what counts.
            state = _PipelineState()
        if state.area not in (None, self.area.name):
            return None
        return Pipeline(one_line(str(state.step or ""), 80), stamp(info))


def _ids(folder: Path, pattern: re.Pattern[str]) -> list[str]:
    try:
        return [found[1] for entry in os.scandir(folder) if (found := pattern.fullmatch(entry.name))]
    except FileNotFoundError:
        return []
