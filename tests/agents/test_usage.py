"""Records in the shapes that the real agents write; tests/real holds those shapes to the programs."""

import asyncio
import json
import sqlite3
import time
import uuid
from pathlib import Path

import pytest

from paneward.core.adapters.agents import records
from paneward.core.adapters.agents.prices import priced
from paneward.core.adapters.agents.programs import AgentPrograms
from paneward.core.adapters.storage.workspace import Area
from paneward.core.config import BUILT_IN_AGENTS, AgentConfig
from paneward.core.model.jobs import Launch, Purpose
from paneward.core.model.usage import Usage
from paneward.core.parsing.config_file import parse_config
from tests.agents.samples import SCREENS
from tests.builders import make_issue

ID = "01a2ad52-9a84-7df3-9f9f-65f61db13aca"
CLAUDE = f".claude/projects/shop/{ID}.jsonl"
CODEX = f".codex/sessions/2026/07/01/rollout-2026-07-01T12-00-00-{ID}.jsonl"
AIDER = f".workspace/paneward/main/launches/{ID}"


class Home:
    def __init__(self, folder):
        self.folder = folder
        self.restart()

    def restart(self):
        config = parse_config('[agent]\ncommand = ["run"]\nresume_command = ["run", "again"]')
        self.agents = AgentPrograms(Area(self.folder, "main", config), {"HOME": str(self.folder)})

    def add(self, name, *entries):
        (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
        with (self.folder / name).open("a") as file:
            file.writelines(each if isinstance(each, str) else json.dumps(each) + "\n" for each in entries)

    def usage(self, agent, session=ID):
        return asyncio.run(self.agents.usage(agent, make_issue("1", session=session)))

    def last_message(self, agent):
        return asyncio.run(self.agents.last_message(agent, make_issue("1", session=ID)))

    def launch(self, agent, token, purpose, session=None, prompt="P"):
        issue = make_issue("1", session=session, worktree=str(self.folder))
        program = asyncio.run(self.agents.program(agent, issue, Launch(token, purpose), prompt, {}, AgentConfig()))
        self.agents.files.path(token).touch()
        return program

    def read(self, agent, token, screen=""):
        return asyncio.run(self.agents.read(agent, token, screen, "", 0, 0))


@pytest.fixture
def home(tmp_path):
    return Home(tmp_path)


def claude(number, text="", output=20, model="claude-sonnet-4-5", **more):
    usage = {"input_tokens": 100, "output_tokens": output, "cache_read_input_tokens": 300}
    message = {"id": f"m{number}", "model": model, "content": [{"type": "text", "text": text}]}
    message["usage"] = {**usage, "cache_creation_input_tokens": 40}
    return {"type": "assistant", "timestamp": f"12:0{number}", "message": message, **more}


def at_exit(calls, cost):
    kinds = {"input": 100, "output": 20, "cacheReadInput": 300, "cacheCreationInput": 40}
    usage = {f"{kind}Tokens": count * calls for kind, count in kinds.items()}
    return {"type": "cost-state", "totalCostUSD": cost, "modelUsage": {"claude-sonnet-4-5": usage}}


ONE_CALL = (100 * 3 + 20 * 15 + 300 * 0.3 + 40 * 3.75) / 1e6
"""At Anthropic's prices for that model."""


def test_sum_and_difference_keep_what_is_unknown():
    assert Usage(1, None, 0, None) + Usage(2, 5, None, None, 0.5) == Usage(3, 5, 0, None, 0.5, is_partial=True)
    assert Usage(3, 5, None, 1) - Usage(1, None, 7, 2, 0.5) == Usage(2, 5, None, 0, None)


@pytest.mark.parametrize("agent", [*BUILT_IN_AGENTS, "command"])
@pytest.mark.parametrize("session", [ID, None, "last", "none", "launch:t"])
def test_with_no_record_nothing_is_known(home, agent, session):
    assert (home.usage(agent, session), home.last_message(agent)) == (None, "")


def test_claude_s_messages_count_once_and_its_own_total_takes_over(home):
    home.add(CLAUDE, claude(1, output=1), claude(1, "First."))
    assert home.usage("claude").total == Usage(100, 20, 300, 40, pytest.approx(ONE_CALL))
    home.add(CLAUDE.replace(".jsonl", "/subagents/agent-a.jsonl"), claude(2, "A subagent's.", isSidechain=True))
    assert (home.usage("claude").total.input_tokens, home.last_message("claude")) == (200, "First.")

    home.add(CLAUDE, at_exit(calls=3, cost=1.0), claude(3, "Second."), claude(4, "An error.", model="<synthetic>"))
    for _ in range(2):
        assert home.usage("claude").total == Usage(400, 80, 1200, 160, pytest.approx(1 + ONE_CALL))
        assert home.last_message("claude") == "Second."
        home.restart()


def test_a_total_that_lacks_a_killed_launch_does_not_lower_the_count(home):
    home.add(CLAUDE, claude(1), claude(2), at_exit(calls=1, cost=0.0001))
    assert home.usage("claude").total.output_tokens == 40


def test_what_is_cached_for_an_hour_costs_what_claude_code_itself_counted(home):
    usage = {"input_tokens": 50, "output_tokens": 49_697, "cache_read_input_tokens": 2_364_822}
    usage |= {"cache_creation_input_tokens": 136_573, "cache_creation": {"ephemeral_1h_input_tokens": 136_573}}
    entry = claude(1, model="claude-sonnet-5-5")
    home.add(CLAUDE, {**entry, "message": {**entry["message"], "usage": usage}})
    assert home.usage("claude").total.cost_usd == pytest.approx(1.2798442)


def test_the_cost_of_an_unknown_model_is_unknown(home):
    home.add(CLAUDE, claude(1, model="our-own"))
    assert home.usage("claude").total == Usage(100, 20, 300, 40, None)


def test_only_whole_new_lines_are_read_and_nothing_while_nothing_changes(home, monkeypatch):
    odd = ['"assistant"\n', '{"type": "assistant"\n', {"type": "assistant"}, claude(9, output="many")]
    second = json.dumps(claude(2)) + "\n"
    home.add(CLAUDE, claude(1), *odd, second[:50])
    assert home.usage("claude").total.input_tokens == 100
    path = home.folder / CLAUDE
    path.write_text(path.read_text().replace('"m1"', '"m7"') + second[50:])
    assert home.usage("claude").total.input_tokens == 200

    monkeypatch.setattr(records, "in_thread", None)
    monkeypatch.setattr(Path, "open", None)
    assert home.usage("claude").total.input_tokens == 200


def test_codex_s_total_survives_a_full_context_and_tells_the_allowance(home):
    def count(at, calls, limits=None):
        total = {"input_tokens": 400 * calls, "cached_input_tokens": 300 * calls, "output_tokens": 20 * calls}
        payload = {"type": "token_count", "info": {"total_token_usage": total}, "rate_limits": limits}
        return {"timestamp": at, "type": "event_msg", "payload": payload}

    limits = {
        "primary": {"used_percent": 37.0, "window_minutes": 300},
        "secondary": {"used_percent": 100, "window_minutes": 10080},
    }
    context = {"type": "turn_context", "payload": {"model": "gpt-4.1"}}
    home.add(CODEX, context, count(1, 1), count(2, 2, limits), count(3, 2), count(4, 0), count(5, 1))
    report = home.usage("codex")
    assert report.total == Usage(300, 60, 900, 0, pytest.approx(3 * (100 * 2 + 20 * 8 + 300 * 0.5) / 1e6))
    assert report.allowance == "63% left of 5 hours, 0% left of 7 days"


def test_codex_s_session_is_the_new_record_of_its_folder_and_its_prompt(home):
    def rollout(prompt, folder=home.folder, name=None):
        message = {"type": "message", "role": "user", "content": [{"type": "input_text", "text": prompt}]}
        path = time.strftime(f".codex/sessions/%Y/%m/%d/rollout-%Y-%m-%dT00-00-00-{name or uuid.uuid4()}.jsonl")
        home.add(path, {"type": "session_meta", "payload": {"cwd": str(folder)}}, {"payload": message})

    rollout("/work #1")  # Of the attempt before.
    home.launch("codex", "t", Purpose.TASK, prompt="/work #1")
    rollout("/work #12"), rollout("/work #1", home.folder / "other")
    home.add(time.strftime(".codex/sessions/%Y/%m/%d/rollout-half-written.jsonl"), '{"type": "sess')
    assert home.read("codex", "t").session is None

    rollout("/work #1", name=ID)
    assert home.read("codex", "t").session == ID


def test_pi_is_resumed_only_with_its_history_and_only_its_last_error_counts(home):
    def answer(name, cost, **more):
        usage = {"input": 100, "output": 20, "cacheRead": 300, "cacheWrite": 40, "totalTokens": 460}
        message = {"role": "assistant", "model": "claude-sonnet-4-5", "content": [], "stopReason": "stop"}
        message |= {"usage": {**usage, "cost": {"total": cost}}, "timestamp": time.time() * 1000 + 5000, **more}
        return {"type": "message", "id": name, "message": message}

    def is_resumed():
        return home.agents.session_for("pi", make_issue("1", session=ID), Launch("t", Purpose.REPLY))[1]

    record = f".workspace/paneward/main/launches/{ID}.pi.jsonl"
    home.add(record, {"type": "session"})
    assert not is_resumed()
    home.add(record, answer("a", 2, stopReason="error", errorMessage="429 of an earlier launch", timestamp=1))
    assert is_resumed()
    assert home.launch("pi", "t", Purpose.REPLY, ID, "@pat says no").argv[-1] == " @pat says no"
    assert home.read("pi", "t", SCREENS["pi-idle"]).state == "idle"
    home.add(record, answer("b", 0, stopReason="error", errorMessage="429 not now"))
    assert home.read("pi", "t", SCREENS["pi-idle"]).state == "limited"
    home.add(record, answer("c", 1))
    assert home.read("pi", "t", SCREENS["pi-idle"]).state == "idle"
    assert home.usage("pi").total.cost_usd == pytest.approx(3 + ONE_CALL)


def test_gemini_is_told_its_earlier_chats_and_they_all_count(home):
    def chat(name, at, prompt, answer):
        tokens = {"input": 400, "output": 20, "cached": 300, "thoughts": 5}
        reply = {"id": f"r{at}", "timestamp": at + "b", "type": "gemini", "content": answer, "tokens": tokens}
        reply["model"] = "gemini-2.5-flash"
        calls = [{"name": "run_shell_command", "args": {"command": f"make {name}"}, "status": "awaiting_approval"}]
        asked = {"id": f"u{at}", "timestamp": at + "a", "type": "user", "content": [{"text": prompt}]}
        home.add(f".gemini/tmp/1/chats/session-{name}-{ID[:8]}.jsonl", asked, reply, {**reply, "toolCalls": calls})

    chat("z", "1", "The task.", "First.")
    assert home.usage("gemini").total.output_tokens == 25
    second = home.launch("gemini", "t2", Purpose.REPLY, ID, "A reply.").argv
    chat("a", "2", second[-1], "Second.")
    third = home.launch("gemini", "t3", Purpose.REPLY, ID, "A reminder.").argv

    assert ID != second[-3] != third[-3] and third[-3][:8] == ID[:8]
    told = ["The task.", "First.", 'make z"}: not done', "A reply.", "Second.", "A reminder."]
    assert sorted(told, key=third[-1].index) == told and {third[-1].count(words) for words in told} == {1}
    assert home.usage("gemini").total.but(cost_usd=None) == Usage(200, 50, 600)
    assert home.last_message("gemini") == "Second."


def test_aider_has_failed_if_its_model_never_answered_whatever_the_screen_shows(home):
    home.launch("aider", "t", Purpose.REPLY, ID)
    home.add(".workspace/paneward/main/launches/t.exit", "0")
    home.add(f"{AIDER}.events.jsonl", {"event": "message_send_starting", "properties": {}, "time": 2**32})
    assert home.read("aider", "t").failed

    sent = {"prompt_tokens": 2677, "completion_tokens": 4, "cost": 0.0}
    home.add(f"{AIDER}.events.jsonl", {"event": "message_send", "properties": sent, "time": 2**32})
    home.add(f"{AIDER}.history.md", "#### The task  \n\n#### Done\n> a quote\n\n> Tokens: 2.7k sent  \n")
    assert not home.read("aider", "t").failed
    assert (home.usage("aider").total, home.last_message("aider")) == (Usage(2677, 4), "#### Done\n> a quote")


def test_opencode_s_database_gives_the_session_its_error_and_its_usage(home):
    home.launch("opencode", "t", Purpose.TASK, prompt="Task 1")
    (folder := home.folder / ".local/share/opencode").mkdir(parents=True)
    database, later = sqlite3.connect(folder / "opencode.db", isolation_level=None), 2**42
    database.executescript("""
        PRAGMA journal_mode = wal;
        CREATE TABLE session (id, parent_id, directory, time_created, cost DEFAULT 0.5, model, tokens_input DEFAULT 100,
            tokens_output DEFAULT 20, tokens_reasoning DEFAULT 5, tokens_cache_read DEFAULT 3,
            tokens_cache_write DEFAULT 0);
        CREATE TABLE message (id, session_id, time_created, data);
        CREATE TABLE part (id, message_id, session_id, data)""")
    for name, parent, at, prompt in [
        ("old", None, 1, 1),
        ("other", None, later, 2),
        ("ours", None, later + 1, 1),
        ("child", "ours", later, 1),
    ]:
        row = (name, parent, str(home.folder.resolve()), at)
        database.execute("INSERT INTO session (id, parent_id, directory, time_created) VALUES (?, ?, ?, ?)", row)
        database.execute("INSERT INTO part VALUES (1, 1, ?, ?)", (name, json.dumps({"text": f"Task {prompt}"})))
    assert (home.read("opencode", "t", " BUILD").state, home.read("opencode", "t").session) == ("idle", "ours")
    assert home.usage("opencode", "launch:t").total == Usage(200, 50, 6, 0, 1.0)

    error = {"error": {"name": "APIError", "data": {"statusCode": 429, "message": "not now"}}}
    database.execute("INSERT INTO message VALUES (1, 'ours', ?, ?)", (later, json.dumps(error)))
    database.execute("UPDATE session SET cost = 1")
    assert home.read("opencode", "t", " BUILD").state == "limited"
    assert home.usage("opencode", "ours").total.cost_usd == 2
    database.close()


def test_each_launch_of_a_command_reports_its_own_usage(home):
    def launch(token, purpose, text):
        path = Path(home.launch("command", token, purpose, "last").env["PANEWARD_USAGE_FILE"])
        assert not path.exists()
        home.add(path, text)
        home.restart()
        return home.usage("command", "last")

    first = launch("a", Purpose.TASK, '\ufeff{"costUsd": 1.5, "inputTokens": 7, "note": "x"}\r\n')
    resumed = launch("b", Purpose.REMINDER, '{"costUsd": 2}')
    retried = launch("c", Purpose.TASK, '{"costUsd": 0}')
    assert [each.total for each in (first, resumed, retried)] == [
        Usage(7, cost_usd=1.5),
        Usage(7, cost_usd=3.5),
        Usage(cost_usd=0),
    ]
    assert first.session == resumed.session != retried.session


@pytest.mark.parametrize(
    "text", ["", "{", "[]", '{"costUsd": "1"}', '{"costUsd": -1}', '{"costUsd": NaN}', '{"costUsd": 1e999}', "\0", None]
)
def test_bad_content_is_unknown(home, text):
    path = Path(home.launch("command", "a", Purpose.TASK).env["PANEWARD_USAGE_FILE"])
    path.mkdir(parents=True) if text is None else home.add(path, text)
    assert home.usage("command", "last") is None
    home.launch("command", "b", Purpose.REPLY, "last")


def test_a_reported_figure_takes_the_place_of_the_recorded_one(home):
    home.add(CLAUDE, claude(1))
    home.add(".workspace/orchestrate/main/issue-1.usage.json", {"costUsd": 9})
    assert home.usage("claude").total == Usage(100, 20, 300, 40, 9)


@pytest.mark.parametrize(
    ("new", "known"),
    [
        ("claude-opus-5-9", "claude-opus-5-5"),
        ("claude-sonnet-6-20270101", "claude-sonnet-5-5"),
        ("llama-99", None),
        ("gpt-5.9", "gpt-5.6"),
        ("my-model-2", None),
    ],
)
def test_a_model_that_is_newer_than_the_prices_costs_as_its_last_version(new, known):
    used = Usage(1000, 1000)
    assert priced(used, new) == (priced(used, known) if known else used)
    assert bool(priced(used, new).cost_usd) == bool(known)
