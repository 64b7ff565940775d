import asyncio
import os
import subprocess
import tomllib
import uuid
from pathlib import Path

import msgspec
import pytest

from paneward.core.adapters.agents.programs import AgentPrograms
from paneward.core.adapters.storage.launch_files import wrapped
from paneward.core.adapters.storage.workspace import Area
from paneward.core.model.errors import UserError
from paneward.core.model.jobs import Launch, Purpose
from paneward.core.model.review import ReviewAssignment
from paneward.core.parsing.config_file import parse_config
from tests.builders import make_issue
from tests.project import wait_for


@pytest.fixture
def launch(tmp_path):
    """What the wrapper would be told to run."""

    def launch(agent, purpose=Purpose.TASK, prompt="P", config='args = ["-x"]', env=(), model=None, **fields):
        area = Area(tmp_path, "main", parse_config(f"[agent]\n{config}"))
        launches = AgentPrograms(area, {"HOME": str(tmp_path), **dict(env)})
        issue, job = make_issue("1", "Login", **{"worktree": "/tree", **fields}), Launch(uuid.uuid4().hex, purpose)
        issue = ReviewAssignment("review-1", 1, "head") if purpose is Purpose.REVIEW else issue
        default = "claude" if purpose is Purpose.REVIEW else agent
        settings = msgspec.structs.replace(area.config.agent_named(agent, default), model=model)
        spec = msgspec.to_builtins(asyncio.run(launches.program(agent, issue, job, prompt, {}, settings)))
        spec["argv"] = list(spec["argv"])
        names = {
            launches.session_for(agent, issue.with_session(id=None), job)[0]: "NEW",
            str(area.signals): "SIGNALS",
            str(area.prompt_file("1")): "FILE",
            str(launches.folder / f"{job.token}.files/settings.json"): "SETTINGS",
        }
        spec["line"] = " ".join(
            "NOTIFY" if word.startswith("notify=") else names.get(word, word.partition(f"={tmp_path}")[0])
            for word in spec["argv"]
        )
        return spec

    (tmp_path / ".codex").mkdir()
    (tmp_path / ".codex/config.toml").write_text(f'[projects."{tmp_path}"]\ntrust_level = "trusted"')
    return launch


GEMINI = "-x --policy --include-directories"
AIDER = "-x --chat-history-file --analytics-log"
CODEX = "-x --add-dir SIGNALS -c NOTIFY -c tui.alternate_screen=never"


@pytest.mark.parametrize(
    ("agent", "session", "start", "resume"),
    [
        ("claude", "S", "-x --settings SETTINGS --session-id NEW P", "-x --settings SETTINGS --resume S P"),
        ("codex", "S", f"{CODEX} P", f"resume {CODEX} S P"),
        ("codex", "last", f"{CODEX} P", f"resume {CODEX} --last P"),
        ("codex", "launch:never-seen", f"{CODEX} P", f"resume {CODEX} --last P"),
        ("gemini", "with-no-chat", f"{GEMINI} --session-id NEW -i P", f"{GEMINI} --session-id NEW -i P"),
        ("copilot", "S", "-x --plugin-dir --session-id NEW -i P", "-x --plugin-dir --resume=S -i P"),
        ("opencode", "S", "-x --mini --prompt P", "-x --mini --session S --prompt P"),
        ("opencode", "last", "-x --mini --prompt P", "-x --mini --prompt P"),
        ("aider", "S", f"{AIDER} -f FILE", f"{AIDER} --restore-chat-history -f FILE"),
        ("aider", "last", f"{AIDER} -f FILE", "-x --restore-chat-history -f FILE"),
    ],
)
def test_start_and_resume(launch, agent, session, start, resume):
    assert launch(agent, session=session)["line"] == f"{agent} {start}"
    assert launch(agent, Purpose.REPLY, session=session)["line"] == f"{agent} {resume}"


@pytest.mark.parametrize(
    ("agent", "fields"),
    [("claude", {"session": "none"}), ("claude", {}), ("codex", {"session": "last", "worktree": None})],
    ids=["stopped at the trust dialog", "never ran", "the last in a shared folder"],
)
def test_a_session_that_cannot_be_named_is_begun_anew(launch, agent, fields):
    assert launch(agent, Purpose.REPLY, **fields)["line"] == launch(agent)["line"]


def test_a_custom_command_is_found_in_the_root(launch, tmp_path):
    (tmp_path / "agent.sh").touch()
    config = 'command = ["./agent.sh", "{prompt_file}", "{other}"]\nresume_command = ["sh", "./agent.sh", "{prompt}"]'
    assert launch("command", config=config)["line"] == f"{tmp_path}/agent.sh FILE {{other}}"
    assert launch("command", Purpose.REPLY, config=config, session="last")["line"] == f"sh {tmp_path}/agent.sh P"


def test_args_go_only_to_the_program_that_they_were_written_for(launch):
    assert "-x" not in launch("codex", Purpose.REVIEW)["argv"]
    assert "-x" not in launch("codex", config='name = "claude"\nargs = ["-x"]')["argv"]


@pytest.mark.parametrize(
    ("prompt", "argument"), [("--help", " --help"), ("{args}", "{args}"), ("{session}", "{session}")]
)
def test_a_prompt_is_neither_an_option_nor_a_placeholder(launch, prompt, argument):
    assert launch("claude", prompt=prompt)["argv"][-1] == argument


def test_a_long_prompt_goes_by_its_file(launch):
    spec = launch("claude", prompt="é" * 70_000)
    path = spec["env"]["PANEWARD_PROMPT_FILE"]
    assert spec["argv"][-1].startswith(f"Your instructions are in {path}.")
    assert Path(path).read_text() == "é" * 70_000


def test_the_environment_is_paneward_s_without_its_terminal(launch):
    env = launch("claude", env={"KEY": "k", "TMUX": "other", "CLAUDECODE": "1"}, attempt=2)["env"]
    assert (env["KEY"], env["ISSUE"], env["PANEWARD_ATTEMPT"]) == ("k", "1", "2")
    assert not env.keys() & {"TMUX", "CLAUDECODE"}


@pytest.mark.parametrize("settings", ["", 'sandbox_mode = "read-only"\nprojects."{}".trust_level = "trusted"\n'])
def test_a_read_only_codex_gets_no_add_dir_and_keeps_its_own_folders(launch, tmp_path, settings):
    own = 'sandbox_workspace_write.writable_roots = ["/cache"]'
    (tmp_path / ".codex/config.toml").write_text(settings.format(tmp_path) + own)
    argv = launch("codex")["argv"]
    assert "--add-dir" not in argv
    folders = tomllib.loads(argv[3])["sandbox_workspace_write"]["writable_roots"]
    assert folders == ["/cache", f"{tmp_path}/.workspace/orchestrate/main"]


PARENT_S = ["CHILD_SESSION", "SESSION_ID", "MESSAGING_TOKEN", "ENTRYPOINT", "EXECPATH", "SSE_PORT"]
USER_S = ["USE_BEDROCK", "OAUTH_TOKEN", "MAX_RETRIES", "DISABLE_NONESSENTIAL_TRAFFIC"]


@pytest.mark.parametrize(
    ("given", "kept"),
    [([*PARENT_S, *USER_S, "NOT_YET_INVENTED"], USER_S), (["SSE_PORT", "SHELL", *USER_S], ["SHELL", *USER_S])],
    ids=["inside Claude Code", "in an editor's terminal"],
)
def test_no_variable_of_a_parent_session_reaches_an_agent(launch, given, kept):
    env = launch("codex", env={f"CLAUDE_CODE_{name}": "1" for name in given})["env"]
    assert [name.removeprefix("CLAUDE_CODE_") for name in env if name.startswith("CLAUDE")] == kept


def test_the_summary_and_the_usage_are_beside_the_signal(launch, tmp_path):
    env = launch("claude", env={"PANEWARD_SUMMARY_FILE": "a parent's"})["env"]
    files = [env[f"PANEWARD_{name}_FILE"] for name in ("SIGNAL", "SUMMARY", "USAGE")]
    assert files == [
        f"{tmp_path}/.workspace/orchestrate/main/issue-1.{end}" for end in ("exit", "summary.md", "usage.json")
    ]


@pytest.mark.parametrize("agent", ["claude", "codex", "gemini", "copilot", "opencode", "aider"])
@pytest.mark.parametrize("purpose", [Purpose.TASK, Purpose.REPLY])
def test_a_model_is_one_argument_in_place_of_any_in_args(launch, agent, purpose):
    config, odd = 'args = ["--model", "old", "-x", "--model=old"]', "--yolo {prompt} $(x)"
    spec = launch(agent, purpose, config=config, model=odd, session="S")
    assert [
        word for word in spec["argv"] if "model" in word.partition("/")[0] or "yolo" in word or word in ("old", "-x")
    ] == ["-x", f"--model={odd}"]
    assert spec["env"]["PANEWARD_MODEL"] == odd
    assert "old" in launch(agent, purpose, config=config, session="S")["argv"]


def test_a_custom_command_gets_the_model_only_if_there_is_one(launch):
    config = 'command = ["run", "-m", "{model}", "--also={model}", "{prompt}"]'
    assert launch("command", config=config, model="big one")["argv"] == ["run", "-m", "big one", "--also=big one", "P"]
    spec = launch("command", config=config, env={"PANEWARD_MODEL": "a parent's"})
    assert (spec["argv"], spec["env"].get("PANEWARD_MODEL")) == (["run", "P"], None)
    with pytest.raises(UserError, match="would be read as an option"):
        launch("command", config=config, model="--yolo")


def claim_in(folder):
    return folder / f"token-{uuid.uuid4().hex}"


def test_of_several_windows_for_one_launch_only_one_runs_the_agent(project):
    claim, log = claim_in(project.top), project.top / "ran"
    command = wrapped(claim, ["sh", "-c", f"echo $$ >> {log}; sleep 300"], project.root, project.env)
    assert Path(command[-1]).stat().st_mode & 0o077 == 0

    project.tmux("new-session", "-d", *command, *[";", "new-window", *command] * 3)

    wait_for(lambda: len(project.panes()) == 1 and log.exists(), project.panes)
    assert len(log.read_text().split()) == 1
    assert not Path(command[-1]).exists()


@pytest.mark.parametrize(
    ("argv", "code"), [(["sh", "-c", "exit 3"], 3), (["sh", "-c", "kill -9 $$"], 137), (["no-such-agent"], 127)]
)
def test_the_wrapper_records_the_exit_status(tmp_path, argv, code):
    claim = claim_in(tmp_path)
    subprocess.run(wrapped(claim, argv, tmp_path, {"PATH": os.defpath}), capture_output=True)
    assert Path(f"{claim}.exit").read_text() == str(code)


def test_a_custom_command_can_borrow_a_program_s_hooks(launch):
    spec = launch("command", config='command = ["run", "--settings", "{settings}"]')
    assert spec["line"] == "run --settings SETTINGS"
    assert "Stop" in Path(spec["argv"][-1]).read_text()


def test_an_issues_text_is_never_put_inside_a_shell_command(launch):
    config = """command = ["sh", "-c", 'run "${prompt}" {prompt}', "--task={prompt}"]"""
    argv = launch("command", prompt="$(touch x)", config=config)["argv"]
    assert argv[2:] == ['run "${prompt}" {prompt}', "--task=$(touch x)"]
