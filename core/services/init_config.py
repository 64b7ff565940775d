"""A first paneward.toml, proposed from what the repo holds."""

import contextlib
import json
import os
import re
import shlex
import tomllib
import zlib
from collections.abc import Mapping, Sequence
from pathlib import Path

from paneward.core.adapters.git.repo import Git
from paneward.core.adapters.runners.choice import open_runner
from paneward.core.adapters.storage.workspace import Area
from paneward.core.adapters.system.files import MEGABYTE, read_end
from paneward.core.config import BUILT_IN_AGENTS, Config, RunnerConfig
from paneward.core.model.errors import UserError

_VENV = "python3 -m venv .venv"
_FOR_TESTS = ("dev", "test", "tests", "testing")
_SETUP = {
    "pnpm-lock.yaml": "pnpm install --frozen-lockfile",
    "yarn.lock": "yarn install",
    "bun.lock": "bun install",
    "package-lock.json": "npm ci",
    "uv.lock": "uv sync",
    # Poetry and Pipenv install into an active venv, which would be the user's own.
    "poetry.lock": f"{_VENV} && . .venv/bin/activate && poetry install",
    "Pipfile.lock": f"{_VENV} && . .venv/bin/activate && pipenv sync --dev",
    "pdm.lock": f"{_VENV} && . .venv/bin/activate && pdm sync",
    "Gemfile.lock": "bundle install",
    "composer.lock": "composer install",
}
_TESTS = (
    ("Makefile", r"(?m)^test\s*:", "make test"),
    ("justfile", r"(?m)^test\b.*:", "just test"),
    ("package.json", r'"test"\s*:\s*"(?!echo)', "{node} test"),
    ("Cargo.toml", "", "cargo test"),
    ("go.mod", "", "go test ./..."),
    ("pyproject.toml", "pytest", "{python}pytest"),
    ("pytest.ini", "", "{python}pytest"),
    ("setup.cfg", "pytest", "{python}pytest"),
    ("requirements.txt", "pytest", "{python}pytest"),
    ("requirements-dev.txt", "pytest", "{python}pytest"),
    ("pom.xml", "", "mvn -q test"),
    ("gradlew", "", "./gradlew test"),
)
_NEEDED = re.compile(
    r"(?:^|/)(?:\.env(?:\.[\w.]+)?|\.envrc|\.npmrc|\.dev\.vars|settings\.local\.json|local\.properties)$"
)


def _pip_steps(folder: Path) -> list[str]:
    """Commands that give a Python project with no lock file a venv. The runner activates a worktree's .venv."""
    text, table = read_end(folder / "pyproject.toml", MEGABYTE), {}
    with contextlib.suppress(tomllib.TOMLDecodeError):
        table = tomllib.loads(text.removeprefix("\ufeff"))
    names = ("requirements.txt", *(f"requirements-{kind}.txt" for kind in _FOR_TESTS))
    words = [word for name in names if (folder / name).is_file() for word in ("-r", name)]
    if table.keys() & {"project", "build-system"} or (folder / "setup.py").exists():
        extras = [name for name in _FOR_TESTS if name in table.get("project", {}).get("optional-dependencies", ())]
        words += ["-e", f".[{','.join(extras)}]" if extras else "."]
    if not words:
        return []
    groups = table.get("dependency-groups", {})  # Spelled out, since only a recent pip has --group.
    words += [each for name in _FOR_TESTS for each in groups.get(name, ()) if isinstance(each, str)]
    # Otherwise the pytest on PATH would run, in another environment.
    if "pytest" not in words and ((folder / "pytest.ini").exists() or "pytest" in text):
        words.append("pytest")
    return [_VENV, f".venv/bin/pip install -q {shlex.join(words)}"]


async def _sandbox_works(folder: Path, env: Mapping[str, str]) -> bool:
    try:
        await open_runner(Area(folder, "main", Config(runner=RunnerConfig("sandbox"))), env).check()
    except (UserError, OSError):
        return False
    return True


def outside(folder: Path) -> str:
    """Beside the repo if that can be written to and is in no other repo; else among the user's data."""
    name = re.sub(r"[{}]", "", folder.name)
    if os.access(folder.parent, os.W_OK) and not any((above / ".git").exists() for above in folder.parents):
        return f"../{name}.worktrees/{{area}}/{{id}}"
    return f"~/.local/share/paneward/{name}-{zlib.crc32(bytes(folder)):08x}/{{area}}/{{id}}"


async def propose(folder: Path, env: Mapping[str, str], installed: Sequence[str]) -> str:
    """`installed` are the built-in agents that are on PATH. The first does the work, and the next reviews it."""
    agent = installed[0] if installed else BUILT_IN_AGENTS[0]
    reviewer = installed[1] if len(installed) > 1 else agent
    listing = await Git(folder, env)("ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory")
    copy = [name for name in listing.split("\0") if _NEEDED.search(name)]
    steps = [command for name, command in _SETUP.items() if (folder / name).exists()]
    node = next((word for word in ("pnpm", "yarn", "bun") if any(step.startswith(word) for step in steps)), "npm")
    python = next((f"{word} run " for word in ("uv", "poetry") if (folder / f"{word}.lock").exists()), "")
    if not python and not any(step.startswith(_VENV) for step in steps):
        steps += _pip_steps(folder)
    if (folder / "package.json").exists() and not any(step.startswith(node) for step in steps):
        steps.append("npm install --no-package-lock")
    tests = [
        command.format(node=node, python=python)
        for name, pattern, command in _TESTS
        if (folder / name).is_file() and re.search(pattern, read_end(folder / name, MEGABYTE))
    ]

    runner = 'kind = "sandbox"' if await _sandbox_works(folder, env) else '# kind = "sandbox"'

    def setting(key: str, value: object, example: object) -> str:
        return f"{key} = {json.dumps(value, ensure_ascii=False)}" if value else f"# {key} = {json.dumps(example)}"

    return f"""\
# paneward's settings. All are optional; docs/reference/configuration.md lists the rest.

# How many agents work at once.
parallel = 3
# "ask" waits for you, "auto" merges what is checked and ready, "never" only reports.
merge = "ask"
# Ignored files that each worktree needs.
{setting("copy", copy, [".env"])}
# Outside the repo, where your own test runner and linter do not come upon the agents' files.
worktree_dir = {json.dumps(outside(folder), ensure_ascii=False)}
# A worktree is removed once its work is merged.
auto_clean = true

[agent]
# {", ".join(BUILT_IN_AGENTS[:-1])} or {BUILT_IN_AGENTS[-1]}. For any other program: command = ["./agent.sh"]
name = "{agent}"

[budget]
# Dollars at API prices, whatever your plan charges, for any 24 hours. At that, agents are parked until there is room.
day = 100

[runner]
# "sandbox" (bubblewrap) and "container" let an agent write to little but its worktree: docs/reference/runners.md.
{runner}

[verify]
# "Done" counts only when these pass in the agent's worktree.
{setting("commands", tests[:1], ["make test"])}
# A second agent compares each finished task with what was asked.
reviewer = "{reviewer}"

[hooks]
# Runs in each new worktree, before its agent.
{setting("setup", " && ".join(steps), "npm ci")}
# Runs there when the task is over, to undo that.
# teardown = 'dropdb --if-exists "test_$PANEWARD_SLOT"'
# alert =  'notify-send paneward "$PANEWARD_ALERT_REASON"'
"""
