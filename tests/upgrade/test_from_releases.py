"""A batch that a release began is finished by today's code, installed over it. Run by `.ci/try-upgrade`."""

import json
import subprocess
import sys
import sysconfig
from collections import Counter
from pathlib import Path

import pytest

from tests.project import PANEWARD, is_alive, wait_for

RELEASES = {"0.1.0": ("8fd53da", 1), "0.2.0": ("72b8093", 2)}
CHECKOUT = Path(__file__).parents[2]
SETTINGS = """
parallel = 2
[verify]
commands = [
    "test -e work-$ISSUE.txt",
    "case $PWD in */merge.queue*) touch $TRACE/queue; test -e $TRACE/upgraded || sleep 300; esac",
]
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
def venv(tmp_path, version):
    """A venv with the release installed from this clone's history, which a shallow clone lacks."""
    source, folder = tmp_path / "release", tmp_path / "venv"
    source.mkdir()
    call("git", "-C", CHECKOUT, "archive", "--output", tmp_path / "release.tar", RELEASES[version][0])
    call("tar", "-xf", tmp_path / "release.tar", "-C", source)
    call(sys.executable, "-m", "venv", folder)
    # The dependencies are borrowed, which saves minutes. `make test-wheel` installs them for real.
    (next(folder.glob("lib/*/site-packages")) / "borrowed.pth").write_text(sysconfig.get_path("purelib"))
    call(folder / "bin/pip", "install", "--no-deps", "--ignore-installed", source)
    return folder


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    tmp_path = tmp_path_factory.mktemp("wheel")
    call(sys.executable, "-m", "build", "--outdir", tmp_path / "dist", CHECKOUT)
    return next((tmp_path / "dist").glob("*.whl"))


@pytest.mark.timeout(900)
@pytest.mark.parametrize("version", RELEASES)
def test_a_batch_outlives_an_upgrade_in_place(project, venv, wheel, version):
    state = project.root / ".workspace/orchestrate/main/batch.state.json"
    project.command = [str(venv / "bin/paneward")]
    assert project.run("--version").stdout == f"paneward {version}\n"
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
    # An approval that is under way: 0.2.0 waits in its queue's checks, and 0.1.0, which has no queue, for this lock.
    project.expect_errors("was busy")
    lock = project.write(".git/index.lock", "")
    merge = subprocess.Popen([*project.command, "merge", "1"], cwd=project.root, env=project.env)
    wait_for(lambda: '"mergeWanted": true' in state.read_text(), project.output)
    wait_for(lambda: version == "0.1.0" or (project.trace / "queue").exists(), project.output)
    newer = subprocess.run([*PANEWARD, "--headless"], cwd=project.root, env=project.env, capture_output=True, text=True)
    assert f"already running (process {old.pid}," in newer.stderr
    old.kill(), old.wait(), merge.wait(), lock.unlink(), (project.trace / "upgraded").touch()
    schema = RELEASES[version][1]
    stored = state.read_bytes()
    assert json.loads(stored)["schemaVersion"] == schema

    call(venv / "bin/pip", "install", "--upgrade", "--no-deps", wheel)
    assert project.run("--version").stdout != f"paneward {version}\n"
    assert all(is_alive(project.launches(name)[0][3]) for name in "34")
    new = project.start("run")
    project.open_gate("ask")
    assert "make it" in project.wait(3, alert="question")["alert"]["reason"]
    status, hook = wait_for(lambda: (path := project.trace / "hook").exists() and path.read_text()).split(" ", 1)
    assert status == "0" and str(venv) in hook and "wrapper.py" in hook
    assert [project.issues()[name]["pane"] for name in "34"] == panes
    project.wait(2, phase="parked", alert="error")
    project.wait(1, merged=True, checked=True), project.run("retry", "2")
    project.open_gate(3), project.open_gate(4)
    project.finish(new)

    launches = Counter(row[:3] for row in project.launches())
    assert launches == Counter([*((name, "1", "start") for name in "1345"), ("2", "2", "start")])
    assert set(project.statuses().values()) == {"completed"} and project.panes() == []
    assert (project.root / "work-1.txt").exists() and "The text of the last task." in project.prompt(5)
    assert state.with_name(f"batch.state.v{schema}.json").read_bytes() == stored
    assert json.loads(state.read_bytes())["schemaVersion"] > schema
