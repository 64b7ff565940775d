"""Where Claude Code, Codex, Copilot and aider record a session, and what the entries mean."""

import contextlib
import glob
from collections.abc import Iterator
from pathlib import Path

from paneward.core.adapters.agents.prices import priced
from paneward.core.adapters.agents.transcripts import MALFORMED, Transcript, TranscriptEntry, tokens
from paneward.core.model.durations import in_words
from paneward.core.model.usage import Usage


class ClaudeTranscript(Transcript):
    WANTED = (b'"assistant"', b'"cost-state"')
    _main: Path | None = None

    def find(self) -> list[Path]:
        projects = self.home("CLAUDE_CONFIG_DIR", ".claude") / "projects"
        self._main = self._main or next(projects.glob(f"*/{glob.escape(self.session)}.jsonl"), None)
        if self._main is None:
            return []
        subagents = self._main.with_suffix("") / "subagents"
        return [self._main, subagents, *subagents.rglob("agent-*.jsonl")]

    def entries(self, files: list[Path]) -> Iterator[TranscriptEntry]:
        """The entries in the order of time, since the total that it writes at an exit covers its subagents too."""
        entries, later = list(super().entries(files[:1])), "~"
        for entry in reversed(entries):  # That total has no time of its own.
            later = entry.setdefault("timestamp", later)
        return iter(sorted([*entries, *super().entries(files[1:])], key=lambda entry: str(entry.get("timestamp"))))

    def read_entry(self, entry: TranscriptEntry) -> None:
        if entry["type"] == "cost-state":
            self._read_total(entry)
        elif entry["type"] == "assistant" and (message := entry["message"])["model"] != "<synthetic>":
            if not entry.get("isSidechain"):
                self.set_last_message(
                    "\n".join(block["text"] for block in message["content"] if block["type"] == "text")
                )
            kinds = ("input", "output", "cache_read_input", "cache_creation_input")
            usage = tokens(*(message["usage"].get(f"{kind}_tokens") for kind in kinds))
            self.count(message["id"], priced(usage, message["model"]))

    def _read_total(self, entry: TranscriptEntry) -> None:
        """Use Claude Code's own total if it is larger. It has the side calls, but lacks each launch that was killed."""
        kinds = ("input", "output", "cacheReadInput", "cacheCreationInput")
        models = [tokens(*(each.get(f"{kind}Tokens") for kind in kinds)) for each in entry["modelUsage"].values()]
        cost = self.total.cost_usd if entry.get("hasUnknownModelCost") else float(entry["totalCostUSD"])
        own = sum(models, Usage()).but(cost_usd=cost)
        if models and (own.output_tokens or 0) >= (self.total.output_tokens or 0):
            self.total = own


class CodexTranscript(Transcript):
    WANTED = (b'"token_count"', b'"turn_context"', b'"output_text"')
    _files: tuple[Path, ...] = ()
    _model = ""
    _running_total = Usage()

    def find(self) -> list[Path]:
        pattern = f"sessions/*/*/*/rollout-*-{glob.escape(self.session)}.jsonl"
        self._files = self._files or tuple(self.home("CODEX_HOME", ".codex").glob(pattern))
        return list(self._files)

    def read_entry(self, entry: TranscriptEntry) -> None:
        payload = entry["payload"]
        if entry["type"] == "turn_context":
            self._model = payload["model"]
        elif payload["type"] == "message" and payload["role"] == "assistant":
            self.set_last_message("\n".join(block["text"] for block in payload["content"]))
        elif payload["type"] == "token_count":
            with contextlib.suppress(*MALFORMED):
                windows = [payload["rate_limits"].get(name) for name in ("primary", "secondary")]
                self.allowance = ", ".join(map(_what_is_left, filter(None, windows))) or self.allowance
            counts = payload["info"]["total_token_usage"]
            read, written = counts["cached_input_tokens"], counts.get("cache_write_input_tokens", 0)
            total = tokens(counts["input_tokens"] - read - written, counts["output_tokens"], read, written)
            # Its running total starts again from 0 when the context is full.
            growth, self._running_total = total - self._running_total, total
            self.count(f"{entry['timestamp']} {total}", priced(growth, self._model))


def _what_is_left(window: TranscriptEntry) -> str:
    return f"{max(100 - window['used_percent'], 0):.0f}% left of {in_words(window['window_minutes'] * 60)}"


class CopilotTranscript(Transcript):
    WANTED = (b'"session.usage_record"', b'"assistant.message"')

    def find(self) -> list[Path]:
        return [self.home("COPILOT_HOME", ".copilot") / "session-state" / self.session / "events.jsonl"]

    def read_entry(self, entry: TranscriptEntry) -> None:
        if entry["type"] == "assistant.message" and not entry.get("agentId"):
            self.set_last_message(entry["data"]["content"])
        elif entry["type"] == "session.usage_record":
            call = entry["data"]["usage"]  # Its "cost" counts premium requests, not dollars.
            read, written = call.get("cacheReadTokens", 0), call.get("cacheWriteTokens", 0)
            usage = tokens(call["inputTokens"] - read - written, call["outputTokens"], read, written)
            self.count(entry["id"], priced(usage, call["model"]))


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
