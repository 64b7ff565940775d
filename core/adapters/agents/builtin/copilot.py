"""GitHub's Copilot CLI."""

import json
import re
import shlex
from pathlib import Path

from paneward.core.adapters.agents.adapter import AgentAdapter
from paneward.core.adapters.agents.launch_setup import LaunchSetup, Placeholders
from paneward.core.adapters.agents.own_settings import home
from paneward.core.adapters.agents.prices import priced
from paneward.core.adapters.agents.transcripts import Transcript, TranscriptEntry, tokens
from paneward.core.adapters.storage.launch_files import WRAPPER


class CopilotTranscript(Transcript):
    WANTED = (b'"session.usage_record"', b'"assistant.message"')

    def find(self) -> list[Path]:
        return [home(self.env, "COPILOT_HOME", ".copilot") / "session-state" / self.session / "events.jsonl"]

    def read_entry(self, entry: TranscriptEntry) -> None:
        if entry["type"] == "assistant.message" and not entry.get("agentId"):
            self.set_last_message(entry["data"]["content"])
        elif entry["type"] == "session.usage_record":
            call = entry["data"]["usage"]  # Its "cost" counts premium requests, not dollars.
            read, written = call.get("cacheReadTokens", 0), call.get("cacheWriteTokens", 0)
            usage = tokens(call["inputTokens"] - read - written, call["outputTokens"], read, written)
            self.count(entry["id"], priced(usage, call["model"]))


class CopilotAdapter(AgentAdapter):
    TRANSCRIPT = CopilotTranscript

    def placeholders(self, launch: LaunchSetup) -> Placeholders:
        """A plugin, since only its hook can allow one redirection without allowing every tool."""
        commands = f"{launch.outputs.echo_pattern(re.escape)}|paneward signal [\\w ]+(?:'[^']*')?"
        hook = {"type": "command", "bash": shlex.join([*WRAPPER, "permit", commands, *map(str, launch.outputs)])}
        launch.write("hooks.json", json.dumps({"version": 1, "hooks": {"permissionRequest": [hook]}}))
        manifest = launch.write("plugin.json", json.dumps({"name": "paneward", "hooks": "hooks.json"}))
        return {"plugin": str(manifest.parent)}


ADAPTER = CopilotAdapter
