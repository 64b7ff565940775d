"""Real processes, killed, stopped and starved."""

import os
import random
import resource
import shutil
import signal

import psutil
import pytest

from tests.journeys.kills import run_with_kills
from tests.project import is_alive, wait_for


def server_pid(project):
    return int(project.tmux("display", "-p", "#{pid}"))


def test_kill_9_at_random_instants_neither_loses_a_step_nor_repeats_one(project):
    assert run_with_kills(project, random.Random(1), 5) >= 2


def test_a_stopped_tmux_server_is_no_verdict(project):
    project.expect_errors("tmux did not answer")
    project.configure('parallel = 2\n[stall]\nafter = "4s"')
    busy = "while ! test -e $TRACE/gate-$id; do date +%N > busy; sleep 0.2; done; ok"
    project.task("1", busy), project.task("2", busy)
    project.task("3", after=[1])
    engine = project.start()
    project.wait_running(1), project.wait_running(2)
    os.kill(pid := server_pid(project), signal.SIGSTOP)
    try:
        project.open_gate(1)
        project.wait(1, status="completed")
        wait_for(lambda: project.issues()["3"]["error"] and "tmux did not answer" in project.output(), project.output)
        project.wait(2, status="dispatched", alert=None, attempt=1)
    finally:
        os.kill(pid, signal.SIGCONT)
    project.open_gate(2)
    project.finish(engine)
    assert sorted(row[0] for row in project.launches()) == ["1", "2", "3"] and project.panes() == []


def test_a_new_server_that_reuses_a_pane_id_keeps_its_bystander(project):
    project.task("1")
    project.script("1.1", 'setsid nohup sleep 300 >/dev/null 2>&1 & echo $! > "$TRACE/child"; hang')
    engine = project.start()
    pane = project.wait_running(1)["pane"]
    child = wait_for(lambda: (project.trace / "child").exists() and (project.trace / "child").read_text())
    engine.kill(), engine.wait()
    os.kill(pid := server_pid(project), signal.SIGKILL)
    wait_for(lambda: not is_alive(pid))
    assert project.tmux("new-session", "-d", "-P", "-F", "#{pane_id}", "sleep 300") == pane
    project.run("--headless", env={"TMUX_TMPDIR": str(project.top)})
    assert project.issues()["1"]["attempt"] == 1 and not is_alive(child)
    assert project.tmux("list-panes", "-a", "-F", "#{pane_id} #{pane_dead}") == f"{pane} 0"


def test_the_signal_folder_and_a_worktree_are_deleted(project):
    project.configure('[stall]\nafter = "2s"\n[alerts]\nanswer_within = "never"')
    project.task("1", "gate; work; ok"), project.task("2", "cat early.txt && ok")
    project.script("2.1", 'work early.txt; commit; touch "$TRACE/committed"; hang')
    engine = project.start()
    project.wait_running(1), wait_for((project.trace / "committed").exists)
    shutil.rmtree(project.worktree(2))
    folder = project.root / ".workspace/orchestrate"
    folder.rename(project.top / "deleted")
    wait_for((folder / "main/batch.state.json").exists)
    project.open_gate(1)
    project.wait(1, status="completed"), project.wait(2, alert="stall")
    project.run("retry", "2")
    project.finish(engine)
    assert project.git("show", "paneward/main/2:early.txt") == "work on 2"


@pytest.mark.skipif(not hasattr(psutil.Process, "rlimit"), reason="needs Linux to limit another process")
def test_a_full_disk_starts_nothing_and_loses_nothing(project):
    project.task("1", "gate; work; ok"), project.task("2", after=[1])
    engine = project.start(piped=True)
    project.wait_running(1)
    process = psutil.Process(engine.pid)
    limits = process.rlimit(resource.RLIMIT_FSIZE)
    process.rlimit(resource.RLIMIT_FSIZE, (100, limits[1]))  # Every write past 100 bytes fails, as on a full disk.
    project.open_gate(1)
    assert any(b"state file: cannot be written" in line for line in engine.stdout)
    assert project.statuses() == {"1": "dispatched", "2": "blocked"} and len(project.launches()) == 1
    process.rlimit(resource.RLIMIT_FSIZE, limits)
    project.finish(engine)
    assert len(project.launches()) == 2


def test_two_repos_and_two_areas_at_once(project):
    other = project.top / "other" / "shop"
    other.parent.mkdir(), project.init(other)
    project.script("all", 'gate all; work mine.txt "$PANEWARD_ROOT $AREA"; ok')
    project.task("1"), project.write("tasks/b/1.md", "# Another")
    shutil.copytree(project.root / "tasks", other / "tasks"), shutil.copy(project.root / "paneward.toml", other)
    engines = [project.start(), project.start("run", "--tasks", "tasks/b", "--area", "b"), project.start(cwd=other)]
    wait_for(lambda: len(project.launches()) == 3, project.output)
    project.open_gate("all")
    for engine in engines:
        project.finish(engine)
    for root, area in ((project.root, "main"), (project.root, "b"), (other, "main")):
        assert project.git("show", f"paneward/{area}/1:mine.txt", cwd=root) == f"{root} {area}"
