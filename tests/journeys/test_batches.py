"""A batch of task files, from the command to the end."""

import json
import subprocess

from tests.project import is_alive, wait_for


def test_a_chain_runs_in_order_and_each_link_holds_its_parents_work(project):
    project.task("1-a")
    project.task("2-b", after=[1])
    project.task("3-c", after=[2])
    project.script("3", "cat work-1.txt work-2.txt > seen.txt; ok")
    project.run_tasks()
    assert [row[0] for row in project.launches()] == ["1", "2", "3"]
    assert project.git("show", "paneward/main/3:seen.txt") == "work on 1\nwork on 2"
    status = project.status()
    assert (status["schemaVersion"], status["area"], status["running"]) == (1, "main", False)
    wanted = {"id": "3", "title": "Task 3-c", "status": "completed", "phase": None, "attempt": 1, "dependsOn": ["2"]}
    wanted |= {"pane": None, "branch": "paneward/main/3", "error": None, "alert": None, "pr": None}
    assert wanted.items() <= status["issues"][2].items()
    assert project.git("status", "--porcelain") == ""
    assert project.panes() == []


def test_the_state_file_keeps_the_bash_monitors_keys(project):
    project.task("1", "hang")
    project.task("2", after=[1])
    project.start()
    pane = project.wait_running(1)["pane"]
    state = json.loads((project.root / ".workspace/orchestrate/main/batch.state.json").read_text())
    assert (state["issues"], state["dag"]) == ([1, 2], {"2": [1]})
    assert state["status"] == {"1": "dispatched", "2": "blocked"}
    assert set(state["dispatched"]["1"]) == {"pane", "dispatchedAt", "lastActivity", "lastCommitSha", "retryCount"}
    assert (state["dispatched"]["1"]["pane"], state["dispatched"]["1"]["retryCount"]) == (pane, 0)


def test_parallel_is_a_limit_and_the_longest_chain_goes_first(project):
    for name, after in {"1": [], "2": [], "3": [], "4": [3]}.items():
        project.task(name, "gate; work; ok", after)
    engine = project.start("run", "--tasks", "tasks", "--parallel", "2")
    project.wait_running(3), project.wait_running(1)
    assert project.statuses() == {"1": "dispatched", "2": "pending", "3": "dispatched", "4": "blocked"}
    for name in "1234":
        project.open_gate(name)
    project.finish(engine)


def test_a_failure_releases_its_dependents_and_tells_them(project):
    project.task("1", 'paneward signal fail "no API key"')
    project.task("2", "work; paneward signal ok", after=[1])
    project.run_tasks(code=1)
    assert project.statuses() == {"1": "failed", "2": "completed"}
    assert project.issues()["1"]["reason"] == "no API key"
    assert "dependency #1 failed (no API key)" in project.prompt(2)


def test_hold_keeps_dependents_blocked_until_a_retry_succeeds(project):
    project.configure('on_dependency_failure = "hold"')
    project.task("1")
    project.script("1.1", "fail broken")
    project.task("2", after=[1])
    project.run_tasks(code=1)
    assert project.statuses() == {"1": "failed", "2": "blocked"}
    assert "No engine is running" in project.run("retry", "1").stdout
    project.run("--headless")
    assert project.issues()["1"]["attempt"] == 2
    assert "previous attempt ended with: broken" in project.prompt(1)


def test_the_agent_gets_the_callers_environment_and_not_the_servers(project):
    subprocess.run(["tmux", "new-session", "-d", "sleep 300"], env={**project.env, "STALE": "server"}, check=True)
    project.task("1", 'env > "$TRACE/env"; pwd > "$TRACE/pwd"; ok')
    project.run_tasks(env={"FRESH": "a b\n$c", "CLAUDECODE": "1"})
    env, base = (project.trace / "env").read_text(), project.root / ".workspace/orchestrate"
    assert "FRESH=a b\n$c\n" in env and "STALE" not in env and "CLAUDECODE" not in env
    for line in (f"ORCH_BASE={base}", "AREA=main", "ISSUE=1", f"PANEWARD_SIGNAL_FILE={base}/main/issue-1.exit"):
        assert line in env.splitlines()
    assert (project.trace / "pwd").read_text().strip() == str(project.worktree(1))


def test_a_crash_is_retried_then_alerts_then_is_skipped(project):
    project.configure('[alerts]\nanswer_within = "1s"')
    project.task("1", "echo last words; exit 3")
    output = project.run_tasks(code=1).stdout
    assert [row[1] for row in project.launches()] == ["1", "2"]
    assert "ALERT crash: the agent exited with status 3" in output
    assert "skipped after an unanswered crash" in project.issues()["1"]["reason"]
    assert "last words" in project.run("logs", "1").stdout


def test_a_stall_is_retried_then_skipped_and_leaves_no_process(project):
    project.configure('[stall]\nafter = "1s"\n[alerts]\nanswer_within = "1s"')
    project.task("1", 'work; setsid nohup sleep 300 >/dev/null 2>&1 & echo $! >> "$TRACE/children"; hang')
    project.run_tasks(code=1)
    children = (project.trace / "children").read_text().split()
    assert len(children) == 2 and not any(map(is_alive, children))
    assert (project.worktree(1) / "work-1.txt").exists()
    timeouts = json.loads(project.run("report", "--json").stdout)["timeouts"]
    assert [each["text"].split(":")[0] for each in timeouts] == ["retried", "skipped"]


def test_a_stall_closes_by_itself_when_a_file_changes(project):
    project.configure('[stall]\nafter = "2s"')
    project.task("1", "gate; while :; do date +%N > busy.txt; sleep 0.2; done")
    project.start()
    project.wait(1, alert="stall")
    project.open_gate(1)
    assert project.wait(1, alert=None)["attempt"] == 1


def test_commands_from_another_shell_and_folder(project):
    for name in "123":
        project.task(name, "work; hang")
    project.script("1.2", "ok")
    engine = project.start()
    for name in "123":
        project.wait_running(name)
        wait_for((project.worktree(name) / f"work-{name}.txt").exists)
    assert project.status()["running"] is True
    assert "already running" in project.run_tasks(code=2).stderr
    assert "is not in this batch" in project.run("skip", "9", code=2).stderr
    project.run("retry", "#1", cwd=project.worktree(2))
    project.run("skip", "2", cwd=project.root / "tasks")
    assert "already failed" in project.run("skip", "2", code=1).stderr
    project.run("done", "3")
    project.finish(engine, code=1)
    assert project.statuses() == {"1": "completed", "2": "failed", "3": "completed"}
    assert not any(is_alive(row[3]) for row in project.launches())
    assert project.git("show", "paneward/main/3:work-3.txt") == "work on 3"


def test_add_pause_and_resume(project):
    project.task("1", "gate; work; ok")
    engine = project.start()
    project.wait_running(1)
    project.run("pause")
    project.task("2")
    project.task("3", after=[4])
    project.task("4", after=[3])
    assert "cycle" in project.run("add", "3", "4", code=2).stderr
    project.run("add", "2")
    assert project.statuses() == {"1": "dispatched", "2": "pending"}
    assert project.run("status", "--short").stdout == "0/2 done · 1 running · paused\n"
    project.run("resume")
    project.wait(2, status="completed")
    project.open_gate(1)
    project.finish(engine)


def test_stop_keeps_the_work_and_returns_issues_to_pending(project):
    project.task("1", "cat work-1.txt > again.txt; ok")
    project.script("1.1", "work; hang")
    engine = project.start()
    project.wait_running(1)
    wait_for((project.worktree(1) / "work-1.txt").exists)
    project.run("stop")
    project.finish(engine, code=1)
    assert (project.statuses(), project.panes()) == ({"1": "pending"}, [])
    project.task("2")
    assert "unfinished batch" in project.run_tasks(code=2).stderr
    project.run("--headless")
    assert project.git("show", "paneward/main/1:again.txt") == "work on 1"


def test_with_no_engine_skip_and_stop_still_end_agents(project):
    project.task("1", "hang"), project.task("2", "hang")
    engine = project.start()
    project.wait_running(1), project.wait_running(2)
    engine.kill(), engine.wait()
    project.run("skip", "1")
    assert [is_alive(project.launches(name)[0][3]) for name in "12"] == [False, True]
    project.run("stop")
    assert (project.statuses(), project.panes()) == ({"1": "failed", "2": "pending"}, [])


def test_a_signal_written_while_no_engine_ran_beats_a_skip(project):
    project.task("1", "gate; work; ok; hang")
    engine = project.start()
    project.wait_running(1)
    engine.terminate(), engine.wait()
    project.open_gate(1)
    signal_file = project.root / ".workspace/orchestrate/main/issue-1.exit"
    wait_for(lambda: signal_file.exists() and signal_file.read_text())
    assert "has just signalled" in project.run("skip", "1", code=1).stderr
    project.run("--headless")
    assert len(project.launches()) == 1 and not signal_file.exists()


def test_exit_is_signal(project):
    project.configure(agent='command = ["agent"]\nexit_is_signal = true')
    project.task("1", "work"), project.task("2", "exit 4")
    project.run_tasks(code=1)
    assert project.statuses() == {"1": "completed", "2": "failed"}
    assert project.issues()["2"]["reason"] == "exited with status 4"


def test_a_stale_signal_counts_for_nothing_and_a_finished_batch_is_archived(project):
    project.task("1")
    project.run_tasks()
    project.write(".workspace/orchestrate/main/issue-2.exit", "ok")
    project.task("2", "cat work-1.txt && fail 'its own word'", after=[1])
    project.run_tasks("2", code=1)
    assert {name: issue["reason"] for name, issue in project.issues().items()} == {"2": "its own word"}
    (archived,) = project.root.glob(".workspace/paneward/main/archive/*/batch.state.json")
    assert json.loads(archived.read_text())["status"] == {"1": "completed"}


def test_dry_run_shows_waves_and_writes_nothing(project):
    project.task("1")
    project.task("2", text="# Two\n\nDepends on #1")
    project.task("3", after=[2])
    project.write("tasks/4.md", "---\nstatus: DONE\n---\n")
    before = sorted(project.top.rglob("*"))
    text = project.run("run", "--tasks", "tasks", "--dry-run").stdout
    assert "Wave 3" in text and "after #1 (body)" in text and "after #2 (frontmatter)" in text
    assert "left out #4: its status is DONE" in text
    plan = json.loads(project.run("run", "--tasks", "tasks", "--dry-run", "--json").stdout)
    assert [(i["status"], i["attempt"]) for i in plan["issues"]] == [("pending", 0), ("blocked", 0), ("blocked", 0)]
    assert sorted(project.top.rglob("*")) == before


def test_the_demo_goes_as_scripted_and_leaves_nothing(project):
    (project.top / "tmp").mkdir()
    output = project.run("demo", "--headless", env={"TMPDIR": str(project.top / "tmp")}).stdout
    for shown in ("Scripted", "ALERT stall", "crash: ", "reminder 1 of 2", "10 tasks completed, 1 failed"):
        assert shown in output
    assert "#9  merged with main" in output or "#10  merged with main" in output
    assert "#9  merged into main" in output and "#10  merged into main" in output
    assert "#11  ALERT flagged" in output and "-expect 99 20" in output and "#11  merged into" not in output
    assert "#3  the reviewer finds it not done" in output and "reviewer: finds it done, after 1 round" in output
    assert project.panes() == [] and list((project.top / "tmp").iterdir()) == []
