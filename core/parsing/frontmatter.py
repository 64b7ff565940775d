"""The YAML block at the top of a Markdown file."""

import re
from functools import cache
from typing import Any

_BLOCK = re.compile(r"\A\s*---[ \t]*\n(.*?)^(?:---|\.\.\.)[ \t]*$\n?", re.DOTALL | re.MULTILINE)
# Backlog.md accepts `assignee: @name`, which YAML does not.
_HANDLE = re.compile(r"(?m)^((?:assignee|reporter): \[?)(@[\w.@, -]+)(?=\]?$)")
_MOST_CHARACTERS = 128 * 1024
_MOST_TOKENS = 20_000
_DEEPEST = 20


class FrontmatterError(Exception):
    """The message continues a sentence that begins with the file's name."""


def split(text: str) -> tuple[dict[str, Any] | None, str]:
    """The first block's top-level keys in lower case (None if there is no block), and the text after it."""
    text = text.replace("\r\n", "\n").replace("\r", "\n")
    block = _BLOCK.match(text)
    if block is None:
        if re.match(r"\s*---[ \t]*\n\s*[\w-]+:", text):
            raise FrontmatterError("has frontmatter that never ends; close it with a line of ---")
        return None, text
    if len(block[1]) > _MOST_CHARACTERS:
        raise FrontmatterError("has more than 128 KB of frontmatter; move the text below it")
    import yaml  # Slow to import, and a batch that is resumed may never need it.

    try:
        # Every value stays text: other loaders read the id 010 as 8, and the title "No" as false.
        table = yaml.load(_HANDLE.sub(r'\1"\2"', block[1].replace("\xa0", " ")), Loader=_loader())
    except (yaml.YAMLError, ValueError) as error:
        raise FrontmatterError(f"has frontmatter that is not valid YAML{_place(error, text, block.start(1))}") from None
    if table is not None and not isinstance(table, dict):
        raise FrontmatterError("has frontmatter that is not valid YAML: write lines of `key: value`")
    return {key.strip().lower(): value for key, value in (table or {}).items()}, text[block.end() :]


def header_lines(text: str) -> int:
    """How many lines come before the body, whether or not they are valid YAML."""
    block = _BLOCK.match(text)
    return block[0].count("\n") if block else 0


@cache
def _loader() -> Any:
    import yaml

    class Bounded(yaml.BaseLoader):
        """Gives up early, since each token costs more the deeper it is nested."""

        def fetch_more_tokens(self) -> None:
            if self.tokens_taken > _MOST_TOKENS or self.flow_level + len(self.indents) > _DEEPEST:
                raise FrontmatterError("has frontmatter that is too long or nested too deeply; move the data below it")
            super().fetch_more_tokens()

    return Bounded


def _place(error: Exception, text: str, offset: int) -> str:
    if (mark := getattr(error, "problem_mark", None)) is None:
        return " (it holds a control character)"
    line = text.count("\n", 0, offset) + mark.line + 1
    return f" (line {line}: {getattr(error, 'problem', '')}); put quotes round a value that holds : or #"


def status_of(table: dict[str, Any]) -> str | None:
    status = table.get("status")
    return status.strip() if isinstance(status, str) and status.strip() else None


def is_one_of(status: str | None, wanted: tuple[str, ...]) -> bool:
    return status is not None and status.casefold() in map(str.casefold, wanted)
