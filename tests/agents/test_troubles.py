"""Troubles that the mock model cannot bring about. The words follow public reports; they are not captures."""

import json
import subprocess
from datetime import UTC
from pathlib import Path

import pytest

from paneward.core.adapters.agents.adapter import adapter_for
from paneward.core.adapters.agents.launch_setup import LaunchSetup
from paneward.core.adapters.agents.outputs import Outputs
from paneward.core.adapters.agents.state import combine
from paneward.core.adapters.agents.troubles import status_after_error
from paneward.core.adapters.storage.workspace import Area
from paneward.core.config import Config
from paneward.core.model.observation import AgentState, AgentStatus
from paneward.core.parsing.reset_times import reset_time
from tests.agents.samples import SCREENS, edited, last_word, read
from tests.agents.test_hooks import recorded

CAP = "it is at a limit that waiting does not lift"
LOGIN = "it needs a login"


@pytest.mark.parametrize(
    ("agent", "words", "state", "start"),
    [
        ("codex", "■ Codex ran out of room in its context window. Begin a new thread.", "lost", "Codex"),
        ("claude", "∷ Context limit reached · /compact or /clear to continue", "lost", "Context"),
        ("codex", "■ The access token could not be refreshed. Log out, then sign in again.", "asking", LOGIN),
        ("claude", "∷ OAuth token has expired", "asking", LOGIN),
        ("claude", "∷ You've hit your monthly spend limit · raise it in the usage settings", "asking", CAP),
        ("claude", "∷ Credit balance is too low", "asking", CAP),
        ("codex", "■ Quota exceeded. Check your plan and billing details.", "asking", CAP),
        ("claude", "● The context window is large.", "idle", ""),
        ("claude", "● Bash(cat log)\n  ⎿  Prompt is too long", "idle", ""),
        ("claude", "✻ Crunched for 4s · 1 shell still running\n\n● The shell has ended.", "idle", ""),
        ("codex", "■ 429 Too Many Requests\n\n  1 background terminal running · /ps to view", "limited", "429"),
    ],
)
def test_last_words(agent, words, state, start):
    status = read(agent, last_word(agent, words))
    assert (status.state, status.text[: len(start)]) == (state, start)


def test_a_shell_that_still_runs_is_work():
    screen = edited("claude-idle", "done 11:46 AM", "done 11:46 AM · 1 shell still running")
    assert read("claude", screen).state is AgentState.WORKING


def test_a_spend_cap_with_a_reset_time_is_waited_out():
    status = status_after_error("You've hit your monthly spend limit · your session limit resets 11:40pm (UTC)")
    assert (status.state, reset_time(status.text, 0, UTC)) == (AgentState.LIMITED, 23 * 3600 + 40 * 60)


def test_an_offer_to_update_is_a_question():
    screen = "✨ Update available! 0.177.3 -> 0.178.0\n\n› 1. Update now\n  2. Skip\n\n  Press enter to continue"
    assert read("codex", screen).text == "✨ Update available! 0.177.3 -> 0.178.0"


@pytest.mark.parametrize(("status", "expected"), [("running", "working"), ("completed", "idle")])
def test_a_turn_that_ends_with_tasks_in_the_background(tmp_path, status, expected):
    hook = recorded(tmp_path, {"hook_event_name": "Stop", "background_tasks": [{"type": "shell", "status": status}]})
    for screen in (AgentStatus(AgentState.IDLE), read("claude", SCREENS["claude-background-shell-then-offer"])):
        assert combine(hook, screen, hook.at + 900).state == expected


@pytest.mark.parametrize("how", [{"exit_code": None}, {"exit_code": 0}, {"exit_code": 1, "resumed": False}])
def test_only_a_resume_that_fails_has_lost_its_session(how):
    assert read("command", SCREENS["opencode-no-session"], **how).state is AgentState.UNKNOWN


@pytest.mark.parametrize(
    ("name", "exit_code"),
    [("aider-finished", 0), ("opencode-idle", None), ("gemini-idle", None), ("copilot-idle", None)],
)
@pytest.mark.parametrize("words", ["litellm.RateLimitError: 429", "You've hit your usage limit", "✗ 401 ✕ 401"])
def test_an_error_that_the_model_quotes_is_none(name, exit_code, words):
    assert not read(name.split("-")[0], edited(name, "Mock turn finished.", words), exit_code=exit_code).failed


def test_aider_s_error_counts_only_when_it_has_stopped_trying():
    assert read("aider", SCREENS["aider-429"]).state is AgentState.UNKNOWN


@pytest.mark.parametrize(
    ("tool", "wanted", "is_allowed"),
    [
        ("bash", {"command": "echo ok > '/a b/1.exit'"}, True),
        ("bash", {"command": "echo 'no $key' > \"$PANEWARD_SIGNAL_FILE\""}, True),
        ("bash", {"command": "paneward signal fail 'no key'"}, True),
        ("edit", {"file_path": "/a b/1.md"}, True),
        ("bash", {"command": "echo ok > '/a b/2.exit'"}, False),
        ("bash", {"command": "make; echo ok > '/a b/1.exit'"}, False),
        ("bash", {"command": "echo ok > '/a b/1.exit'\nmake"}, False),
        ("bash", {"command": "echo '' $(make) '' > '/a b/1.exit'"}, False),
        ("bash", {"command": "paneward signal ok && make"}, False),
        ("edit", {"file_path": "/a b/2.md"}, False),
    ],
)
def test_copilot_is_allowed_its_own_files_and_nothing_else(tmp_path, tool, wanted, is_allowed):
    launch = LaunchSetup(Area(tmp_path, "main", Config()), "1", "t", "S", (), "P")
    launch.outputs = Outputs("/a b/1.exit", "/a b/1.md", "/a b/1.json")
    plugin = Path(adapter_for("copilot", {}).placeholders(launch)["plugin"])
    (hook,) = json.loads((plugin / "hooks.json").read_text())["hooks"]["permissionRequest"]
    request = json.dumps({"toolName": tool, "toolInput": wanted})
    answer = subprocess.run(["sh", "-c", hook["bash"]], input=request, text=True, capture_output=True, check=True)
    assert answer.stdout == '{"behavior": "allow"}\n' * is_allowed
