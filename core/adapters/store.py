"""What an area keeps on disk: the batch, its event log, and each issue's texts."""

import contextlib
import shutil
import time
from collections.abc import Iterable
from pathlib import Path

import msgspec

from paneward.core.adapters import state_format
from paneward.core.adapters.files import append, read_end, write_atomically
from paneward.core.adapters.threads import in_thread
from paneward.core.adapters.workspace import Area
from paneward.core.model.batch import Batch
from paneward.core.model.durations import iso
from paneward.core.model.errors import UserError
from paneward.core.model.event import Event
from paneward.core.model.text import plain, redact

LOG_END = 200_000
"""How much of a transcript or a verification log is read back."""


class FileStore:
    def __init__(self, area: Area) -> None:
        self.area = area
        self.events_file = area.home / "events.jsonl"
        self.error_log = area.home / "errors.log"
        self._has_written = False

    def load(self) -> Batch | None:
        path = self.area.state_file
        try:
            return state_format.decode(path.read_bytes(), self.area.name, time.time())
        except FileNotFoundError:
            return None
        except OSError as error:
            raise UserError(f"{path} cannot be read: {error.strerror}") from None
        except state_format.NewerFormatError as error:
            raise UserError(f"{path} has schemaVersion {error}, from a newer paneward; upgrade paneward") from None
        except ValueError as error:
            raise UserError(f"{path} is damaged ({error}); repair it, or move it away to start afresh") from None

    def write(self, batch: Batch) -> None:
        if not self._has_written:
            self._keep_older_format()
        write_atomically(self.area.state_file, state_format.encode(batch, time.time()), durable=True)
        self._has_written = True

    def _keep_older_format(self) -> None:
        """Copy a state file of an older version before it is replaced, since that paneward cannot read the new one."""
        with contextlib.suppress(FileNotFoundError):
            data = self.area.state_file.read_bytes()
            version = state_format.version_of(data)
            if version and version < state_format.SCHEMA_VERSION:
                write_atomically(self.area.state_file.with_name(f"batch.state.v{version}.json"), data, durable=True)

    async def save(self, batch: Batch) -> None:
        await in_thread(lambda: self.write(batch))

    def log(self, events: Iterable[Event]) -> None:
        append(self.events_file, msgspec.json.Encoder().encode_lines(events).decode())

    def log_error(self, at: float, heading: str, traceback: str) -> None:
        append(self.error_log, f"{iso(at)} {heading}\n{traceback}\n")

    def events(self, most_bytes: int = 1 << 28) -> list[Event]:
        decoder, found = msgspec.json.Decoder(Event), []
        for line in read_end(self.events_file, most_bytes).split("\n"):
            with contextlib.suppress(msgspec.DecodeError):  # Cut short by a crash, or by `most_bytes`.
                found.append(decoder.decode(line))
        return found

    def keep_texts(self, texts: dict[str, str]) -> None:
        """Outside the state file, which is rewritten often."""
        for issue_id, text in texts.items():
            folder = self.area.issue_folder(issue_id)
            folder.mkdir(parents=True, exist_ok=True)
            (folder / "issue.md").write_text(text, encoding="utf-8", errors="replace")

    def text(self, issue_id: str) -> str | None:
        path = self.area.issue_folder(issue_id) / "issue.md"
        return path.read_text(encoding="utf-8") if path.exists() else None

    def note(self, issue_id: str, log: str, heading: str, text: str) -> None:
        """`log` is "transcript" or "verification"."""
        entry = f"── {time.strftime('%b %d %H:%M:%S')} {heading} ──\n{text.strip()}\n\n"
        append(self.area.issue_folder(issue_id) / f"{log}.log", redact(plain(entry)))

    def notes(self, issue_id: str, log: str, most_bytes: int = LOG_END) -> str:
        return read_end(self.area.issue_folder(issue_id) / f"{log}.log", most_bytes)

    def keep_original(self) -> Path:
        """Before a bash monitor's state file is replaced."""
        copy = self.area.state_file.with_name("batch.state.bash.json")
        if copy.exists() and copy.read_bytes() != self.area.state_file.read_bytes():
            copy = copy.with_name(f"batch.state.bash-{int(time.time())}.json")
        shutil.copy2(self.area.state_file, copy)
        return copy

    def archive(self, batch: Batch, still_used: set[str]) -> Path:
        """The state file stays until the next batch replaces it, so a crash here loses nothing."""
        target = self.area.home / "archive" / f"{batch.id.replace('/', '-')}-{batch.nonce}".rstrip("-")
        (target / "issues").mkdir(parents=True, exist_ok=True)
        shutil.copy2(self.area.state_file, target)
        moves = {log: target / log.name for log in (self.events_file, self.error_log)}
        moves |= {
            self.area.issue_folder(i): target / "issues" / i
            for i in (*batch.issues, *batch.reviews)
            if i not in still_used
        }
        for source, place in moves.items():
            if source.exists() and not place.exists():
                source.rename(place)
        return target

    def archived(self) -> list[Batch]:
        """Oldest first."""
        found = []
        for path in self.area.home.glob("archive/*/batch.state.json"):
            with contextlib.suppress(ValueError, state_format.NewerFormatError):
                found.append(state_format.decode(path.read_bytes(), self.area.name, 0))
        return sorted(found, key=lambda batch: batch.created_at)
