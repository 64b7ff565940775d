"""The files that one launch needs, and the placeholders that name them."""

import os
import time
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

import msgspec

from paneward.core.adapters.agents import command_lines, gemini, permissions
from paneward.core.adapters.agents.opencode import Origin
from paneward.core.adapters.agents.profiles import Profile
from paneward.core.adapters.agents.sessions import is_named
from paneward.core.adapters.storage.launch_files import LaunchFiles
from paneward.core.adapters.storage.workspace import Area
from paneward.core.adapters.system.files import write_atomically


class LaunchSetup:
    def __init__(
        self, area: Area, env: Mapping[str, str], issue_id: str, token: str, session: str, args: Sequence[str]
    ) -> None:
        self.area = area
        self.env = env
        self.issue_id = issue_id
        self.token = token
        self.session = session
        self.args = args
        self.files = LaunchFiles(area)
        self.outputs = permissions.Outputs.of(area, issue_id)

    def prepare(
        self, program: Profile, words: Sequence[str], prompt: str, model: str | None
    ) -> tuple[list[str], dict[str, str]]:
        """Write the files that the words call for. Returns the command, and the profile's variables."""
        prompt_file = self.area.prompt_file(self.issue_id)
        write_atomically(prompt_file, prompt.encode())
        self.files.folder.mkdir(parents=True, exist_ok=True)
        argument = command_lines.as_argument(prompt, prompt_file)
        hook = self.files.hook_command(self.token)
        if "notify={notify}" in words:
            self._write(".opening", argument.strip()[:40].encode())
        makers: dict[str, Callable[[], str]] = {
            "prompt": lambda: argument,
            "prompt_file": lambda: str(prompt_file),
            "session": lambda: self.session,
            "model": lambda: model or "",
            "settings": lambda: str(self._write(".settings.json", permissions.claude_settings(self.outputs, hook))),
            "notify": lambda: permissions.as_toml(hook),
            "next_chat": lambda: gemini.next_chat(self.session, self.token),
            "plugin": self._copilot_plugin,
            "rules": lambda: permissions.opencode_rules(self.outputs),
            "history": lambda: str(self.files.path(self.session, ".history.md")),
            "events": lambda: str(self.files.path(self.session, ".events.jsonl")),
        }
        wanted = " ".join([*words, *program.env.values()])
        fields = {name: make() for name, make in makers.items() if f"{{{name}}}" in wanted}
        lists = {"{args}": self.args}
        if "{writable}" in words:
            lists["{writable}"] = permissions.codex_writable(self.area, self.args, self.env)
        if "{policy}" in words:
            policy = self._write(".policy.toml", permissions.gemini_policy(self.outputs))
            lists["{policy}"] = permissions.gemini_options(policy, self.area, self.args, self.env)
        values = command_lines.expand(list(program.env.values()), fields, {})
        return command_lines.expand(words, fields, lists), dict(zip(program.env, values, strict=True))

    def note_origin(self, program: Profile, prompt: str, cwd: str) -> None:
        """Leave the note of its session: empty if the id has yet to be found, and none if its hooks will tell it."""
        if self.files.path(self.token, ".session").exists() or "{settings}" in program.start:
            return
        is_known = is_named(self.session) and not program.session_file
        if program.names_session and not is_known:
            opening = command_lines.as_argument(prompt, self.area.prompt_file(self.issue_id)).strip()[:200]
            self._write(".origin", msgspec.json.encode(Origin(os.path.realpath(cwd), time.time(), opening)))
        if is_known or program.names_session or program.session_file:
            self._write(".session", self.session.encode() if is_known else b"")

    def _copilot_plugin(self) -> str:
        folder = self.area.issue_folder(self.issue_id) / "copilot-plugin"
        for name, content in permissions.copilot_plugin(self.outputs).items():
            write_atomically(folder / name, content)
        return str(folder)

    def _write(self, suffix: str, content: bytes) -> Path:
        write_atomically(path := self.files.path(self.token, suffix), content)
        return path
