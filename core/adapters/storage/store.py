"""What an area keeps on disk: the batch, its event log, and each issue's texts."""

import contextlib
import os
import re
import shutil
import time
from collections.abc import Callable, Collection, Iterable
from pathlib import Path
from typing import TypeVar

import msgspec

from paneward.core.adapters.storage import state_format
from paneward.core.adapters.storage.workspace import Area
from paneward.core.adapters.system.files import append, lines_with, read_end, stamp, write_atomically
from paneward.core.model.batch import Batch
from paneward.core.model.durations import iso
from paneward.core.model.errors import UserError
from paneward.core.model.event import Event, EventKind
from paneward.core.model.issue import Issue, Task
from paneward.core.model.outcomes import Verdict
from paneward.core.model.text import plain, redact

T = TypeVar("T")
LOG_END = 200_000
"""How much of a transcript or a verification log is read back."""


RESULTS_LAST = 86400.0
"""Seconds. What the checks need from outside the tree changes in time."""


class FileStore:
    def __init__(self, area: Area) -> None:
        self.area = area
        self.events_file = area.home / "events.jsonl"
        self.error_log = area.home / "errors.log"
        self.warning = ""
        """Set by `load` if it had to read the copy."""
        self._written: str | None = None
        """The stamp of the state file as this store last wrote it."""
        self._retired: dict[str, tuple[str, Task]] = {}
        """Each retired task that has been read, with the stamp of its record."""

    def load(self) -> Batch | None:
        """Writes nothing. If the state file is damaged, its copy is read."""
        path, self.warning = self.area.state_file, ""
        try:
            return self._read(path)
        except FileNotFoundError:
            return None
        except OSError as error:
            raise UserError(f"{path} cannot be read: {error.strerror}") from None
        except state_format.NewerFormatError as error:
            raise UserError(f"{path} has schemaVersion {error}, from a newer paneward; upgrade paneward") from None
        except ValueError as error:
            with contextlib.suppress(OSError, ValueError, state_format.NewerFormatError):
                batch = self._read(self.area.state_copy)
                self.warning = f"{path} is damaged ({error}), so its copy was read; an engine will restore it"
                return batch
            raise UserError(
                f"{path} is damaged ({error}), and has no good copy; "
                "repair it, or run `paneward stop` and move it away to start afresh"
            ) from None

    def _read(self, path: Path) -> Batch:
        return state_format.decode(path.read_bytes(), self.area.name, time.time())

    def restore(self) -> str:
        """Put the copy in the place of a damaged state file. Returns what was done, or "". Needs the area's lock."""
        batch = self.load()
        return self._replace(batch) if batch and self.warning else ""

    def write(self, batch: Batch) -> None:
        if note := self._replace(batch):
            self.log([Event(time.time(), EventKind.ERROR, note)])

    def _replace(self, batch: Batch) -> str:
        path, data = self.area.state_file, state_format.encode(batch, time.time())
        note = self._keep_foreign()
        write_atomically(path, data, durable=True)
        self._written = stamp(path.stat())
        # The same step, not the one before: an engine that went back a step could start an agent twice.
        write_atomically(self.area.state_copy, data)
        return note

    def _keep_foreign(self) -> str:
        """Copy a state file that is damaged or of an older version, before it is replaced. Says if it was damaged."""
        path = self.area.state_file
        with contextlib.suppress(FileNotFoundError, state_format.NewerFormatError):
            info = path.stat()
            if stamp(info) == self._written:
                return ""
            data = path.read_bytes()
            try:
                state_format.decode(data, self.area.name, 0)
            except ValueError:
                write_atomically(aside := path.with_name(f"batch.state.damaged-{int(info.st_mtime)}.json"), data)
                return f"the state file was damaged, and is restored from a good copy; the damaged one is {aside}"
            version = state_format.version_of(data)
            if version and version < state_format.SCHEMA_VERSION:  # That paneward cannot read the new one.
                write_atomically(path.with_name(f"batch.state.v{version}.json"), data, durable=True)
        return ""

    async def save(self, batch: Batch) -> None:
        await _in_thread(lambda: self.write(batch))

    def log(self, events: Iterable[Event]) -> None:
        append(self.events_file, msgspec.json.Encoder().encode_lines(events).decode())

    def log_error(self, at: float, heading: str, traceback: str) -> None:
        append(self.error_log, f"{iso(at)} {heading}\n{traceback}\n")

    def events(self, most_bytes: int = 1 << 28) -> list[Event]:
        return _decoded(read_end(self.events_file, most_bytes).split("\n"))

    def events_of(self, subjects: Collection[str]) -> list[Event]:
        """Decodes only the lines that name one of them."""
        names = b"|".join(re.escape(msgspec.json.encode(subject)) for subject in subjects)
        lines = lines_with(self.events_file, re.compile(b'"subject":(?:%b)' % names))
        return _decoded(line.decode(errors="replace") for line in lines)

    async def history(self, subjects: Collection[str] | None = None) -> list[Event]:
        return await _in_thread(lambda: self.events() if subjects is None else self.events_of(subjects))

    def retire(self, issue: Issue) -> None:
        write_atomically(self.area.issue_folder(issue.id) / "retired", msgspec.json.encode(issue.task))

    def retired_tasks(self) -> dict[str, Task]:
        """By id. A watching batch asks whenever it retires one more, so only the records that changed are read."""
        issues, found = str(self.area.home / "issues"), {}
        for issue_id in os.listdir(issues) if Path(issues).exists() else ():  # noqa: PTH208  a Path each is slow
            with contextlib.suppress(FileNotFoundError, NotADirectoryError):
                written = stamp(os.stat(path := f"{issues}/{issue_id}/retired"))  # noqa: PTH116
                if self._retired.get(issue_id, (None,))[0] != written:
                    data = Path(path).read_bytes() or b'{"title": ""}'  # An earlier release kept only the id.
                    self._retired[issue_id] = written, msgspec.json.decode(data, type=Task)
                found[issue_id] = self._retired[issue_id][1]
        return found

    def note_closed(self, issue_id: str) -> None:
        """Remember that its source has had it as finished, since it was last run."""
        write_atomically(self.area.issue_folder(issue_id) / "closed", b"")

    def was_closed(self, issue_id: str) -> bool:
        return (self.area.issue_folder(issue_id) / "closed").exists()

    def was_retired(self, issue_id: str) -> bool:
        return (self.area.issue_folder(issue_id) / "retired").exists()

    def keep_result(self, key: str, verdict: Verdict) -> None:
        folder = self.area.home / "results"
        write_atomically(folder / key, msgspec.json.encode(verdict))
        for entry in list(os.scandir(folder)):
            if entry.stat().st_mtime < time.time() - RESULTS_LAST:
                Path(entry).unlink()

    def result(self, key: str) -> Verdict | None:
        path = self.area.home / "results" / key
        with contextlib.suppress(FileNotFoundError, msgspec.DecodeError):
            if path.stat().st_mtime >= time.time() - RESULTS_LAST:
                return msgspec.json.decode(path.read_bytes(), type=Verdict)
        return None

    def keep_texts(self, texts: dict[str, str]) -> None:
        """Outside the state file, which is rewritten often."""
        for issue_id, text in texts.items():
            folder = self.area.issue_folder(issue_id)
            folder.mkdir(parents=True, exist_ok=True)
            (folder / "issue.md").write_text(text, encoding="utf-8", errors="replace")
            (folder / "closed").unlink(missing_ok=True)

    def text(self, issue_id: str) -> str | None:
        path = self.area.issue_folder(issue_id) / "issue.md"
        return path.read_text(encoding="utf-8") if path.exists() else None

    def note(self, issue_id: str, log: str, heading: str, text: str) -> None:
        """`log` is "transcript" or "verification"."""
        entry = f"── {time.strftime('%b %d %H:%M:%S')} {heading} ──\n{text.strip()}\n\n"
        append(self.area.issue_folder(issue_id) / f"{log}.log", redact(plain(entry)))

    def notes(self, issue_id: str, log: str, most_bytes: int = LOG_END) -> str:
        return read_end(self.area.issue_folder(issue_id) / f"{log}.log", most_bytes)

    def keep_scrollback(self, issue_id: str, token: str, text: str) -> None:
        path = self._scrollback_file(issue_id, token)
        if text:
            write_atomically(path, text.encode(errors="replace"))
        else:
            path.unlink(missing_ok=True)

    def scrollback(self, issue_id: str, token: str) -> str:
        return read_end(self._scrollback_file(issue_id, token), 10 * LOG_END)

    def _scrollback_file(self, issue_id: str, token: str) -> Path:
        return self.area.issue_folder(issue_id) / f"scrollback-{token}.log"

    def keep_original(self) -> Path:
        """Before a bash monitor's state file is replaced."""
        copy = self.area.state_file.with_name("batch.state.bash.json")
        if copy.exists() and copy.read_bytes() != self.area.state_file.read_bytes():
            copy = copy.with_name(f"batch.state.bash-{int(time.time())}.json")
        shutil.copy2(self.area.state_file, copy)
        return copy

    def archive(self, batch: Batch, successor: Batch) -> None:
        """The state file stays until the next batch replaces it, so a crash here loses nothing."""
        target = self.area.home / "archive" / f"{batch.id.replace('/', '-')}-{batch.nonce}".rstrip("-")
        (target / "issues").mkdir(parents=True, exist_ok=True)
        shutil.copy2(self.area.state_file, target)
        still_used = {
            *successor.reviews,
            *(i.id for i in successor.issues.values() if i.checkout.start or i.is_carried),
        }
        shutil.rmtree(self.area.home / "results", ignore_errors=True)
        moves = {log: target / log.name for log in (self.events_file, self.error_log)}
        moves |= {
            self.area.issue_folder(i): target / "issues" / i
            for i in (*batch.issues, *batch.reviews)
            if i not in still_used
        }
        for source, place in moves.items():
            if source.exists() and not place.exists():
                source.rename(place)

    def archived(self) -> list[Batch]:
        """Oldest first."""
        found = []
        for path in self.area.home.glob("archive/*/batch.state.json"):
            with contextlib.suppress(ValueError, state_format.NewerFormatError):
                found.append(state_format.decode(path.read_bytes(), self.area.name, 0))
        return sorted(found, key=lambda batch: batch.created_at)


async def _in_thread(call: Callable[[], T]) -> T:
    from paneward.core.adapters.system.threads import in_thread  # With asyncio, which would slow `status` by a fifth.

    return await in_thread(call)


def _decoded(lines: Iterable[str]) -> list[Event]:
    decoder, found = msgspec.json.Decoder(Event), []
    for line in lines:
        with contextlib.suppress(msgspec.DecodeError):  # Cut short by a crash, or by a limit on what is read.
            found.append(decoder.decode(line))
    return found
