"""Pi."""

from collections.abc import Sequence
from pathlib import Path

from paneward.core.adapters.agents.adapter import AgentAdapter
from paneward.core.adapters.agents.launch_setup import LaunchSetup, Placeholders
from paneward.core.adapters.agents.prices import priced
from paneward.core.adapters.agents.transcripts import Transcript, TranscriptEntry, tokens


class PiTranscript(Transcript):
    """The file that its profile names."""

    WANTED = (b'"assistant"',)
    RECORDS_ERRORS = True
    _error = ""
    _asked_at = 0.0

    def find(self) -> list[Path]:
        return [self.launches / f"{self.session}.pi.jsonl"]

    def read_entry(self, entry: TranscriptEntry) -> None:
        if (message := entry["message"])["role"] != "assistant":
            return
        self._asked_at = message["timestamp"] / 1000
        self._error = str(message.get("errorMessage") or "an error") if message["stopReason"] == "error" else ""
        self.set_last_message("\n".join(block["text"] for block in message["content"] if block["type"] == "text"))
        usage = tokens(*(message["usage"][kind] for kind in ("input", "output", "cacheRead", "cacheWrite")))
        cost = float(message["usage"]["cost"]["total"])  # It gives 0 for a model whose price it lacks.
        if message["usage"]["totalTokens"]:
            self.count(entry["id"], usage.but(cost_usd=cost) if cost else priced(usage, message["model"]))

    def error(self, since: float) -> str:
        """The error that ended its last turn. On its screen, that looks like any words of the model."""
        self.refresh()
        return self._error if self._asked_at >= since else ""

    def can_resume(self) -> bool:
        """It records nothing, not even the prompt, until the model has answered once."""
        return any(b'"assistant"' in line for path in self.find() if path.is_file() for line in self.new_lines(path))


class PiAdapter(AgentAdapter):
    TRANSCRIPT = PiTranscript

    def placeholders(self, launch: LaunchSetup) -> Placeholders:
        """It would take a prompt that begins with @ for the name of a file."""
        return {"prompt": f" {launch.prompt}"} if launch.prompt.startswith("@") else {}

    def asks_permission(self, args: Sequence[str], repo: Path) -> bool:
        return False


ADAPTER = PiAdapter
