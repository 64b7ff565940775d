"""A reboot and a lost signal are not the agent's doing."""

import pytest

from paneward.core.model.jobs import Purpose
from paneward.core.model.observation import Observation, Pane, Signal
from paneward.core.model.record import Unknown
from paneward.core.rules.lifecycle import interruptions
from tests.rules.scene import ALIVE, START, Scene

REBOOT, NO_REBOOT = START + 60, START - 60
BY_EXIT = "agent.exit_is_signal = true"
CASES = {
    "gone with the machine": ("", REBOOT, {}, True),
    "ended by the shutdown": (BY_EXIT, REBOOT, {"exit_code": 143}, True),
    "left quietly at the shutdown": ("", REBOOT, {"exit_code": 0}, True),
    "had reported by its exit status": (BY_EXIT, REBOOT, {"exit_code": 1}, False),
    "had signalled": ("", REBOOT, {"signal": Signal("ok", "s")}, False),
    "gone with no reboot": ("", NO_REBOOT, {}, False),
    "alive, so the clock has jumped": ("", REBOOT, {"pane": ALIVE}, False),
    "dead in a pane that is still there": ("", REBOOT, {"pane": Pane("%1", dead=True)}, False),
    "tmux is silent": ("", REBOOT, {"pane": Unknown("no answer")}, False),
    "a lost signal": ("", None, {"pane": ALIVE, "signal": Signal("", "s", is_lost=True)}, True),
    "a signal that is merely empty": ("", None, {"pane": ALIVE, "signal": Signal("", "s")}, False),
}


def recover(scene, booted_at, **seen):
    scene.now += 120
    return scene.apply(lambda tx: interruptions.recover(tx, tx.batch.issues["1"], Observation(**seen), booted_at))


@pytest.mark.parametrize("name", CASES)
def test_what_is_resumed(name):
    config, booted_at, seen, is_resumed = CASES[name]
    scene = Scene(config)
    tries = scene.batch.issues["1"].tries
    assert recover(scene, booted_at, **seen) == is_resumed
    assert (scene.last_launch.purpose is Purpose.INTERRUPTION) == is_resumed
    assert scene.state() == "working" and scene.batch.issues["1"].tries == tries
    assert not recover(scene, booted_at, **seen), "the same interruption counts once"


def test_a_crash_from_before_the_reboot_still_waits_for_its_answer():
    scene = Scene("alerts.auto_retries = 0")
    assert scene.see(pane=None) == "working crash!"
    assert not recover(scene, REBOOT)
