import re
from collections import Counter

import pytest

from paneward.core.engine.observers import agent_monitor
from paneward.core.engine.saver import Saver
from paneward.core.model.outcomes import Verdict
from paneward.core.model.record import Unknown
from paneward.core.rules.lifecycle import alerts, clocks, supervision, transitions, verification
from paneward.core.rules.scheduling import schedule, slots
from tests.simulation.night import simulate


@pytest.mark.parametrize("first", range(0, 200, 50))
def test_the_promises_hold_in_random_nights(first):
    seen = Counter()
    for seed in range(first, first + 50):
        broken, tally = simulate(seed)
        assert not broken, f"seed {seed}"
        seen += tally
    for kind in ("stall", "crash", "question", "verification"):
        assert seen[f"{kind} alert"], "the nights are too tame to show anything"


def test_a_seed_gives_the_same_night_again():
    assert simulate(7) == simulate(7)


async def _at_once(self):
    pass


def _unknown_as_gone(observe):
    return lambda tx, issue, seen: observe(tx, issue, seen.but(pane=None) if isinstance(seen.pane, Unknown) else seen)


def _signal_unread(conclude):
    async def planted(self, issue_id, run, seen):
        self._apply(issue_id, run, seen)

    return planted


PLANTED = {
    "a slot too many": (slots, "in_use", lambda real: lambda batch: real(batch) - 1, "too many|more than"),
    "dependencies ignored": (schedule, "unmet", lambda real: lambda *_: [], "before its dependencies"),
    "checks ignored": (verification, "command_verdict", lambda real: lambda ran: Verdict(("?",)), "without its checks"),
    "unknown taken for gone": (supervision, "observe", _unknown_as_gone, "has not crashed"),
    "exit judged before the signal": (agent_monitor.AgentMonitor, "_conclude", _signal_unread, "has not crashed"),
    "act before record": (Saver, "saved", lambda real: _at_once, "unrecorded"),
    "old agent not ended": (
        transitions,
        "_end_agent",
        lambda real: lambda *a, **k: real(*a, **k).with_session(terminations=()),
        "two agents|orphaned|more than",
    ),
    "alerts never time out": (alerts, "count_down", lambda real: lambda tx, issue, **_: issue, "neither ends"),
    "sleep counts as silence": (clocks, "jumped", lambda real: lambda *_: None, "stalled after"),
}


@pytest.mark.parametrize("name", PLANTED)
def test_a_planted_bug_is_caught(name, monkeypatch):
    owner, attribute, plant, symptom = PLANTED[name]
    monkeypatch.setattr(owner, attribute, plant(getattr(owner, attribute)))
    monkeypatch.setattr("tests.simulation.night.LONGEST_NIGHT", 1200)
    assert any(re.search(symptom, line) for seed in range(200) for line in simulate(seed)[0])
