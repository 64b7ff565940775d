"""paneward's own git calls in a confined worktree.

They run outside, on the real repository, with the user's keys. The two ways in which git would run an agent's code
lead back into the runner: hooks, and the git that it starts in a nested repository, whose config the agent can write.
"""

import os
import shlex
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Protocol

from paneward.core.adapters.git.confined import git_sync
from paneward.core.adapters.git.confined.git_view import GitView
from paneward.core.adapters.system import processes
from paneward.core.adapters.system.processes import Finished
from paneward.core.adapters.system.threads import in_thread

HOOKS = (
    *("pre-commit", "prepare-commit-msg", "commit-msg", "post-commit", "pre-merge-commit", "post-merge"),
    *("pre-rebase", "post-rewrite", "post-checkout", "pre-push", "reference-transaction", "post-index-change"),
)
_THROUGH_RUNNER = (sys.executable, "-P", "-m", "paneward.core.adapters.runners.git_inside")
_HOOK = """\
#!/bin/sh
unset GIT_CONFIG_PARAMETERS
folder=$({git} config --path core.hooksPath) || folder={hooks}
[ -x "$folder/${{0##*/}}" ] || exit 0
exec {inside} hook "$folder/${{0##*/}}" "$@"
"""
_GIT = """\
#!/bin/sh
case $(pwd -P)/ in {worktree}/*)
    [ -z "$GIT_DIR" ] || [ "$GIT_DIR" -ef {private} ] || exec {inside} git git "$@"
esac
exec {git} "$@"
"""


class Encloser(Protocol):
    """What git needs of a runner."""

    @property
    def confines(self) -> bool: ...

    async def enclose(self, worktree: Path) -> None: ...

    def git_options(self, folder: Path, words: Sequence[str]) -> list[str]: ...


async def run(
    words: Sequence[str], folder: Path, env: Mapping[str, str], timeout: float, stdin: bytes, runner: Encloser | None
) -> Finished:
    """Run git. If the runner confines, no hook runs outside a confined worktree: merged work may have changed it."""
    view = GitView.around(folder)
    if view is None:
        options = runner.git_options(folder, words) if runner else []
        if runner and runner.confines:
            options += _hooks_in(os.devnull, words)
        return await processes.run(["git", *options, *words], cwd=folder, env=env, timeout=timeout, stdin=stdin)
    if folder.resolve() != view.worktree or "submodule" in words[:1] or ("submodule" in words and words[0] == "-c"):
        command = [*_THROUGH_RUNNER, str(view.worktree), "git", "git", *words]
        return await processes.run(command, cwd=folder, env=env, timeout=timeout, stdin=stdin)
    await catch_up(view, env)
    command = ["git", *_hooks_in(str(view.folder / "hooks"), words), *words]
    gated = {**env, "GIT_EXEC_PATH": str(view.folder / "programs")}
    done = await processes.run(command, cwd=folder, env=gated, timeout=timeout, stdin=stdin)
    await catch_up(view, env)
    return done


def _hooks_in(folder: str, words: Sequence[str]) -> list[str]:
    options = ["-c", "core.fsmonitor=false"]
    if words[0] not in ("config", "rev-parse"):  # These may be asking where the real hooks are.
        options += ["-c", f"core.hooksPath={folder}"]
    return options


async def catch_up(view: GitView, env: Mapping[str, str]) -> None:
    if git_sync.is_stale(view):
        await in_thread(lambda: git_sync.sync(view, env))


def install(view: GitView, env: Mapping[str, str]) -> None:
    """Write the scripts that stand in for the hooks and for git, which looks for itself in GIT_EXEC_PATH."""
    programs = Path(os.fsdecode(view.git(env, "--exec-path")).removesuffix("\n"))
    places = {"git": programs / "git", "hooks": view.common / "hooks", "private": view.private}
    fields = {name: shlex.quote(str(path)) for name, path in (places | {"worktree": view.worktree}).items()}
    fields["inside"] = shlex.join([*_THROUGH_RUNNER, str(view.worktree)])
    scripts = {"hook": _HOOK, "programs/git": _GIT}
    links = {f"hooks/{name}": view.folder / "hook" for name in HOOKS}
    # Most of git's programs are only other names for git itself.
    links |= {f"programs/{path.name}": path for path in programs.glob("git-*") if not path.samefile(programs / "git")}
    for name in ("hooks", "programs"):
        (view.folder / name).mkdir(exist_ok=True)
    for name, text in scripts.items():
        (view.folder / name).write_bytes(os.fsencode(text.format(**fields)))
        (view.folder / name).chmod(0o700)
    for name, target in links.items():
        (view.folder / name).unlink(missing_ok=True)
        (view.folder / name).symlink_to(target)
