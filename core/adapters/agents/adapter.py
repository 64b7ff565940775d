"""The interface to one agent program, for all that its profile cannot say."""

import importlib
from collections.abc import Mapping, Sequence
from pathlib import Path

from paneward.core.adapters.agents.launch_setup import LaunchSetup, Placeholders
from paneward.core.adapters.agents.sessions import Origin
from paneward.core.adapters.agents.transcripts import Transcript
from paneward.core.config import BUILT_IN_AGENTS, RunnerConfig


class AgentAdapter:
    """The defaults are right for a command of the user's. A program's own settings are only ever read."""

    TRANSCRIPT: type[Transcript] | None = None

    def __init__(self, env: Mapping[str, str]) -> None:
        self.env = env

    def placeholders(self, launch: LaunchSetup) -> Placeholders:
        """Write the files that its profile's own placeholders name, and return the values of those."""
        return {}

    def sessions(self, origin: Origin) -> list[str]:
        """With `names_session`: the sessions that got the origin's prompt in its folder, oldest first. It blocks."""
        return []

    def trusts(self, repo: Path) -> bool | None:
        """Whether it trusts the repo itself, which covers its worktrees; None if paneward cannot tell."""
        return None

    def lends_trust(self, repo: Path, worktree: Path) -> bool:
        """Whether to set its profile's `trust_variable` in this worktree."""
        return False

    def asks_permission(self, args: Sequence[str], repo: Path) -> bool | None:
        return None

    def check_login_on_macos(self, config: RunnerConfig) -> None:
        """Raise UserError if its login cannot reach a container there."""


def adapter_for(program: str, env: Mapping[str, str]) -> AgentAdapter:
    """A built-in program's module is imported only here."""
    if program not in BUILT_IN_AGENTS:
        return AgentAdapter(env)
    adapter: AgentAdapter = importlib.import_module(f"{__package__}.builtin.{program}").ADAPTER(env)
    return adapter
