"""The part of a Makefile or justfile that some targets depend on."""

import re
from collections import defaultdict
from collections.abc import Sequence
from fnmatch import fnmatchcase

from paneward.core.model.record import Record

_ASSIGNMENT = re.compile(r"(?:(?:export|override|alias)\s+)*([\w.-]+)\s*(?::{1,3}|[?+!])?=\s*(.*)")
_RULE = re.compile(r"([^:]+?)::?(?!=)([^;]*);?(.*)")
_USE = re.compile(r"\$[({](?:call )?([\w.-]+)|\{\{\s*([\w-]+)")
_PLAIN_USE = re.compile(r"\$[({]([\w.-]+)[)}]|\{\{\s*([\w-]+)\s*\}\}")
_INCLUDE = re.compile(r"^(?:-?include|sinclude|import\??)[ \t]+([^#\n]+)", re.MULTILINE)
_FOR_ALL_TARGETS = ("SHELL", ".SHELLFLAGS", "MAKEFLAGS", "PATH", ".IGNORE", ".ONESHELL", "set", "export")
_LONGEST = 20_000


class Recipes(Record, frozen=True):
    definitions: dict[str, str]
    """Each target and variable that is used, with all that is said about it."""
    commands: tuple[str, ...]


def includes(source: str) -> list[str]:
    return [word.strip("\"'") for line in _INCLUDE.findall(source) for word in line.split()]


def recipes_for(source: str, targets: Sequence[str], *, is_just: bool) -> Recipes:
    """The definitions and commands that these targets use; with no targets, those of the default one."""
    file = _RecipeFile(source, is_just)
    todo = [*(targets or file.default()), *_FOR_ALL_TARGETS]
    definitions: dict[str, str] = {}
    commands: list[str] = []
    while todo:
        name = todo.pop()
        if name in definitions:
            continue
        keys = [name, *(each for each in file.patterns if fnmatchcase(name, each.replace("%", "*")))]
        said = definitions[name] = "\n".join(line for key in keys for line in file.lines_about.get(key, ()))
        todo += [make or just for make, just in _USE.findall(said)]
        for key in keys:
            todo += file.expanded(" ".join(file.needs.get(key, ()))).split()
            commands += [file.as_shell(line) for line in file.recipes.get(key, ())]
    return Recipes({name: said for name, said in definitions.items() if said}, tuple(commands))


class _RecipeFile:
    def __init__(self, source: str, is_just: bool) -> None:
        self.lines_about: dict[str, list[str]] = defaultdict(list)
        self.needs: dict[str, list[str]] = defaultdict(list)
        self.recipes: dict[str, list[str]] = defaultdict(list)
        self.values = {"MAKE": "make", "CURDIR": "."}
        self._is_just = is_just
        self._current: list[str] = []
        conditions: list[str] = []
        defined = ""
        for raw in source.replace("\\\n", " ").splitlines():
            line = " ".join(raw.split())
            if not line or line.startswith("#"):
                continue
            if defined:
                about, defined = [defined], "" if line == "endef" else defined
                self.values[about[0]] = f"{self.values.get(about[0], '')}\n{line}"
            elif self._current and raw[0] in (" \t" if is_just else "\t"):
                about = self._current
                for target in about:
                    self.recipes[target].append(line)
            elif re.match(r"if(?:n?eq|n?def)\b|else\b|endif\b", line):
                outer = conditions if line.startswith("if") else conditions[:-1]
                opened = "".join(conditions[len(outer) :]) + line
                conditions = outer if line.startswith("endif") else [*outer, opened]
                continue
            elif line.startswith("define "):
                defined = line.split()[1]
                continue
            else:
                line = re.sub(r"\s*(?<!\\)#.*", "", line)
                about = self._declare(line)
            for name in about:
                self.lines_about[name].append(" ".join([*conditions, line]))
        self.patterns = [name for name in self.lines_about if "%" in name]

    def _declare(self, line: str) -> list[str]:
        """Take in a line that is no recipe, and return the names that it is about."""
        self._current = []
        shared = [word for word in ("set", "export") if line.startswith(f"{word} ")]
        if found := _ASSIGNMENT.match(line):
            name, value = found[1], found[2].strip("\"'")
            self.values[name] = f"{self.values.get(name, '')} {value}" if "+=" in line else value
            if line.startswith("alias "):
                self.needs[name].append(value)
            return [name, *shared]
        if shared or not (found := _RULE.match(line)):
            return shared
        names = self.expanded(found[1]).lstrip("@").split()
        self._current = names[:1] if self._is_just else names
        for name in self._current:
            self.needs[name].append(re.sub(r"[()]", " ", found[2]) if self._is_just else found[2])
            self.recipes[name].append(found[3].strip())
        return self._current

    def default(self) -> list[str]:
        first = [name for name in self.needs if not name.startswith(".") and "%" not in name][:1]
        return self.values.get(".DEFAULT_GOAL", "").split() or first

    def expanded(self, text: str) -> str:
        for _ in range(5):
            if len(text) < _LONGEST:  # A variable may name itself.
                text = _PLAIN_USE.sub(lambda use: self.values.get(use[1] or use[2], use[0])[:_LONGEST], text)
        return text

    def as_shell(self, line: str) -> str:
        """A recipe's line, in which a variable with no value here becomes one of the shell's."""
        return re.sub(r"(?<!\$)\$\(([\w.-]+)\)", r"${\1}", self.expanded(line.lstrip("@-+ "))).replace("$$", "$")
