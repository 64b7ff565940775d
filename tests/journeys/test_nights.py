"""What a night does to the machine and to paneward's files: `git clean`, damage, a reboot, a full disk, no reader."""

import contextlib
import fcntl
import json
import os
import shutil
import signal
import subprocess
import time

import psutil
import pytest

from tests.project import PANEWARD, is_alive, wait_for

STATE = ".workspace/orchestrate/main/batch.state.json"
CHECKS = 'parallel = 1\n[verify]\ncommands = ["echo $ISSUE >> $TRACE/checked"]'


def test_git_clean_loses_nothing_with_an_engine_or_without(project):
    project.configure(CHECKS)
    project.task("1", "gate; paneward status --short > $TRACE/seen; git rev-parse --show-toplevel > $TRACE/top; ok")
    project.write("tasks/two/GOAL.md", "---\nstatus: FUTURE\n---\n# Two\nThe second text.\n")
    project.script("two", "sed s/FUTURE/ACTIVE/ tasks/two/GOAL.md > goal && mv goal tasks/two/GOAL.md; ok")
    engine = project.start()
    project.wait_running(1)
    project.git("clean", "-fdx")
    assert not (project.root / "tasks").exists() and not (project.root / "paneward.toml").exists()
    assert "already running" in project.run("--headless", code=2).stderr
    engine.kill(), engine.wait()
    project.git("clean", "-fdx")
    project.open_gate(1)
    wait_for((project.root / STATE).with_name("issue-1.exit").exists)
    project.git("clean", "-fdX")
    assert "paneward.toml is gone" in project.run_tasks().stderr
    assert [row[0] for row in project.launches()] == ["1", "two"] and "The second text." in project.prompt("two")
    assert (project.trace / "checked").read_text().split() == ["1", "two"]
    assert "1 running" in (project.trace / "seen").read_text()
    assert (project.trace / "top").read_text().strip() == str(project.worktree(1))
    assert "dispatched, attempt 1" in project.run("logs", "1", cwd=(project.root / STATE).parent).stdout
    assert project.git("status", "--porcelain") == "" and not (project.root / "paneward.toml").exists()


def test_git_clean_forced_twice_lets_no_second_engine_in(project):
    project.task("1", "hang")
    engine = project.start()
    project.wait_running(1)
    engine.send_signal(signal.SIGSTOP)
    project.git("clean", "-ffdx", "--exclude=/tasks", "--exclude=/paneward.toml")
    assert not (project.root / ".workspace").exists()
    assert f"already running (process {engine.pid}," in project.run_tasks(code=2).stderr
    engine.send_signal(signal.SIGCONT)
    wait_for((project.root / STATE).exists)
    project.run("stop")
    assert len(project.launches()) == 1 and not is_alive(project.launches()[0][3])


def test_a_damaged_state_file_is_restored_and_status_and_stop_need_neither_it_nor_the_config(project):
    project.task("1", "gate; work; ok"), project.task("2", "hang")
    state, engine = project.root / STATE, project.start()
    project.wait_running(1), project.wait_running(2)
    engine.terminate(), engine.wait()
    state.write_text('{"schemaV')
    engine = project.start("run")
    project.open_gate(1)
    project.wait(1, status="completed", pane=None)
    assert "the state file was damaged, and is restored" in project.output() and len(project.launches()) == 2
    assert [path.read_text() for path in state.parent.glob("*damaged*")] == ['{"schemaV']
    engine.terminate(), engine.wait()

    state.write_text(""), project.configure("parallel = [")
    seen = project.run("status", "--json")
    assert [issue["status"] for issue in json.loads(seen.stdout)["issues"]] == ["completed", "dispatched"]
    assert "paneward.toml" in seen.stderr and "is damaged" in seen.stderr and state.read_text() == ""

    (project.root / ".workspace/paneward/main/batch.state.copy.json").write_text("")
    assert project.run("status", "--short", code=2).stdout == "state unreadable! · 1 running · unwatched\n"
    assert "ended 1 agent," in project.run("stop").stdout
    assert not is_alive(project.launches("2")[0][3]) and project.tmux("list-windows", "-a").count("2-Task") == 0


def test_stop_reaches_a_running_engine_whatever_the_files_hold(project):
    project.task("1", "hang")
    engine = project.start()
    project.wait_running(1)
    project.configure("paralel = 2"), project.write(STATE, '{"schemaVersion": 99}')
    project.run("stop")
    project.finish(engine, code=1)
    assert project.statuses() == {"1": "pending"} and project.panes() == []


def test_after_a_reboot_sessions_are_resumed_with_their_transcripts(project):
    """A new process namespace is a machine that has just started."""
    boot = ["unshare", "--map-root-user", "--pid", "--fork", "--mount-proc", "--kill-child"]
    if not shutil.which("unshare") or subprocess.run([*boot, "true"], capture_output=True).returncode:
        pytest.skip("needs a process namespace")
    project.configure("alerts.auto_retries = 0")
    project.task("1", "echo first words; seq 200; hang"), project.script("1.resume", "work; ok")
    engine = project.start()
    project.wait_running(1)
    began, folder = time.time(), project.root / ".workspace/paneward/main/issues/1"
    wait_for(lambda: any("200" in path.read_text() for path in folder.glob("scrollback-*")))
    engine.kill(), engine.wait()
    project.tmux("kill-server")
    wait_for(lambda: not is_alive(project.launches()[0][3]))
    assert "first words" in project.run("logs", "1").stdout
    wait_for(lambda: time.time() > began + 1.5)  # The time of a boot is known to a second.
    project.command = [*boot, *PANEWARD]
    assert "the machine was restarted" in project.run("--headless").stdout
    project.command = PANEWARD
    assert [row[:3] for row in project.launches()] == [("1", "1", "start"), ("1", "1", "resume")]
    assert "first words" in project.run("logs", "1").stdout and not list(folder.glob("scrollback-*"))


@pytest.fixture
def small_disk(project):
    folder = project.root / ".workspace"
    folder.mkdir()
    if subprocess.run(["mount", "-t", "tmpfs", "-o", "size=4m", "tmpfs", folder], capture_output=True).returncode:
        pytest.skip("needs the right to mount a tmpfs")
    yield folder
    errors = project.unplanted_errors()
    project.close()
    subprocess.run(["umount", "--lazy", folder], check=True)
    assert errors == []


def test_a_signal_that_a_full_disk_left_empty_is_asked_for_again(project, small_disk):
    project.task("1", "work; touch $TRACE/worked; gate; ok"), project.script("1.resume", "ok")
    engine, signal_file = project.start(), (project.root / STATE).with_name("issue-1.exit")
    project.wait_running(1), wait_for((project.trace / "worked").exists)
    engine.send_signal(signal.SIGSTOP)  # Or a save of its own could free a block.
    with contextlib.suppress(OSError):
        (small_disk / "filler").write_bytes(bytes(5 << 20))
    project.open_gate(1)
    wait_for(lambda: not is_alive(project.launches()[0][3]))
    assert signal_file.read_text() == ""
    engine.send_signal(signal.SIGCONT)
    wait_for(lambda: "state file: cannot be written" in project.output() and "was lost" in project.output())
    engine.kill(), engine.wait()  # It could record nothing, and the next engine sees a disk with room.
    (small_disk / "filler").unlink()
    project.run("--headless")
    assert [row[:3] for row in project.launches()] == [("1", "1", "start"), ("1", "1", "resume")]
    assert "Your signal was lost" in project.prompt(1)


def test_stop_works_on_a_full_disk(project, small_disk):
    project.task("1", "hang"), project.expect_errors("No space left")
    engine = project.start()
    project.wait_running(1)
    with contextlib.suppress(OSError):
        (small_disk / "filler").write_bytes(bytes(5 << 20))
    assert "No space left on device; fix" not in project.run("stop", code=None).text
    wait_for(lambda: engine.poll() is not None and not is_alive(project.launches()[0][3]))


@pytest.mark.skipif(not hasattr(fcntl, "F_GETPIPE_SZ"), reason="needs Linux to fill a pipe exactly")
def test_a_reader_that_stops_reading_holds_up_nothing(project):
    project.task("1"), project.task("2", "gate; work; ok", after=[1])
    reading, writing = os.pipe()
    os.write(writing, b"\n" * fcntl.fcntl(writing, fcntl.F_GETPIPE_SZ))

    def start(*words):
        options = {"cwd": project.root, "env": project.env, "stdout": writing, "stderr": writing}
        project.children.append(subprocess.Popen([*PANEWARD, "run", *words, "--headless"], **options))
        return project.children[-1]

    engine = start("--tasks", "tasks")
    project.wait_running(2)
    engine.terminate()
    assert psutil.Process(engine.pid).wait(30) == 128 + signal.SIGTERM
    engine = start()
    project.open_gate(2)
    project.wait(2, status="completed")
    os.close(writing)
    with os.fdopen(reading) as output:
        assert output.read().index("#2  signalled ok") and engine.wait() == 0
