"""The other tasks that a task file says it waits on, in the loose forms that people write."""

import re
from collections.abc import Callable, Iterator

from paneward.core.model.record import Record
from paneward.core.parsing.dependencies import NONE, OTHER_DIRECTION, PHRASE, placed
from paneward.core.parsing.task_names import slug

TitleOf = Callable[[str], str | None]
"""The title of the task that a name means, or None."""

_ID = r"#?(?:[A-Za-z]{1,12}[-_]?)?[0-9]{1,9}(?:[.-][0-9]{1,3}[a-z]?)*"
_ITEM = re.compile(
    r"(?i)[^\w#./]*+(?:[xv]\]\s)?(?P<kind>(?:tasks?|stor(?:y|ies)|issues?|tickets?)\s+)?"
    rf"(?P<name>[^\s\]]+\.md\b|{_ID}(?:-[a-z][\w-]*)?(?![\w/%]|\.\w))\]*\s*(?P<rest>.*)"
)
_SENTENCE = re.compile(
    r"(?i)(?:^[\W_]*|[.|·]\s+)(?:(?:this|it)\s+(?:task\s+|story\s+|ticket\s+|issue\s+)?(?:is\s+)?)?$"
)
_OF_THIS = re.compile(r"(?i)\b(?:depends? on|blocked by|needs?|requires?) this\b")


class Mention(Record, frozen=True):
    name: str
    is_blocker: bool
    """It stands after "Blocked by" or "Depends on". Under "Dependencies" stand libraries and services too."""
    is_prose: bool = False


def _is_id(name: str) -> bool:
    """Whether it can only mean a task, unlike `src/cli.ts` or `react`."""
    return re.fullmatch(rf"(?i).+\.md|{_ID}", name) is not None


def mentions(body: str, title_of: TitleOf) -> list[Mention]:
    found: list[Mention] = []
    for text, title in placed(body, lambda name: _is_id(name) or title_of(name) is not None):
        phrases = [each for each in PHRASE.finditer(text) if _SENTENCE.search(_before(text, each))]
        ends = [each.start() for each in phrases] + [len(text)]
        if title and title != text:
            found += _listed(text[: ends[0]], title, title_of, is_labelled=True)
        for phrase, end in zip(phrases, ends[1:], strict=True):
            found += _listed(text[phrase.end() : end], phrase[0], title_of, is_labelled=":" in phrase[0])
    return list(dict.fromkeys(found))


def _before(text: str, phrase: re.Match[str]) -> str:
    return text[: phrase.start()] if phrase.start() < 40 else "a" + text[phrase.start() - 40 : phrase.start()]


def _listed(text: str, label: str, title_of: TitleOf, *, is_labelled: bool) -> Iterator[Mention]:
    is_blocker = re.search(r"(?i)block|depends", label) is not None
    text = re.sub(r"^\[[ xX]\]", "", text).strip()
    if NONE.match(text) or _OF_THIS.search(text) or re.match(r"(?i)\W*no\b", text):
        return
    if title_of(text.rstrip(".")) is not None and (is_blocker or text.endswith(".md")):
        yield Mention(text.rstrip("."), is_blocker)
        return
    text = re.split(r"\.\s+(?=[A-Z])(?<![0-9]\. )|\s[|·]\s", re.sub(r"\([^()]*\)", "()", text))[0]
    text = text[: turn.start()] if (turn := OTHER_DIRECTION.search(text)) else text
    names = list(_names(text, title_of, is_firm=is_blocker and is_labelled))
    yield from (Mention(name, is_blocker) for name in names)
    if (
        not names
        and is_labelled
        and "block" in label.lower()
        and re.search(r"\w", text)
        and not re.search(r"#\d", text)
    ):
        yield Mention(text.replace("()", "").strip(" ."), is_blocker, is_prose=True)


def _names(text: str, title_of: TitleOf, *, is_firm: bool) -> Iterator[str]:
    """A bare number counts where it stands alone after a firm label, or has its task's title after it."""
    has_kind = False
    parts = re.split(r"[;&+]|,(?!\d{3}\b)|\band\b|(?<=\d) (?=#?\d+(?: \d|$))", text)
    for position, part in enumerate(parts):
        if (item := _ITEM.match(part)) is None:
            if is_firm and title_of(name := part.replace("()", "").strip(" .")) is not None:
                yield name
            elif position == 0 and not is_firm:
                return
            continue
        name, rest, title = item["name"], item["rest"], title_of(item["name"])
        is_alone = not rest[:1].isalnum()
        has_kind = bool(item["kind"]) or (has_kind and is_alone)
        is_plain = re.fullmatch(r"[1-9][\d.]*|0\.[\d.]*", name) is not None
        is_titled = title is not None and bool(re.search(r"\w", rest)) and slug(rest)[:12] in slug(title)
        is_unmistakable = name.endswith(".md") or name[0] in "#0" or re.match(r"[A-Za-z]+-\d", name)
        if (
            has_kind
            or is_titled
            or (is_firm and is_alone)
            or (not is_plain and (title is not None or (is_firm and is_unmistakable)))
        ):
            yield name
