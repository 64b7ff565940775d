"""Whether Claude Code can log in from a container on macOS, where its usual login is in the Keychain."""

import re
from collections.abc import Mapping
from pathlib import Path

from paneward.core.adapters.system.files import MEGABYTE, read_end
from paneward.core.config import RunnerConfig

ADVICE = (
    "on macOS, Claude Code keeps its login in the Keychain, which a container cannot read; "
    "run `claude setup-token`, and export what it prints as CLAUDE_CODE_OAUTH_TOKEN"
)
_LOGIN = re.compile(
    r"CLAUDE_CODE_OAUTH_TOKEN|ANTHROPIC_API_KEY|ANTHROPIC_AUTH_TOKEN|CLAUDE_CODE_USE_(?:BEDROCK|VERTEX|FOUNDRY)|"
    r"apiKeyHelper|--env-file"
)


def is_outside_keychain(config: RunnerConfig, env: Mapping[str, str]) -> bool:
    """Whether a variable, the runner's settings or Claude Code's own files hold a login."""
    folder = Path(env.get("CLAUDE_CONFIG_DIR") or Path(env.get("HOME", ""), ".claude"))
    given = [name for name, value in env.items() if value]
    given += [word for word in config.env if "=" in word]
    given += [*config.args, read_end(folder / "settings.json", MEGABYTE)]
    return (folder / ".credentials.json").is_file() or any(map(_LOGIN.search, given))
