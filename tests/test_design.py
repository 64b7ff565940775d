"""What holds the code in its shape, besides the import contracts."""

import ast
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
MISTAKES = """\
from paneward.core.model.assignment import A
from paneward.core.model.issue import Issue

def mistakes(issue: Issue, work: A) -> None:
    issue.but(activity="wroking")
    issue.but(fase=None)
    issue.with_branch(unchanged="no")
    work.with_tries(nudge=1)
"""


@pytest.mark.slow
def test_mypy_refuses_wrong_updates_and_accepts_the_simulation_s_adapters(tmp_path):
    (tmp_path / "mistakes.py").write_text(MISTAKES)
    files = [tmp_path / "mistakes.py", "tests/simulation/adapters.py", "tests/simulation/git.py"]
    command = [
        sys.executable,
        "-m",
        "mypy",
        "--explicit-package-bases",
        "--follow-imports=silent",
        "--allow-untyped-calls",
        *files,
    ]
    said = subprocess.run(command, cwd=ROOT, capture_output=True, text=True).stdout
    places = [Path(line.partition(": error")[0]).name for line in said.splitlines() if ": error" in line]
    assert places == [f"mistakes.py:{line}" for line in (5, 6, 7, 8)], said


def changers_of(*fields):
    return {
        str(path.relative_to(ROOT))
        for folder in ("core", "tui")
        for path in (ROOT / folder).rglob("*.py")
        for call in ast.walk(ast.parse(path.read_text()))
        if isinstance(call, ast.Call) and getattr(call.func, "attr", "") in ("but", "replace")
        if {keyword.arg for keyword in call.keywords} & set(fields)
    }


@pytest.mark.slow
def test_only_transitions_changes_a_status_or_an_activity():
    assert changers_of("status", "activity") == {"core/rules/lifecycle/transitions.py"}


@pytest.mark.slow
def test_only_the_delivery_rules_change_a_delivery():
    assert changers_of("delivery") == {"core/rules/merging/delivery.py"}
