"""An agent's state from its screen. No match means unknown."""

import re
import zlib

from paneward.core.adapters.agents.profiles import ScreenRules
from paneward.core.model.observation import AgentState, AgentStatus
from paneward.core.model.text import one_line

NO_SESSION = "none"
"""A session that never began, so there is nothing to resume."""

_RULE = re.compile(r"\s*[─━]{10,}")
_DIALOG_FOOTER = re.compile(r"\besc (?:to )?(?!to\b|interrupt)[a-z]+", re.IGNORECASE)
_FIRST_OPTION = re.compile(r"[\s❯›]*1\.\s")
_CHOSEN_OPTION = re.compile(r"\s+[❯›]\s+\S|[❯›]\s+\d+\.\s")
_OUTSIDE_DIALOG = re.compile(r"[^\s╌]")
"""A dialog's own lines are indented, or dashed."""
_BEFORE_SESSION = re.compile(r"Trust this \w+\?|Do you trust [^?]*\?|Hooks need review")
_LIMIT = re.compile(
    r"(?:You['’]ve (?:hit|reached) your [\w -]*limit|You['’]re out of [\w ]*usage|"
    r"(?:Claude (?:AI )?)?usage limit reached|[\w-]+ limit reached ?[·∙])",
    re.IGNORECASE,
)
_LOGIN = re.compile(r"\b40[13]\b|/login|authentication|unauthorized|invalid api key|credit balance", re.IGNORECASE)
_API_ERROR = re.compile(
    r"\b(?:429|5\d\d)\b|rate.limit|overloaded|high demand|at capacity|timed? ?out|connection|disconnected",
    re.IGNORECASE,
)
_NOT_WORDS = re.compile(r"\d\w*|[^\w\n]+")


def read_screen(screen: str, title: str, rules: ScreenRules | None) -> AgentStatus:
    lines = [line.rstrip() for line in screen.split("\n") if line and not line.isspace()]
    if rules is None:  # A dialog hides the parts of a screen that tell whose it is.
        dialog = _dialog(lines)
        return (_question(dialog[1]) if dialog else AgentStatus()).but(mark=_mark(lines))
    said, footer = _split_at_input(lines, rules)
    mark = _mark([line for line in said if not re.search(rules.noise, line)])
    if footer is None and (dialog := _dialog(lines)):
        above, asked = dialog
        # A dialog that follows an error, such as an offer of a larger plan, is not what the agent waits for.
        error = of_error(_last_error(above, rules) or "")
        return (_question(asked) if error.state is AgentState.IDLE else error).but(mark=mark)
    if rules.asking_title and rules.asking_title in title:
        return AgentStatus(AgentState.ASKING, "it waits for an answer", mark=mark)
    busy_footer = rules.busy_footer and any(re.search(rules.busy_footer, line) for line in footer or ())
    if busy_footer or any(re.search(rules.busy_line, line) for line in said[-8:]):
        return AgentStatus(AgentState.WORKING, mark=mark)
    if trouble := _last_error(said, rules):
        return of_error(trouble).but(mark=mark)
    return AgentStatus(AgentState.UNKNOWN if footer is None else AgentState.IDLE, mark=mark)


def of_error(text: str) -> AgentStatus:
    """An error that ended the agent's turn."""
    if _LIMIT.search(text):
        return AgentStatus(AgentState.LIMITED, text)
    if _LOGIN.search(text):
        return AgentStatus(AgentState.ASKING, f"it needs a login: {text}")
    return AgentStatus(AgentState.LIMITED if _API_ERROR.search(text) else AgentState.IDLE, text)


def _split_at_input(lines: list[str], rules: ScreenRules) -> tuple[list[str], list[str] | None]:
    """What is above the input box, and what is below it (None if no box is shown)."""
    edges = [index for index in range(max(len(lines) - 14, 0), len(lines)) if _RULE.match(lines[index])]
    if len(edges) >= 2 and lines[edges[-2] + 1].startswith(rules.cursor):
        return lines[: edges[-2]], lines[edges[-1] + 1 :]
    return lines, None


def _last_error(said: list[str], rules: ScreenRules) -> str | None:
    """Only the program's own last word counts. What the model or a tool printed has another bullet, or is indented."""
    said = [line for line in said if not re.search(rules.noise, line)]
    for index in range(len(said) - 1, max(len(said) - 9, -1), -1):
        line, rest = said[index], " ".join(said[index:])
        answers_prompt = line.lstrip().startswith("⎿") and _speaker(said, index).startswith(rules.cursor)
        if (
            re.search(rules.error, line)
            or _LIMIT.match(line)
            or (answers_prompt and _LIMIT.match(line.lstrip(" ⎿\xa0")))
        ):
            return one_line(rest.lstrip(" ⎿∷■\xa0"))
        if not (line[0].isspace() or line[0].isalnum()):
            return None
    return None


def _speaker(said: list[str], index: int) -> str:
    return next((line for line in reversed(said[:index]) if not line[0].isspace()), "")


def _dialog(lines: list[str]) -> tuple[list[str], list[str]] | None:
    """What is above a dialog at the end of the screen, and what the dialog says before its options."""
    if not any(map(_DIALOG_FOOTER.search, lines[-2:])) or (chosen := _last(lines, _CHOSEN_OPTION)) is None:
        return None
    numbered = _last(lines[: chosen + 1], _FIRST_OPTION) if re.match(r"\W*\d+\.", lines[chosen]) else None
    options = chosen if numbered is None else numbered
    top = _last(lines[:options], _OUTSIDE_DIALOG)
    if top is None:
        return [], lines[:options]
    return lines[: top if _RULE.match(lines[top]) else top + 1], lines[top + 1 : options]


def _last(lines: list[str], pattern: re.Pattern[str]) -> int | None:
    return next((index for index in reversed(range(len(lines))) if pattern.match(lines[index])), None)


def _question(asked: list[str]) -> AgentStatus:
    parts = [line.strip(" │") for line in asked if re.search(r"\w", line)]
    if gate := next(filter(None, map(_BEFORE_SESSION.match, parts)), None):
        # Without the worktree's path, so that it is one cause for all issues.
        text = f"{gate[0]} Run the agent once in the repo, and answer there"
        return AgentStatus(AgentState.ASKING, text, session=NO_SESSION)
    if len(parts) > 6:  # A long command or a diff. The question is at one end.
        parts = [*parts[:3], "…", *parts[-3:]]
    return AgentStatus(AgentState.ASKING, " · ".join(one_line(part, 120) for part in parts) or "it waits for an answer")


def _mark(lines: list[str]) -> str:
    """The set of lines with digits and symbols removed, so that neither a spinner nor a counter changes it."""
    words = set(_NOT_WORDS.sub("", "\n".join(lines)).split("\n")) - {""}
    return format(zlib.crc32("\n".join(sorted(words)).encode()), "x")
