"""Extending Gemini's trust in a repo to a worktree outside it. The other agents do that by themselves."""

import json
import re
from collections.abc import Mapping
from pathlib import Path

_TRUSTS = "GEMINI_CLI_TRUST_WORKSPACE"


def variables(repo: Path, worktree: Path, env: Mapping[str, str]) -> dict[str, str]:
    """Nothing, unless the user trusts the repo and has said nothing of the worktree."""
    rules = _rules(env)
    if _TRUSTS not in env and _verdict(rules, worktree) is None and _verdict(rules, repo):
        return {_TRUSTS: "true"}
    return {}


def _rules(env: Mapping[str, str]) -> dict[str, object]:
    usual = Path(env.get("GEMINI_CLI_HOME") or env.get("HOME", ""), ".gemini", "trustedFolders.json")
    try:
        text = Path(env.get("GEMINI_CLI_TRUSTED_FOLDERS_PATH") or usual).read_text(encoding="utf-8-sig")
        rules = json.loads(re.sub(r'(?s)("(?:\\.|[^"\\])*")|//[^\n]*|/\*.*?\*/', r"\1", text))  # It may have comments.
    except (OSError, ValueError):
        return {}
    return rules if isinstance(rules, dict) else {}


def _verdict(rules: Mapping[str, object], folder: Path) -> bool | None:
    """As Gemini decides it: the longest rule that covers the folder holds. None if there is no such rule."""
    for name in sorted(rules, key=len, reverse=True):
        covered = Path(name).parent if rules[name] == "TRUST_PARENT" else Path(name)
        if folder.resolve().is_relative_to(covered.resolve()):
            return rules[name] in ("TRUST_FOLDER", "TRUST_PARENT")
    return None
