"""Letting each agent write its signal, summary and usage with no question, and as little else as it can be told."""

import json
import re
import shlex
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple, Self

from paneward.core.adapters.agents import readiness
from paneward.core.adapters.storage.launch_files import WRAPPER
from paneward.core.adapters.storage.workspace import Area
from paneward.core.rules.lifecycle.prompts import SIGNAL_VARIABLE

CLAUDE_EVENTS = ("UserPromptSubmit", "PostToolUse", "PermissionRequest", "Stop", "StopFailure")
_ECHO = "echo (?:ok|'[^']*')"


class Outputs(NamedTuple):
    """The files in which an agent reports."""

    signal: Path
    summary: Path
    usage: Path

    @classmethod
    def of(cls, area: Area, issue_id: str) -> Self:
        signal = area.signal_file(issue_id)
        return cls(signal, signal.with_suffix(".summary.md"), signal.with_suffix(".usage.json"))

    def variables(self) -> dict[str, str]:
        return {f"PANEWARD_{name.upper()}_FILE": str(path) for name, path in self._asdict().items()}


def claude_settings(outputs: Outputs, hook: Sequence[str]) -> bytes:
    """Claude Code's hooks and permissions, which are laid over the user's settings for this one process."""
    literals = [re.sub(r"([\\*?\[\]])", r"\\\1", str(path)) for path in outputs]
    # The Edit rule also covers a redirection to that path, but not one to a variable.
    allowed = [
        *(f"Edit(/{path})" for path in literals),
        f"Bash(echo ok > {SIGNAL_VARIABLE})",
        "Bash(paneward signal *)",
    ]
    entry = [{"hooks": [{"type": "command", "command": shlex.join(hook)}]}]
    return json.dumps({"hooks": dict.fromkeys(CLAUDE_EVENTS, entry), "permissions": {"allow": allowed}}).encode()


def codex_writable(area: Area, args: Sequence[str], env: Mapping[str, str]) -> list[str]:
    """Options that open Codex's sandbox for the signal folder. It cannot be opened for a file that is not there yet."""
    if readiness.codex_may_write(args, area.folder, env):
        return ["--add-dir", str(area.signals)]
    # Codex would exit at --add-dir, before it asks for trust. This holds once trust is given.
    folders = [*readiness.codex_writable_folders(env), str(area.signals)]
    return ["-c", f"sandbox_workspace_write.writable_roots={as_toml(folders)}"]


def gemini_policy(outputs: Outputs) -> bytes:
    """Rules of the lowest priority, so that the user's own come first. They match a call's arguments as JSON."""

    def literal(text: str) -> str:
        return re.escape(json.dumps(text, ensure_ascii=False)[1:-1])

    files = "|".join(literal(str(path)) for path in outputs)
    rules = [
        ("write_file", "argsPattern", f'"file_path":"(?:{files})"', False),
        ("run_shell_command", "argsPattern", f'"command":"{_echo_into(outputs, literal)}"', True),
        # It also checks the command without its redirection.
        ("run_shell_command", "argsPattern", f'"command":"{_ECHO}"', False),
        ("run_shell_command", "commandPrefix", "paneward signal", False),
    ]
    return "\n".join(
        f'[[rule]]\ntoolName = "{tool}"\n{key} = {as_toml(value)}\nallowRedirection = {as_toml(redirects)}\n'
        'decision = "allow"\npriority = 0\n'
        for tool, key, value, redirects in rules
    ).encode()


def gemini_options(policy: Path, area: Area, args: Sequence[str], env: Mapping[str, str]) -> list[str]:
    """Options that load the policy. Any --policy replaces the user's own folder of policies, so that is named too."""
    own = Path(env.get("GEMINI_CLI_HOME") or env.get("HOME", "")) / ".gemini" / "policies"
    is_replaced = any(word.partition("=")[0] == "--policy" for word in args)
    policies = [own, policy] if own.is_dir() and not is_replaced else [policy]
    return [*(f"--policy={path}" for path in policies), f"--include-directories={area.signals}"]


def copilot_plugin(outputs: Outputs) -> dict[str, bytes]:
    """The files of a plugin, by name. Only its hook can allow one redirection without allowing every tool."""
    commands = f"{_echo_into(outputs, re.escape)}|paneward signal [\\w ]+(?:'[^']*')?"
    hook = {"type": "command", "bash": shlex.join([*WRAPPER, "permit", commands, *map(str, outputs)])}
    return {
        "plugin.json": json.dumps({"name": "paneward", "hooks": "hooks.json"}).encode(),
        "hooks.json": json.dumps({"version": 1, "hooks": {"permissionRequest": [hook]}}).encode(),
    }


def opencode_rules(outputs: Outputs) -> str:
    """opencode's permissions. Each key ends in a wildcard, since a tool's plain name would replace the user's rule."""
    targets = (shlex.quote(str(outputs.signal)), SIGNAL_VARIABLE)
    patterns = {
        "external_directory*": [f"{outputs.signal.parent}/*"],
        "edit*": [f"*/{path.name}" for path in outputs],
        "bash*": [f"echo ok > {target}" for target in targets],
    }
    return json.dumps({tool: dict.fromkeys(each, "allow") for tool, each in patterns.items()})


def _echo_into(outputs: Outputs, literal: Callable[[str], str]) -> str:
    """A pattern for the commands that write fixed words to one of the files, and do nothing else."""
    targets = [word for name, path in outputs.variables().items() for word in (shlex.quote(path), f'"${name}"')]
    return f"{_ECHO} > (?:{'|'.join(map(literal, targets))})"


def as_toml(value: object) -> str:
    return json.dumps(value, ensure_ascii=False)  # TOML has no surrogate pairs.
