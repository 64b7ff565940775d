"""opencode. Its database, which is only ever read, has each session's id, usage and errors."""

import contextlib
import json
import shlex
import sqlite3
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from paneward.core.adapters.agents.adapter import AgentAdapter
from paneward.core.adapters.agents.launch_setup import LaunchSetup, Placeholders
from paneward.core.adapters.agents.own_settings import home
from paneward.core.adapters.agents.prices import priced
from paneward.core.adapters.agents.sessions import Origin
from paneward.core.adapters.agents.transcripts import MALFORMED, Transcript, tokens
from paneward.core.model.usage import Usage
from paneward.core.rules.lifecycle.prompts import SIGNAL_VARIABLE

_SESSIONS = """
    SELECT session.id FROM session JOIN part ON part.session_id = session.id
    WHERE directory = ? AND parent_id IS NULL AND session.time_created >= ?
        AND instr(json_extract(part.data, '$.text'), ?)
    ORDER BY session.time_created"""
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


class OpencodeTranscript(Transcript):
    RECORDS_ERRORS = True

    def find(self) -> list[Path]:
        return [_database(self.env), _database(self.env).with_suffix(".db-wal")]

    def read(self, files: list[Path]) -> None:
        with contextlib.suppress(*MALFORMED):
            total = Usage()
            for cost, model, *counts in _rows(self.env, _USAGE, self.session):
                # It gives 0 for a model whose price it lacks, and on a plan.
                total += tokens(*counts).but(cost_usd=cost) if cost else priced(tokens(*counts), model or "")
            self.total = total
            self.set_last_message("".join(text for (text,) in _rows(self.env, _LAST_MESSAGE, self.session)))

    def error(self, since: float) -> str:
        """The error that ended its last turn. On its screen, that looks like any words of the model."""
        with contextlib.suppress(OSError):
            for name, *words, at in _rows(self.env, _ERROR, self.session):
                if name not in (None, "MessageAbortedError") and at >= since * 1000:
                    return " ".join(str(word) for word in (name, *words) if word)
        return ""


class OpencodeAdapter(AgentAdapter):
    TRANSCRIPT = OpencodeTranscript

    def placeholders(self, launch: LaunchSetup) -> Placeholders:
        """Its permissions. Each key ends in a wildcard, since a tool's plain name would replace the user's rule."""
        outputs = launch.outputs
        patterns = {
            "external_directory*": [f"{outputs.signal.parent}/*"],
            "edit*": [f"*/{path.name}" for path in outputs],
            "bash*": [f"echo ok > {target}" for target in (shlex.quote(str(outputs.signal)), SIGNAL_VARIABLE)],
        }
        return {"rules": json.dumps({tool: dict.fromkeys(each, "allow") for tool, each in patterns.items()})}

    def sessions(self, origin: Origin) -> list[str]:
        with contextlib.suppress(OSError):
            return [name for (name,) in _rows(self.env, _SESSIONS, origin.folder, origin.at * 1000, origin.opening)]
        return []


def _database(env: Mapping[str, str]) -> Path:
    return home(env, "XDG_DATA_HOME", ".local/share") / "opencode" / "opencode.db"


def _rows(env: Mapping[str, str], query: str, *values: object) -> list[Any]:
    path = _database(env).absolute()
    try:
        with contextlib.closing(sqlite3.connect(f"{path.as_uri()}?mode=ro", uri=True, timeout=1)) as database:
            return database.execute(query, values).fetchall()
    except sqlite3.Error as error:
        raise OSError(f"{path}: {error}") from error


ADAPTER = OpencodeAdapter
