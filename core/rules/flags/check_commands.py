"""Following the verify commands to the scripts, targets and package scripts that they run."""

import contextlib
import json
import posixpath
import re
from collections.abc import Mapping, Sequence
from fnmatch import fnmatchcase

from paneward.core.rules.flags.cases import suite_in
from paneward.core.rules.flags.recipes import includes, recipes_for

_WORD = re.compile(r"""(?:"[^"\n]*"|'[^'\n]*'|[^\s;&|()`"'])+|[;&|()`\n]""")
_BEFORE_PROGRAM = re.compile(
    r"\w+=.*|-.*|\d+[smh]?|[!{]|if|then|else|do|env|exec|time|timeout|nice|command|uv|poetry|run"
)
_SHELL = re.compile(r"(?:ba|da|z|k)?sh|source|\.")
_INTERPRETER = re.compile(r"python[\d.]*|node|ruby|perl|php|tsx|ts-node|pwsh|\$\{?PYTHON\}?")
_CONFIG_OPTION = re.compile(r"-c|--(?:config|config-file|configuration|rcfile)")
_NAMED_AS_CHECK = re.compile(r"(?i)test|check|lint|verify|(?:^|/)(?:\.?ci|scripts?|tools|hack)\b")
_RECIPE_FILES = {
    "make": ("GNUmakefile", "makefile", "Makefile"),
    "gmake": ("GNUmakefile", "makefile", "Makefile"),
    "just": ("justfile", "Justfile", ".justfile"),
}
_PACKAGE_RUNNERS = ("npm", "pnpm", "yarn", "bun", "npm-run-all", "run-s", "run-p", "composer")
_RUNNER = re.compile(
    r"\b(?:pytest|unittest|tox|nox|ruff|mypy|jest|vitest|mocha|eslint|tsc|rspec|rake|phpunit|bats|ctest|mvn|gradlew?"
    r"|make|npm|pnpm|yarn|(?:go|cargo|dotnet|swift|deno|bun) test)\b|--test\b"
)
_FOLDER_OPTIONS = ("-C", "--directory", "--prefix", "--cwd", "--dir", "-w", "--workspace")
_FILE_OPTIONS = ("-f", "--file", "--justfile")
_MOST_STEPS = 2000


class Checks:
    """What the commands run in one tree, as far as `files` shows. A file that does not exist is None there."""

    def __init__(self, commands: Sequence[str], files: Mapping[str, str | None]) -> None:
        self.scripts: dict[str, str] = {}
        self.entries: dict[str, str] = {}
        """Targets, variables and package scripts, by a label for people."""
        self.words: set[str] = set()
        self.unread: set[str] = set()
        """Paths to add to `files` before trying again."""
        self._files = files
        self._seen: set[tuple[str, str]] = set()
        for command in commands:
            self._shell(command, "")

    def _read(self, folder: str, name: str) -> tuple[str, str | None]:
        path = posixpath.normpath(posixpath.join(folder, name))
        if path.startswith(("/", "../")) or path in (".", "..") or re.search(r"[$*\0\r\n]", path):
            return path, None
        if path not in self._files:
            self.unread.add(path)
        return path, self._files.get(path)

    def _shell(self, source: str, folder: str, home: str = "", is_test: bool = False) -> None:
        """Follow each command in shell source. `home` is the folder of the script that holds it."""
        if (source, folder) in self._seen or len(self._seen) > _MOST_STEPS:
            return
        self._seen.add((source, folder))
        source = re.sub(r"\$\(dirname [^)]*\)|\$\{0%/\*\}", "$HERE", source.replace("\\\n", " "))
        lines = re.sub(r"(?<!\S)#.*", "", source).splitlines()
        for line in lines:
            # A program whose output is examined is the thing under test, and not a part of the checks.
            is_examined = is_test or bool(re.search(r"\$\(|`|\| *(?:grep|diff|cmp)\b", line))
            words: list[str] = []
            for word in [*_WORD.findall(line), ";"]:
                if word not in ";&|()`":
                    words += re.sub(r"^(--[\w-]+)=", "\\1\0", re.sub("[\"']", "", word)).split("\0")
                    continue
                if words[:1] == ["cd"] and words[1:]:
                    place = words[-1].replace("$HERE", posixpath.relpath(f"/{home}", f"/{folder}"))
                    folder = folder if "$" in place else posixpath.normpath(posixpath.join(folder, place))
                elif words and words[0] not in ("echo", "printf"):
                    self._command(words, folder, home, is_examined)
                words = []

    def _command(self, words: list[str], folder: str, home: str, is_examined: bool) -> None:
        names = [word.rpartition("/")[2] for word in words]
        self.words.update(names)
        start = next((at for at, word in enumerate(words) if not _BEFORE_PROGRAM.fullmatch(word)), 0)
        run = [words[start]] if "/" in words[start] or words[start].endswith((".py", ".sh")) else []
        for at, name in enumerate(names):
            rest = words[at + 1 :]
            if name in _RECIPE_FILES:
                self._recipes(name, rest, folder)
            elif name in _PACKAGE_RUNNERS:
                self._package_scripts("composer.json" if name == "composer" else "package.json", rest, folder)
            elif (_SHELL.fullmatch(name) and at == start) or _INTERPRETER.fullmatch(name):
                first = next((at for at, word in enumerate(rest) if word[:1] != "-" and word != "pipefail"), None)
                option = rest[first - 1] if first else ""
                if first is None:
                    continue
                if _SHELL.fullmatch(name) and re.fullmatch(r"-\w*c", option):
                    self._shell(rest[first], folder, home)
                elif option != "-m":
                    run.append(rest[first])
                elif _NAMED_AS_CHECK.search(rest[first]):
                    run.append(rest[first].replace(".", "/") + ".py")
            elif _CONFIG_OPTION.fullmatch(name) and rest and re.fullmatch(r"[\w./-]+", rest[0]):
                run.append(rest[0])
        for name in run:
            if not is_examined or _NAMED_AS_CHECK.search(name):
                # A variable at the start usually stands for the top of the repo, or for the script's own folder.
                relative = re.sub(r"^\$\{?\w+\}?/", "", name)
                for place in (folder,) if relative == name else ("", home):
                    self._script(place, relative, folder)

    def _script(self, place: str, name: str, folder: str) -> None:
        path, source = self._read(place, name)
        if source is not None:
            self.scripts[path] = source
            if is_shell_script(path, source):
                self._shell(source, folder, posixpath.dirname(path), is_test_script(path, source))

    def _recipes(self, program: str, words: list[str], folder: str) -> None:
        folder = posixpath.join(folder, *_values(words, _FOLDER_OPTIONS))
        read = [self._read(folder, name) for name in _values(words, _FILE_OPTIONS) or _RECIPE_FILES[program]]
        for path, source in [(path, source) for path, source in read if source is not None][:1]:
            sources, todo = {path: source}, includes(source)
            while todo:
                included, text = self._read(folder, todo.pop(0))
                if text is not None and included not in sources:
                    sources[included] = text
                    todo += includes(text)
            found = recipes_for("\n".join(sources.values()), _operands(words), is_just=program == "just")
            self.entries |= {f"{name} in {path}": said for name, said in found.definitions.items()}
            for command in found.commands:
                self._shell(command, folder)

    def _package_scripts(self, manifest: str, words: list[str], folder: str) -> None:
        folder = posixpath.join(folder, *_values(words, _FOLDER_OPTIONS))
        path, source = self._read(folder, manifest)
        scripts: dict[str, object] = {}
        with contextlib.suppress(ValueError, TypeError, KeyError, RecursionError):
            scripts = dict(json.loads(source or "")["scripts"])
        wanted = ["test" if word == "t" else word for word in _operands(words)]
        for name, command in scripts.items():
            if any(fnmatchcase(str(name), when + each) for each in wanted for when in ("", "pre", "post")):
                self.entries[f"{name} in {path}"] = str(command)
                self._shell(str(command), folder)


def is_test_script(path: str, source: str) -> bool:
    """Whether it holds tests of its own, unlike a script that starts a test runner."""
    starts_runner = is_shell_script(path, source) and _RUNNER.search(re.sub(r"(?<!\S)#.*", "", source))
    return not starts_runner and bool(suite_in(path, source).cases)


def is_shell_script(path: str, source: str) -> bool:
    if source.startswith("#!"):
        return bool(re.match(r"#!.*\b(?:ba|da|z|k)?sh\b", source))
    return posixpath.splitext(path)[1] in ("", ".sh", ".bash")


def _values(words: list[str], options: Sequence[str]) -> list[str]:
    return [word for before, word in zip(["", *words], words, strict=False) if before in options]


def _operands(words: list[str]) -> list[str]:
    values = _values(words, _FOLDER_OPTIONS + _FILE_OPTIONS)
    return [word for word in words if word not in values and not re.search(r"^-|[=<>]|^\d*$", word)]
