import pytest

from paneward.core.adapters.agents import profiles
from paneward.core.config import BUILT_IN_AGENTS, AgentConfig
from paneward.core.model.errors import UserError
from paneward.core.parsing.config_file import parse_config


def test_the_config_knows_each_profile():
    assert tuple(profiles.built_in()) == BUILT_IN_AGENTS


@pytest.mark.parametrize(
    ("text", "name", "wanted"),
    [
        ('[agent]\nargs = ["-x"]', "claude", AgentConfig("claude", ("-x",))),
        ('[agent]\nargs = ["-x"]\nprompt = "p"', "codex", AgentConfig("codex", prompt="p")),
        ('[agent]\nargs = ["-x"]\n[agents.claude]\nmodel = "m"', "claude", AgentConfig("claude", ("-x",), model="m")),
        ('[agents.deep]\nname = "codex"\nmodel = "m"', "deep", AgentConfig("codex", model="m")),
        ('[agent]\ncommand = ["a"]\nexit_is_signal = true', "claude", AgentConfig("claude")),
        (
            '[agent]\ncommand = ["a"]\nexit_is_signal = true',
            "command",
            AgentConfig(command=("a",), exit_is_signal=True),
        ),
    ],
)
def test_an_agents_settings(text, name, wanted):
    assert parse_config(text).agent_named(name, "claude") == wanted


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("[agents.deep]", "agents.deep names no program"),
        ('[agent]\nfallback = ["codx"]', 'fallback has "codx"'),
        ('[budget]\nbatch = "$20"', "a number of dollars"),
        ('branch = "all"', "use {id} or {slug}"),
        ('branch = "a b/{id}"', "git would refuse"),
    ],
)
def test_a_wrong_setting_is_named(text, said):
    with pytest.raises(UserError) as raised:
        parse_config(text)
    assert said in str(raised.value)
