"""The dependencies that a Markdown body declares: under a heading or a label, or after a phrase."""

import re
from collections.abc import Container, Iterator

from paneward.core.parsing import markdown
from paneward.core.parsing.markdown import Line


def _pattern(text: str) -> re.Pattern[str]:
    return re.compile(text, re.IGNORECASE)


_NOUNS = r"dependenc(?:y|ies)|deps|pre-?requisites?|blockers?"
_VERBS = r"depends?[ _-](?:up)?on|dependent on|blocked[ _-](?:by|on)|requires"
_REFERENCE = _pattern(
    r"https?://[^/\s]+/(?P<url_repo>[\w.-]+/[\w.-]+)/(?:issues|pull)/(?P<url_number>[0-9]{1,9})\b[\w/#?=&-]*"
    r"|(?<![\w/&#])(?:(?P<repo>[\w.-]{1,100}/[\w.-]{1,100})#|#|GH-)(?P<number>[0-9]{1,9})(?!\w)"
)
_TITLE = _pattern(rf"[\W\d]*(?:{_NOUNS}|{_VERBS}|depends)(?:\s*(?:/|&|and)\s*(?:{_NOUNS}|{_VERBS}))?(?: \(.*\))?\W*")
_PHRASE = _pattern(rf"\b(?:(?:{_VERBS})\b\s*:?|(?:{_NOUNS}|depends|needs)\s*:)\s*")
_NEGATED = _pattern(r"(?:\b(?:not|no|no longer|never|nothing|used to|previously|was)|n['’]t)(?:\s+\w+){0,2}\s*$")
# In "#4 depends on #3", it is #4 that depends.
_OF_ANOTHER = _pattern(r"#\d+\s+(?:is\s+|which\s+)?$")
_OTHER_DIRECTION = _pattern(
    r"\b(?:(?:un)?block(?:s|ing)|(?:required|needed|followed) by|related|relates|see(?: also)?|part of|"
    r"(?:parent|epic|notes?|references)(?=\W*$|\W*#)|dependents|follow-?up|enables|independent of|not|no longer)\b|"
    r"n['’]t\b|#\d+ (?:depends on|is blocked by|needs|requires) this|\bcolou?rs?(?=\W+#\d{6})"
)
_NONE = _pattern(r"\W*(?:none|nothing|n/?a|no dependenc\w+)\b")
_NAME = _pattern(r"\w(?:[\w./-]*\w)?(?=\s*(?:$|[,.;:(–—]|- |and\b))")
_FILLER = _pattern(r"(?:[\s,&+]|\([^()]*\)|\b(?:and|also|both|the|on|issues?|prs?|tasks?|pull requests?)\b(?![-_]))*")
_TO_NEXT_ITEM = _pattern(r"[^.;#]{0,60}?(?:,|\band\b)\s*(?:(?:and|on)\s+)*(?=[\w./-]*#\d|http)")
_HINT = _pattern(r"dep|block|requi|needs")


def declared(body: str, repo: str = "", names: Container[str] = ()) -> list[str]:
    """Ids such as "3" and "owner/name#3", and any of the tasks' `names`, in the order written."""
    if not _HINT.search(body):
        return []
    found: list[str] = []
    for text, is_listed in _placed(markdown.lines(body, lambda name: name in names or _REFERENCE.match(name))):
        found += (_in_section if is_listed else _after_phrases)(text, repo, names)
    return list(dict.fromkeys(found))


def _placed(lines: Iterator[Line]) -> Iterator[tuple[str, bool]]:
    """Each line's text, and whether it stands where dependencies are listed."""
    headings: list[tuple[int, bool]] = []
    label: tuple[Line, bool] | None = None
    for line in lines:
        is_title = _TITLE.fullmatch(line.text) is not None
        turns_away = _OTHER_DIRECTION.match(line.text.lstrip("*_ ")) is not None and not _REFERENCE.search(line.text)
        if line.heading:
            headings = [(level, lists) for level, lists in headings if level < line.heading]
            inherits = bool(headings) and headings[-1][1] and not turns_away
            headings.append((line.heading, is_title or inherits))
        if line.heading or (label and not _belongs_to(label[0], line)):
            label = None
        if not line.heading and (is_title or turns_away):
            label = line, is_title
        yield line.text, label[1] if label else bool(headings) and headings[-1][1]


def _belongs_to(label: Line, line: Line) -> bool:
    """A label such as "Blocked by:" covers its own paragraph, its list, or a next paragraph of references."""
    is_next = line.block == label.block + 1 and label.depth == 0 and _REFERENCE.match(line.text) is not None
    return line.block == label.block or line.depth > label.depth or is_next


def _after_phrases(line: str, repo: str, names: Container[str]) -> Iterator[str]:
    for phrase in _PHRASE.finditer(line):
        before = line[max(phrase.start() - 40, 0) : phrase.start()]
        if not (_NEGATED.search(before) or _OF_ANOTHER.search(before)):
            yield from _list_at(line, phrase.end(), repo, names)


def _list_at(line: str, position: int, repo: str, names: Container[str]) -> Iterator[str]:
    """The references that follow each other from here. A name may be an ordinary word, so it must stand alone."""
    first = position
    while True:
        filler = _FILLER.match(line, position)
        start = filler.end() if filler else position
        if item := _REFERENCE.match(line, start):
            yield _id_of(item, repo)
        elif (item := _NAME.match(line, start)) and item[0] in names:
            yield item[0]
        elif position == first or not (item := _TO_NEXT_ITEM.match(line, position)) or _OTHER_DIRECTION.search(item[0]):
            return
        position = item.end()


def _in_section(line: str, repo: str, names: Container[str]) -> Iterator[str]:
    if _NONE.match(line):
        return
    line = re.sub(r"\([^()]*\)", lambda aside: "" if _OTHER_DIRECTION.search(aside[0]) else aside[0], line)
    for clause in re.split(r"[.;]\s+", re.sub(r"^\[[ xX]\]", "", line)):
        turn = _OTHER_DIRECTION.search(clause)
        meant = clause[: turn.start()] if turn else clause
        yield from (_id_of(reference, repo) for reference in _REFERENCE.finditer(meant))
        yield from _list_at(meant, 0, repo, names)
        yield from _after_phrases(clause, repo, names)


def _id_of(reference: re.Match[str], repo: str) -> str:
    where = reference["url_repo"] or reference["repo"]
    number = str(int(reference["url_number"] or reference["number"]))
    return number if where is None or where.lower() == repo.lower() else f"{where}#{number}"
