"""A landing in the user's checkout finishes or is undone, whatever ends it."""

import json
import os
import signal

import pytest

from tests.project import wait_for

# In the user's checkout only, git stops at the file "m" until the gate opens, with half of the files written.
FILTER = """\
#!/bin/sh
if [ -d .git ] && [ ! -e "$TRACE/gate-git" ]; then
    echo $PPID > "$TRACE/pid" && mv "$TRACE/pid" "$TRACE/git"
    while [ ! -e "$TRACE/gate-git" ]; do sleep 0.05; done
fi
exec cat
"""


@pytest.fixture
def landing(project):
    """An engine, and the id of its git, halfway through the user's checkout."""
    project.program("slow", FILTER), project.git("config", "filter.slow.smudge", "slow")
    for name, text in {
        ".gitattributes": "m filter=slow\n",
        "a": "old\n",
        "b": "old\n",
        "gone": "",
        "z": "old\n",
    }.items():
        project.write(name, text)
    project.git("add", "."), project.git("commit", "-qm", "Add files")
    project.configure('merge = "auto"\n[verify]\ncommands = ["true"]')
    project.task("1", "mkdir dir; rm gone; for name in a b dir/new m z; do work $name new; done; ok")
    project.write("README.md", "my edit\n")
    engine = project.start()
    wait_for((project.trace / "git").exists, project.output)
    assert (project.root / "a").read_text() == "new\n" and (project.root / "z").read_text() == "old\n"
    return engine, int((project.trace / "git").read_text())


def has_landed(project):
    return project.git("status", "--porcelain") == "M README.md" and (project.root / "z").read_text() == "new\n"


@pytest.mark.parametrize("how", [signal.SIGTERM, signal.SIGKILL])
def test_it_finishes_when_the_engine_is_ended(project, landing, how):
    engine, _ = landing
    engine.send_signal(how), engine.wait()
    project.open_gate("git")
    wait_for(lambda: has_landed(project))
    project.run("run", "--headless")
    project.wait(1, merged=True, alert=None)


@pytest.mark.parametrize("edits_meanwhile", [False, True])
def test_it_is_undone_and_made_again_when_git_is_killed_too(project, landing, edits_meanwhile):
    engine, git = landing
    engine.kill(), engine.wait(), os.killpg(git, signal.SIGKILL)
    project.open_gate("git")
    if edits_meanwhile:
        project.write("b", "mine\n")
    project.run("run", "--headless")
    if edits_meanwhile:
        assert "your uncommitted changes to b are" in project.wait(1, merged=False)["alert"]["reason"]
        assert project.git("status", "--porcelain").split() == ["M", "README.md", "M", "b"]
    else:
        assert project.wait(1, merged=True, alert=None) and has_landed(project)


def test_a_git_that_fails_halfway_leaves_nothing(project):
    project.git("config", "filter.bad.smudge", "[ ! -d .git ] && cat"), project.git("config", "filter.bad.clean", "cat")
    project.git("config", "filter.bad.required", "true")
    project.write(".gitattributes", "m filter=bad\n"), project.git("add", "."), project.git("commit", "-qm", "Filter")
    project.task("1", "work a; work m; work README.md; ok")
    project.run_tasks()
    assert "which is left as it was" in project.run("merge", 1, code=1).stderr
    assert project.git("status", "--porcelain") == ""


@pytest.mark.parametrize("name", ["index.lock", "refs/heads/main.lock"])
def test_a_stale_lock_is_named_and_left_and_the_reports_advice_works(project, name):
    project.expect_errors("was busy"), project.task("1"), project.task("2"), project.run_tasks()
    lock = project.write(f".git/{name}", "")
    said = project.run("merge", "--all", code=1).text
    assert f"{lock.resolve()} is in the way; if no git command is running there, remove" in said and ".py:" not in said
    assert lock.exists() and said.count("not merged") == 2
    commands = [
        need["command"] for need in json.loads(project.run("report", "--json").stdout)["needs"] if need["subject"]
    ]
    assert commands == ["paneward retry 1", "paneward retry 2"]
    lock.unlink(), project.run("retry", 2), project.run("--headless")
    assert project.wait(2, merged=True)
