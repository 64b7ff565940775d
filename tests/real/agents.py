"""A project whose agent is the real Claude Code or Codex, with a throw-away home and a made-up key."""

import json
import os
import shlex
from pathlib import Path

from paneward.core.adapters.store import FileStore
from paneward.core.adapters.workspace import Area
from paneward.core.config import Config
from tests.project import Project

KEY = "made-up-key-0123456789abcdefghij"


class RealProject(Project):
    def __init__(self, top, folder, agent, model):
        super().__init__(top, folder)
        self.agent, self.model, self.home = agent, model, self.top / "home"
        modules = Path(os.environ["PANEWARD_REAL_TOOLS"], "node_modules").resolve()
        # Without its install script, the claude in .bin is only a stub.
        (self.bin / "claude").symlink_to(next(modules.glob("@anthropic-ai/claude-code-*/claude")))
        (self.bin / "codex").symlink_to(modules / ".bin" / "codex")
        self.env |= {
            "SHELL": "/bin/bash",
            "ANTHROPIC_BASE_URL": model.url,
            "ANTHROPIC_API_KEY": KEY,
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
            "CLAUDE_CODE_MAX_RETRIES": "1",
            "DISABLE_AUTOUPDATER": "1",
            "MOCK_KEY": KEY,
        }
        self.set_up_agent(trusted=True)
        self.settle()

    def settle(self, text=""):
        self.configure(text, agent=f'name = "{self.agent}"')

    def set_up_agent(self, *, trusted):
        """Each in the mode in which it asks: Claude's manual mode, and Codex's default sandbox."""
        claude = {
            "hasCompletedOnboarding": True,
            "customApiKeyResponses": {"approved": [KEY[-20:]]},
            "projects": {str(self.root): {"hasTrustDialogAccepted": trusted}},
        }
        codex = f"""\
model = "mock-model"
model_provider = "mock"
check_for_update_on_startup = false
analytics.enabled = false

[model_providers.mock]
name = "mock"
base_url = "{self.model.url}/v1"
env_key = "MOCK_KEY"
wire_api = "responses"
request_max_retries = 0
stream_max_retries = 0
"""
        trust = f'\n[projects.{json.dumps(str(self.root))}]\ntrust_level = "trusted"\n'
        for name, text in {
            ".profile": f"PATH={shlex.quote(self.env['PATH'])}",  # Codex runs commands in a login shell.
            ".claude.json": json.dumps(claude),
            ".claude/settings.json": json.dumps({"permissions": {"defaultMode": "manual"}}),
            ".codex/config.toml": codex + trust * trusted,
        }.items():
            (self.home / name).parent.mkdir(exist_ok=True)
            (self.home / name).write_text(text)

    def plays(self, task, *steps):
        self.task(task)
        self.model.plays(task, *steps)

    def heard(self, task):
        """The user's messages in the model's latest request."""
        return "\n".join(self.model.requests[task][-1].heard)

    def session(self, task):
        return FileStore(Area(self.root, "main", Config())).load().issues[task].session.id

    def screen(self, task):
        return self.tmux("capture-pane", "-pJ", "-t", self.issues()[task]["pane"])
