"""Which of paneward's own variables an agent gets."""

import re
from collections.abc import Mapping

from paneward.core.adapters.system import processes

_NEVER = re.compile(
    rf"TMUX|TMUX_PANE|COLUMNS|LINES|{processes.MARK}|PANEWARD_MODEL|CLAUDECODE|CLAUDE_PID|"
    r"CLAUDE_CODE_(?:ENTRYPOINT|EXECPATH|SSE_PORT|(?:CHILD|SESSION|MESSAGING)_\w+)"
)
"""Those of paneward's own terminal, and those that make Claude Code believe that it runs inside itself."""
_CLAUDE_SETTING = re.compile(r"CLAUDE_CODE_(?:USE|SKIP|OAUTH|CLIENT|API|PROXY|MAX|DISABLE|SUBAGENT|SUBPROCESS)_\w+")
"""A provider, a login or a restriction, which people set themselves."""


def inherited(env: Mapping[str, str]) -> dict[str, str]:
    """The variables to pass on. Inside Claude Code only its known settings pass, since each release sets more."""
    is_nested = bool(env.keys() & {"CLAUDECODE", "CLAUDE_CODE_CHILD_SESSION", "CLAUDE_CODE_SESSION_ID"})

    def is_parents(name: str) -> bool:
        return is_nested and name.startswith("CLAUDE_CODE_") and not _CLAUDE_SETTING.fullmatch(name)

    return {name: value for name, value in env.items() if not _NEVER.fullmatch(name) and not is_parents(name)}
