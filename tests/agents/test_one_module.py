"""All that paneward knows of a program is in its module and its profile."""

import re
import subprocess
import sys
from pathlib import Path

import pytest

from paneward.core.config import BUILT_IN_AGENTS, PROFILES

TOP = Path(__file__).parents[2]
OTHER_MEANINGS = {
    "core/adapters/github/": "copilot",  # GitHub's agent and reviewer of that name, which run there.
    "core/config.py": r"COPILOT_REVIEWERS.*|`org/team` or `copilot`",
    "core/adapters/storage/migrations.py": '"aider"|"copilot"',  # What earlier releases stored.
    "core/adapters/storage/state_format.py": '= "claude"',  # The bash monitor's default.
    "core/parsing/task_names.py": r"agents\|claude\|gemini",  # Files that are no tasks, whichever agent is used.
    "tui/cli/running.py": "--agent codex|(--author|or) copilot",  # Examples in the help.
}


def sources():
    """By name: each file's text, and each table of the profiles as if it were in its module."""
    paths = [path for top in ("core", "tui") for path in (TOP / top).rglob("*.*") if path.suffix != ".pyc"]
    texts = {str(path.relative_to(TOP)): path.read_text() for path in paths if not path.samefile(PROFILES)}
    texts["profiles.toml"], *tables = re.split(r"(?m)^(?=\[\w+\]$)", PROFILES.read_text())
    for name, table in zip(BUILT_IN_AGENTS, tables, strict=True):
        texts[f"core/adapters/agents/builtin/{name}.py"] += table
    return texts


@pytest.mark.parametrize("program", BUILT_IN_AGENTS)
def test_a_program_is_named_nowhere_else(program):
    name, found = re.compile(rf"(?<![A-Za-z]){program}(?![a-z])|(?<![A-Z]){program.title()}(?![a-z])"), []
    for file, text in sources().items():
        for other in (pattern for start, pattern in OTHER_MEANINGS.items() if file.startswith(start)):
            text = re.sub(f"(?i){other}", "", text)
        if name.search(text) or re.search(rf"(?<![A-Z]){program.upper()}(?![A-Z])", text):
            found.append(file)
    assert found == [f"core/adapters/agents/builtin/{program}.py"]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("code", "loaded"),
    [
        ("import paneward.tui.cli.main, paneward.core.services.wiring, paneward.core.services.doctor", ""),
        ("from paneward.core.adapters.agents.adapter import adapter_for; adapter_for('codex', {})", "codex"),
    ],
)
def test_a_module_and_the_prices_are_imported_only_when_they_are_needed(code, loaded):
    code += "; import sys; print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", code], text=True)
    assert " ".join(re.findall(r"agents\.builtin\.(\w+)", modules)) == loaded
    assert "genai_prices" not in modules
