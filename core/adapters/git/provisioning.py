"""What a new worktree needs that git does not give it."""

import asyncio
import os
import shutil
from functools import partial
from pathlib import Path

from paneward.core.adapters.git import autocommit, submodules
from paneward.core.adapters.git.repo import SLOW, Git, complaint
from paneward.core.adapters.system.threads import in_thread
from paneward.core.model.errors import RefusedError, UnavailableError


async def add_worktree(git: Git, folder: Path, start: str, branch: str | None = None) -> str:
    """Make a worktree, and return what `_complete` says. A new branch begins at `start`; with none, it is detached."""
    for pause in (0.05, 0.2, 0.5, None):
        try:
            await _add(git, folder, start, branch)
            break
        except RefusedError:  # git reads every other worktree, and fails on one that is just being made.
            if pause is None:
                raise
            await asyncio.sleep(pause)
    tree = git.at(folder)
    hooks = Path(await tree("rev-parse", "--git-path", "hooks"))
    remark = await _complete(git, tree, hooks)
    if git.runner and git.runner.confines:
        await git.runner.enclose(folder)
    if os.access(folder / hooks / "post-checkout", os.X_OK):
        await _run_checkout_hook(tree)
    return remark


async def _add(git: Git, folder: Path, start: str, branch: str | None) -> None:
    if branch is None:
        how = ["--detach", str(folder), start]
    elif await git.commit_of(f"refs/heads/{branch}"):
        how = [str(folder), branch]
    else:  # Tracking would write the config, whose lock parallel dispatches race for.
        how = ["--no-track", "-b", branch, str(folder), start]
    # The hook is held back until the worktree is whole, and until it can run through the runner.
    no_hook = ("-c", f"core.hooksPath={os.devnull}")
    await git(*no_hook, "worktree", "add", "--quiet", "--force", "--force", *how, timeout=SLOW)


async def _run_checkout_hook(tree: Git) -> None:
    head = await tree("rev-parse", "HEAD")
    try:
        done = await tree.attempt("hook", "run", "post-checkout", "--", "0" * len(head), head, "1", timeout=SLOW)
    except UnavailableError:
        raise RefusedError("git's post-checkout hook did not end") from None
    if done.code:
        raise RefusedError(f"git's post-checkout hook failed: {complaint(done) or 'it said nothing'}")


async def _complete(git: Git, tree: Git, hooks: Path) -> str:
    """Give a checkout its submodules, and git's hooks if they live in an ignored folder. Returns a remark, or ""."""
    is_inside = not hooks.is_absolute() and ".." not in hooks.parts and hooks.parts[:1] != (".git",)
    if is_inside and (git.folder / hooks).is_dir() and not (tree.folder / hooks).exists():
        await copy(git, tree, (str(hooks),))
    return await submodules.check_out(tree, git.folder)


async def copy(git: Git, tree: Git, patterns: tuple[str, ...]) -> str:
    """Copy the user's ignored files into the worktree. Returns a remark on what was not there."""
    await autocommit.note_files_before(tree, "copy")
    missing = []
    for pattern in patterns:
        exact = git.folder / pattern
        sources = [exact] if exact.exists() else list(git.folder.glob(pattern))
        if not sources:
            missing.append(pattern)
        for source in sources:
            name = source.relative_to(git.folder)
            if name.parts and name.parts[0] not in (".git", ".workspace"):
                refuse_links(tree, tree.folder / name)
                await in_thread(partial(_copy, source, tree.folder / name))
    await autocommit.note_files_made(tree, "copy", "copy")
    return f"copy: there is no {', '.join(missing)} to copy" if missing else ""


def refuse_links(tree: Git, target: Path) -> None:
    """A link that an agent committed would have paneward write outside the worktree."""
    targets = (target, *target.rglob("*")) if tree.runner and tree.runner.confines else ()
    if link := next((path for path in targets if not tree.holds(path)), None):
        raise RefusedError(f"{link} leads out of the worktree, so nothing is copied there; remove that link")


def _copy(source: Path, target: Path) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    if source.is_file():
        shutil.copy2(source, target)
    else:
        shutil.copytree(source, target, symlinks=True, dirs_exist_ok=True)
