"""What a new worktree needs that git does not give it."""

import shutil
from functools import partial
from pathlib import Path

from paneward.core.adapters.files import write_atomically
from paneward.core.adapters.git import autocommit
from paneward.core.adapters.git.repo import SLOW, Git
from paneward.core.adapters.threads import in_thread
from paneward.core.model.issue import Issue


async def add_worktree(git: Git, folder: Path, start: str, branch: str | None = None) -> None:
    """Make a worktree on the branch, which begins at `start` if it is new. With no branch, it is detached there."""
    if branch is None:
        how = ["--detach", str(folder), start]
    elif await git.commit_of(f"refs/heads/{branch}"):
        how = [str(folder), branch]
    else:  # Tracking would write the config, whose lock parallel dispatches race for.
        how = ["--no-track", "-b", branch, str(folder), start]
    await git("worktree", "add", "--quiet", "--force", "--force", *how, timeout=SLOW)


async def seed(git: Git, tree: Git, issue: Issue, goal: str, seeds: Path) -> None:
    """A task file need not be committed, but its agent needs it. `seeds` keeps a copy, for the merge."""
    source, target = Path(issue.task.source), tree.folder / goal
    is_in_checkout = source == git.folder / goal
    if target.exists() and is_in_checkout and not await git("status", "--porcelain", "--", f":(literal){goal}"):
        return
    write_atomically(seeds / goal, data := source.read_bytes())
    target.parent.mkdir(parents=True, exist_ok=True)
    target.write_bytes(data)
    if goal in await tree.changes():
        await tree.on_paths("add", paths=[goal])
        await tree.on_paths("commit", "--quiet", "--no-verify", "-m", f"Add the task {issue.id}", paths=[goal])


async def copy(git: Git, tree: Git, patterns: tuple[str, ...]) -> str:
    """Returns a remark on what was not there."""
    await autocommit.before_making(tree, "copy")
    missing = []
    for pattern in patterns:
        exact = git.folder / pattern
        sources = [exact] if exact.exists() else list(git.folder.glob(pattern))
        missing += [pattern] * (not sources)
        for source in sources:
            name = source.relative_to(git.folder)
            if name.parts and name.parts[0] not in (".git", ".workspace"):
                await in_thread(partial(_copy, source, tree.folder / name))
    await autocommit.after_making(tree, "copy", "copy")
    return f"copy: there is no {', '.join(missing)} to copy" if missing else ""


def _copy(source: Path, target: Path) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    if source.is_file():
        shutil.copy2(source, target)
    else:
        shutil.copytree(source, target, symlinks=True, dirs_exist_ok=True)
