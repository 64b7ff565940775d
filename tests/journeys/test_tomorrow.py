"""The second night: slots, disks and batches are used again, and tasks are edited meanwhile."""

import json
import sys

import pytest

from tests.project import is_alive, wait_for

DATABASE = """
[hooks]
setup = 'mkdir "$TRACE/db_$PANEWARD_SLOT"; ok=$?; sleep 300 & echo $! >> "$TRACE/servers"; exit $ok'
teardown = 'rmdir "$TRACE/db_$PANEWARD_SLOT"'
"""
WITH_FREE_FROM_A_FILE = """\
import os, pathlib, runpy
from paneward.core.adapters.git import sizes
sizes.free_for_worktrees = lambda _: int(pathlib.Path(os.environ["TRACE"], "free").read_text() or 0)
runpy.run_module("paneward.tui", run_name="__main__")
"""


def test_teardown_undoes_each_setup_before_its_slot_is_used_again(project):
    project.configure(
        f'parallel = 1\nmerge = "auto"\nverify.commands = [\'[ -d "$TRACE/db_$PANEWARD_SLOT" ]\']{DATABASE}'
    )
    project.task("1"), project.task("2"), project.task("3", 'echo no > "$PANEWARD_SIGNAL_FILE"')
    project.run("run", "--tasks", "tasks", "--headless", code=1)
    assert [issue["merged"] for issue in project.issues().values()] == [True, True, False]
    assert "✓ teardown" in project.run("doctor").stdout
    servers = (project.trace / "servers").read_text().split()
    assert len(servers) > 5 and not any(map(is_alive, servers)) and not list(project.trace.glob("db_*"))


def test_merged_worktrees_go_by_themselves_and_nothing_else_does(project):
    project.configure('auto_clean = true\nworktree_dir = "../trees/{id}"\nverify.commands = ["true"]')
    for name in "123":
        project.task(name)
    project.run_tasks()
    (project.top / "trees/2/mine.txt").write_text("an edit of mine")
    project.git("merge", "-q", "paneward/main/2"), project.run("merge", 1), project.run("--headless")
    assert sorted(path.name for path in (project.top / "trees").iterdir()) == ["2", "3"]
    assert project.git("branch", "--list", "paneward/main/1") == "" and project.wait(1, merged=True)
    assert "its worktree stays: it has 1 uncommitted change" in project.run("logs", 2).stdout
    assert "Would free 0 KB; what is kept takes " in project.run("clean", "--dry-run").stdout


def test_nothing_starts_while_the_disk_has_no_room(project):
    project.command = [sys.executable, "-c", WITH_FREE_FROM_A_FILE]
    (project.trace / "free").write_text("1")
    project.task("1")
    assert "no room on the disk" in project.run("run", "--tasks", "tasks", "--headless", code=1).stdout
    assert "waits for room on the disk (a worktree takes about" in project.run("status").stdout
    project.start("run", "--tasks", "tasks", "--watch")
    (project.trace / "free").write_text(str(2**32))
    project.wait(1, status="completed", waitsFor=None)


def test_add_after_a_finished_batch_begins_a_new_one_with_the_unmerged_work(project):
    project.configure("budget.batch = 1")
    project.task("1", """work; echo '{"costUsd": 2}' > "$PANEWARD_USAGE_FILE"; ok""")
    project.run_tasks()
    yesterday = json.loads(project.run("status", "--json").stdout)
    project.task("2", "[ -e work-1.txt ] && work && ok", after=[1])
    assert "a new batch" in project.run("add", 2).stdout
    project.run("--headless")
    today = json.loads(project.run("status", "--json").stdout)
    assert today["counts"]["completed"] == 1 and today["usage"] != yesterday["usage"] and today["held"] is None
    project.run("merge", "--all")
    assert (project.root / "work-1.txt").exists() and (project.root / "work-2.txt").exists()


def test_a_dry_run_is_refused_or_resumed_as_the_run_would_be(project):
    project.task("1", "hang")
    project.start(), project.wait_running(1), project.run("stop"), project.task("2")
    assert "unfinished batch" in project.run("run", "--tasks", "tasks", "--dry-run", code=2).stderr
    assert "going on with" in project.run("run", "--tasks", "tasks", 1, "--dry-run").stdout


@pytest.mark.parametrize("when", ["while it runs", "before its merge"])
def test_an_edit_of_the_task_reaches_its_agent(project, when):
    project.configure('verify.commands = ["true"]')
    (
        project.task("1", "gate go; work; ok", text="# One\n\n- [ ] Make it blue"),
        project.script("1.resume", "work red.txt; ok"),
    )
    (path,) = (project.root / "tasks").iterdir()
    engine = project.start()
    project.wait_running(1)
    if when == "before its merge":
        project.open_gate("go"), project.finish(engine)
    path.write_text(path.read_text().replace("blue", "red"))
    if when == "before its merge":
        project.run("merge", 1, code=1), project.run("--headless")
    else:
        project.open_gate("go"), project.finish(engine)
    assert "-- [ ] Make it blue\n+- [ ] Make it red" in project.prompt(1) and not project.issues()["1"]["merged"]
    project.run("merge", 1)
    assert (project.root / "red.txt").exists() and len(project.launches()) == 2


def test_a_tick_or_another_branchs_version_of_the_task_is_no_edit(project):
    for name in "12":
        project.task(name, "gate go; work; ok", text="# Old\n\n- [ ] Make it blue")
    project.git("add", "-f", "tasks/1*"), project.git("commit", "-qm", "Old"), project.git("branch", "older")
    one, two = sorted((project.root / "tasks").iterdir())
    one.write_text(one.read_text().replace("blue", "green")), project.git("commit", "-qam", "New")
    engine = project.start()
    wait_for(lambda: len(project.launches()) == 2)
    project.git("switch", "-q", "older"), two.write_text(two.read_text().replace("[ ]", "[x]"))
    project.open_gate("go"), project.finish(engine)
    assert len(project.launches()) == 2


def test_settings_in_a_package_are_named_and_so_are_worktrees_inside_the_repo(project):
    project.write("packages/api/paneward.toml", "parallel = 1"), project.task("1")
    inside = project.root / "packages/api"
    said = project.run("run", "--tasks", "../../tasks", "--dry-run", cwd=inside).stderr
    assert f"{inside}/paneward.toml is not read" in said
    assert "are made inside the repo" in project.run("doctor", "--quick").stdout
