"""Runs a git hook, or git in a nested repository, through the runner of a confined worktree.

python -m paneward.core.adapters.runners.git_inside WORKTREE hook|git PROGRAM ARGUMENT...
"""

import os
import subprocess
import sys
from pathlib import Path

import msgspec

from paneward.core.adapters.git.confined import git_sync
from paneward.core.adapters.git.confined.git_view import GitView, Mount
from paneward.core.adapters.runners.backends import command_for
from paneward.core.adapters.runners.confinement import Order, describe
from paneward.core.model.errors import RefusedError, UnavailableError

_FOR_HOOKS = ("GIT_DIR", "GIT_EDITOR", "GIT_AUTHOR_NAME", "GIT_AUTHOR_EMAIL", "GIT_AUTHOR_DATE")


def main(worktree: str, kind: str, *argv: str) -> int:
    view = GitView(Path(worktree))
    order = msgspec.json.decode(view.order.read_bytes(), type=Order)
    of_the_gate = ("GIT_EXEC_PATH", "GIT_CONFIG_PARAMETERS", "GIT_INDEX_FILE", "GIT_CEILING_DIRECTORIES")
    env = {name: value for name, value in os.environ.items() if name not in of_the_gate}
    env["PATH"] = env.get("PATH", os.defpath).replace(f"{view.folder / 'programs'}{os.pathsep}", "")
    outside = {name: value for name, value in env.items() if name not in _FOR_HOOKS}
    git_sync.sync(view, outside, refresh=True)
    hooks = Path(argv[0]).parent
    is_elsewhere = kind == "hook" and hooks.is_absolute() and not hooks.is_relative_to(view.common)
    confinement = describe(order, outside, env, view, [Mount(hooks.resolve(), hooks)] if is_elsewhere else [])
    command, command_env = command_for(confinement._replace(cwd=Path.cwd()), argv, f"git-{os.getpid()}")
    code = subprocess.run(command, env=command_env, check=False).returncode
    git_sync.sync(view, outside)
    return code


if __name__ == "__main__":
    try:
        sys.exit(main(*sys.argv[1:]))
    except (RefusedError, UnavailableError) as error:
        sys.exit(f"paneward: {error}")
