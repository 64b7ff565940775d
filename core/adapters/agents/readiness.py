"""What an agent's own settings say about running unattended. They are only ever read."""

import json
import tomllib
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

UNATTENDED_CLAUDE = ("auto", "dontAsk", "bypassPermissions")


def _settings(path: Path, parse: Callable[[str], Any]) -> dict[str, Any]:
    try:
        found = parse(path.read_text(encoding="utf-8-sig"))
    except (OSError, ValueError):
        return {}
    return found if isinstance(found, dict) else {}


def _codex(env: Mapping[str, str]) -> dict[str, Any]:
    return _settings(Path(env.get("CODEX_HOME") or Path(env.get("HOME", "")) / ".codex") / "config.toml", tomllib.loads)


def trusts(agent: str, repo: Path, env: Mapping[str, str]) -> bool | None:
    """None: paneward cannot tell for this agent. Trusting the repo covers its worktrees."""
    if agent == "claude":
        state = _settings(Path(env.get("CLAUDE_CONFIG_DIR") or env.get("HOME", "")) / ".claude.json", json.loads)
        projects = state.get("projects", {})
        return any(projects.get(str(folder), {}).get("hasTrustDialogAccepted") for folder in (repo, *repo.parents))
    if agent == "codex":
        return bool(_codex(env).get("projects", {}).get(str(repo), {}).get("trust_level") == "trusted")
    return None


def asks_permission(agent: str, args: Sequence[str], repo: Path, env: Mapping[str, str]) -> bool | None:
    words = {part for word in args for part in word.replace('"', "").split("=")}
    if agent == "claude":
        if "--permission-mode" in words or "--dangerously-skip-permissions" in words:
            return not words & {*UNATTENDED_CLAUDE, "--dangerously-skip-permissions"}
        home = Path(env.get("CLAUDE_CONFIG_DIR") or Path(env.get("HOME", "")) / ".claude")
        files = (repo / ".claude" / "settings.local.json", repo / ".claude" / "settings.json", home / "settings.json")
        modes = (_settings(path, json.loads).get("permissions", {}).get("defaultMode") for path in files)
        return next(filter(None, modes), None) not in UNATTENDED_CLAUDE
    if agent == "codex":
        never = words & {"never", "--yolo", "--dangerously-bypass-approvals-and-sandbox"}
        return not never and _codex(env).get("approval_policy") != "never"
    return None
