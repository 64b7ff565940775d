"""Moving the local base forward, with the user's uncommitted edits left as they are."""

import contextlib
from collections.abc import Iterator, Sequence
from pathlib import Path

from paneward.core.adapters.git.repo import SLOW, Git, complaint
from paneward.core.model.errors import RefusedError, UnavailableError
from paneward.core.model.outcomes import Refusal


async def land(git: Git, base: str, old: str, new: str, seeds: Sequence[Path]) -> bool | Refusal:
    """Move the base from `old` to `new`; False if it is no longer at `old`. `seeds` hold uncommitted task files."""
    now = await git("rev-parse", f"refs/heads/{base}")
    if now != old:
        return await git.contains(now, new)  # It got through before a crash.
    folder = next((path for path, branch in (await git.checkouts()).items() if branch == base and path.exists()), None)
    if folder is None:
        # Unlike update-ref, this refuses during a rebase, which has the branch detached but will write it.
        done = await git.attempt(
            "push", "--quiet", "--no-verify", f"--force-with-lease={base}:{old}", ".", f"{new}:refs/heads/{base}"
        )
        if "checked out" in done.err:
            return Refusal(f"not merged: a rebase of {base} is under way; finish it, then retry")
        if done.code:
            raise RefusedError(f"git push: {complaint(done)}")
        return True
    checkout = git.at(folder)
    touched = set((await git("diff", "--name-only", "--no-renames", "-z", old, new)).split("\0"))
    with _seeds_aside(seeds, folder, touched):
        words = ("merge", "--quiet", "--ff-only", "--no-autostash", "--no-overwrite-ignore", "--no-squash", new)
        done = await checkout.attempt(*words, timeout=SLOW)
    if done.code == 0:
        return True
    if await git("rev-parse", f"refs/heads/{base}") != old:
        return False
    if "index.lock" in done.err:
        raise UnavailableError(f"{base} was busy")
    added = (await git("diff", "--name-only", "--no-renames", "--diff-filter=A", "-z", old, new)).split("\0")
    ignored = {name for name in added if name and (folder / name).is_file()}
    if in_the_way := sorted(touched.intersection(await checkout.changes()) | ignored):
        names = ", ".join(in_the_way[:5])
        reason = (
            f"not merged: your uncommitted changes to {names} are in the way; commit, stash or move them, then retry"
        )
        return Refusal(reason, tuple(in_the_way))
    return Refusal(f"not merged, so as to leave {folder} as it is: {complaint(done)}")


@contextlib.contextmanager
def _seeds_aside(seeds: Sequence[Path], checkout: Path, touched: set[str]) -> Iterator[None]:
    """Remove unchanged task files for the merge: git will not replace an uncommitted file, even by its next version."""
    removed = {}
    for name, seed in ((str(path.relative_to(top)), path) for top in seeds for path in top.rglob("*")):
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
