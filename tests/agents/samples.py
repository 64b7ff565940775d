"""Screens captured from the versions in .ci/real-tools."""

from pathlib import Path

from paneward.core.adapters.agents.profiles import screen_rules
from paneward.core.adapters.agents.screens import read_screen

DATA = Path(__file__).parents[1] / "data"
FILES = [*(DATA / "screens").glob("*.txt"), *Path(__file__).with_name("screens").glob("*.txt")]
SCREENS = {path.stem: path.read_text() for path in FILES}


def read(agent, screen, title="", exit_code=None, resumed=True):
    return read_screen(screen, title, screen_rules(agent, screen), exit_code, resumed=resumed)


def edited(name, old, new):
    assert old in SCREENS[name]
    return SCREENS[name].replace(old, new)


def last_word(agent, text):
    """An idle screen whose last message, with its bullet, is `text`."""
    return edited(f"{agent}-idle", {"claude": "●", "codex": "•"}[agent] + " Mock turn finished.", text)
