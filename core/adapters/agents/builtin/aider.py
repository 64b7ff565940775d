"""Aider."""

from pathlib import Path

from paneward.core.adapters.agents.adapter import AgentAdapter
from paneward.core.adapters.agents.transcripts import Transcript, TranscriptEntry, tokens


class AiderTranscript(Transcript):
    """The two files that its profile names. The history has the figures too, but rounded."""

    WANTED = (b'"message_send',)
    RECORDS_ERRORS = True
    _unanswered_at = 0
    _reply: tuple[str, ...] = ()

    def find(self) -> list[Path]:
        return [self.launches / f"{self.session}{suffix}" for suffix in (".events.jsonl", ".history.md")]

    def read(self, files: list[Path]) -> None:
        super().read([path for path in files if path.suffix == ".jsonl"])
        for line in (line for path in files if path.suffix == ".md" for line in self.new_lines(path)):
            # Aider ends its own lines with two spaces, which tells them from the model's headings and quotes.
            if line.startswith(b"# aider chat") or (line.startswith((b"####", b">")) and line.endswith(b"  \n")):
                self.set_last_message("".join(self._reply))
                self._reply = ()
            else:
                self._reply += (line.decode(errors="replace"),)
        self.set_last_message("".join(self._reply))

    def read_entry(self, entry: TranscriptEntry) -> None:
        call = entry["properties"]
        self._unanswered_at = 0 if call.get("completion_tokens") else int(entry["time"])
        cost = float(call["cost"]) or None  # It gives 0 for a model whose price it lacks.
        usage = tokens(call["prompt_tokens"], call["completion_tokens"]).but(cost_usd=cost)
        self.count(f"{entry['time']} {usage}", usage)

    def error(self, since: float) -> str:
        self.refresh()
        return "its model gave no answer" if self._unanswered_at >= int(since) else ""


class AiderAdapter(AgentAdapter):
    TRANSCRIPT = AiderTranscript


ADAPTER = AiderAdapter
