"""An agent's state from its screen. No match means unknown."""

import re
import zlib

from paneward.core.adapters.agents.profiles import ScreenRules
from paneward.core.model.observation import AgentState, Reading
from paneward.core.model.text import one_line

NO_SESSION = "none"
"""A session that never began, so there is nothing to resume."""

_RULE = re.compile(r"\s*[─━]{10,}")
_DIALOG_FOOTER = re.compile(r"\besc (?:to cancel|back|skip)\b", re.IGNORECASE)
_OPTION = re.compile(r"\s*(?:[❯›]\s+\S|\d+\.\s)")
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


def read_screen(screen: str, title: str, rules: ScreenRules | None) -> Reading:
    lines = [line.rstrip() for line in screen.split("\n") if line and not line.isspace()]
    if rules is None:
        return Reading(mark=_mark(lines))
    said, footer = _split_at_input(lines, rules)
    mark = _mark([line for line in said if not re.search(rules.noise, line)])
    if footer is None and any(map(_DIALOG_FOOTER.search, lines[-2:])) and any(map(_OPTION.match, lines[-14:])):
        return _question(lines, rules).but(mark=mark)
    if rules.asking_title and rules.asking_title in title:
        return Reading(AgentState.ASKING, "it waits for an answer", mark=mark)
    busy_footer = rules.busy_footer and any(re.search(rules.busy_footer, line) for line in footer or ())
    if busy_footer or any(re.search(rules.busy_line, line) for line in said[-8:]):
        return Reading(AgentState.WORKING, mark=mark)
    if trouble := _last_error(said, rules):
        return of_error(trouble).but(mark=mark)
    return Reading(AgentState.UNKNOWN if footer is None else AgentState.IDLE, mark=mark)


def of_error(text: str) -> Reading:
    """An error that ended the agent's turn."""
    if _LIMIT.search(text):
        return Reading(AgentState.LIMITED, text)
    if _LOGIN.search(text):
        return Reading(AgentState.ASKING, f"it needs a login: {text}")
    return Reading(AgentState.LIMITED if _API_ERROR.search(text) else AgentState.IDLE, text)


def _split_at_input(lines: list[str], rules: ScreenRules) -> tuple[list[str], list[str] | None]:
    """What is above the input box, and what is below it (None if no box is shown)."""
    edges = [index for index in range(max(len(lines) - 14, 0), len(lines)) if _RULE.match(lines[index])]
    if len(edges) >= 2 and lines[edges[-2] + 1].startswith(rules.cursor):
        return lines[: edges[-2]], lines[edges[-1] + 1 :]
    return lines, None


def _last_error(said: list[str], rules: ScreenRules) -> str | None:
    """Only the program's own last word counts. What the model or a tool printed has another bullet, or is indented."""
    said = [line for line in said if not re.search(rules.noise, line)]
    for index in range(len(said) - 1, max(len(said) - 5, -1), -1):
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


def _question(lines: list[str], rules: ScreenRules) -> Reading:
    first_option = max(
        i for i, line in enumerate(lines) if re.match(r"\s*[❯›]\s+\S", line) or re.match(r"\s*1\.\s", line) or i == 0
    )
    first_option = next(
        (i for i in range(first_option, max(first_option - 8, -1), -1) if re.match(r"[\s❯›]*1\.\s", lines[i])),
        first_option,
    )
    top = max(
        (i for i in range(first_option) if _RULE.match(lines[i]) or lines[i].startswith(rules.cursor)), default=-1
    )
    text = " · ".join(line.strip() for line in lines[top + 1 : first_option][-8:] if re.search(r"\w", line))
    if gate := _BEFORE_SESSION.search(text):  # Without the worktree's path, so that it is one cause for all issues.
        return Reading(
            AgentState.ASKING, f"{gate[0]} Run the agent once in the repo, and answer there", session=NO_SESSION
        )
    return Reading(AgentState.ASKING, one_line(text) or "it waits for an answer")


def _mark(lines: list[str]) -> str:
    """The set of lines with digits and symbols removed, so that neither a spinner nor a counter changes it."""
    words = set(_NOT_WORDS.sub("", "\n".join(lines)).split("\n")) - {""}
    return format(zlib.crc32("\n".join(sorted(words)).encode()), "x")
