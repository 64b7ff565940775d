"""Agent programs as data."""

import os
import re
import shutil
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Literal

import msgspec

from paneward.core.adapters.storage.workspace import Area
from paneward.core.config import CUSTOM_AGENT, PROFILES
from paneward.core.model.errors import UserError

MessageKind = Literal["limit", "no_session", "before_session"]
EventMeaning = Literal["works", "asks", "stops", "fails", "answers"]
"""The last is the end of a turn, from a program that does not tell when the next one begins."""


class ScreenRules(msgspec.Struct, frozen=True):
    own: str
    """Found only on this program's screen, where a newline comes before each line: that is far quicker than `^`."""
    noise: str
    """Lines that change while nothing happens."""
    ignored: str | None = None
    """Deleted from the whole screen first."""
    cursor: str | None = None
    """Begins an input box that stands between two rules."""
    input_line: str | None = None
    """An input of any other shape."""
    busy_line: str | None = None
    busy_footer: str | None = None
    background: str | None = None
    """Says in the last line or the footer that work of its own still runs."""
    question_line: str | None = None
    asking_title: str | None = None
    error: str | None = None
    recovered: str | None = None
    """For a program whose errors look like its model's words: one counts only if it stops with no such line after."""


class Nesting(msgspec.Struct, frozen=True):
    """Patterns for the variables that would make a program believe that it runs inside itself."""

    never: str
    inside: str
    """Dropped too, if paneward itself was started with one that `marks` matches."""
    marks: str


class Confining(msgspec.Struct, frozen=True):
    folders: tuple[str, ...] = ()
    """Where it keeps its settings, its login and its sessions."""
    state_file: str | None = None
    """A JSON file of which each launch gets a copy."""
    prefixes: tuple[str, ...] = ()
    """Of the variables that a container gets."""
    as_root: tuple[str, ...] = ()
    """NAME=value, for a container in which the user seems to be root."""


class Profile(msgspec.Struct, frozen=True):
    start: tuple[str, ...]
    resume: tuple[str, ...] = ()
    resume_last: tuple[str, ...] = ()
    model_args: tuple[str, ...] = ()
    model_options: tuple[str, ...] = ("--model",)
    """Those of agent.args that a chosen model replaces."""
    env: dict[str, str] = {}
    """The user's own values come first."""
    unattended_args: tuple[str, ...] = ()
    """What `doctor` advises for a program that would ask for permissions."""
    session_files: dict[str, str] = {}
    """The suffixes, by placeholder, of files that paneward names for the session, and the program appends to."""
    names_session: bool = False
    """The program makes up the id, and only its own records tell it."""
    events: dict[str, EventMeaning] = {}
    messages: dict[MessageKind, str] = {}
    """Patterns for a usage limit in words of its own, a failed resume, and a dialog that comes before any session."""
    screen: ScreenRules | None = None
    nesting: Nesting | None = None
    confined: Confining = Confining()
    trust_variable: str | None = None
    """For a program whose trust in a repo does not cover a worktree outside it."""
    exit_is_signal: bool = False

    @property
    def presets_session(self) -> bool:
        names = ("session", *(name for each in built_in().values() for name in each.session_files))
        return any(f"{{{name}}}" in word for word in self.start for name in names)


@cache
def built_in() -> dict[str, Profile]:
    return msgspec.toml.decode(PROFILES.read_bytes(), type=dict[str, Profile])


@cache
def anyones_message(kind: MessageKind) -> str:
    """One pattern for all programs, since the screen of a custom command may not tell which of them it runs."""
    return "|".join(program.messages[kind] for program in built_in().values() if kind in program.messages)


def confining(command: str) -> Confining:
    return built_in().get(Path(command).name, Profile(())).confined


def program_name(area: Area, agent: str) -> str:
    """The built-in program behind an agent's name; CUSTOM_AGENT for a command of the user's."""
    return area.config.agent_named(agent, agent).name or CUSTOM_AGENT


def profile(area: Area, name: str) -> Profile:
    settings = area.config.agent_named(name, name)
    if settings.command:
        return Profile(_located(area, settings.command), resume=_located(area, settings.resume_command))
    if settings.name in built_in():
        return built_in()[settings.name]
    if name == CUSTOM_AGENT:
        raise UserError(
            "this batch runs agent.command, which paneward.toml no longer sets; set it, or use --agent NAME"
        )
    raise UserError(f'there is no agent "{name}"; choose {", ".join(area.config.agent_names)}, or set agent.command')


def screen_rules(name: str, screen: str) -> ScreenRules | None:
    if name in built_in():
        return built_in()[name].screen
    # A custom command may be a script round one of the known programs.
    lines = f"\n{screen}"
    return next((p.screen for p in built_in().values() if p.screen and re.search(p.screen.own, lines)), None)


def _located(area: Area, command: tuple[str, ...]) -> tuple[str, ...]:
    """Make paths such as ./agent.sh absolute, so that they need not be committed and no agent can rewrite them."""

    def locate(index: int, word: str) -> str:
        if word.startswith("~/"):
            return str(Path(word).expanduser())
        if word.startswith(("./", "../")) or (index == 0 and "/" in word):
            return next((str(top / word) for top in (area.root, area.folder) if (top / word).is_file()), word)
        return word

    return tuple(locate(index, word) for index, word in enumerate(command))


def check_present(area: Area, name: str, env: Mapping[str, str]) -> None:
    program = profile(area, name).start[0]
    if area.config.runner.kind == "container":  # It is looked for in the image.
        return
    if shutil.which(program, path=env.get("PATH", os.defpath)) and (
        os.sep not in program or Path(program).is_absolute()
    ):
        return
    if os.sep in program and Path(program).is_absolute() and Path(program).is_file():
        raise UserError(f"the agent {program} is not executable; run chmod +x on it")
    where = "is not there" if os.sep in program else "is not on PATH"
    raise UserError(f"the agent {program} {where}; install it, or choose another with --agent or in paneward.toml")
