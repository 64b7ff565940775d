"""opencode's database, which is only ever read. It has each session's id, usage and errors."""

import contextlib
from pathlib import Path
from typing import Any

from paneward.core.adapters.agents.prices import priced
from paneward.core.adapters.agents.transcripts import MALFORMED, Transcript, tokens
from paneward.core.model.record import Record
from paneward.core.model.usage import Usage

_SESSION = """
    SELECT session.id FROM session JOIN part ON part.session_id = session.id
    WHERE directory = ? AND parent_id IS NULL AND session.time_created >= ?
        AND instr(json_extract(part.data, '$.text'), ?)
    ORDER BY session.time_created LIMIT 1"""
_USAGE = """
    WITH RECURSIVE family(id) AS (VALUES (?) UNION SELECT session.id FROM session JOIN family ON parent_id = family.id)
    SELECT cost, json_extract(model, '$.id'),
        tokens_input, tokens_output + tokens_reasoning, tokens_cache_read, tokens_cache_write
    FROM session JOIN family USING (id) WHERE tokens_input + tokens_output > 0"""
_LAST_MESSAGE = """
    SELECT json_extract(part.data, '$.text') FROM message JOIN part ON message_id = message.id
    WHERE message.session_id = ? AND json_extract(message.data, '$.role') = 'assistant'
        AND json_extract(part.data, '$.type') = 'text'
    ORDER BY message.time_created DESC, part.id DESC LIMIT 1"""
_ERROR = """
    SELECT json_extract(data, '$.error.name'), json_extract(data, '$.error.data.statusCode'),
        json_extract(data, '$.error.data.message'), time_created
    FROM message WHERE session_id = ? ORDER BY time_created DESC LIMIT 1"""


class Origin(Record, frozen=True):
    """What tells a launch's session from the others."""

    folder: str
    at: float
    opening: str
    """The start of its prompt."""


class OpencodeTranscript(Transcript):
    RECORDS_ERRORS = True

    @property
    def database(self) -> Path:
        return self.home("XDG_DATA_HOME", ".local/share") / "opencode" / "opencode.db"

    def find(self) -> list[Path]:
        return [self.database, self.database.with_suffix(".db-wal")]

    def read(self, files: list[Path]) -> None:
        with contextlib.suppress(*MALFORMED):
            total = Usage()
            for cost, model, *counts in self._rows(_USAGE, self.session):
                # It gives 0 for a model whose price it lacks, and on a plan.
                total += tokens(*counts).but(cost_usd=cost) if cost else priced(tokens(*counts), model or "")
            self.total = total
            self.set_last_message("".join(text for (text,) in self._rows(_LAST_MESSAGE, self.session)))

    def session_of(self, origin: Origin) -> str | None:
        with contextlib.suppress(OSError):
            for (session,) in self._rows(_SESSION, origin.folder, int(origin.at * 1000), origin.opening):
                return str(session)
        return None

    def error(self, since: float) -> str:
        """The error that ended its last turn. On its screen, that looks like any words of the model."""
        with contextlib.suppress(OSError):
            for name, *words, at in self._rows(_ERROR, self.session):
                if name not in (None, "MessageAbortedError") and at >= since * 1000:
                    return " ".join(str(word) for word in (name, *words) if word)
        return ""

    def _rows(self, query: str, *values: object) -> list[Any]:
        import sqlite3

        try:
            address = f"{self.database.absolute().as_uri()}?mode=ro"
            with contextlib.closing(sqlite3.connect(address, uri=True, timeout=1)) as database:
                return database.execute(query, values).fetchall()
        except sqlite3.Error as error:
            raise OSError(f"{self.database}: {error}") from error
