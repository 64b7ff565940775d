"""The text of paneward.toml to a Config, or to an error that says what to write."""

import difflib
import json
import math
import re
import tomllib
from pathlib import PurePosixPath
from typing import Any

import msgspec
from msgspec import inspect

from paneward.core.config import BUILT_IN_AGENTS, FILE_NAME, AgentConfig, AreaConfig, Config, Duration, Section
from paneward.core.model.durations import parse_duration
from paneward.core.model.errors import UserError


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
            return f"a table for each agent, such as [agents.{BUILT_IN_AGENTS[1]}]"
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
        return "see docs/reference/configuration.md for the settings"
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
