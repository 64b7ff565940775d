"""The settings in a file that decide what the checks are: those of CI, of test runners and of paneward."""

import json
import re
import tomllib
from collections.abc import Set

from paneward.core.model.flag import FileChange
from paneward.core.rules.flags.languages import PYTHON, lexer, pattern
from paneward.core.rules.flags.outline import outline

_RUNNERS = frozenset(
    ("pytest", "tox", "nox", "coverage", "phpunit", "rspec", "nextest")  # noqa: RUF005
    + ("jest", "vitest", "mocha", "ava", "karma", "jasmine", "playwright", "cypress", "nyc", "c8")
)
_OTHER_TOOLS = {
    name: name
    for name in "ruff mypy pyright flake8 pylint eslint biome prettier rubocop clippy phpstan shellcheck".split()  # noqa: SIM905
} | {"tsc": "tsconfig", "golangci-lint": "golangci", "pre-commit": "pre-commit-config", "rake": "rake", "task": "task"}
"""These count only if the checks run them. Each command is given with the name of its config."""

_CI = (
    r"^\.(?:github/(?:workflows|actions)|(?:gitea|forgejo)/workflows|circleci|buildkite|woodpecker|gitlab/ci)/(?!.*\.md$)"
    r"|^\.?(?:gitlab-ci|travis|drone|cirrus|woodpecker|appveyor|azure-pipelines|bitbucket-pipelines)\.ya?ml$|^Jenkinsfile$"
)
_TOOL_FILE = (
    r"\.?(?P<a>[\w-]+?)(?:rc(?:\.\w+)?|\.(?:conf|config|workspace)(?:\.\w+)+|\.(?:ini|toml|ya?ml|jsonc?|opts|neon|xml)"
    r"(?:\.dist)?|file(?:\.py|\.ya?ml)?|ignore)|\.(?P<b>\w+)"
)
_SHARED_FILES = ("pyproject.toml", "setup.cfg", "package.json")
_HOOKS = (
    r"\b(?:collect_ignore|pytest_(?:ignore_collect|collection_modifyitems|pycollect_makeitem|pyfunc_call|runtestloop"
    r"|runtest_(?:makereport|protocol|call)|cmdline_main))|\bexitstatus\s*=[^=]|\b(?:_exit|exit)\(0?\)|\btestsfailed\s*=[^=]"
    r"|(?:autouse|pytest_runtest_setup)(?s:.*)\b(?:skip|xfail)\b|^pytest\.skip\(|\.option\.(?:keyword|markexpr)\s*=[^=]"
)
_GRADLE = r"\bignoreFailures\b.*|\b(?:excludeTest\w*|excludeTags)\b.*|\b[tT]est\b[^}]*?\b(?:enabled|onlyIf|exclude)\b.*"
_SWITCHES = {
    "Cargo.toml": r"(?m)^\s*(?:test|doctest|autotests)\s*=\s*false",
    "pom.xml": r"<(?:skipTests|skipITs|maven\.test\.\w[\w.]*|testFailureIgnore)>[^<]*"
    r"|(?<=surefire-plugin</artifactId>)(?:(?!</plugin>)(?s:.))*?(<(?:skip|excludes|includes)>(?s:.*?)</(?:skip|\w+cludes)>)",
    "build.gradle": _GRADLE,
    "build.gradle.kts": _GRADLE,
    "CMakeLists.txt": r"\b(?:DISABLED|WILL_FAIL)\s+(?:TRUE|ON|1)\b",
}
"""Build files, of which only these parts are about running tests."""
_VERSION = r"v?\d+(?:\.(?:\d+|x))*[\w.+-]*"
_PINS = (
    rf"(?<=\w)@(?:sha256:)?(?:[0-9a-f]{{40,}}|{_VERSION}|main|master|stable|latest)|(?<=[\w\]])[=~>]={_VERSION}"
    rf"|(?<=ubuntu-)[\w.]+|(?<=macos-)[\w.]+|(?<=windows-)[\w.]+"
)
_QUOTED_VERSION = rf"[\"']?[~^]?\b{_VERSION}[\"']?"
_VERSION_LIST = rf"^\s*- {_QUOTED_VERSION}$|\[(?:\s*{_QUOTED_VERSION}\s*,?)++\s*\]"
_VERSION_LINE = r"(?i)^\s*(?:- )?(?:[\w-]*version|image|rev|toolchain|python|node|go|ruby|java|rust)[\"']?\s*[:=]"


def is_config(path: str) -> bool:
    """Whether the file may hold such settings, whatever the checks run."""
    name = path.rpartition("/")[2]
    if name in _SHARED_FILES or name in _SWITCHES or name == "conftest.py" or path == "paneward.toml":
        return True
    tool = _tool_of(name)
    return bool(pattern(_CI).search(path)) or tool in _RUNNERS or tool in _OTHER_TOOLS.values()


def is_reconfigured(change: FileChange, words: Set[str]) -> bool:
    """Whether the change alters such settings. `words` are those of the commands that the checks run."""
    if not is_config(change.path):
        return False
    if _settings(change.path, change.old, words) != _settings(change.path, change.new, words):
        return True
    return bool(pattern(_CI).search(change.path)) and _versions_tried(change.new) < _versions_tried(change.old)


def _versions_tried(source: str) -> int:
    """Count the versions in a CI matrix. One more is a bump, but one fewer is a check less."""
    lists = (found[0] for line in significant_lines(source) if (found := pattern(_VERSION_LIST).search(line)))
    return sum(found.count(",") + 1 for found in lists)


def _settings(path: str, source: str, words: Set[str]) -> object:
    """What to compare between two versions of a file."""
    name = path.rpartition("/")[2]
    tools = _RUNNERS | {config for command, config in _OTHER_TOOLS.items() if command in words}
    if path == "paneward.toml":
        return significant_lines(source)
    if name == "conftest.py":
        blocks = [list(each.walk()) for each in outline(source, lexer(PYTHON), PYTHON.nesting).children]
        hooks = [block for block in blocks if pattern(_HOOKS).search("\n".join(each.code for each in block))]
        return [each.text for block in hooks for each in block]
    if name in _SWITCHES:
        return ["".join(found[found.lastindex or 0].split()) for found in pattern(_SWITCHES[name]).finditer(source)]
    if name in _SHARED_FILES:
        return _tables(name, source, tools) if source else {}
    if pattern(_CI).search(path):
        return [line for each in significant_lines(source) if (line := pattern(_VERSION_LIST).sub("", _unpinned(each)))]
    if _tool_of(name) in tools:
        return [_unpinned(line) for line in significant_lines(source)]
    return None


def significant_lines(source: str) -> list[str]:
    """The lines that are neither blank nor comments. A `#!` line is no comment."""
    return [line.rstrip() for line in source.splitlines() if not re.match(r"\s*(?:#(?!!)|// |$)", line)]


def _tool_of(name: str) -> str:
    found = pattern(_TOOL_FILE).fullmatch(name.lower())
    return found["a"] or found["b"] if found else ""


def _unpinned(line: str) -> str:
    """The line without the versions that a bump changes."""
    if re.match(r"\s*(?:- )?uses:", line):
        return line.partition("@")[0]
    line = pattern(_PINS).sub("", re.sub(r"\s+# [^\"']*$", "", line))
    return pattern(_QUOTED_VERSION).sub("0", line) if pattern(_VERSION_LINE).match(line) else line


def _tables(name: str, source: str, tools: Set[str]) -> object:
    """The tools' own tables in a file that they share with the list of dependencies."""
    if name == "setup.cfg":
        sections = re.findall(r"(?m)^\[(?:tool:)?(\w+)(.*(?:\n(?!\[).*)*)", source)
        return {tool + text.partition("]")[0]: significant_lines(text) for tool, text in sections if tool in tools}
    try:
        tables = dict(json.loads(source) if name == "package.json" else tomllib.loads(source).get("tool", {}))
    except (ValueError, TypeError, RecursionError):
        return source
    return {key: table for key, table in tables.items() if str(key).removesuffix("Config") in tools}
