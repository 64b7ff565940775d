"""Ports, suspension and hooks, through the real command."""

import signal
import time

from tests.project import is_alive, wait_for


def test_slots_agree_and_a_hook_outlives_merge(project):
    note = "echo $PANEWARD_ISSUE $PANEWARD_SLOT $PANEWARD_PORT >> $TRACE/leases"
    project.configure(f"""
        parallel = 1
        [verify]
        tests = "off"
        commands = ["{note}; kill -0 $(cat $TRACE/server)"]
        [hooks]
        setup = "{note}; sleep 300 & echo $! > $TRACE/server"
        merged = "until [ -e $TRACE/gate-hook ]; do sleep 0.05; done; echo deployed"
    """)
    for name in "1234":
        project.task(name, f"{note}; work; ok")
    project.run_tasks()
    leases = [line.split() for line in set((project.trace / "leases").read_text().splitlines())]
    assert len(leases) == len({port for _, _, port in leases}) == 4
    project.run("merge", "1")
    project.open_gate("hook")
    wait_for(lambda: "hooks.merged ran: deployed" in project.run("logs", "1").stdout)


def test_a_suspended_engine_times_no_check_out(project):
    check = "echo $$ > $TRACE/check; until [ -e $TRACE/gate-check ]; do sleep 0.05; done"
    project.configure(f'[verify]\ncommands = ["{check}"]\ntimeout = "4s"')
    project.task("1")
    engine = project.start()
    pid = wait_for(lambda: (project.trace / "check").exists() and (project.trace / "check").read_text())
    engine.send_signal(signal.SIGSTOP)
    time.sleep(4.5)  # The time itself is what is under test.
    engine.send_signal(signal.SIGCONT)
    project.run("pause")  # Its answer shows that the engine has woken.
    assert is_alive(pid)
    project.open_gate("check")
    project.wait(1, status="completed")
    assert "timed out" not in project.output()
