"""Markdown as a reader takes it: no code, no comments, nothing struck out."""

from collections.abc import Callable, Iterator
from functools import cache, lru_cache
from typing import TYPE_CHECKING

from paneward.core.model.errors import UserError
from paneward.core.model.record import Record

if TYPE_CHECKING:
    from markdown_it import MarkdownIt
    from markdown_it.rules_block import StateBlock
    from markdown_it.rules_inline import StateInline
    from markdown_it.token import Token

LONGEST_LINE = 5000
_PIECE = 1000
"""Characters of a paragraph that are parsed at once, since one step of the parser may scan them all."""
_BLOCK_STEPS = 150_000
_INLINE_STEPS = 100_000


class TooIntricateError(UserError):
    def __init__(self) -> None:
        super().__init__("its Markdown is too intricate to read; put logs and data in a ``` block, or link to them")


class ParseLimit:
    """The parser's steps that are left. Steps are counted, not timed, so that every machine gives the same answer."""

    def __init__(self, steps: int = _INLINE_STEPS) -> None:
        self.left = steps

    def spend(self, steps: int) -> None:
        self.left -= steps
        if self.left < 0:
            raise TooIntricateError


class Block(Record, frozen=True):
    """A paragraph, a heading or a table cell, with its markup."""

    source: str
    number: int
    depth: int
    """How many lists it is in."""
    heading: int = 0


class TextLine(Record, frozen=True):
    text: str
    block: Block


def _block_step(state: "StateBlock", *_: object) -> bool:
    state.env["budget"].spend(3 + len(state.tokens) - state.env["tokens"])
    state.env["tokens"] = len(state.tokens)
    return False


def _inline_step(state: "StateInline", _: bool) -> bool:
    state.env["budget"].spend(2 + len(state.src) // 500)
    return False


@cache
def _parser() -> "MarkdownIt":
    from markdown_it import MarkdownIt  # Slow to import, and most commands read no Markdown.

    parser = MarkdownIt("commonmark").enable(["strikethrough", "table"])
    parser.core.ruler.disable(["inline", "text_join"])
    parser.block.ruler.before("table", "budget", _block_step, {"alt": ["paragraph", "reference", "blockquote", "list"]})
    parser.inline.ruler.before("text", "budget", _inline_step)
    return parser


@lru_cache(maxsize=2)
def _parse(body: str) -> tuple[list["Token"], dict[str, object]]:
    """The blocks, with no inline markup parsed yet, and the link definitions."""
    budget = ParseLimit(_BLOCK_STEPS)
    budget.spend((body.count("\n") + body.count(">")) // 2)  # Some rules pass over these with no step.
    # The end of a long line is kept, since it may close a comment.
    cut = (line if len(line) <= LONGEST_LINE else f"{line[:LONGEST_LINE]} {line[-9:]}" for line in body.split("\n"))
    env = {"budget": budget, "tokens": 0, "references": {}}
    return _parser().parse("\n".join(cut).replace("\xa0", " "), env), env


def blocks(body: str) -> Iterator[Block]:
    """Each paragraph, heading and table cell. A long paragraph comes in several pieces, all with its number."""
    tokens, depth = _parse(body)[0], 0
    number = 0
    for index, token in enumerate(tokens):
        if token.type.endswith(("_list_open", "_list_close")):
            depth += token.nesting
        elif token.type == "inline":
            number += 1
            heading = int(tokens[index - 1].tag[1]) if tokens[index - 1].type == "heading_open" else 0
            yield from (Block(piece, number, depth, heading) for piece in _pieces(token.content))


def _pieces(source: str) -> Iterator[str]:
    start = 0
    while (end := source.find("\n", start + _PIECE)) > 0:
        yield source[start:end]
        start = end + 1
    yield source[start:]


def lines(body: str, block: Block, is_name: Callable[[str], object], budget: ParseLimit) -> Iterator[TextLine]:
    """The block's lines as plain text. Code spans and links' targets are left out, unless `is_name` accepts them."""
    budget.spend(4 + len(block.source) // 4)
    parser, text, struck, is_replaced = _parser(), "", 0, False
    for child in parser.inline.parse(block.source, parser, _parse(body)[1] | {"budget": budget}, []):
        if child.type.endswith("break") or (child.type == "html_inline" and child.content.startswith("<br")):
            if not text.rstrip().endswith((",", " and")):  # A list that goes on in the next line.
                yield TextLine(" ".join(text.split()), block)
                text = ""
            text += " "
        elif child.type in ("s_open", "s_close"):
            struck += child.nesting
        elif child.type == "link_open" and is_name(target := str(child.attrs["href"]).removeprefix("./")):
            text += "" if struck else f" {target} "
            is_replaced = True
        elif child.type == "link_close":
            is_replaced = False
        elif child.type in ("text", "text_special") or (
            child.type == "code_inline" and "#" not in child.content and is_name(child.content)
        ):
            text += "" if struck or is_replaced else child.content
    yield TextLine(" ".join(text.split()), block)


def first_heading(body: str) -> Block | None:
    return next((block for block in blocks(body[:20_000]) if block.heading and block.source.strip()), None)


def shown_lines(body: str) -> Iterator[tuple[int, str, int]]:
    """Each line outside fenced code and comments, as written: its index, its text, and its level as a heading."""
    hidden: set[int] = set()
    levels = {}
    for token in _parse(body)[0]:
        if token.map and token.type == "heading_open":
            levels[token.map[1] - 1 - (token.markup in "-=")] = int(token.tag[1])
        elif token.map and (token.type == "fence" or token.content.lstrip().startswith("<!--")):
            hidden.update(range(*token.map))
    for index, line in enumerate(body.split("\n")):
        if index not in hidden and line.strip():
            yield index, line[:LONGEST_LINE], levels.get(index, 0)
