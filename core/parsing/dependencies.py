"""The dependencies that a Markdown body declares: under a heading or a label, or after a phrase."""

import re
from collections.abc import Callable, Container, Iterator

from paneward.core.parsing import markdown
from paneward.core.parsing.markdown import Block, Line


def _pattern(text: str) -> re.Pattern[str]:
    return re.compile(text, re.IGNORECASE)


_NOUNS = r"dependenc(?:y|ies)|deps|pre-?requisites?|blockers?"
_VERBS = r"depends?[ _-](?:up)?on|dependent on|blocked[ _-](?:by|on)|requires"
_REFERENCE = _pattern(
    r"https?://[^/\s]+/(?P<url_repo>[\w.-]+/[\w.-]+)/(?:issues|pull)/(?P<url_number>[0-9]{1,9})\b[\w/#?=&-]*"
    r"|(?<![\w/&#])(?:(?P<repo>[\w.-]{1,100}/[\w.-]{1,100})#|#|GH-)(?P<number>[0-9]{1,9})(?!\w)"
)
_TITLE = _pattern(rf"[\W\d]*(?:{_NOUNS}|{_VERBS}|depends)(?:\s*(?:/|&|and)\s*(?:{_NOUNS}|{_VERBS}))?(?: \(.*\))?\W*")
PHRASE = _pattern(rf"\b(?:(?:{_VERBS})\b\s*:?|(?:{_NOUNS}|depends|needs)\s*:)\s*")
_NEGATED = _pattern(r"(?:\b(?:not|no|no longer|never|nothing|used to|previously|was)|n['’]t)(?:\s+\w+){0,2}\s*$")
# In "#4 depends on #3", it is #4 that depends.
_OF_ANOTHER = _pattern(r"#\d+\s+(?:is\s+|which\s+)?$")
OTHER_DIRECTION = _pattern(
    r"\b(?:(?:un)?block(?:s|ing)|(?:required|needed|followed) by|related|relates|see(?: also)?|part of|"
    r"(?:parent|epic|notes?|references)(?=\W*$|\W*#)|dependents|follow-?up|enables|independent of|not|no longer)\b|"
    r"n['’]t\b|#\d+ (?:depends on|is blocked by|needs|requires) this|\bcolou?rs?(?=\W+#\d{6})"
)
NONE = _pattern(r"\W*(?:none|nothing|n/?a|no dependenc\w+)\b")
_NAME = _pattern(r"\w(?:[\w./-]*\w)?(?=\s*(?:$|[;:(–—]|\.(?!\w)|,(?!\d{3}\b)|- |and\b))")
_FILLER = _pattern(r"(?:[\s,&+]|\([^()]*\)|\b(?:and|also|both|the|on|issues?|prs?|tasks?|pull requests?)\b(?![-_]))*")
_TO_NEXT_ITEM = _pattern(r"[^.;#]{0,60}?(?:,|\band\b)\s*(?:(?:and|on)\s+)*(?=[\w./-]*#\d|http)")
_STARTS_LIST = _pattern(rf"{_REFERENCE.pattern}|\d+(?:$|[,:])|\S+\.md\b")
_HINT = _pattern(r"dep|block|requi|needs")


def declared(body: str, repo: str = "", names: Container[str] = ()) -> list[str]:
    """Ids such as "3" and "owner/name#3", and any of the tasks' `names`, in the order written."""
    found: list[str] = []
    for text, title in placed(body, lambda name: name in names or _REFERENCE.match(name)):
        found += (_in_section if title else _after_phrases)(text, repo, names)
    return list(dict.fromkeys(found))


def placed(body: str, is_name: Callable[[str], object]) -> Iterator[tuple[str, str]]:
    """Each line that may declare something, with the title of the list of dependencies that it stands in, or ""."""
    headings: list[tuple[int, str]] = []
    label: tuple[Line, str] | None = None
    budget = markdown.ParseLimit()
    for block in markdown.blocks(body) if _HINT.search(body) else ():
        if block.heading:
            headings = [(level, title) for level, title in headings if level < block.heading]
        if not (label or (headings and headings[-1][1]) or _HINT.search(block.source)):
            continue
        for line in markdown.lines(body, block, is_name, budget):
            title = line.text if len(line.text) < 200 and _TITLE.fullmatch(line.text) else ""
            turns_away = OTHER_DIRECTION.match(line.text.lstrip("*_ ")) and not _REFERENCE.search(line.text)
            above = headings[-1][1] if headings else ""
            if block.heading:
                headings.append((block.heading, above := title or ("" if turns_away else above)))
            if block.heading or (label and not _belongs_to(label[0].block, line)):
                label = None
            if not block.heading and (title or turns_away):
                label = line, title
            yield line.text, label[1] if label else above


def _belongs_to(label: Block, line: Line) -> bool:
    """A label such as "Blocked by:" covers its own paragraph, its list, or a next paragraph of references."""
    is_next = line.block.number == label.number + 1 and label.depth == 0 and _STARTS_LIST.match(line.text) is not None
    return line.block.number == label.number or line.block.depth > label.depth or is_next


def _after_phrases(line: str, repo: str, names: Container[str]) -> Iterator[str]:
    for phrase in PHRASE.finditer(line):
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
        elif position == first or not (item := _TO_NEXT_ITEM.match(line, position)) or OTHER_DIRECTION.search(item[0]):
            return
        position = item.end()


def _in_section(line: str, repo: str, names: Container[str]) -> Iterator[str]:
    if NONE.match(line):
        return
    line = re.sub(r"\([^()]*\)", lambda aside: "" if OTHER_DIRECTION.search(aside[0]) else aside[0], line)
    for clause in re.split(r"[.;]\s+", re.sub(r"^\[[ xX]\]", "", line)):
        turn = OTHER_DIRECTION.search(clause)
        meant = clause[: turn.start()] if turn else clause
        yield from (_id_of(reference, repo) for reference in _REFERENCE.finditer(meant))
        yield from _list_at(meant, 0, repo, names)
        yield from _after_phrases(clause, repo, names)


def _id_of(reference: re.Match[str], repo: str) -> str:
    where = reference["url_repo"] or reference["repo"]
    number = str(int(reference["url_number"] or reference["number"]))
    return number if where is None or where.lower() == repo.lower() else f"{where}#{number}"
