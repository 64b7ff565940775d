"""Menus and questions at the end of a screen."""

import re
from typing import NamedTuple

from paneward.core.adapters.agents.profiles import anyones_message
from paneward.core.adapters.agents.sessions import NO_SESSION
from paneward.core.model.observation import AgentState, AgentStatus
from paneward.core.model.text import one_line

RULE = re.compile(r"\s*[─━]{10,}")
_FOOTER = re.compile(r"\besc (?:to )?(?!to\b|interrupt|esc\b)[a-z]+|^\s+press enter to \w+$", re.IGNORECASE)
_FIRST_OPTION = re.compile(r"[\s❯›●]*1\.\s")
_CHOSEN_OPTION = re.compile(r"\s+[❯›]\s+\S|[❯›]\s+\d+\.\s")
_CHOSEN_IN_BOX = re.compile(r"[❯›●]\s+\d+\.\s")
_OUTSIDE = re.compile(r"[^\s╌]")
"""A dialog's own lines are indented, or dashed."""
_BEFORE_SESSION = re.compile(anyones_message("before_session"))


class AgentDialog(NamedTuple):
    above: list[str]
    asked: list[str]
    """What it says before its options."""


def find_dialog(lines: list[str], last_line: str | None = None) -> AgentDialog | None:
    """The dialog at the end of a screen. `last_line` matches a question that has no menu of the usual shapes."""
    if lines and last_line and re.search(last_line, lines[-1]):
        return AgentDialog(lines[:-1], lines[-4:])
    return _in_box(lines) or _indented(lines)


def _in_box(lines: list[str]) -> AgentDialog | None:
    if not lines or not lines[-1].lstrip().startswith("╰"):
        return None
    top = _last(lines, re.compile(lines[-1].partition("╰")[0] + "╭"))
    start = 0 if top is None else top  # A tall box begins above the screen.
    inside = [line.strip(" │") for line in lines[start:]]
    if (chosen := _last(inside, _CHOSEN_IN_BOX)) is None:
        return None
    return AgentDialog(lines[:start], inside[: _last(inside[: chosen + 1], _FIRST_OPTION) or chosen])


def _indented(lines: list[str]) -> AgentDialog | None:
    if not any(map(_FOOTER.search, lines[-2:])) or (chosen := _last(lines, _CHOSEN_OPTION)) is None:
        return None
    numbered = _last(lines[: chosen + 1], _FIRST_OPTION) if re.match(r"\W*\d+\.", lines[chosen]) else None
    options = chosen if numbered is None else numbered
    top = _last(lines[:options], _OUTSIDE)
    if top is None:
        return AgentDialog([], lines[:options])
    return AgentDialog(lines[: top if RULE.match(lines[top]) else top + 1], lines[top + 1 : options] or [lines[top]])


def _last(lines: list[str], pattern: re.Pattern[str]) -> int | None:
    return next((index for index in reversed(range(len(lines))) if pattern.match(lines[index])), None)


def question(asked: list[str]) -> AgentStatus:
    parts = [line.strip(" │") for line in asked if re.search(r"\w", line)]
    if gate := next(filter(None, map(_BEFORE_SESSION.match, parts)), None):
        # Without the worktree's path, so that it is one cause for all issues.
        text = f"{gate[0]} Run the agent once in the repo, and answer there"
        return AgentStatus(AgentState.ASKING, text, session=NO_SESSION)
    if len(parts) > 6:  # A long command or a diff. The question is at one end.
        parts = [*parts[:3], "…", *parts[-3:]]
    return AgentStatus(AgentState.ASKING, " · ".join(one_line(part, 120) for part in parts) or "it waits for an answer")
