"""The dependencies that a Markdown body declares."""

import re
from collections.abc import Container, Iterator
from functools import cache
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from markdown_it import MarkdownIt
    from markdown_it.token import Token

_REFERENCE = re.compile(
    r"https?://[^/\s]+/(?P<url_repo>[\w.-]+/[\w.-]+)/(?:issues|pull)/(?P<url_number>[0-9]{1,9})\b[\w/#?=&-]*"
    r"|(?<![\w/&#])(?:(?P<repo>[\w.-]{1,100}/[\w.-]{1,100})#|#|GH-)(?P<number>[0-9]{1,9})(?!\w)",
    re.IGNORECASE,
)
_NOUNS = r"dependenc(?:y|ies)|deps|pre-?requisites?|blockers?"
_VERBS = r"depends?[ _-](?:up)?on|dependent on|blocked[ _-](?:by|on)|requires"
_TITLE = re.compile(rf"[\W\d]*(?:{_NOUNS}|{_VERBS}|depends)(?: \(.*\))?\W*", re.IGNORECASE)
_DECLARATION = re.compile(rf"\b(?:(?:{_VERBS})\b\s*:?|(?:{_NOUNS}|depends|needs)\s*:)\s*", re.IGNORECASE)
_NEGATION = re.compile(
    r"(?:\b(?:not|no|no longer|never|nothing|used to|previously|was)|n['’]t)(?:\s+\w+){0,2}\s*$", re.IGNORECASE
)
_OTHER_DIRECTION = re.compile(
    r"\b(?:(?:un)?block(?:s|ing)|(?:required|needed|followed) (?:by|for)|related|relates|see(?: also)?|part of|"
    r"parent|epic|dependents|follow-?up|enables|independent of|not|no longer)\b|n['’]t\b",
    re.IGNORECASE,
)
_NONE = re.compile(r"\W*(?:none|nothing|n/?a|no dependenc\w+)\b", re.IGNORECASE)
_NAME = re.compile(r"\w(?:[\w.-]*\w)?")
_FILLER = re.compile(
    r"(?:[\s,&+]|\([^()]*\)|\b(?:and|also|both|the|on|issues?|prs?|tasks?|pull requests?)\b)*", re.IGNORECASE
)
_NEXT_ITEM = re.compile(r"[^.;#]{0,60}?(?:,|\band\b)\s*(?:(?:and|on)\s+)*(?=[\w./-]*#\d|http)", re.IGNORECASE)
_HINT = re.compile(r"dep|block|requi|needs", re.IGNORECASE)
_LONGEST_LINE = 5000


@cache
def _parser() -> "MarkdownIt":
    from markdown_it import MarkdownIt  # Slow to import, and most commands read no Markdown.

    return MarkdownIt("commonmark").enable(["strikethrough", "table"])


def declared(body: str, repo: str = "", names: Container[str] = ()) -> list[str]:
    """Ids such as "3" and "owner/name#3", and any of `names`, in the order written."""
    if not _HINT.search(body):
        return []
    found: list[str] = []
    section: int | None = None
    """The level of the heading that opened a section of dependencies. 7 is a label, good for one list."""
    depth, skip_below = 0, None
    tokens = _parser().parse(body)
    for index, token in enumerate(tokens):
        if token.type.endswith("_list_open") or token.type.endswith("_list_close"):
            depth += token.nesting
            if depth == 0 and section == 7:
                section = None
            if skip_below is not None and depth <= skip_below and token.nesting < 0:
                skip_below = None
        if token.type != "inline":
            continue
        lines = list(_lines(token, names))
        opener = tokens[index - 1]
        if opener.type == "heading_open":
            level, skip_below = int(opener.tag[1]), None
            if _TITLE.fullmatch(" ".join(lines)):
                section = level
                continue
            if section is not None and (level <= section or not _is_subheading(" ".join(lines))):
                section = None
        elif depth == 0 and section == 7:
            section = None
        if skip_below is not None and depth > skip_below:
            continue
        skip_below = None
        for line in lines:
            if _TITLE.fullmatch(line):
                section, skip_below = section or 7, None
            elif section is None:
                found += _in_prose(line, repo, names)
            elif skip_below is None:
                found += _in_section(line, repo, names)
                if _OTHER_DIRECTION.match(line.strip()) and not _REFERENCE.search(line):
                    skip_below = depth  # A label such as "Blocks:", with its own list.
    return list(dict.fromkeys(found))


def _is_subheading(title: str) -> bool:
    return re.match(r"\W*(?:hard|required|upstream|issues|internal|must)\b", title, re.IGNORECASE) is not None


def first_heading(body: str) -> str | None:
    tokens = _parser().parse(body[:20_000])
    for index, token in enumerate(tokens):
        if token.type == "heading_open" and tokens[index + 1].content.strip():
            return tokens[index + 1].content
    return None


def _lines(inline: "Token", names: Container[str]) -> Iterator[str]:
    """The text that a reader takes as meant: no code, no comments, nothing struck out; a link is its target."""
    line, hidden = "", 0
    is_replaced = False
    for child in inline.children or ():
        if child.type in ("softbreak", "hardbreak") or (
            child.type == "html_inline" and child.content.startswith("<br")
        ):
            if not line.rstrip().endswith((",", " and")):
                yield line[:_LONGEST_LINE]
                line = ""
            line += " " * bool(line)
        elif child.type in ("s_open", "s_close"):
            hidden += child.nesting
        elif child.type == "link_open" and _REFERENCE.match(target := str(child.attrs["href"])):
            line += "" if hidden else f" {target} "
            is_replaced = True
        elif child.type == "link_close":
            is_replaced = False
        elif not (hidden or is_replaced) and (
            child.type == "text" or (child.type == "code_inline" and child.content in names)
        ):
            line += child.content
    yield line[:_LONGEST_LINE]


def _in_prose(line: str, repo: str, names: Container[str]) -> Iterator[str]:
    """Only the references that directly follow a phrase such as "depends on"."""
    for phrase in _DECLARATION.finditer(line):
        before = line[max(phrase.start() - 40, 0) : phrase.start()]
        # In "#4 depends on #3", it is #4 that depends.
        if not (_NEGATION.search(before) or re.search(r"#\d+\s+(?:is\s+|which\s+)?$", before)):
            yield from _listed(line, phrase.end(), repo, names)


def _listed(line: str, position: int, repo: str, names: Container[str]) -> Iterator[str]:
    is_first = True
    while True:
        filler = _FILLER.match(line, position)
        start = filler.end() if filler else position
        if reference := _REFERENCE.match(line, start):
            yield _id_of(reference, repo)
            position = reference.end()
        elif (name := _NAME.match(line, start)) and name[0] in names and _ends_item(line, name.end()):
            yield name[0]
            position = name.end()
        elif (
            not is_first
            and (gap := _NEXT_ITEM.match(line, position))
            and not _OTHER_DIRECTION.search(gap[0])
            and gap.end() > position
        ):
            position = gap.end()
        else:
            return
        is_first = False


def _ends_item(line: str, position: int) -> bool:
    """A task's name may be an ordinary word, so it counts only where it stands alone."""
    return re.match(r"\s*(?:$|[,.;:(–—-]|and\b)", line[position:]) is not None


def _in_section(line: str, repo: str, names: Container[str]) -> Iterator[str]:
    if _NONE.match(line):
        return
    for clause in re.split(r"[.;]\s+", re.sub(r"^\s*\[[ xX]\]", "", line)):
        turn = _OTHER_DIRECTION.search(clause)
        meant = clause[: turn.start()] if turn else clause
        yield from (_id_of(reference, repo) for reference in _REFERENCE.finditer(meant))
        yield from _listed(meant, 0, repo, names)
        yield from _in_prose(clause, repo, names)


def _id_of(reference: re.Match[str], repo: str) -> str:
    where = reference["url_repo"] or reference["repo"]
    number = str(int(reference["url_number"] or reference["number"]))
    return number if where is None or where.lower() == repo.lower() else f"{where}#{number}"
