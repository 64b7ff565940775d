"""Gemini CLI.

Its own resume sends the new message before it has loaded the history. So each launch is a new chat that is told
the earlier ones. The chats of one session share the start of their id, which is all that a file's name holds of it.
"""

import contextlib
import glob
import json
import re
import uuid
from collections.abc import Iterator, Mapping
from pathlib import Path

from paneward.core.adapters.agents.adapter import AgentAdapter
from paneward.core.adapters.agents.launch_setup import LaunchSetup, Placeholders
from paneward.core.adapters.agents.outputs import ECHO, Outputs
from paneward.core.adapters.agents.own_settings import as_toml, home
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
            projects = home(self.env, "GEMINI_CLI_HOME") / ".gemini" / "tmp"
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

    def can_resume(self) -> bool:
        return bool(self.find())

    def resuming_prompt(self, message: str) -> str:
        """The first prompt and the latest turns, and then `message`."""
        turns: dict[str, str] = {}
        for entry in self.entries([path for path in self.find() if path.is_file()]):
            with contextlib.suppress(*MALFORMED):
                turns[entry["id"]] = _turn(entry)
        task, *later = [turn for turn in turns.values() if turn] or [""]
        told = "\n\n".join(later)
        if len(told) > LONGEST_HISTORY:
            told = f"(Earlier turns are left out.) …{told[-LONGEST_HISTORY:]}"
        return plain("\n\n".join(filter(None, (OPENING, task, told, CLOSING, message))))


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


class GeminiAdapter(AgentAdapter):
    TRANSCRIPT = GeminiTranscript

    def placeholders(self, launch: LaunchSetup) -> Placeholders:
        policies = [launch.write("policy.toml", _policy(launch.outputs))]
        own = home(self.env, "GEMINI_CLI_HOME") / ".gemini" / "policies"
        # Any --policy replaces the user's own folder of policies, so that is named too.
        if own.is_dir() and not any(word.partition("=")[0] == "--policy" for word in launch.args):
            policies.insert(0, own)
        return {
            "policy": [*(f"--policy={path}" for path in policies), f"--include-directories={launch.area.signals}"],
            "next_chat": launch.session[:8] + str(uuid.uuid5(uuid.NAMESPACE_OID, launch.token))[8:],
        }

    def lends_trust(self, repo: Path, worktree: Path) -> bool:
        """Only if the user trusts the repo, and has said nothing of the worktree."""
        usual = home(self.env, "GEMINI_CLI_HOME") / ".gemini" / "trustedFolders.json"
        try:
            text = Path(self.env.get("GEMINI_CLI_TRUSTED_FOLDERS_PATH") or usual).read_text(encoding="utf-8-sig")
            rules = json.loads(re.sub(r'(?s)("(?:\\.|[^"\\])*")|//[^\n]*|/\*.*?\*/', r"\1", text))  # Less its comments.
        except (OSError, ValueError):
            return False
        return isinstance(rules, dict) and _verdict(rules, worktree) is None and bool(_verdict(rules, repo))


def _policy(outputs: Outputs) -> str:
    """Rules of the lowest priority, so that the user's own come first. They match a call's arguments as JSON."""

    def literal(text: str) -> str:
        return re.escape(json.dumps(text, ensure_ascii=False)[1:-1])

    files = "|".join(literal(str(path)) for path in outputs)
    rules = [
        ("write_file", "argsPattern", f'"file_path":"(?:{files})"', False),
        ("run_shell_command", "argsPattern", f'"command":"{outputs.echo_pattern(literal)}"', True),
        # It also checks the command without its redirection.
        ("run_shell_command", "argsPattern", f'"command":"{ECHO}"', False),
        ("run_shell_command", "commandPrefix", "paneward signal", False),
    ]
    return "\n".join(
        f'[[rule]]\ntoolName = "{tool}"\n{key} = {as_toml(value)}\nallowRedirection = {as_toml(redirects)}\n'
        'decision = "allow"\npriority = 0\n'
        for tool, key, value, redirects in rules
    )


def _verdict(rules: Mapping[str, object], folder: Path) -> bool | None:
    """As Gemini decides it: the longest rule that covers the folder holds. None if there is no such rule."""
    for name in sorted(rules, key=len, reverse=True):
        covered = Path(name).parent if rules[name] == "TRUST_PARENT" else Path(name)
        if folder.resolve().is_relative_to(covered.resolve()):
            return rules[name] in ("TRUST_FOLDER", "TRUST_PARENT")
    return None


ADAPTER = GeminiAdapter
