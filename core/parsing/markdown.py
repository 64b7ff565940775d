"""Markdown as a reader takes it: no code, no comments, nothing struck out."""

from collections.abc import Callable, Iterator
from functools import cache
from typing import TYPE_CHECKING

from paneward.core.model.record import Record

if TYPE_CHECKING:
    from markdown_it import MarkdownIt
    from markdown_it.token import Token

LONGEST_LINE = 5000


class Line(Record, frozen=True):
    text: str
    block: int
    """Counts paragraphs, headings and table cells."""
    depth: int
    """How many lists it is in."""
    heading: int = 0


@cache
def _parser() -> "MarkdownIt":
    from markdown_it import MarkdownIt  # Slow to import, and most commands read no Markdown.

    return MarkdownIt("commonmark").enable(["strikethrough", "table"])


def lines(body: str, is_name: Callable[[str], object]) -> Iterator[Line]:
    """A link's target or a code span that `is_name` stands in the text; other code is left out."""
    tokens, depth, block = _parser().parse(body), 0, 0
    for index, token in enumerate(tokens):
        if token.type.endswith(("_list_open", "_list_close")):
            depth += token.nesting
        elif token.type == "inline":
            block += 1
            heading = int(tokens[index - 1].tag[1]) if tokens[index - 1].type == "heading_open" else 0
            for text in _texts(token, is_name):
                yield Line(" ".join(text[:LONGEST_LINE].split()), block, depth, heading)


def _texts(inline: "Token", is_name: Callable[[str], object]) -> Iterator[str]:
    text, struck, is_replaced = "", 0, False
    for child in inline.children or ():
        if child.type.endswith("break") or (child.type == "html_inline" and child.content.startswith("<br")):
            if not text.rstrip().endswith((",", " and")):  # A list that goes on in the next line.
                yield text
                text = ""
            text += " "
        elif child.type in ("s_open", "s_close"):
            struck += child.nesting
        elif child.type == "link_open" and is_name(target := str(child.attrs["href"]).removeprefix("./")):
            text += "" if struck else f" {target} "
            is_replaced = True
        elif child.type == "link_close":
            is_replaced = False
        elif child.type == "text" or (
            child.type == "code_inline" and "#" not in child.content and is_name(child.content)
        ):
            text += "" if struck or is_replaced else child.content
    yield text


def first_heading(body: str) -> str | None:
    tokens = _parser().parse(body[:20_000])
    for index, token in enumerate(tokens):
        if token.type == "heading_open" and tokens[index + 1].content.strip():
            return tokens[index + 1].content
    return None
