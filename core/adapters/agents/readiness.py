"""What an agent's own settings say about running unattended. They are only ever read."""

import json
import tomllib
from collections.abc import Mapping, Sequence
from pathlib import Path

UNATTENDED_CLAUDE = ("auto", "dontAsk", "bypassPermissions")


def trusts(agent: str, repo: Path, env: Mapping[str, str]) -> bool | None:
    """Whether the agent trusts the repo itself, which covers its worktrees; None if paneward cannot tell."""
    if agent == "claude":
        state = Path(env.get("CLAUDE_CONFIG_DIR") or env.get("HOME", "")) / ".claude.json"
        return _setting(state, "projects", str(repo), "hasTrustDialogAccepted") is True
    if agent == "codex":
        return _setting(_codex(env), "projects", str(repo), "trust_level") == "trusted"
    return None


def asks_permission(agent: str, args: Sequence[str], repo: Path, env: Mapping[str, str]) -> bool | None:
    words = _words(args)
    if agent == "claude":
        if "--permission-mode" in words or "--dangerously-skip-permissions" in words:
            return not words & {*UNATTENDED_CLAUDE, "--dangerously-skip-permissions"}
        home = Path(env.get("CLAUDE_CONFIG_DIR") or Path(env.get("HOME", "")) / ".claude")
        files = (repo / ".claude" / "settings.local.json", repo / ".claude" / "settings.json", home / "settings.json")
        modes = (_setting(path, "permissions", "defaultMode") for path in files)
        return next(filter(None, modes), None) not in UNATTENDED_CLAUDE
    if agent == "codex":
        never = words & {"never", "--yolo", "--dangerously-bypass-approvals-and-sandbox"}
        return not never and _setting(_codex(env), "approval_policy") != "never"
    return None


def codex_may_write(args: Sequence[str], repo: Path, env: Mapping[str, str]) -> bool:
    """Whether Codex's sandbox allows writes. It does not in an untrusted repo, or when it is set to read-only."""
    is_read_only = "read-only" in _words(args) or _setting(_codex(env), "sandbox_mode") == "read-only"
    return bool(trusts("codex", repo, env)) and not is_read_only


def codex_writable_folders(env: Mapping[str, str]) -> list[str]:
    found = _setting(_codex(env), "sandbox_workspace_write", "writable_roots")
    return list(map(str, found)) if isinstance(found, list) else []


def _words(args: Sequence[str]) -> set[str]:
    return {part for word in args for part in word.replace('"', "").split("=")}


def _codex(env: Mapping[str, str]) -> Path:
    return Path(env.get("CODEX_HOME") or Path(env.get("HOME", "")) / ".codex") / "config.toml"


def _setting(path: Path, *keys: str) -> object:
    """The value at these keys; None if the file is missing, broken or of another shape."""
    try:
        text = path.read_text(encoding="utf-8-sig")
        found = tomllib.loads(text) if path.suffix == ".toml" else json.loads(text)
    except (OSError, ValueError):
        return None
    for key in keys:
        found = found.get(key) if isinstance(found, dict) else None
    return found
