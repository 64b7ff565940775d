"""What is particular to Slurm, on a real cluster of two nodes."""

import asyncio
import signal
import sys
import time

import psutil
import pytest

from paneward.core.adapters.runners.slurm import SlurmRunner
from paneward.core.adapters.storage.workspace import Area
from paneward.core.model.errors import UserError
from paneward.core.parsing.config_file import parse_config
from tests.project import is_alive, wait_for
from tests.real.slurm import Cluster

# A network file system sends no events.
WITHOUT_EVENTS = """\
import asyncio, runpy
from paneward.core.adapters.storage.watcher import FolderWatcher
FolderWatcher.watch = lambda *_: asyncio.Event().wait()
runpy.run_module("paneward.tui", run_name="__main__")
"""
NOTE = "echo $SLURMD_NODENAME >> $TRACE"


@pytest.fixture
def cluster(project):
    with Cluster() as made:
        project.env |= made.env
        project.configure(made.toml)
        yield made


def processes_of(project, name):
    found = psutil.process_iter(["cmdline", "environ"])
    ours = (each for each in found if (each.info["environ"] or {}).get("TRACE") == str(project.trace))
    return [each for each in ours if any(word.endswith(name) for word in each.info["cmdline"][:4])]


def wait_for_node(project, phase):
    def waits():
        issue = project.issues().get("1", {})
        return issue.get("phase") == phase and (issue["waitsFor"] or "").startswith("a node")

    wait_for(waits, lambda: f"{project.issues()}\n{project.output()}")


def test_waiting_for_a_node_shows_and_uses_up_no_clock_and_signals_need_no_events(project, cluster):
    project.command = [sys.executable, "-c", WITHOUT_EVENTS]
    project.env |= {"SLURM_JOB_ID": "999", "SQUEUE_PARTITION": "other"}  # Neither may hide or misplace a job.
    project.configure(f"""{cluster.toml}
[stall]
after = "4s"
[budget]
time = "5s"
[hooks]
setup = "{NOTE}/nodes; scontrol update PartitionName=work State=DOWN"
[verify]
tests = "off"
commands = ["{NOTE}/nodes"]
timeout = "3s"
""")
    project.task("1", f"{NOTE}/nodes; [ -t 0 ] && work; scontrol update PartitionName=work State=DOWN; ok; hang")
    cluster.hold()
    engine = project.start()
    for phase, seconds in (("setup", 0), ("queued", 6), ("verifying", 4)):
        wait_for_node(project, phase)
        time.sleep(seconds)  # The time itself is what is under test.
        assert "waits for a node" in project.run("status").stdout
        assert project.issues()["1"]["alert"] is None
        cluster.hold(False)
    project.finish(engine)
    issue = project.issues()["1"]
    assert (issue["checked"], issue["attempt"], issue["waitsFor"]) == (True, 1, None)
    assert [node in ("n1", "n2") for node in (project.trace / "nodes").read_text().split()] == [True] * 3
    assert (project.worktree(1) / "work-1.txt").exists()
    assert cluster.jobs() == []


def test_a_lost_node_is_a_crash_and_never_an_exit_status_or_a_failed_check(project, cluster):
    check = f"{NOTE}/checks; until [ -e $TRACE/gate-check ]; do sleep 0.1; done"
    agent = 'command = ["agent"]\nexit_is_signal = true'
    project.configure(f'{cluster.toml}[verify]\ncommands = ["{check}"]', agent)
    project.expect_errors("gave no result")
    project.task("1", "work")
    project.script("1.1", "hang")
    engine = project.start()
    project.wait_running(1)
    [(_, node)] = cluster.jobs()
    with cluster.losing(node):
        checks = project.trace / "checks"
        other = wait_for(lambda: checks.exists() and checks.read_text().strip(), project.output)
    assert other != node
    assert "crash: its node was lost; retrying" in project.output()
    with cluster.losing(other):
        wait_for(lambda: len(checks.read_text().split()) == 2, project.output)
        project.open_gate("check")
        project.finish(engine)
    assert project.wait(1, status="completed", attempt=2)["checked"]
    assert len(project.launches()) == 2  # The agent was not blamed for the check.
    assert cluster.jobs() == []


def test_a_silent_controller_is_no_verdict(project, cluster):
    project.configure(f'{cluster.toml}[stall]\nafter = "8s"')
    project.task("1")
    project.script("1.1", "hang")
    project.task("2", "hang")
    engine = project.start()
    project.wait_running(1), project.wait_running(2)
    cluster.daemons["controller"].send_signal(signal.SIGSTOP)
    for srun in processes_of(project, "srun"):
        if srun.is_running() and srun.environ()["PANEWARD_ISSUE"] == "1":
            srun.kill()
    wait_for(lambda: "controller does not answer" in project.output(), project.output)
    time.sleep(9)  # Past stall.after.
    assert [(issue["attempt"], issue["alert"]) for issue in project.issues().values()] == [(1, None)] * 2
    cluster.daemons["controller"].send_signal(signal.SIGCONT)
    project.wait(1, status="completed", attempt=2)
    project.wait(2, alert="stall")
    project.run("stop")
    wait_for(lambda: engine.poll() is not None)
    assert cluster.jobs() == []


def test_skip_retry_and_stop_cancel_jobs_that_run_and_jobs_that_wait(project, cluster):
    for name in "123":
        project.task(name, "hang")
    project.start()
    for name in "123":
        project.wait_running(name)
    first = [pid for *_, pid in project.launches()]
    cluster.hold()
    project.run("skip", "3")
    project.run("retry", "1")
    wait_for(lambda: [state for state, _ in cluster.jobs()] == ["PENDING", "RUNNING"], cluster.jobs)
    project.run("stop")
    assert cluster.jobs() == []
    assert not any(map(is_alive, first))


def test_no_job_outlives_kill_9(project, cluster):
    project.configure(f'parallel = 4\n{cluster.toml}[verify]\ncommands = ["touch $TRACE/checking; sleep 300"]')
    project.task("4", "work; ok")
    for name in "123":
        project.task(name, "hang")
    engine = project.start()
    panes = {name: project.wait_running(name)["pane"] for name in "123"}
    wait_for(lambda: (project.trace / "checking").exists() and len(cluster.jobs()) == 4, cluster.jobs)
    engine.kill()

    def kill(issue, *names):
        for process in [each for name in names for each in processes_of(project, name)]:
            if process.info["environ"]["PANEWARD_ISSUE"] == issue and process.is_running():
                process.kill()

    kill("1", "srun")
    project.tmux("kill-pane", "-t", panes["2"])
    wait_for(lambda: len(cluster.jobs()) == 2, cluster.jobs)  # With no engine.
    kill("3", "slurm_keeper.py", "srun")
    project.run("skip", "4")
    wait_for(lambda: cluster.jobs() == [], cluster.jobs)


def test_a_new_engine_waits_for_a_killed_one_s_check_and_repeats_a_cancelled_one(project, cluster):
    check = f"{NOTE}/checks; until [ -e $TRACE/gate-check ]; do sleep 0.1; done"
    project.configure(f'{cluster.toml}[verify]\ntests = "off"\ncommands = ["{check}"]')
    project.task("1")
    checks = project.trace / "checks"
    engine = project.start()
    wait_for(checks.exists, project.output)
    engine.kill()
    engine.wait()
    for keeper in processes_of(project, "slurm_keeper.py"):
        keeper.terminate()
    wait_for(lambda: cluster.jobs() == [], cluster.jobs)
    engine = project.start()
    wait_for(lambda: len(checks.read_text().split()) == 2, project.output)
    engine.kill()
    engine.wait()
    project.open_gate("check")
    project.run_tasks()
    assert project.issues()["1"]["checked"]
    assert (len(checks.read_text().split()), cluster.jobs()) == (2, [])


def test_nothing_falls_back_to_this_machine(project, cluster):
    project.configure(cluster.toml.replace("=work", "=nowhere"))
    project.task("1")
    assert "Invalid partition name" in project.run_tasks(code=2).text
    assert project.launches() == []


@pytest.mark.parametrize("hooks", [".git/hooks", "our hooks"])
def test_a_worktree_s_git_hook_runs_on_a_node_and_can_refuse(project, cluster, hooks):
    hook = f'#!/bin/sh\n{NOTE}/hook; echo "$PWD" >> $TRACE/hook; echo says no; grep -q good "$1"\n'
    project.write(f"{hooks}/commit-msg", hook).chmod(0o755)
    if hooks != ".git/hooks":
        project.git("add", hooks), project.git("commit", "-m", "hooks"), project.git("config", "core.hooksPath", hooks)
    project.git("worktree", "add", "--detach", tree := project.top / "Pat's tree")
    runner = SlurmRunner(Area(project.root, "main", parse_config(cluster.toml)), project.env)
    commit = [*runner.git_options(tree, ["commit"]), "commit", "--allow-empty", "-m"]
    with pytest.raises(AssertionError, match="says no"):
        project.git(*commit, "bad", cwd=tree)
    project.git(*commit, "good", cwd=tree)
    node, folder = (project.trace / "hook").read_text().splitlines()[-2:]
    assert (node in ("n1", "n2"), folder) == (True, str(tree))
    wait_for(lambda: asyncio.run(runner.placements()) == {})
    assert (runner.records.tokens(), cluster.jobs()) == ([], [])


@pytest.mark.parametrize("hook", ["pre-commit", "post-checkout"])
def test_paneward_s_own_git_runs_its_hooks_on_a_node(project, cluster, hook):
    project.write(f".git/hooks/{hook}", f"#!/bin/sh\n{NOTE}/hook\n").chmod(0o755)
    project.task("1")
    project.run_tasks()
    assert set((project.trace / "hook").read_text().splitlines()) in ({"n1"}, {"n2"}, {"n1", "n2"})


def test_check_says_why_no_job_can_start(project, cluster):
    def check(toml, env):
        asyncio.run(SlurmRunner(Area(project.root, "main", parse_config(toml)), env).check())

    check(cluster.toml, project.env)
    with pytest.raises(UserError, match="Invalid partition"):
        check(cluster.toml.replace("=work", "=nowhere"), project.env)
    with pytest.raises(UserError, match="srun is not on PATH"):
        check(cluster.toml, project.env | {"PATH": str(project.bin)})


def test_a_check_gives_its_own_status_output_and_timeout(project, cluster):
    commands = {'echo "it\'s $PWD" >&2; exit 3': "exited with status 3", "sleep 300": "timed out after"}
    check = "; ".join(f"[ $PANEWARD_ISSUE != {n} ] || {{ {command}; }}" for n, command in enumerate(commands, 1))
    project.configure(f"{cluster.toml}[verify]\ncommands = ['''{check}''']\ntimeout = '2s'\nreminders = 0")
    project.task("1"), project.task("2")
    project.start()
    for name, failure in enumerate(commands.values(), 1):
        assert failure in project.wait(name, alert="verification")["alert"]["reason"]
    assert f"it's {project.worktree(1)}" in project.run("logs", "1").stdout
    wait_for(lambda: cluster.jobs() == [], cluster.jobs)


def test_one_listing_serves_all_jobs(project, cluster):
    project.program("squeue", '#!/bin/sh\necho >> "$TRACE/listings"\nPATH=${PATH#*:} exec squeue "$@"\n')
    project.configure(f"parallel = 8\n{cluster.toml}")
    for name in range(1, 9):
        project.task(name, "hang")
    project.start()
    wait_for(lambda: [issue["phase"] for issue in project.issues().values()] == ["working"] * 8, project.output)
    wait_for(lambda: len(project.launches()) == 8)
    before = (project.trace / "listings").stat().st_size
    time.sleep(6)  # Each agent is observed at least once.
    assert 0 < before <= (project.trace / "listings").stat().st_size <= before + 3
