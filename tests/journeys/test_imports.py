"""Agents run `signal` and status lines run `status` all the time, and imports are most of what those cost."""

import re

import pytest

NEVER = (
    r"textual|libtmux|psutil|github|requests|yaml|markdown_it|watchfiles|genai_prices|pygments"
    r"|paneward\.core\.(engine|ports|client|rules\.flags|adapters\.(agents|runners|tmux|tasks))"
    r"|paneward\.tui\.cli\.(sections|control|running)"
)
WITH_GIT = r"asyncio|paneward\.core\.(adapters\.git|rules\.merging\.history)"


def imported(project, pattern, *words):
    env = {"PYTHONPROFILEIMPORTTIME": "1", "PANEWARD_SIGNAL_FILE": str(project.top / "signal")}
    modules = re.findall(r"(?m)^import time:.*\| +(\S+)$", project.run(*words, env=env).stderr)
    assert "click" in modules
    return [name for name in modules if re.match(rf"({pattern})(\.|$)", name)]


def test_signal_imports_little_more_than_click(project):
    assert imported(project, rf"{NEVER}|asyncio|msgspec|rich|subprocess|paneward\.core\.config", "signal", "ok") == []
    assert (project.top / "signal").read_text() == "ok\n"


@pytest.mark.parametrize("words", [(), ("--json",), ("--short",)])
def test_status_imports_only_what_reading_takes(project, words):
    project.task("1", "gate; work; ok")
    engine = project.start()
    project.wait_running(1)
    assert imported(project, f"{NEVER}|{WITH_GIT}", "status", *words) == []
    project.open_gate(1), project.finish(engine)
    assert imported(project, NEVER, "status", *words) == []
