"""A batch that 0.1.0 began is finished by today's code, installed over it. Run by `.ci/try-upgrade`."""

import json
import subprocess
import sys
from collections import Counter
from pathlib import Path

import pytest

from tests.project import PANEWARD, is_alive, wait_for

RELEASE = "8fd53da"
CHECKOUT = Path(__file__).parents[2]
SETTINGS = """
parallel = 2
[verify]
commands = ["test -e work-$ISSUE.txt"]
[hooks]
setup = "test $ISSUE.$PANEWARD_ATTEMPT != 2.1"
[alerts]
answer_within = "never"
"""
# Like Claude Code, it reads its hook's command once, at its start. Its arguments begin: --settings FILE --resume.
CLAUDE = """\
#!/bin/sh
HOOK=$(python -c 'import json, sys; print(json.load(sys.stdin)["hooks"]["Stop"][0]["hooks"][0]["command"])' < "$2")
export HOOK
[ "$3" = --resume ] && exec agent resume
exec agent
"""
ASKS = """
    gate ask
    echo '{"hook_event_name": "PermissionRequest", "tool_name": "Bash", "tool_input": {"command": "make it"}}' |
        sh -c "$HOOK"
    echo "$? $HOOK" > "$TRACE/hook"
    gate; work; ok
"""


def call(*words):
    done = subprocess.run(list(map(str, words)), capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr


@pytest.fixture
def venv(tmp_path):
    """A venv with the release installed from this clone's history, which a shallow clone lacks."""
    source, folder = tmp_path / "release", tmp_path / "venv"
    source.mkdir()
    call("git", "-C", CHECKOUT, "archive", "--output", tmp_path / "release.tar", RELEASE)
    call("tar", "-xf", tmp_path / "release.tar", "-C", source)
    call(sys.executable, "-m", "venv", folder)
    call(folder / "bin/pip", "install", "-c", source / "constraints.txt", source)
    return folder


@pytest.fixture
def wheel(tmp_path):
    call(sys.executable, "-m", "build", "--outdir", tmp_path / "dist", CHECKOUT)
    return next((tmp_path / "dist").glob("*.whl"))


@pytest.mark.timeout(900)
def test_a_batch_outlives_an_upgrade_in_place(project, venv, wheel):
    state = project.root / ".workspace/orchestrate/main/batch.state.json"
    project.command = [str(venv / "bin/paneward")]
    assert project.run("--version").stdout == "paneward 0.1.0\n"
    project.expect_errors("inbox: FileNotFoundError")  # 0.1.0 logs this at most first starts.
    project.configure(SETTINGS, agent='name = "claude"')
    project.program("claude", CLAUDE)
    project.task("1"), project.task("2")
    project.task("3", ASKS), project.task("4", "gate; work; ok")
    project.task("5", text="# Five\nThe text of the last task.")
    old = project.start()
    project.wait(1, status="completed", merged=False), project.wait(2, phase="parked")
    panes = [project.wait_running(name)["pane"] for name in (3, 4)]
    project.wait(5, status="pending")
    newer = subprocess.run([*PANEWARD, "--headless"], cwd=project.root, env=project.env, capture_output=True, text=True)
    assert f"already running (process {old.pid}," in newer.stderr
    old.kill(), old.wait()
    stored = state.read_bytes()
    assert json.loads(stored)["schemaVersion"] == 1

    call(venv / "bin/pip", "install", "--upgrade", "-c", CHECKOUT / "constraints.txt", wheel)
    assert project.run("--version").stdout != "paneward 0.1.0\n"
    assert all(is_alive(project.launches(name)[0][3]) for name in "34")
    new = project.start("run")
    project.open_gate("ask")
    assert "make it" in project.wait(3, alert="question")["alert"]["reason"]
    status, hook = wait_for(lambda: (path := project.trace / "hook").exists() and path.read_text()).split(" ", 1)
    assert status == "0" and str(venv) in hook and "wrapper.py" in hook
    assert [project.issues()[name]["pane"] for name in "34"] == panes
    project.wait(2, phase="parked", alert="error")
    project.run("merge", "1"), project.run("retry", "2")
    project.open_gate(3), project.open_gate(4)
    project.finish(new)

    launches = Counter(row[:3] for row in project.launches())
    assert launches == Counter([*((name, "1", "start") for name in "1345"), ("2", "2", "start")])
    assert set(project.statuses().values()) == {"completed"} and project.panes() == []
    assert (project.root / "work-1.txt").exists() and "The text of the last task." in project.prompt(5)
    assert state.with_name("batch.state.v1.json").read_bytes() == stored
    assert json.loads(state.read_bytes())["schemaVersion"] > 1
