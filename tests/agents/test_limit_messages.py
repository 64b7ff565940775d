import json
from datetime import datetime
from zoneinfo import ZoneInfo

import pytest

from paneward.core.model.observation import AgentState
from paneward.core.parsing.reset_times import reset_time
from tests.agents.samples import DATA, SCREENS, edited, last_word, read

LIMITS = json.loads((DATA / "usage-limits.json").read_text())
each_case = pytest.mark.parametrize("case", LIMITS["cases"], ids=lambda case: case["screen"][-30:])


def moment(text):
    return text and datetime.fromisoformat(text).timestamp()


def resets(message, zone=LIMITS["localZone"]):
    return reset_time(message, moment(LIMITS["now"]), ZoneInfo(zone))


def agent_of(case):
    return "codex" if case["screen"].startswith("■") else "claude"


def indented(text):
    return text.replace("\n", "\n    ")


@each_case
def test_a_limit_that_is_the_last_word(case):
    agent, text = agent_of(case), case["screen"]
    screens = [text, f"earlier output\n{text}\n\n", last_word(agent, text)]
    if agent == "claude":
        dialog = SCREENS["claude-429-then-offer"].partition("not now")[2]
        screens += [last_word(agent, f"∷ {text}"), last_word(agent, f"  ⎿ \xa0{text}"), f"∷ {text}{dialog}"]
    for screen in screens:
        reading = read(agent, screen)
        assert (reading.state, resets(reading.text)) == (AgentState.LIMITED, moment(case["resetsAt"])), screen


@each_case
@pytest.mark.parametrize(
    ("agent", "layout"),
    [
        ("claude", "● {}"),
        ("claude", "● The log says:\n\n  {}"),
        ("claude", "● Bash(cat log)\n  ⎿  {}"),
        ("claude", "● Bash(cat log)\n  ⎿  first line\n     {}"),
        ("claude", "❯ {}"),
        ("claude", "❯ Handle this message:\n  {}"),
        ("claude", "∷ {}\n\n❯ go on\n\n● Done."),
        ("codex", "• {}"),
        ("codex", "• The log says:\n\n  {}"),
        ("codex", "• Ran cat log\n  └ {}"),
        ("codex", "› {}"),
        ("codex", "› Handle this message:\n  {}"),
        ("codex", "■ {}\n\n› go on\n\n• Done."),
    ],
)
def test_words_that_are_only_quoted_or_past_trigger_nothing(case, agent, layout):
    assert read(agent, last_word(agent, layout.format(indented(case["screen"])))).state is AgentState.IDLE


@each_case
@pytest.mark.parametrize("before", ["", "debug mode on\n"])
def test_a_custom_command_that_prints_the_words_triggers_nothing(case, before):
    assert read("command", before + case["screen"]).state is AgentState.UNKNOWN


def test_a_limit_wrapped_in_a_narrow_pane():
    lines = "■ You've hit your\nusage limit. Upgrade\nto continue, or buy\nmore credits, or try\nagain in 2\nhours."
    reading = read("codex", last_word("codex", lines))
    assert (reading.state, resets(reading.text)) == (AgentState.LIMITED, moment("2026-07-01T14:00:00Z"))


def test_an_error_that_waiting_does_not_mend_is_no_limit():
    screen = edited("codex-429", "exceeded retry limit, last status: 429 Too Many Requests", "Conversation interrupted")
    assert read("codex", screen).state is AgentState.IDLE


@pytest.mark.parametrize(
    ("message", "zone", "expected"),
    [
        ("resets 4pm", "America/New_York", "2026-07-01T20:00:00Z"),
        ("resets 12pm", "Europe/Lisbon", "2026-07-02T11:00:00Z"),
        ("resets 11:45am", "UTC", "2026-07-01T11:45:00Z"),
        ("try again at 18:30.", "UTC", "2026-07-01T18:30:00Z"),
        ("Try again in 1 hour, and 30 minutes.", "UTC", "2026-07-01T13:30:00Z"),
        ("Try again in a moment.", "UTC", None),
        ("Try again in 400 days.", "UTC", None),
        ("resets 4pm (Mars/Olympus)", "UTC", None),
        ("resets 4pm (Europe)", "UTC", None),
        ("resets 25:00", "UTC", None),
        ("resets soon", "UTC", None),
        ("exceeded retry limit, last status: 429. Please retry in 90s.", "UTC", "2026-07-01T12:01:30Z"),
        ("Access resets at 7:17 PM UTC. · /stats", "Asia/Tokyo", "2026-07-01T19:17:00Z"),
        ("Access resets at 9:00 AM GMT+2.", "UTC", "2026-07-02T07:00:00Z"),
        ("Your quota will reset after 3h20m5s.", "UTC", "2026-07-01T15:20:05Z"),
        ("try again at 18:30. Or buy 2 more credits.", "UTC", "2026-07-01T18:30:00Z"),
        ("try again at 3. Juli 2026, 20:15.", "UTC", "2026-07-03T20:15:00Z"),
        ("resets 3 juil. à 20:15 (Europe/Paris)", "UTC", "2026-07-03T18:15:00Z"),
        ("resets 3 de jul., 20:15 (UTC)", "UTC", "2026-07-03T20:15:00Z"),
        ("resets 7月3日 20:15 (Asia/Tokyo)", "UTC", "2026-07-03T11:15:00Z"),
    ],
)
def test_reset_time(message, zone, expected):
    assert resets(message, zone) == moment(expected)
