"""An agent's state from its screen. No match means unknown."""

import re
import zlib

from paneward.core.adapters.agents.dialogs import RULE, AgentDialog, find_dialog, question
from paneward.core.adapters.agents.profiles import ScreenRules
from paneward.core.adapters.agents.troubles import FULL, LIMIT, NO_SUCH_SESSION, status_after_error
from paneward.core.model.observation import AgentState, AgentStatus
from paneward.core.model.text import one_line

_NUMBER = re.compile(r"\d\w*")
_ASCII_SYMBOLS = re.sub(rb"[\w\n]", b"", bytes(range(128)))
_SYMBOLS = re.compile(r"[^\w\n]+")
_DEAD = "Pane is dead"
"""tmux's own last line."""


def read_screen(
    screen: str, title: str, rules: ScreenRules | None, exit_code: int | None = None, *, resumed: bool = False
) -> AgentStatus:
    screen = re.sub(rules.ignored, "", screen) if rules and rules.ignored else screen
    lines = [line.rstrip() for line in screen.split("\n") if line.strip() and not line.startswith(_DEAD)]
    if resumed and exit_code and (refusal := next(filter(NO_SUCH_SESSION.match, lines[-8:]), None)):
        return AgentStatus(AgentState.LOST, one_line(refusal), mark=_mark(lines), failed=True)
    if rules is None:  # A dialog hides the parts of a screen that tell whose it is.
        dialog = find_dialog(lines)
        return (question(dialog.asked) if dialog else AgentStatus()).but(mark=_mark(lines))
    said, footer = _split_at_input(lines, rules)
    words = _without_noise(said, rules)
    if footer is None and exit_code is None and (dialog := find_dialog(lines, rules.question_line)):
        status = _at_dialog(dialog, rules)
    elif rules.asking_title and rules.asking_title in title:
        status = question(words[-6:])
    elif _matches(rules.busy_footer, footer or []) or (exit_code is None and _matches(rules.busy_line, said[-8:])):
        status = AgentStatus(AgentState.WORKING)
    elif (error := _last_error(words, rules)) and (exit_code is not None or not rules.recovered):
        status = status_after_error(error)
    elif footer is None:
        status = AgentStatus()
    else:
        last = [line for line in said if not line.startswith(" " * 12)][-1:]  # Hints stand at the right.
        status = AgentStatus(AgentState.WORKING if _matches(rules.background, last + footer) else AgentState.IDLE)
    return status.but(mark=_mark(words))


def _at_dialog(dialog: AgentDialog, rules: ScreenRules) -> AgentStatus:
    """The state at a dialog. One about an error, such as an offer of a larger plan, counts as that error."""
    asked = _without_noise(dialog.asked, rules)
    status = question(asked)
    error = status.text if LIMIT.match(status.text) else _last_error(_without_noise(dialog.above, rules), rules)
    return trouble if error and (trouble := status_after_error(error)).state is not AgentState.IDLE else status


def _matches(pattern: str | None, lines: list[str]) -> bool:
    return pattern is not None and any(re.search(pattern, line) for line in lines)


def _without_noise(lines: list[str], rules: ScreenRules) -> list[str]:
    return [line for line in lines if not re.search(rules.noise, line)]


def _split_at_input(lines: list[str], rules: ScreenRules) -> tuple[list[str], list[str] | None]:
    """What is above the input box, and what is below it (None if no box is shown)."""
    edges = [index for index in range(max(len(lines) - 14, 0), len(lines)) if RULE.match(lines[index])]
    if rules.cursor and len(edges) >= 2 and lines[edges[-2] + 1].startswith(rules.cursor):
        return lines[: edges[-2]], lines[edges[-1] + 1 :]
    for index in range(max(len(lines) - 5, 0), len(lines)):
        if rules.input_line and re.search(rules.input_line, lines[index]):
            top = next((edge for edge in edges if index - 4 <= edge < index), index)
            return lines[:top], lines[top:]
    return lines, None


def _last_error(said: list[str], rules: ScreenRules) -> str | None:
    """The error that the program printed last. The model's and tools' words have another bullet, or are indented."""
    if rules.error is None:
        return None
    if rules.recovered:
        return _unrecovered_error(said, rules.error, rules.recovered)
    for index in range(len(said) - 1, max(len(said) - 9, -1), -1):
        line, rest = said[index], " ".join(said[index:])
        answer = line.lstrip(" ⎿\xa0")
        answers_prompt = line.lstrip().startswith("⎿") and _last_unindented(said, index).startswith(rules.cursor or "❯")
        if (
            re.search(rules.error, line)
            or LIMIT.match(line)
            or (answers_prompt and (LIMIT.match(answer) or FULL.match(answer)))
        ):
            return one_line(rest.lstrip(" ⎿∷■✕✗\xa0"))
        if not (line[0].isspace() or line[0].isalnum()):
            return None
    return None


def _unrecovered_error(said: list[str], error: str, recovered: str) -> str | None:
    for index in reversed(range(len(said))):
        if re.search(recovered, said[index]):
            break
        if found := re.search(error, said[index]):
            return one_line(" ".join(said[index:])[found.start() :], 500)
    return None


def _last_unindented(said: list[str], index: int) -> str:
    return next((line for line in reversed(said[:index]) if not line[0].isspace()), "")


def _mark(lines: list[str]) -> str:
    """The set of lines with digits and symbols removed, so that neither a spinner nor a counter changes it."""
    text = _NUMBER.sub("", "\n".join(lines)).encode(errors="replace").translate(None, _ASCII_SYMBOLS).decode()
    words = set((text if text.isascii() else _SYMBOLS.sub("", text)).split("\n")) - {""}
    return format(zlib.crc32("\n".join(sorted(words)).encode()), "x")
