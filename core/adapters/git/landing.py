"""Merging a task's branch into the local base, with the user's checkout left as it is."""

import contextlib
from collections.abc import Iterator
from pathlib import Path

from paneward.core.adapters.git.repo import SLOW, Git, complaint
from paneward.core.model.errors import RefusedError, UnavailableError
from paneward.core.model.issue import Merged
from paneward.core.model.outcomes import Conflict, Refusal


async def land(git: Git, head: str, base: str, message: str, seeds: Path) -> Merged | Conflict | Refusal:
    """`seeds` holds the user's uncommitted task file, as it was committed on the branch."""
    old = await git("rev-parse", f"refs/heads/{base}")
    if await git.contains(old, head):
        return Merged(head, old)
    done = await git.attempt(
        "merge-tree", "--write-tree", "--name-only", "--no-messages", "-z", old, head, timeout=SLOW
    )
    tree, *conflicts = done.out.rstrip("\0").split("\0")
    if done.code == 1 and tree:
        return Conflict(tuple(conflicts))
    if done.code:
        raise RefusedError(f"git merge-tree: {complaint(done)}")
    new = await git("commit-tree", tree, "-p", old, "-p", head, stdin=message.encode())
    folder = next((path for path, branch in (await git.checkouts()).items() if branch == base and path.exists()), None)
    if folder is None:
        # Unlike update-ref, this refuses during a rebase, which has the branch detached but will write it.
        done = await git.attempt("push", "--quiet", "--no-verify", ".", f"{new}:refs/heads/{base}")
        if "checked out" in done.err:
            return Refusal(f"not merged: a rebase of {base} is under way; finish it, then retry")
        if done.code:
            raise RefusedError(f"git push: {complaint(done)}")
        return Merged(head, new)
    checkout = git.at(folder)
    touched = set((await git("diff", "--name-only", "--no-renames", "-z", old, new)).split("\0"))
    with _seeds_aside(seeds, folder, touched):
        words = ("merge", "--quiet", "--ff-only", "--no-autostash", "--no-overwrite-ignore", "--no-squash", new)
        done = await checkout.attempt(*words, timeout=SLOW)
    if done.code == 0:
        return Merged(head, new)
    if await git("rev-parse", f"refs/heads/{base}") != old or "index.lock" in done.err:
        raise UnavailableError(f"{base} was busy")
    if in_the_way := sorted(touched.intersection(await checkout.changes())):
        names = ", ".join(in_the_way[:5])
        return Refusal(
            f"not merged: your uncommitted changes to {names} are in the way; commit or stash them, then retry"
        )
    return Refusal(f"not merged, so as to leave {folder} as it is: {complaint(done)}")


@contextlib.contextmanager
def _seeds_aside(seeds: Path, checkout: Path, touched: set[str]) -> Iterator[None]:
    """git will not replace an uncommitted file, even by its own next version. If it is unchanged, nothing is lost."""
    removed = {}
    for seed in seeds.rglob("*"):
        name = str(seed.relative_to(seeds))
        target = checkout / name
        if name in touched and seed.is_file() and target.is_file() and target.read_bytes() == seed.read_bytes():
            removed[target] = seed.read_bytes()
            target.unlink()
    try:
        yield
    finally:
        for target, data in removed.items():
            if not target.exists():
                target.write_bytes(data)
