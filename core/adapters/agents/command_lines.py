"""From a profile to the command line of one launch."""

import json
import re
import shlex
from collections.abc import Mapping, Sequence
from pathlib import Path

from paneward.core.adapters.agents import readiness
from paneward.core.adapters.agents.profiles import Profile
from paneward.core.adapters.agents.screens import NO_SESSION
from paneward.core.adapters.agents.sessions import LAST_SESSION
from paneward.core.adapters.workspace import Area
from paneward.core.model.assignment import Assignment
from paneward.core.model.issue import Issue
from paneward.core.rules.lifecycle.prompts import SIGNAL_VARIABLE, fill

LONGEST_ARGUMENT = 100_000
"""Linux refuses an argument of 128 KB."""
CLAUDE_EVENTS = ("UserPromptSubmit", "PostToolUse", "PermissionRequest", "Stop", "StopFailure")


def resume_words(program: Profile, issue: Assignment) -> tuple[str, ...]:
    """Empty if the issue's session cannot be resumed."""
    if issue.session.id in (None, NO_SESSION):
        return ()
    if issue.session.id == LAST_SESSION and program.resume_last:
        return (
            program.resume_last if issue.checkout.path else ()
        )  # In a shared folder, the last session may be another's.
    return program.resume


def args_for(area: Area, agent: str, issue: Assignment) -> tuple[str, ...]:
    """agent.args are written for one program, and another would refuse them."""
    named = area.config.agent.name
    are_its = agent == named if named else isinstance(issue, Issue)
    return area.config.agent.args if are_its else ()


def as_argument(prompt: str, prompt_file: Path) -> str:
    if len(prompt.encode()) > LONGEST_ARGUMENT:
        return f"Your instructions are in {prompt_file}. Read all of that file, and follow it."
    return f" {prompt}" if prompt.startswith("-") else prompt


def expand(words: Sequence[str], fields: Mapping[str, str], lists: Mapping[str, Sequence[str]]) -> list[str]:
    """A word in `lists` stands for any number of words."""
    return [part for word in words for part in lists.get(word, [_filled(word, fields)])]


def _filled(word: str, fields: Mapping[str, str]) -> str:
    """Only a whole argument or an option's value: inside a word for `sh -c`, an issue's text would be run."""
    return fill(word, fields) if re.fullmatch(r"(?:[\w.-]+=)?\{\w+\}", word) else word


def claude_settings(signal_file: Path, hook: Sequence[str]) -> bytes:
    """Laid over the user's settings for this one process. It allows one thing: writing the signal file."""
    literal = re.sub(r"([\\*?\[\]])", r"\\\1", str(signal_file))
    # The Edit rule also covers a redirection to that path, but not one to a variable.
    allowed = [f"Edit(/{literal})", f"Bash(echo ok > {SIGNAL_VARIABLE})", "Bash(paneward signal *)"]
    entry = [{"hooks": [{"type": "command", "command": shlex.join(hook)}]}]
    return json.dumps({"hooks": dict.fromkeys(CLAUDE_EVENTS, entry), "permissions": {"allow": allowed}}).encode()


def codex_writable(area: Area, args: Sequence[str], env: Mapping[str, str]) -> list[str]:
    """Codex's sandbox cannot be opened for a file that is not there yet, so it is opened for the signal folder."""
    if readiness.codex_may_write(args, area.folder, env):
        return ["--add-dir", str(area.signals)]
    # Codex would exit at --add-dir, before it asks for trust. This holds once trust is given.
    folders = [*readiness.codex_writable_folders(env), str(area.signals)]
    return ["-c", f"sandbox_workspace_write.writable_roots={as_toml(folders)}"]


def as_toml(words: Sequence[str]) -> str:
    return json.dumps(words, ensure_ascii=False)  # TOML has no surrogate pairs.
