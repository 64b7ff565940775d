"""What the sandbox and containers do on systems that tests/real cannot be: macOS, a virtual machine, Ubuntu 24.04."""

import asyncio
import os
import sys

import pytest

from paneward.core.adapters.runners import sandbox, state_copies
from paneward.core.adapters.runners.choice import open_runner
from paneward.core.adapters.storage.workspace import Area
from paneward.core.model.errors import UserError
from paneward.core.parsing.config_file import parse_config

CONTAINER = '[runner]\nkind = "container"\nimage = "any"\n'
# `run` passes the trial, whose last argument is the file to write.
DOCKER = '#!/bin/sh\nif [ "$1" = info ]; then echo "$KERNEL"; else for last; do :; done; true > "$last"; echo found; fi'


def runner_for(project, config, **env):
    project.program("docker", DOCKER)
    project.program("git", "#!/bin/sh\nexit 1")
    env = project.env | {"PATH": str(project.bin), "KERNEL": os.uname().release} | env
    return open_runner(Area(project.root, "main", parse_config(config)), env)


@pytest.mark.parametrize(
    ("config", "env", "files", "has_login"),
    [
        ("", {}, {}, False),
        ('env = ["CLAUDE_CODE_OAUTH_TOKEN"]', {"CLAUDE_CODE_OAUTH_TOKEN": ""}, {"settings.json": "{}"}, False),
        ("", {"CLAUDE_CODE_OAUTH_TOKEN": "made-up"}, {}, True),
        ("", {"ANTHROPIC_API_KEY": "made-up"}, {}, True),
        ('args = ["--env-file=keys"]', {}, {}, True),
        ("", {}, {".credentials.json": "{}"}, True),
        ("", {}, {"settings.json": '{"apiKeyHelper": "get-key"}'}, True),
    ],
)
def test_on_macos_claude_needs_a_login_outside_the_keychain(project, monkeypatch, config, env, files, has_login):
    for name, text in files.items():
        project.write(f"../home/.claude/{name}", text)
    runner = runner_for(project, CONTAINER + config, **env)
    monkeypatch.setattr("paneward.core.adapters.runners.confined.IS_MACOS", True)
    asyncio.run(runner.check(["codex"]))
    if has_login:
        asyncio.run(runner.check(["claude"]))
    else:
        with pytest.raises(UserError, match="run `claude setup-token`"):
            asyncio.run(runner.check(["claude"]))


@pytest.mark.parametrize(
    ("config", "env", "is_read"),
    [
        ("", {}, True),
        ("runner.wait_for_memory = false", {}, False),
        (CONTAINER, {}, True),
        (CONTAINER, {"KERNEL": "6.10.14-linuxkit"}, False),
    ],
)
def test_memory_is_read_unless_that_is_turned_off_or_agents_run_in_a_virtual_machine(project, config, env, is_read):
    runner = runner_for(project, config, **env)
    asyncio.run(runner.check())
    assert (asyncio.run(runner.memory([])) is not None) == is_read


@pytest.mark.skipif(sys.platform != "linux", reason="the sandbox needs Linux")
@pytest.mark.parametrize(("restricts", "advice"), [("1\n", "sudo apparmor_parser -r"), ("0\n", "make namespaces")])
def test_a_sandbox_that_apparmor_stops_comes_with_the_remedy(project, monkeypatch, restricts, advice):
    monkeypatch.setattr(sandbox, "APPARMOR_RESTRICTS", project.write("restricts", restricts))
    project.program("bwrap", "#!/bin/sh\necho 'bwrap: setting up uid map: Permission denied' >&2; exit 1")
    with pytest.raises(UserError, match=f"uid map: Permission denied.*{advice}"):
        asyncio.run(runner_for(project, 'runner.kind = "sandbox"').check())


def test_a_copy_of_claude_s_state_goes_on_from_the_last_whole_one_until_the_real_file_changes(tmp_path):
    real, folder = tmp_path / ".claude.json", tmp_path / "copies"
    real.write_text('"real"')
    state_copies.copy_for("a", real, folder).write_text('"answered"')
    state_copies.put_away("a", tmp_path)
    state_copies.copy_for("b", real, folder).write_text('"half-wri')
    assert state_copies.copy_for("c", real, folder).read_text() == '"answered"'
    real.write_text('"changed"')
    assert state_copies.copy_for("d", real, folder).read_text() == '"changed"'
    for token in "bcd":
        state_copies.put_away(token, tmp_path)
    assert len(list(folder.iterdir())) == 1
