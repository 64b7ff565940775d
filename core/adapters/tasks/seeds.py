"""Putting a task's own file or folder into its worktree."""

import os
from collections.abc import Iterable
from pathlib import Path

from paneward.core.adapters.git.provisioning import refuse_links
from paneward.core.adapters.git.repo import Git
from paneward.core.adapters.storage.workspace import Area
from paneward.core.adapters.system.files import write_atomically
from paneward.core.adapters.tasks.entries import list_in
from paneward.core.adapters.tasks.goals import GoalFiles
from paneward.core.adapters.tasks.places import feature_of
from paneward.core.model.issue import Issue


async def bring_task(area: Area, git: Git, tree: Git, issue: Issue, is_new: bool) -> None:
    """Give the worktree the files in which the agent marks its progress. `is_new`: it was only just made."""
    goal, seeds = GoalFiles(area).own_file(issue), area.seeds(issue.id)
    if goal and (issue.checkout.start is None or (is_new and not (tree.folder / goal).exists())):
        await _seed(git, tree, issue, goal, seeds)
    elif goal and feature_of(issue) and not (issue.is_final or (tree.private / "MERGE_HEAD").exists()):
        await _refresh_feature(tree, issue, goal, seeds)


async def _seed(git: Git, tree: Git, issue: Issue, goal: str, seeds: Path) -> None:
    """Commit a task's file or folder on its branch, if the user has not. `seeds` keeps a copy, for the merge."""
    source, target = Path(issue.task.source), tree.folder / goal
    is_in_checkout = source == git.folder / goal
    status = ("status", "--porcelain", "--untracked-files=all", "--", f":(literal){goal}")
    if target.exists() and is_in_checkout and not await git(*status):
        return
    if feature_of(issue):
        files = {str(goal / path.relative_to(source)): path for path in source.rglob("*") if path.is_file()}
    else:  # `git clean` may have removed the task file since the plan was made.
        files = {goal: source if source.exists() else seeds.parent / "issue.md"}
    for name, path in files.items():
        write_atomically(seeds / name, data := path.read_bytes())
        refuse_links(tree, tree.folder / name)
        (tree.folder / name).parent.mkdir(parents=True, exist_ok=True)
        (tree.folder / name).write_bytes(data)
    await _commit(tree, files, f"Add the task {issue.id}")


async def _refresh_feature(tree: Git, issue: Issue, goal: str, seeds: Path) -> None:
    """Bring the files of a feature that the user has changed into a worktree that is used again.

    The list of boxes holds the agent's ticks, so it stays; the prompt has the user's.
    """
    source = Path(issue.task.source)
    for path in [path for path in source.rglob("*") if path.is_file() and path != list_in(source)]:
        name, data = str(goal / path.relative_to(source)), path.read_bytes()
        began = os.fsencode((await tree.attempt("cat-file", "blob", f"{issue.checkout.start}:{name}")).out)
        if data == ((seeds / name).read_bytes() if (seeds / name).exists() else began):
            continue
        refuse_links(tree, tree.folder / name)
        await _commit(tree, [name], f"Keep the agent's edit of {name}")
        (tree.folder / name).parent.mkdir(parents=True, exist_ok=True)
        (tree.folder / name).write_bytes(data)
        await _commit(tree, [name], f"Update the task {issue.id}")
        write_atomically(seeds / name, data)


async def _commit(tree: Git, names: Iterable[str], message: str) -> None:
    changed = sorted((await tree.changes()).keys() & names)
    await tree.on_paths("add", "--sparse", paths=changed)
    await tree.on_paths("commit", "--quiet", "--no-verify", "-m", message, paths=changed)
