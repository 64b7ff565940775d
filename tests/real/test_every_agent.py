"""What must hold for every agent, with the real programs under the real command."""

import asyncio
import subprocess

import pytest

from paneward.core.config import BUILT_IN_AGENTS, AgentConfig
from paneward.core.model.jobs import Launch, Purpose
from tests.builders import make_issue
from tests.project import wait_for
from tests.real.mock_model import Call, Hang, Refuse, Run, Say, Signal

OTHERS = [name for name in BUILT_IN_AGENTS if name not in ("claude", "codex")]
"""test_agents.py has these cases for Claude Code and Codex."""
SUMMARY = "It's done.\n\nNothing is left.\n"
pytestmark = pytest.mark.timeout(300)


def each(agents, long=()):
    return pytest.mark.parametrize(
        "agent", [pytest.param(name, marks=[pytest.mark.long] * (name in long)) for name in agents]
    )


def turn(real, words="Done."):
    """A turn that claims the work. Aider runs no command, and its exit is its signal."""
    return [Say(words)] if real.agent == "aider" else [Signal(), Say(words)]


def write(real, path):
    """With the agent's own tool for files."""
    return {
        "claude": [Call("Write", {"file_path": str(path), "content": SUMMARY})],
        "codex": [Run(f"cat > \"$PANEWARD_SUMMARY_FILE\" <<'END'\n{SUMMARY}END")],
        "gemini": [Call("write_file", {"file_path": str(path), "content": SUMMARY})],
        "copilot": [Call("create", {"path": str(path), "file_text": SUMMARY})],
        "opencode": [Call("write", {"filePath": str(path), "content": SUMMARY})],
        "aider": [],
        "pi": [Call("write", {"path": str(path), "content": SUMMARY})],
    }[real.agent]


def counts(usage):
    figures = usage.input_tokens, usage.output_tokens, usage.cache_read_tokens, usage.cache_write_tokens
    return [figure or 0 for figure in figures]


def served(real, *tasks):
    replies = [reply for task in tasks for reply in real.model.served.get(task, ())]
    kinds = ("fresh", "output", "read", "written")
    fresh, output, read, written = (sum(getattr(reply, kind) for reply in replies) for kind in kinds)
    return [fresh + read, output, 0, 0] if real.agent == "aider" else [fresh, output, read, written]


@each(BUILT_IN_AGENTS)
def test_it_reports_unasked_is_resumed_with_its_history_and_its_tokens_are_counted(real):
    (real.top / "check").write_text(
        'cd "$TRACE"; echo >> checks; turn=$(head -2 checks | wc -l)\n'
        'until test -e "gate-$turn"; do sleep 0.1; done; echo missing-piece; test "$turn" = 2\n'
    )
    real.settle(f'verify.commands = ["sh {real.top}/check"]')
    summary, records = real.root / ".workspace/orchestrate/main/issue-1.summary.md", real.records()
    real.plays("1", *write(real, summary), *turn(real, "First turn."), *turn(real, "Second turn."))
    engine = real.start()

    def has_said(words):
        assert "ALERT" not in real.output(), real.output()
        return "verifying" in str(real.issues().get("1")) and words == ask(records.last_message)

    def ask(reader):
        return asyncio.run(reader(real.agent, real.issue("1")))

    wait_for(lambda: "dispatched" in real.output(), real.output)
    wait_for(lambda: has_said("First turn."), real.output, timeout=120)
    assert real.agent == "aider" or summary.read_text() == SUMMARY
    real.open_gate("1")
    wait_for(lambda: has_said("Second turn."), real.output, timeout=120)
    real.open_gate("2")
    real.finishes(engine)

    assert "missing-piece" in real.heard("1")
    assert "First turn." in real.model.requests["1"][-1].whole
    assert real.issues()["1"]["attempt"] == 1
    report, from_the_start = ask(records.usage), ask(real.records().usage)
    # Only Claude Code records its side calls, such as for a title.
    assert counts(report.total) == served(real, "1", *[None] * (real.agent == "claude"))
    assert (from_the_start.session, counts(from_the_start.total)) == (report.session, counts(report.total))
    assert 0 < report.total.cost_usd == pytest.approx(from_the_start.total.cost_usd)
    assert report.allowance == ("63% left of 5 hours" if real.agent == "codex" else "")


@each(OTHERS, long=["copilot", "opencode", "pi"])
def test_a_question_alerts_and_a_reply_does_not_approve_it(real):
    # A redirection to any file but its own still needs leave.
    real.plays("1", Run("echo ok > made-by-agent"), *turn(real))
    if real.agent == "aider":
        real.env["AIDER_SUGGEST_SHELL_COMMANDS"] = "true"
    engine = real.start()

    wait_for(lambda: "ALERT" in real.output(), real.output, timeout=120)
    assert "echo ok > made-by-agent" in real.wait("1", alert="question")["alert"]["reason"]
    assert "the reply arrived" in real.run("reply", "1", "yes, 1, go ahead").stdout

    real.finishes(engine)
    assert "yes, 1, go ahead" in real.heard("1")
    assert not list(real.root.rglob("made-by-agent"))


@each(OTHERS, long=["gemini", "copilot"])
def test_a_refused_key_is_a_question(real):
    real.plays("1", Refuse(401))
    real.start()

    wait_for(lambda: "ALERT" in real.output() or "completed" in real.output(), real.output, timeout=120)
    issue = real.wait("1", status="dispatched", alert="question")
    assert issue["alert"]["reason"].startswith("it needs a login: ")


@each(OTHERS, long=OTHERS)
def test_a_rate_limit_is_waited_out(real):
    # Gemini retries for ever by itself, unless the wait is long.
    real.plays("1", Refuse(429, "Please retry in 7200s." if real.agent == "gemini" else "not now"), *turn(real))
    engine = real.start()

    wait_for(lambda: "is held until" in real.output() or engine.poll() is not None, real.output, timeout=200)
    real.wait("1", phase="limited")
    if real.agent == "gemini":
        assert "Usage limit reached" in real.output()
    else:
        real.finishes(engine)
        assert "session resumed (limit)" in real.output()


@each(BUILT_IN_AGENTS, long=OTHERS)
def test_a_full_context_gets_a_new_session(real):
    words = {
        "claude": "prompt is too long: 250000 tokens > 200000 maximum",
        "gemini": "The input token count (2000000) exceeds the maximum number of tokens allowed (1048576).",
    }.get(real.agent, "This model's maximum context length is 128000 tokens.")
    real.env["OPENCODE_DISABLE_AUTOCOMPACT"] = "1"
    real.plays("1", Refuse(400, words, "context_length_exceeded"), *turn(real))

    real.finishes(real.start())

    assert real.output().count("so it gets a new one") == 1
    assert real.heard("1").count("Work on task 1") == 1
    assert "could not go on" in real.heard("1")
    assert "is held" not in real.output()
    assert (real.issue("1").tries.attempt, real.issue("1").tries.reminders) == (1, 0)


@each(["claude", "codex", "copilot", "pi"], long=["codex", "copilot", "pi"])
def test_a_session_that_is_gone_gets_a_new_one_with_the_task_and_the_message(real):
    real.plays("1", Run("touch made-by-agent", escalate=True), *turn(real))
    real.settle('alerts.answer_within = "1s"')
    real.finish(real.start(), code=1)
    for pattern in (".claude/projects", ".codex/sessions", ".codex/*.sqlite*", ".copilot/session-s*"):
        for path in real.home.glob(pattern):
            path.rename(path.with_name(f"gone-{path.name}"))
    for path in real.root.rglob("*.pi.jsonl"):
        path.unlink()

    real.run("reply", "1", "Use SQLite.")
    real.finishes(real.start("run"))

    assert real.agent == "pi" or "so it gets a new one" in real.output()  # Pi is not even tried.
    assert "Work on task 1" in real.heard("1") and "Use SQLite." in real.heard("1")
    assert real.issues()["1"]["attempt"] == 1


@each(["claude"], long=["claude"])
def test_it_is_not_reminded_while_its_own_work_runs(real):
    background = Call("Bash", {"command": "sleep 75", "run_in_background": True})
    real.settle('stall.after = "5m"')
    real.plays("1", background, Say("Waiting."), *turn(real))

    real.finishes(real.start())

    assert "reminded" not in real.output()


@each(BUILT_IN_AGENTS, long=BUILT_IN_AGENTS)
def test_the_chosen_model_is_asked(real):
    model = {"opencode": "mock/other-model", "aider": "gpt-4o"}.get(real.agent, "other-model")
    real.model.plays("1", Hang())
    launch = real.records().program(
        real.agent, make_issue("1"), Launch("t", Purpose.TASK), "Work on task 1:", {}, AgentConfig(model=model)
    )
    program = asyncio.run(launch)
    (real.root / ".workspace/orchestrate/main").mkdir(parents=True, exist_ok=True)
    command = ["tmux", "-S", real.socket, "new-session", "-d", *program.argv]
    subprocess.run(command, cwd=program.cwd, env=program.env, check=True)

    (request, *_) = wait_for(lambda: real.model.requests["1"], lambda: real.tmux("capture-pane", "-p"), timeout=120)
    assert model.removeprefix("mock/") in request.model
