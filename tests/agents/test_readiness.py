import json

import pytest

from paneward.core.adapters.agents.adapter import adapter_for


@pytest.fixture
def home(tmp_path):
    def home(files):
        for name, text in files.items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_text(text.replace("TOP", str(tmp_path)))
        return tmp_path / "shop", {"HOME": str(tmp_path)}

    return home


def accepted(folder):
    return json.dumps({"projects": {folder: {"hasTrustDialogAccepted": True}}})


def mode(name):
    return json.dumps({"permissions": {"defaultMode": name}})


@pytest.mark.parametrize(
    ("agent", "files", "expected"),
    [
        ("claude", {".claude.json": accepted("TOP/shop")}, True),
        ("claude", {".claude.json": accepted("TOP")}, False),
        ("claude", {".claude.json": '{"projects": []}'}, False),
        ("claude", {".claude.json": "{"}, False),
        ("claude", {}, False),
        ("codex", {".codex/config.toml": '[projects."TOP/shop"]\ntrust_level = "trusted"'}, True),
        ("codex", {".codex/config.toml": '[projects."TOP/shop"]\ntrust_level = "untrusted"'}, False),
        ("codex", {".codex/config.toml": "projects = 3"}, False),
        ("aider", {}, None),
    ],
)
def test_trust(home, agent, files, expected):
    repo, env = home(files)
    assert adapter_for(agent, env).trusts(repo) is expected


@pytest.mark.parametrize(
    ("agent", "args", "files", "expected"),
    [
        ("claude", [], {}, True),
        ("claude", ["--permission-mode=auto"], {}, False),
        ("claude", [], {".claude/settings.json": mode("auto")}, False),
        ("claude", ["--permission-mode", "manual"], {".claude/settings.json": mode("auto")}, True),
        ("claude", [], {".claude/settings.json": mode("auto"), "shop/.claude/settings.json": mode("plan")}, True),
        ("claude", [], {".claude/settings.json": '{"permissions": null}'}, True),
        ("codex", [], {}, True),
        ("codex", ["-c", 'approval_policy="never"'], {}, False),
        ("codex", [], {".codex/config.toml": 'approval_policy = "never"'}, False),
        ("command", [], {}, None),
    ],
)
def test_permissions(home, agent, args, files, expected):
    repo, env = home(files)
    assert adapter_for(agent, env).asks_permission(args, repo) is expected
