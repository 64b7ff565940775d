"""Source text as nested statements: enough structure to find tests, with no parser for each language."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from enum import Enum, auto

_DEEPEST = 60
_PUNCTUATION = re.compile(r"[][(){};\n]")
_ATTRIBUTES_ONLY = re.compile(r"\s*(?:(?:@[\w.:]++|#?\[[^\n]*\]|/\*\*(?s:.*?)(?:\*/|\Z))(?:\((?s:.*)\))?\s*+){1,20}+")
_BEFORE_LITERAL = re.compile(r"[(\[,=:]\s*\Z")
_BRACE_NEXT = re.compile(r"\s{0,200}\{")


class Nesting(Enum):
    BRACES = auto()
    INDENT = auto()
    LINES = auto()
    """By indent too, but a bracket does not carry a statement over to the next line."""


@dataclass
class Statement:
    """A statement with its decorators. `text` has no comments; `code` also has its strings blanked out."""

    code: str
    text: str
    children: list["Statement"] = field(default_factory=list)

    def walk(self) -> Iterator["Statement"]:
        yield self
        for child in self.children:
            yield from child.walk()


def outline(source: str, lexer: re.Pattern[str], nesting: Nesting) -> Statement:
    """Parse a file into nested statements. `lexer` matches comments, in a group of that name, and strings."""
    source = source.removeprefix("\ufeff").replace("\r\n", "\n") + "\n"
    text = lexer.sub(lambda found: " " * len(found[0]) if found["comment"] else found[0], source)
    code = lexer.sub(_blanked, source)
    root = Statement("", "")
    enclosing = [(-1, root)]
    for start, end, level in _spans(code, nesting):
        if code[start:end].strip(" \t\n;,)]}"):
            while enclosing[-1][0] >= level or len(enclosing) > _DEEPEST:
                enclosing.pop()
            statement = Statement(code[start:end].strip(), text[start:end].strip())
            enclosing[-1][1].children.append(statement)
            enclosing.append((level, statement))
    return root


def _blanked(found: re.Match[str]) -> str:
    return " " * len(found[0]) if found["comment"] else '"' + "_" * (len(found[0]) - 2) + '"'


def _spans(code: str, nesting: Nesting) -> Iterator[tuple[int, int, int]]:
    """The start, end and level of each statement."""
    has_blocks = nesting is Nesting.BRACES
    is_block: list[bool] = []  # For each open bracket.
    start = depth = 0
    for found in _PUNCTUATION.finditer(code):
        mark, at, level = found[0], found.start(), depth
        if mark in "\n;":
            if (is_block and not is_block[-1]) or (mark == ";" and not has_blocks):
                continue
            if mark == "\n" and (code[at - 1] == "\\" or (has_blocks and _BRACE_NEXT.match(code, at))):
                continue
            if mark == "\n" and nesting is not Nesting.LINES and _ATTRIBUTES_ONLY.fullmatch(code, start, at):
                continue
        elif nesting is Nesting.LINES:
            continue
        elif mark in "([{":
            is_block.append(has_blocks and mark == "{" and not _BEFORE_LITERAL.search(code, max(at - 80, 0), at))
            if not is_block[-1]:
                continue
            depth += 1
        elif is_block and is_block.pop():
            depth -= 1
        else:
            continue
        if not has_blocks:
            line = code[start:at]
            level = len(line) - len(line.lstrip())
        yield start, at, level
        start = at + 1
    # An unclosed bracket must not hide the rest of the file.
    yield start, len(code), depth
