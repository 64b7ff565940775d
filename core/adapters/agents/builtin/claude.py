"""Claude Code."""

import glob
import json
import re
import shlex
from collections.abc import Iterator, Sequence
from pathlib import Path

from paneward.core.adapters.agents.adapter import AgentAdapter
from paneward.core.adapters.agents.launch_setup import LaunchSetup, Placeholders
from paneward.core.adapters.agents.own_settings import home, option_words, setting
from paneward.core.adapters.agents.prices import priced
from paneward.core.adapters.agents.profiles import built_in
from paneward.core.adapters.agents.transcripts import Transcript, TranscriptEntry, tokens
from paneward.core.adapters.system.files import MEGABYTE, read_end
from paneward.core.config import RunnerConfig
from paneward.core.model.errors import UserError
from paneward.core.model.usage import Usage
from paneward.core.rules.lifecycle.prompts import SIGNAL_VARIABLE

UNATTENDED = ("auto", "dontAsk", "bypassPermissions")
_LOGIN = re.compile(
    r"CLAUDE_CODE_OAUTH_TOKEN|ANTHROPIC_API_KEY|ANTHROPIC_AUTH_TOKEN|CLAUDE_CODE_USE_(?:BEDROCK|VERTEX|FOUNDRY)|"
    r"apiKeyHelper|--env-file"
)


class ClaudeTranscript(Transcript):
    WANTED = (b'"assistant"', b'"cost-state"')
    _main: Path | None = None

    def find(self) -> list[Path]:
        projects = home(self.env, "CLAUDE_CONFIG_DIR", ".claude") / "projects"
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
            for_an_hour = (message["usage"].get("cache_creation") or {}).get("ephemeral_1h_input_tokens") or 0
            self.count(message["id"], priced(usage, message["model"], cached_for_an_hour=for_an_hour))

    def _read_total(self, entry: TranscriptEntry) -> None:
        """Use Claude Code's own total if it is larger. It has the side calls, but lacks each launch that was killed."""
        kinds = ("input", "output", "cacheReadInput", "cacheCreationInput")
        models = [tokens(*(each.get(f"{kind}Tokens") for kind in kinds)) for each in entry["modelUsage"].values()]
        cost = self.total.cost_usd if entry.get("hasUnknownModelCost") else float(entry["totalCostUSD"])
        own = sum(models, Usage()).but(cost_usd=cost)
        if models and (own.output_tokens or 0) >= (self.total.output_tokens or 0):
            self.total = own


class ClaudeAdapter(AgentAdapter):
    TRANSCRIPT = ClaudeTranscript

    def placeholders(self, launch: LaunchSetup) -> Placeholders:
        """Its hooks and permissions, which are laid over the user's settings for this one process."""
        literals = [re.sub(r"([\\*?\[\]])", r"\\\1", str(path)) for path in launch.outputs]
        # The Edit rule also covers a redirection to that path, but not one to a variable.
        allowed = [f"Edit(/{path})" for path in literals]
        allowed += [f"Bash(echo ok > {SIGNAL_VARIABLE})", "Bash(paneward signal *)"]
        entry = [{"hooks": [{"type": "command", "command": shlex.join(launch.hook)}]}]
        settings = {"hooks": dict.fromkeys(built_in()["claude"].events, entry), "permissions": {"allow": allowed}}
        return {"settings": str(launch.write("settings.json", json.dumps(settings)))}

    def trusts(self, repo: Path) -> bool:
        state = home(self.env, "CLAUDE_CONFIG_DIR") / ".claude.json"
        return setting(state, "projects", str(repo), "hasTrustDialogAccepted") is True

    def asks_permission(self, args: Sequence[str], repo: Path) -> bool:
        words = option_words(args)
        if "--permission-mode" in words or "--dangerously-skip-permissions" in words:
            return not words & {*UNATTENDED, "--dangerously-skip-permissions"}
        own = home(self.env, "CLAUDE_CONFIG_DIR", ".claude")
        files = (repo / ".claude" / "settings.local.json", repo / ".claude" / "settings.json", own / "settings.json")
        modes = (setting(path, "permissions", "defaultMode") for path in files)
        return next(filter(None, modes), None) not in UNATTENDED

    def check_login_on_macos(self, config: RunnerConfig) -> None:
        own = home(self.env, "CLAUDE_CONFIG_DIR", ".claude")
        given = [name for name, value in self.env.items() if value]
        given += [word for word in config.env if "=" in word]
        given += [*config.args, read_end(own / "settings.json", MEGABYTE)]
        if not ((own / ".credentials.json").is_file() or any(map(_LOGIN.search, given))):
            raise UserError(
                "on macOS, Claude Code keeps its login in the Keychain, which a container cannot read; "
                "run `claude setup-token`, and export what it prints as CLAUDE_CODE_OAUTH_TOKEN"
            )


ADAPTER = ClaudeAdapter
