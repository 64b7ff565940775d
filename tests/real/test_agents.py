"""The real Claude Code and Codex under the real command, against a mock model."""

import re

import pytest

from paneward.core.adapters.agents.sessions import OF_LAUNCH
from tests.project import wait_for
from tests.real.mock_model import Hang, Refuse, Run, Say, Signal

# Claude's session id is preset, so only Codex's is harder to tell in a shared folder.
in_each_layout = pytest.mark.parametrize(
    ("agent", "worktrees"), [("claude", "true"), ("codex", "true"), ("codex", "false")]
)


def settings_of(real):
    files = [*real.home.glob(".claude/settings.json"), *real.home.glob(".codex/config.toml")]
    # Codex keeps notes of its own in its config, under [tui].
    return [path.read_text().partition("\n[tui")[0] for path in (*files, *real.root.rglob("settings*.json"))]


def test_an_issue_completes_with_no_question_and_leaves_a_transcript(real):
    steps = "\n\n".join(f"Step {number} is done." for number in range(1, 60))
    real.plays("1", Run("echo looked-around"), Signal(), Say(steps))
    before = settings_of(real)

    real.finishes(real.start())

    assert real.statuses() == {"1": "completed"}
    assert real.panes() == []
    transcript = real.run("logs", "1").stdout
    for words in ("Work on task 1", "looked-around", "Step 1 is", "Step 59 is"):
        assert words in transcript
    assert settings_of(real) == before


@pytest.mark.parametrize("folder", ["shop [1] $x"])
def test_a_path_that_looks_like_a_pattern_needs_no_question(real):
    real.plays("1", Signal())
    real.finishes(real.start())


def test_the_other_ways_to_signal_need_no_question(real):
    real.plays("1", Run('echo ok > "$PANEWARD_SIGNAL_FILE"'))
    real.plays("2", Run("paneward signal fail no key"))
    real.plays("3", Signal("no database"))

    real.finishes(real.start(), code=1)

    for outcome in ("#1  completed", "#2  failed: no key", "#3  failed: no database"):
        assert outcome in real.output()


def test_the_permission_to_signal_opens_nothing_else(real):
    real.plays("1", Run(f'echo x > "{real.root}/.workspace/orchestrate/other"'), Signal())
    engine = real.start()
    wait_for(lambda: engine.poll() is not None or "ALERT question" in real.output(), real.output)
    assert not (real.root / ".workspace/orchestrate/other").exists()
    assert "ALERT question" in real.output() or "Read-only file system" in real.model.requests["1"][-1].whole


@in_each_layout
def test_an_early_stop_is_resumed_in_the_same_session(real, worktrees):
    check = f"sh {real.top}/check"
    (real.top / "check").write_text(
        'cd "$TRACE"; test -e "seen-$ISSUE" && exit; touch "seen-$ISSUE"\n'
        "until test -e gate-both; do sleep 0.1; done; echo missing-piece; exit 1\n"
    )
    real.settle(f'worktrees = {worktrees}\nverify.commands = ["{check}"]')
    for task in "12":
        real.plays(task, Signal(), Say(f"First turn of {task}."), Signal())
    engine = real.start()
    # By now each session has had a title made, and for one of them the other is the last.
    wait_for(lambda: len(real.model.side_requests) >= 2, real.output)
    for task in "12":
        real.wait(task, phase="verifying")
        wait_for(lambda task=task: f"First turn of {task}." in real.screen(task), real.output)
    real.open_gate("both")

    real.finishes(engine)

    for task, other in ("12", "21"):
        assert "missing-piece" in real.heard(task)
        assert f"First turn of {task}." in real.model.requests[task][-1].whole
        assert f"task {other}" not in real.heard(task)
        assert real.issues()[task]["attempt"] == 1


@in_each_layout
def test_a_permission_question_alerts_and_a_reply_does_not_approve_it(real, worktrees):
    real.settle(f"worktrees = {worktrees}")
    real.plays("1", Run("touch made-by-agent", escalate=True), Signal())
    engine = real.start()

    reason = real.wait("1", alert="question")["alert"]["reason"]
    assert "touch made-by-agent" in reason
    assert re.search(r"Do you want to proceed\?|Would you like to run the following command\?", reason)
    assert "the reply arrived" in real.run("reply", "1", "yes, 1, go ahead").stdout

    real.finishes(engine)
    assert "yes, 1, go ahead" in real.heard("1")
    assert "touch made-by-agent" in real.model.requests["1"][-1].whole
    assert not list(real.root.rglob("made-by-agent"))


def test_a_hung_model_stalls_although_the_spinner_turns(real):
    real.settle('stall.after = "8s"')
    real.plays("1", Hang())
    real.start()

    # With signs of life it would be 24 seconds.
    assert real.wait("1", alert="stall")["alert"]["reason"] == "no activity for 8 seconds"
    screen = real.screen("1")
    assert "esc to interrupt" in screen
    wait_for(lambda: real.screen("1") != screen, "the spinner turning")


def test_a_trust_dialog_alerts_and_the_issue_goes_on_when_a_person_answers(real):
    real.set_up_agent(trusted=False)
    real.plays("1", Signal())
    engine = real.start()

    issue = real.wait("1", alert="question")
    assert issue["alert"]["reason"].startswith("Trust this ")
    assert real.model.requests["1"] == []

    if real.agent == "claude":
        real.tmux("send-keys", "-t", issue["pane"], "Down")
        wait_for(lambda: "❯ Yes" in real.screen("1"), lambda: real.screen("1"))
    real.tmux("send-keys", "-t", issue["pane"], "Enter")
    real.finishes(engine)


@pytest.mark.parametrize(("agent", "status"), [("claude", 529), ("codex", 429)])
def test_an_api_error_is_waited_out_and_the_session_resumed(real, status):
    real.plays("1", Run("echo before-the-error"), Refuse(status), Signal())
    engine = real.start()

    real.wait("1", phase="limited")
    real.finishes(engine)

    assert re.search(rf"{real.agent} is held until .*{status}", real.output())
    assert real.output().count("is held until") == 1
    assert "before-the-error" in real.model.requests["1"][-1].whole
    assert real.issues()["1"]["attempt"] == 1


@pytest.mark.parametrize("agent", ["codex"])
def test_the_turn_that_makes_up_a_title_is_not_taken_for_the_session(real):
    real.plays("1", Hang(), Say("Back again."))
    real.start()
    launches = real.root / ".workspace/paneward/main/launches"

    wait_for(lambda: real.model.requests["1"] and "A title" in real.screen("1"), real.output)
    wait_for(lambda: not real.session("1").startswith(OF_LAUNCH), real.output)
    (rollout,) = real.home.glob(".codex/sessions/**/rollout-*")
    assert rollout.stem.endswith(real.session("1"))
    assert not list(launches.glob("*.hook"))

    real.run("reply", "1", "go on")
    (record,) = wait_for(lambda: list(launches.glob("*.hook")), real.output)
    assert real.session("1") in record.read_text()
