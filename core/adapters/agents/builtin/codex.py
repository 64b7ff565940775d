"""Codex."""

import contextlib
import glob
import time
from collections.abc import Sequence
from pathlib import Path

import msgspec

from paneward.core.adapters.agents.adapter import AgentAdapter
from paneward.core.adapters.agents.launch_setup import LaunchSetup, Placeholders
from paneward.core.adapters.agents.own_settings import as_toml, home, option_words, setting
from paneward.core.adapters.agents.prices import priced
from paneward.core.adapters.agents.sessions import Origin
from paneward.core.adapters.agents.transcripts import MALFORMED, Transcript, TranscriptEntry, tokens
from paneward.core.adapters.system.files import write_atomically
from paneward.core.model.durations import in_words
from paneward.core.model.usage import Usage

CLOCK_ERROR = 600.0
"""Seconds by which the clock of a file server may be behind."""


class CodexTranscript(Transcript):
    WANTED = (b'"token_count"', b'"turn_context"', b'"output_text"')
    _files: tuple[Path, ...] = ()
    _model = ""
    _running_total = Usage()

    def find(self) -> list[Path]:
        pattern = f"sessions/*/*/*/rollout-*-{glob.escape(self.session)}.jsonl"
        self._files = self._files or tuple(home(self.env, "CODEX_HOME", ".codex").glob(pattern))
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


class CodexAdapter(AgentAdapter):
    TRANSCRIPT = CodexTranscript

    def _setting(self, *keys: str) -> object:
        return setting(home(self.env, "CODEX_HOME", ".codex") / "config.toml", *keys)

    def placeholders(self, launch: LaunchSetup) -> Placeholders:
        # By this, the hook tells the thread that got the prompt from a hidden one that makes a title.
        write_atomically(launch.files.path(launch.token, ".opening"), launch.prompt.strip()[:40].encode())
        return {"notify": as_toml(launch.hook), "writable": self._writable(launch)}

    def _writable(self, launch: LaunchSetup) -> list[str]:
        """Options that open its sandbox for the signal folder. It cannot be opened for a file that is not there yet."""
        is_read_only = "read-only" in (*option_words(launch.args), self._setting("sandbox_mode"))
        if self.trusts(launch.area.folder) and not is_read_only:
            return ["--add-dir", str(launch.area.signals)]
        # It would exit at --add-dir, before it asks for trust. This holds once trust is given.
        own = self._setting("sandbox_workspace_write", "writable_roots")
        folders = [str(folder) for folder in (*(own if isinstance(own, list) else ()), launch.area.signals)]
        return ["-c", f"sandbox_workspace_write.writable_roots={as_toml(folders)}"]

    def sessions(self, origin: Origin) -> list[str]:
        """By its records, since its process may be in a virtual machine or on another node."""
        first_day = time.strftime("%Y/%m/%d", time.gmtime(origin.at - 86400))  # In whichever time zone.
        top, found = home(self.env, "CODEX_HOME", ".codex") / "sessions", []
        days = [day for day in top.glob("*/*/*") if str(day.relative_to(top)) >= first_day]
        for path in sorted(path for day in days for path in day.glob("rollout-*.jsonl")):
            with contextlib.suppress(OSError, *MALFORMED):
                if path.stat().st_mtime >= origin.at - CLOCK_ERROR and _was_prompted(path, origin):
                    found.append(path.stem[-36:])
        return found

    def trusts(self, repo: Path) -> bool:
        return self._setting("projects", str(repo), "trust_level") == "trusted"

    def asks_permission(self, args: Sequence[str], repo: Path) -> bool:
        never = option_words(args) & {"never", "--yolo", "--dangerously-bypass-approvals-and-sandbox"}
        return not never and self._setting("approval_policy") != "never"


def _was_prompted(rollout: Path, origin: Origin) -> bool:
    with rollout.open("rb") as file:
        if Path(msgspec.json.decode(file.readline())["payload"]["cwd"]).resolve() != Path(origin.folder):
            return False
        messages = (msgspec.json.decode(line)["payload"] for line in file if b'"input_text"' in line)
        return any(origin.began(part.get("text", "")) for each in messages for part in each.get("content") or ())


ADAPTER = CodexAdapter
