import json
import subprocess
from datetime import UTC

import msgspec
import pytest

from paneward.core.adapters.agents.state import HookEvent, combine
from paneward.core.adapters.storage.launch_files import WRAPPER
from paneward.core.model.observation import AgentState, AgentStatus
from paneward.core.parsing.reset_times import reset_time


@pytest.mark.parametrize(
    ("event", "age", "screen", "expected"),
    [
        # A fresh event is newer than any screen.
        ("UserPromptSubmit", 1, "idle", "working"),
        ("PostToolUse", 1, "asking", "working"),
        ("PermissionRequest", 1, "working", "asking"),
        ("Stop", 1, "working", "idle"),
        ("agent-turn-complete", 1, "working", "idle"),
        # An unknown screen never overrules one.
        ("PermissionRequest", 900, "unknown", "asking"),
        ("StopFailure", 900, "unknown", "limited"),
        # The end of a turn stands, whatever is quoted or offered after it.
        ("Stop", 900, "limited", "idle"),
        ("Stop", 900, "asking", "idle"),
        ("StopFailure", 900, "asking", "limited"),
        ("StopFailure", 900, "idle", "limited"),
        # What fires no hook: an answer, Esc, a retry, and nearly everything in Codex.
        ("PermissionRequest", 10, "working", "working"),
        ("PostToolUse", 10, "asking", "asking"),
        ("PostToolUse", 10, "idle", "working"),
        ("PostToolUse", 40, "idle", "idle"),
        ("StopFailure", 10, "working", "working"),
        ("agent-turn-complete", 10, "asking", "asking"),
        ("agent-turn-complete", 10, "limited", "limited"),
    ],
)
def test_hooks_first_and_the_screen_second(event, age, screen, expected):
    reading = combine(HookEvent(event, 1000, "s1", "API Error: 529"), AgentStatus(AgentState(screen)), 1000 + age)
    assert (reading.state, reading.session) == (expected, "s1")


def test_each_event_is_a_sign_of_life():
    screen = AgentStatus(AgentState.WORKING, mark="same")
    first, again, second = (
        combine(HookEvent("PostToolUse", at), screen, now).mark for at, now in ((1, 2), (1, 9), (3, 9))
    )
    assert first == again != second


def test_the_kind_of_an_error_does_not_hide_its_reset_time():
    hook = HookEvent("StopFailure", 0, text="You've hit your session limit · resets 4am", error="rate_limit")
    assert reset_time(combine(hook, AgentStatus(), 0).text, 0, UTC) == 4 * 3600


def recorded(folder, payload, *, as_argument=False):
    record, text = folder / "t.hook", json.dumps(payload)
    subprocess.run([*WRAPPER, "hook", record, *[text] * as_argument], input=text, text=True, check=True)
    return msgspec.json.decode(record.read_text(), type=HookEvent) if record.exists() else None


def test_claude_s_request_is_recorded_with_its_command(tmp_path):
    payload = {"hook_event_name": "PermissionRequest", "session_id": "s1", "tool_name": "Bash"}
    hook = recorded(tmp_path, {**payload, "tool_input": {"command": "make deploy"}})
    reading = combine(hook, AgentStatus(), hook.at)
    assert (reading.text, reading.session) == ("it asks for permission: Bash make deploy", "s1")


def test_only_the_thread_of_codex_that_was_sent_the_prompt_is_recorded(tmp_path):
    def tx(thread, message):
        payload = {"type": "agent-turn-complete", "thread-id": thread, "input-messages": [message]}
        return recorded(tmp_path, payload, as_argument=True)

    (tmp_path / "t.opening").write_text("Work on task 1")
    assert tx("title", "Generate a title for: Work on task 1") is None
    assert tx("main", "Work on task 1: Login").session == "main"
    assert tx("title", "Generate a title for: Work on task 1").session == "main"
