"""paneward.toml: its keys, its defaults and its error messages."""

import difflib
import json
import math
import re
import tomllib
from pathlib import PurePosixPath
from typing import Annotated, Any, Literal

import msgspec
from msgspec import Meta, inspect

from paneward.core.model.durations import parse_duration
from paneward.core.model.errors import UserError

FILE_NAME = "paneward.toml"
BUILT_IN_AGENTS = ("claude", "codex", "gemini", "copilot", "opencode", "aider")
CUSTOM_AGENT = "command"
"""The name under which `agent.command` runs."""
COPILOT_REVIEWERS = ("copilot-pull-request-reviewer", "copilot")


class Duration(float):
    """Seconds; infinite for "never"."""


Count = Annotated[int, Meta(ge=0)]
Text = Annotated[str, Meta(min_length=1)]
Words = tuple[str, ...]


class Section(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    pass


class AgentConfig(Section, frozen=True):
    name: Text | None = None
    """None is the default agent, unless --agent names another."""
    args: Words = ()
    command: Words = ()
    resume_command: Words = ()
    prompt: Text | None = None
    exit_is_signal: bool = False
    model: Text | None = None
    env: dict[str, str] = {}
    parallel: Annotated[int, Meta(ge=1)] | None = None
    fallback: Words = ()


class BudgetConfig(Section, frozen=True):
    batch: Annotated[float, Meta(gt=0)] | None = None
    issue: Annotated[float, Meta(gt=0)] | None = None
    time: Duration = Duration(math.inf)


class RunnerConfig(Section, frozen=True):
    kind: Literal["local", "sandbox", "container", "slurm"] = "local"
    writable: Words = ()
    hidden: Words = ()
    env: Words = ()
    """Names of variables to pass on, or NAME=value."""
    network: bool = True
    image: Text | None = None
    args: Words = ()
    wait_for_memory: bool = True


class IssuesConfig(Section, frozen=True):
    label: Text | None = None


class StallConfig(Section, frozen=True):
    after: Duration = Duration(600)
    activity: Literal["any", "commits"] = "any"


class AlertsConfig(Section, frozen=True):
    answer_within: Duration = Duration(900)
    auto_retries: Count = 1


class VerifyConfig(Section, frozen=True):
    reminders: Count = 2
    file: Text | None = None
    status: Annotated[Words, Meta(min_length=1)] = ("ACTIVE",)
    commands: Words = ()
    timeout: Duration = Duration(1800)
    protect: Words = ()
    tests: Literal["compare", "off", "require"] = "compare"
    reviewer: Text | None = None
    parallel: Annotated[int, Meta(ge=1)] | None = None


class PullsConfig(Section, frozen=True):
    merge_attempts: Annotated[int, Meta(ge=1)] = 3
    fix_rounds: Count = 3
    escalate_after: Duration = Duration(7 * 86400)
    human_label: Text = "needs-human"
    reviewers: Words = ()
    review_agent: Text | None = None
    bots: Words = COPILOT_REVIEWERS


class HooksConfig(Section, frozen=True):
    setup: str = ""
    alert: str = ""
    merged: str = ""
    finished: str = ""
    teardown: str = ""
    timeout: Duration = Duration(900)


class AreaConfig(Section, frozen=True):
    path: Text


class Config(Section, frozen=True):
    area: Text = "main"
    parallel: Annotated[int, Meta(ge=1)] = 3
    poll: Duration = Duration(30)
    merge: Literal["ask", "auto", "never"] = "ask"
    deliver: Literal["local", "push", "pull_request"] | None = None
    merge_method: Literal["merge", "squash"] | None = None
    on_dependency_failure: Literal["continue", "hold"] = "continue"
    worktrees: bool = True
    copy: Words = ()
    base: Text | None = None
    branch: Text = "paneward/{area}/{id}"
    worktree_dir: Text = ".workspace/worktrees/{area}/{id}"
    auto_clean: bool = False
    areas: dict[str, AreaConfig] = {}
    agent: AgentConfig = AgentConfig()
    agents: dict[str, AgentConfig] = {}
    budget: BudgetConfig = BudgetConfig()
    runner: RunnerConfig = RunnerConfig()
    issues: IssuesConfig = IssuesConfig()
    stall: StallConfig = StallConfig()
    alerts: AlertsConfig = AlertsConfig()
    verify: VerifyConfig = VerifyConfig()
    prs: PullsConfig = PullsConfig()
    hooks: HooksConfig = HooksConfig()

    @property
    def default_agent(self) -> str:
        return CUSTOM_AGENT if self.agent.command else self.agent.name or BUILT_IN_AGENTS[0]

    @property
    def agent_names(self) -> Words:
        custom = [CUSTOM_AGENT] if self.agent.command else []
        return tuple(dict.fromkeys((*BUILT_IN_AGENTS, *self.agents, *custom)))

    def agent_named(self, name: str, default: str) -> AgentConfig:
        """The settings of one agent: its own table, over [agent] if that is written for it.

        `default` is the batch's agent. The result's `name` is the program, if that is a built-in one.
        """
        shared = self.agent
        is_its = name in (shared.name or default, CUSTOM_AGENT)
        if shared.command and name != CUSTOM_AGENT:
            shared = msgspec.structs.replace(shared, command=(), resume_command=(), exit_is_signal=False)
        below = shared if is_its else AgentConfig(prompt=shared.prompt, fallback=shared.fallback)
        own, unset = self.agents.get(name, AgentConfig()), AgentConfig()
        given = {key: value for key, value in msgspec.structs.asdict(own).items() if value != getattr(unset, key)}
        found = msgspec.structs.replace(below, **given)
        return msgspec.structs.replace(found, name=None if found.command else own.name or name)


def parse_config(text: str) -> Config:
    try:
        table = tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        raise UserError(f"{FILE_NAME}: {_syntax_advice(text, str(error))}") from None
    _check_table(table, Config, "")
    config = msgspec.convert(table, Config, dec_hook=_duration)
    check_area(config.area)
    if not 0 < config.poll < math.inf:
        raise UserError(f'{FILE_NAME}: poll is {_shown(table["poll"])}; write a duration such as "30s"')
    for path in config.copy:
        if not path or PurePosixPath(path).is_absolute() or ".." in PurePosixPath(path).parts:
            raise UserError(f'{FILE_NAME}: copy has {_shown(path)}; write a path inside the repo, such as ".env"')
    if table.get("runner", {}).keys() - {"wait_for_memory"} and "kind" not in table["runner"]:
        raise UserError(f'{FILE_NAME}: [runner] has no kind, so nothing would be confined; add kind = "sandbox"')
    _check_agents(config)
    for key in ("branch", "worktree_dir"):
        _check_template(key, getattr(config, key))
    return config


def _check_agents(config: Config) -> None:
    if (reviewer := config.verify.reviewer) and reviewer not in config.agent_names:
        choices = ", ".join(config.agent_names)
        raise UserError(f"{FILE_NAME}: verify.reviewer is {_shown(reviewer)}; choose from {choices}")
    for name, table in config.agents.items():
        if not table.command and (table.name or name) not in BUILT_IN_AGENTS:
            choices = ", ".join(BUILT_IN_AGENTS)
            raise UserError(f"{FILE_NAME}: agents.{name} names no program; give it a command, or a name: {choices}")
    for table in (config.agent, *config.agents.values()):
        if unknown := [name for name in table.fallback if name not in config.agent_names]:
            raise UserError(
                f"{FILE_NAME}: fallback has {_shown(unknown[0])}; choose from {', '.join(config.agent_names)}"
            )


def _check_template(key: str, template: str) -> None:
    fields = set(re.findall(r"\{(\w*)\}", template))
    if fields - {"id", "area", "slug"} or not fields & {"id", "slug"}:
        raise UserError(
            f"{FILE_NAME}: {key} is {_shown(template)}; use {{id}} or {{slug}} in it, and no other field but {{area}}"
        )
    if key == "branch" and not re.fullmatch(
        r"(?:\w[\w-]*(?:\.(?!lock\b)[\w-]+)*(?:/(?!$)|$))+", re.sub(r"\{\w+\}", "x", template)
    ):
        raise UserError(
            f"{FILE_NAME}: branch is {_shown(template)}, which git would refuse; use letters, digits, -, _ and /"
        )


def check_area(name: str) -> str:
    """An area's name goes into paths and branch names."""
    if not re.fullmatch(r"\w[\w-]*(\.[\w-]+)*", name) or name.endswith(".lock"):
        raise UserError(f"the area {_shown(name)} is no usable name; use letters, digits, - and _")
    return name


def _duration(_kind: type, value: object) -> Duration:
    seconds = parse_duration(value) if isinstance(value, str) else None
    if seconds is None:
        raise ValueError("no duration")
    return Duration(seconds)


def _check_table(table: dict[str, Any], section: type[Section], prefix: str) -> None:
    """Say in the file's own words what msgspec would say in Python's."""
    fields = {field.name: field.type for field in msgspec.structs.fields(section)}
    for key, value in table.items():
        if key not in fields:
            raise UserError(f"{FILE_NAME}: {prefix}{key} is not a setting; {_nearest(key, prefix)}")
        kind = fields[key]
        if isinstance(value, dict) and section is Config and key in ("areas", "agents"):
            for name, inner in value.items():
                _check_value(inner, AreaConfig if key == "areas" else AgentConfig, f"{key}.{name}")
        else:
            _check_value(value, kind, prefix + key)


def _check_value(value: object, kind: Any, name: str) -> None:
    if isinstance(value, dict) and isinstance(kind, type) and issubclass(kind, Section):
        _check_table(value, kind, name + ".")
    try:
        msgspec.convert(value, kind, dec_hook=_duration)
    except msgspec.ValidationError:
        wanted = _wanted(inspect.type_info(kind), name, value)
        raise UserError(f"{FILE_NAME}: {name} is {_shown(value)}; write {wanted}") from None


def _wanted(kind: inspect.Type, name: str, value: object) -> str:
    match kind:
        case inspect.UnionType(types=(first, *_)):
            return _wanted(first, name, value)
        case inspect.CustomType():
            return 'a duration such as "10m"'
        case inspect.IntType(ge=least):
            return f"a whole number from {least} up, without quotes"
        case inspect.FloatType():
            return "a number of dollars above 0, such as 20 or 2.5, without quotes or a $"
        case inspect.DictType() if name.endswith(".env"):
            return 'a table of texts, such as env = { DEBUG = "1" }'
        case inspect.DictType() if name == "agents":
            return "a table for each agent, such as [agents.codex]"
        case inspect.BoolType():
            return "true or false, without quotes"
        case inspect.LiteralType(values=values):
            return " or ".join(map(_shown, values))
        case inspect.VarTupleType():
            example = (
                ["…"] if not isinstance(value, str) else value.split() if "command" in name.split(".") else [value]
            )
            return f"a list of strings, such as {_shown(example)}"
        case inspect.StructType(fields=fields):
            return f"a table: [{name}], with a key such as {fields[0].name}"
        case inspect.DictType():
            return 'a table, such as areas.client.path = "client"'
        case _:
            return "some text, in quotes"


def _nearest(key: str, prefix: str) -> str:
    """Also finds a right key under the wrong table, which is where a line added at the end lands."""
    if prefix == "agent." and key in BUILT_IN_AGENTS:
        return f"did you mean [agents.{key}]?"
    names = []
    for field in msgspec.structs.fields(Config):
        names.append(field.name)
        if isinstance(field.default, Section):
            names += [f"{field.name}.{inner}" for inner in field.default.__struct_fields__]
    moved = [name for name in names if name.split(".")[-1] == key]
    close = moved or difflib.get_close_matches((prefix + key).lower(), names, n=1, cutoff=0.7)
    if not close:
        return "see docs/configuration.md for the settings"
    return f"did you mean {close[0]}" + (", above the first [table]?" if prefix and "." not in close[0] else "?")


def _syntax_advice(text: str, error: str) -> str:
    number = re.search(r"line (\d+)", error)
    line = text.split("\n")[int(number[1]) - 1] if number else text.rstrip().rpartition("\n")[2]
    if re.search("[“”‘’]", line):
        advice = "replace its curly quotes with straight ones"
    elif re.search("[\xa0\u200b\u3000\ufeff]", line):
        advice = "it has an invisible or non-breaking space; type it again"
    else:
        advice = 'write key = "text", key = 3, key = true or key = ["a", "b"]'
    return f"{error}, in `{line.strip()}`; {advice}"


def _shown(value: object) -> str:
    return json.dumps(value, ensure_ascii=False, default=str)
