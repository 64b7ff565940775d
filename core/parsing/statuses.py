"""A task's status: where its file states it, and what the word means."""

import re
from collections.abc import Iterator
from enum import Enum, auto

from paneward.core.model.record import Record
from paneward.core.parsing import edits, frontmatter, markdown
from paneward.core.parsing.edits import TextSpan


class Meaning(Enum):
    OPEN = auto()
    HELD = auto()
    """Not finished, and not for an agent now."""
    DONE = auto()
    DROPPED = auto()
    UNKNOWN = auto()

    @property
    def is_finished(self) -> bool:
        return self in (Meaning.DONE, Meaning.DROPPED)


class StatusPlace(Enum):
    FRONTMATTER = auto()
    LINE = auto()
    HEADING = auto()
    STRAY = auto()
    """A line within a section, which may speak of that section alone."""


class FoundStatus(Record, frozen=True):
    word: str
    form: StatusPlace
    span: TextSpan


_WORDS = {
    Meaning.DONE: "done, complete, completed, closed, resolved, finished, fixed, merged, shipped, released, delivered, "
    "implemented, deployed, landed, verified, historical, archived",
    Meaning.DROPPED: "cancelled, canceled, wontfix, wont fix, wontdo, wont do, will not do, will not fix, not planned, "
    "dropped, abandoned, rejected, declined, obsolete, superseded, duplicate, invalid, deprecated, withdrawn, "
    "discarded, skipped, descoped, out of scope, removed, tombstone",
    Meaning.HELD: "review, in review, ready for review, needs review, code review, under review, ready for done, "
    "ready for human, needs info, deferred, postponed, on hold, paused, icebox, someday",
    Meaning.OPEN: "open, todo, to do, new, backlog, pending, planned, proposed, draft, drafted, approved, accepted, "
    "ready, ready for dev, ready for development, ready for agent, ready for implementation, needs triage, triage, "
    "not started, not done, incomplete, in progress, inprogress, doing, wip, started, claimed, active, future, next, "
    "blocked, reopened, queued, unstarted, selected for development",
}
_MEANINGS = {word: meaning for meaning, words in _WORDS.items() for word in words.split(", ")}
_SYMBOLS = {"✅": "done", "✔": "done", "✓": "done"}
# The word itself, without a remark such as "(2026-03-01)", "- see notes" or "by 12".
_WORD = re.compile(
    r"[\s*_`\"'\[]*+(?P<span>[^\w\n]{0,9}?(?P<word>[^\W\d_](?:[^\W\d_]|['’_-](?=[^\W\d_])"
    r"|[ \xa0]++(?!(?:by|of(?! scope)|as|via|in|at|on)\b)(?=[^\W\d_]))*+))",
    re.IGNORECASE,
)
_KEY = re.compile(r"(?i)[\"']?status[\"']?\s*:")
_STATE_KEY = re.compile(r"(?i)[\"']?state[\"']?\s*:")
_LABEL = re.compile(
    r"(?i)(?:^[^\w|]{0,12}|[|·•]\s?)[*_]{0,2}(?:current )?status[*_]{0,2}\s?[:：]|^\|[\s*_]{0,9}status[\s*_:]{0,9}\|"
)
_LABEL_UNDER_TITLE = re.compile(r"(?i)^\W{0,12}(?:current(?: state)?|state|overall)[*_]{0,2}\s?[:：]")
_TITLE = re.compile(r"(?i)[\W\d_]*+(?:current )?status[\W_]*")
_ABOUT_THE_TASK = re.compile(r"(?i)\b(?:meta(?:data)?|info(?:rmation)?|properties|resolution)\b")


def meaning(word: str | None, verified: tuple[str, ...] = ()) -> Meaning:
    """What a status word means. `verified` are further words for done."""
    if word is None:
        return Meaning.OPEN
    if frontmatter.is_one_of(word, verified):
        return Meaning.DONE
    found = _WORD.match(word)
    bare = found["word"] if found else _SYMBOLS.get(word.strip("*_ \ufe0f"), "")
    return _MEANINGS.get(" ".join(re.sub(r"['’]", "", re.sub(r"[_-]", " ", bare)).casefold().split()), Meaning.UNKNOWN)


def find(text: str) -> FoundStatus | None:
    """Find the status: in the frontmatter, on a `Status:` line, under a `Status` heading, or else as `state:`."""
    skipped, lines = frontmatter.header_lines(text), text.split("\n")
    if found := _in_frontmatter(lines[:skipped], _KEY):
        return found
    body = "\n".join(lines[skipped:])
    stated = list(_in_body(body, skipped)) if "status" in body.lower() else []
    # `state` has other uses, so it counts only with a word for a status.
    if (state := _in_frontmatter(lines[:skipped], _STATE_KEY)) and meaning(state.word) is not Meaning.UNKNOWN:
        stated.append(state)
    return next((each for each in stated if each.form is not StatusPlace.STRAY), stated[0] if stated else None)


def _in_frontmatter(lines: list[str], pattern: re.Pattern[str]) -> FoundStatus | None:
    for index, line in enumerate(lines):
        if (key := pattern.match(line)) and (found := _stated(index, line, key.end(), StatusPlace.FRONTMATTER)):
            return found
    return None


def _in_body(body: str, skipped: int) -> Iterator[FoundStatus]:
    shown = list(markdown.shown_lines(body))
    headings, is_header, is_first = 0, True, True
    for place, (index, line, level) in enumerate(shown):
        after = shown[place + 1 : place + 3]
        if level == 1 and place == 0:  # Its title, even if that begins with "Status".
            headings = int(line.lstrip().startswith("#"))
        elif level and _TITLE.fullmatch(line):
            value = next((each for each in after if re.search(r"[^\s=-]", each[1])), None)
            if value and not value[2] and (is_header or level <= 2):
                label = _LABEL.search(value[1]) or _LABEL_UNDER_TITLE.match(value[1])
                start = label.end() if label else 0
                yield from filter(None, [_stated(skipped + value[0], value[1], start, StatusPlace.HEADING)])
        elif (label := _LABEL.search(line)) and not (after and re.match(r"\|[\s:]*-", after[0][1])):
            is_own = is_header or level in (1, 2) or (is_first and not after and line[0] not in " \t-")
            is_first = False
            yield from filter(
                None, [_stated(skipped + index, line, label.end(), StatusPlace.LINE if is_own else StatusPlace.STRAY)]
            )
        elif level and line.lstrip().startswith("#"):
            headings += 1
            is_header = (headings == 1 and (level == 1 or place == 0)) or bool(_ABOUT_THE_TASK.search(line))


def _stated(index: int, line: str, start: int, form: StatusPlace) -> FoundStatus | None:
    if bullet := re.compile(r"\s*[-*>]\s+(?:\[[xX]\]\s)?").match(line, start):
        start = bullet.end()
    value = line[start:].partition(" #")[0] if form is StatusPlace.FRONTMATTER else line[start:].partition("|")[0]
    if not (word := value.strip(" \t\xa0*_`\"'")):
        return None
    begin, end = found.span("span") if (found := _WORD.match(value)) else (value.index(word), len(value.rstrip()))
    return FoundStatus(word, form, TextSpan(index, start + begin, start + end))


def mark_done(data: bytes, verified: tuple[str, ...] = ()) -> bytes:
    """Set the status to the first of `verified`, or else to the word for done that goes with the present one."""
    stated = find(text := edits.text_of(data))
    if stated is None or stated.form is StatusPlace.STRAY or meaning(stated.word, verified).is_finished:
        return data
    old = text.split("\n")[stated.span.line][stated.span.start : stated.span.end]
    word = "closed" if re.fullmatch(r"(?i)\W*open", old) else "done"
    word = word.upper() if old.isupper() else word if old.islower() else word.capitalize()
    return edits.replace(data, stated.span, verified[0] if verified else word)
