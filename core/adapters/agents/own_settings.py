"""Reading an agent's own settings, from its files and its options."""

import json
import tomllib
from collections.abc import Mapping, Sequence
from pathlib import Path


def home(env: Mapping[str, str], variable: str, default: str = "") -> Path:
    return Path(env.get(variable) or Path(env.get("HOME", ""), default))


def option_words(args: Sequence[str]) -> set[str]:
    return {part for word in args for part in word.replace('"', "").split("=")}


def setting(path: Path, *keys: str) -> object:
    """The value at these keys; None if the file is missing, broken or of another shape."""
    try:
        text = path.read_text(encoding="utf-8-sig")
        found = tomllib.loads(text) if path.suffix == ".toml" else json.loads(text)
    except (OSError, ValueError):
        return None
    for key in keys:
        found = found.get(key) if isinstance(found, dict) else None
    return found


def as_toml(value: object) -> str:
    return json.dumps(value, ensure_ascii=False)  # TOML has no surrogate pairs.
