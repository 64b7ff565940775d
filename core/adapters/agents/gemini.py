"""Gemini's record of a session, and how a session goes on.

Gemini's own resume sends the new message before it has loaded the history. So each launch is a new chat that is told
the earlier ones. The chats of one session share the start of their id, which is all that a file's name holds of it.
"""

import contextlib
import glob
import json
import uuid
from collections.abc import Iterator
from pathlib import Path

from paneward.core.adapters.agents.prices import priced
from paneward.core.adapters.agents.transcripts import MALFORMED, Transcript, TranscriptEntry, tokens
from paneward.core.model.text import one_line, plain

LONGEST_HISTORY = 40_000
OPENING = "Your session was interrupted. This is what was said and done so far; your work is still here."
CLOSING = "That was the session so far. The new message follows."


class GeminiTranscript(Transcript):
    WANTED = (b'"gemini"', b'"user"')
    _chats: Path | None = None

    def find(self) -> list[Path]:
        name = f"session-*-{glob.escape(self.session[:8])}.jsonl"
        if self._chats is None:
            projects = self.home("GEMINI_CLI_HOME", "") / ".gemini" / "tmp"
            self._chats = next((path.parent for path in projects.glob(f"*/chats/{name}")), None)
        return [self._chats, *self._chats.glob(name)] if self._chats else []

    def entries(self, files: list[Path]) -> Iterator[TranscriptEntry]:
        return iter(sorted(super().entries(files), key=lambda entry: str(entry.get("timestamp"))))

    def read_entry(self, entry: TranscriptEntry) -> None:
        if entry["type"] == "gemini":
            self.set_last_message(_text(entry))
            counts = entry["tokens"]
            output = counts["output"] + counts.get("thoughts", 0)
            usage = tokens(counts["input"] - counts["cached"], output, counts["cached"])
            self.count(entry["id"], priced(usage, entry["model"]))

    def with_history(self, message: str) -> str:
        """The first prompt and the latest turns, and then `message`. For a transcript that has not been read yet."""
        turns: dict[str, str] = {}
        for entry in self.entries([path for path in self.find() if path.is_file()]):
            with contextlib.suppress(*MALFORMED):
                turns[entry["id"]] = _turn(entry)
        task, *later = [turn for turn in turns.values() if turn] or [""]
        told = "\n\n".join(later)
        if len(told) > LONGEST_HISTORY:
            told = f"(Earlier turns are left out.) …{told[-LONGEST_HISTORY:]}"
        return plain("\n\n".join(filter(None, (OPENING, task, told, CLOSING, message))))


def next_chat(session: str, token: str) -> str:
    return session[:8] + str(uuid.uuid5(uuid.NAMESPACE_OID, token))[8:]


def _text(entry: TranscriptEntry) -> str:
    content = entry["content"]
    return content if isinstance(content, str) else "".join(part.get("text", "") for part in content)


def _turn(entry: TranscriptEntry) -> str:
    text = _text(entry).strip()
    if entry["type"] == "user":
        text = text.partition(CLOSING)[2].strip() if text.startswith(OPENING) else text
        return f"The user:\n{text}" if text and not text.startswith("<session_context>") else ""
    calls = [
        f"[{call['name']} {one_line(json.dumps(call['args'], ensure_ascii=False))}: "
        f"{'done' if call['status'] == 'success' else 'not done'}]"
        for call in entry.get("toolCalls", ())
    ]
    return "\n".join(filter(None, ("You:", text, *calls))) if entry["type"] == "gemini" and (text or calls) else ""
