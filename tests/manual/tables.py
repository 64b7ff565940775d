"""The reference's tables of commands and of settings, from the code."""

import ast
import inspect
import itertools
import json
import math
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Literal, get_args, get_origin

import click
import msgspec

from paneward.core import config
from paneward.tui.cli.sections import SECTIONS

ROOT = Path(__file__).parents[2]
REFERENCE = ROOT / "docs" / "reference"
MARK = "<!-- `make docs` writes the rest of this page from the code. -->\n"


def page_with(name: str, tables: str) -> str:
    """The page as it should be: its own text down to the mark, and then the tables."""
    text = (REFERENCE / name).read_text(encoding="utf-8")
    return f"{text[: text.index(MARK)]}{MARK}\n{tables}"


def table(title: str, columns: tuple[str, ...], rows: Iterable[Iterable[str]], introduction: str = "") -> str:
    def line(cells: Iterable[str]) -> str:
        return "| " + " | ".join(" ".join(cell.split()).replace("|", r"\|") for cell in cells) + " |\n"

    body = line(columns) + "|---" * len(columns) + "|\n" + "".join(map(line, rows))
    return "\n\n".join(filter(None, [f"## {title}", introduction, body]))


def command_tables() -> str:
    return "\n".join(
        table(title, ("Command", "What it does"), (row for command in commands for row in _command_rows(command)))
        for title, commands in SECTIONS.items()
    )


def _command_rows(command: click.Command) -> Iterator[tuple[str, str]]:
    context = click.Context(command)
    arguments = [piece for piece in command.collect_usage_pieces(context) if piece != command.options_metavar]
    yield f"**`{' '.join([command.name, *arguments])}`**", command.help
    for option in command.params:
        if isinstance(option, click.Option) and not option.hidden and "--area" not in option.opts:
            yield f"`{option.get_help_record(context)[0]}`", option.help


def setting_tables() -> str:
    sections = {
        field.name: field.type
        for field in msgspec.structs.fields(config.Config)
        if isinstance(field.default, config.Section)
    }
    columns = ("Key", "Default", "Meaning")
    top = [*_setting_rows(config.Config, ""), *_setting_rows(config.AreaConfig, "areas.NAME.")]
    return "\n".join(
        [
            table("Top level", columns, top),
            *(table(f"`[{name}]`", columns, _setting_rows(kind, ""), _linked(kind)) for name, kind in sections.items()),
        ]
    )


def _setting_rows(section: type[config.Section], prefix: str) -> Iterator[tuple[str, str, str]]:
    meanings = _attribute_docstrings(section)
    for field in msgspec.structs.fields(section):
        if any(isinstance(kind, type) and issubclass(kind, config.Section) for kind in _parts(field.type)):
            continue
        assert field.name in meanings, f"{section.__name__}.{field.name} needs a docstring under it, for the manual"
        choices = [word for kind in _parts(field.type) if get_origin(kind) is Literal for word in get_args(kind)]
        meaning, default = meanings[field.name], _shown_default(field.default)
        if any(f'"{word}"' not in meaning + default for word in choices):
            meaning += " One of " + ", ".join(f'`"{word}"`' for word in choices) + "."
        yield f"`{prefix}{field.name}`", default, meaning


def _parts(kind: object) -> tuple[object, ...]:
    return kind, *get_args(kind)


def _attribute_docstrings(section: type) -> dict[str, str]:
    """Python keeps no text that stands under a field, so it is read from the source."""
    [definition] = ast.parse(inspect.getsource(section)).body
    return {
        field.target.id: text.value.value
        for field, text in itertools.pairwise(definition.body)
        if isinstance(field, ast.AnnAssign) and isinstance(text, ast.Expr)
    }


def _shown_default(value: object) -> str:
    """As TOML, or "" for what is unset or empty."""
    if isinstance(value, config.Duration):
        return f'`"{_duration(value)}"`'
    return "" if value in (None, "", (), msgspec.NODEFAULT) else f"`{json.dumps(value)}`"


def _duration(seconds: float) -> str:
    if math.isinf(seconds):
        return "never"
    unit, size = next(pair for pair in {"d": 86400, "h": 3600, "m": 60, "s": 1}.items() if seconds % pair[1] == 0)
    return f"{seconds / size:g}{unit}"


def _linked(section: type) -> str:
    """The class's docstring, with each page that it names as a link."""

    def link(found: re.Match[str]) -> str:
        title = (REFERENCE / found["page"]).read_text(encoding="utf-8").partition("\n")[0].removeprefix("# ")
        return f"[{title}]({found['target']})"

    return re.sub(r"docs/reference/(?P<target>(?P<page>[\w-]+\.md)(#[\w-]+)?)", link, section.__doc__ or "")


TABLES = {"commands.md": command_tables, "configuration.md": setting_tables}
