"""Holding sleep off, through the real command. Like the real inhibitors, the stand-in ends when its command does."""

import sys

from tests.project import is_alive, wait_for

INHIBITOR = 'echo $$ >> "$TRACE/holds"; for command; do :; done; exec "$command"'
ON_A_LAPTOP = """\
import runpy, types, psutil
psutil.sensors_battery = lambda: types.SimpleNamespace(percent=41.2, power_plugged=False)
runpy.run_module("paneward.tui", run_name="__main__")
"""


def test_sleep_is_held_off_while_work_is_live_and_not_past_a_kill(project):
    project.inhibitor(INHIBITOR)
    project.task("1", "hang")
    engine, holds = project.start(), project.trace / "holds"
    project.wait_running(1)
    (hold,) = wait_for(lambda: holds.exists() and holds.read_text().split())
    assert is_alive(hold)
    engine.kill()
    wait_for(lambda: not is_alive(hold))
    assert is_alive(project.launches()[0][3])


def test_a_laptop_is_warned_of_its_battery_its_lid_and_a_refused_hold(project):
    project.command = [sys.executable, "-c", ON_A_LAPTOP]
    project.inhibitor("echo Access denied >&2; exit 1")
    project.task("1", "hang")
    project.start()
    warnings = ("on battery, at 41 %", "keep the lid open", "Access denied); switch it off")
    said = project.run("doctor", "--quick").stdout
    assert all(words in said for words in warnings), said
    wait_for(lambda: all(words in project.output() for words in warnings), project.output)
