"""The manual says what the code does: its tables are current, its examples load, and its links lead somewhere."""

import functools
import re
import shlex
from pathlib import Path

import click
import pytest
from markdown_it import MarkdownIt

from paneward.core.config import Config
from paneward.core.model.alert import AlertKind
from paneward.core.model.flag import FlagKind
from paneward.core.parsing.config_file import parse_config
from paneward.tui.cli.main import cli
from tests.manual.tables import REFERENCE, ROOT, TABLES, page_with

PAGES = sorted([*ROOT.glob("*.md"), *(ROOT / "docs").rglob("*.md")])
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))


@functools.cache
def tokens(page: Path):
    return MarkdownIt().enable("table").parse(page.read_text(encoding="utf-8"))


def inline(page: Path):
    return [child for token in tokens(page) for child in token.children or ()]


def blocks(page: Path, *languages: str) -> list[str]:
    return [token.content for token in tokens(page) if token.type == "fence" and token.info in languages]


def links(page: Path) -> list[str]:
    targets = (child.attrs.get("href") or child.attrs.get("src") for child in inline(page))
    return [target for target in targets if target and "://" not in target]


def leads_somewhere(start: Path, target: str) -> bool:
    name, _, anchor = target.partition("#")
    page = start.parent / name if name else start
    if not page.is_file() or not anchor:
        return page.is_file()
    headings = [tokens(page)[at + 1].content for at, token in enumerate(tokens(page)) if token.type == "heading_open"]
    return anchor in {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("name", TABLES)
def test_the_tables_are_current(name):
    assert (REFERENCE / name).read_text(encoding="utf-8") == page_with(name, TABLES[name]()), "run `make docs`"


def test_every_default_in_the_table_is_the_real_one():
    found = re.findall(r"(?m)^## `(\[\w+\])`|^\| `(\w+)` \| `([^`]+)`", TABLES["configuration.md"]())
    lines = [section or f"{key} = {default}" for section, key, default in found]
    assert 'after = "10m"' in lines and parse_config("\n".join(lines)) == Config()


@each_page
def test_every_link_leads_somewhere(page):
    assert [target for target in links(page) if not leads_somewhere(page, target)] == []


def test_every_page_that_the_source_names_is_there():
    sources = [ROOT / "Makefile", *(p for name in ("core", "tui", "benchmarks") for p in (ROOT / name).rglob("*.py"))]
    named = {name for path in sources for name in re.findall(r"docs/[\w/-]+\.md(?:#[\w-]+)?", path.read_text("utf-8"))}
    assert named and [name for name in named if not leads_somewhere(ROOT / "README.md", name)] == []


def test_the_index_has_every_page_of_the_reference():
    assert {page.name for page in REFERENCE.glob("*.md")} - set(links(REFERENCE / "README.md")) == {"README.md"}


@pytest.mark.parametrize(("name", "kinds"), [("flags.md", FlagKind), ("states.md", AlertKind)])
def test_every_kind_of_flag_and_alert_is_described(name, kinds):
    assert set(kinds) - {child.content for child in inline(REFERENCE / name) if child.type == "code_inline"} == set()


@each_page
def test_every_example_of_settings_loads(page):
    for block in blocks(page, "toml"):
        parse_config(block)


def test_the_guide_has_a_complete_file_for_node_and_for_python():
    node, python = map(parse_config, blocks(ROOT / "docs" / "guide.md", "toml")[-2:])
    assert "npm" in node.hooks.setup and "venv" in python.hooks.setup
    for config in (node, python):
        assert config.verify.commands and config.verify.reviewer and config.agent.args


@each_page
def test_every_example_of_a_command_has_only_real_options(page):
    for line in re.findall(r"(?m)^(?:\$ )?paneward (\w.*)", "".join(blocks(page, "sh", "console"))):
        name, *words = shlex.split(line, comments=True)
        command = cli.get_command(click.Context(cli), name)
        command.make_parser(click.Context(command)).parse_args(words)
