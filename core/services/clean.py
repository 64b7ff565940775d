"""Removing worktrees whose work is merged or empty. Nothing else ever removes one."""

import asyncio
import re
import shutil
from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path

from paneward.core.adapters.git import repo_info
from paneward.core.adapters.git.checkouts import FreshCheckouts
from paneward.core.adapters.git.cleaning import read_facts
from paneward.core.adapters.git.repo import SLOW, Git
from paneward.core.adapters.storage.lock import AreaLock, Holder
from paneward.core.adapters.storage.store import FileStore
from paneward.core.adapters.storage.workspace import Area
from paneward.core.adapters.system.threads import in_thread
from paneward.core.model.assignment import Assignment
from paneward.core.model.batch import Batch
from paneward.core.model.errors import RefusedError
from paneward.core.model.issue import Issue
from paneward.core.model.merge_queue import QUEUE_CHECKOUT
from paneward.core.model.record import Record
from paneward.core.rules.cleaning import judge, why_in_use
from paneward.core.rules.lifecycle.prompts import fill
from paneward.core.services import rehearsal


class Sweep(Record, frozen=True):
    worktree: str
    branch: str | None
    goes: bool
    why: str
    files: tuple[str, ...] = ()
    """Ignored files, and those that `copy` or `setup` made, which go with it."""
    tip: str = ""


async def sweep_worktrees(
    area: Area, env: Mapping[str, str], *, dry_run: bool, on_sweep: Callable[[Sweep, int], None] = lambda *_: None
) -> list[Sweep]:
    """`on_sweep` is told of each worktree when it is done, and how many there are."""
    git, store, lock = Git(area.folder, env), FileStore(area), AreaLock(area)
    await repo_info.check_repo(git)
    # With the lock, no merge or reply can come between what git says and the deletion. A running engine has it.
    is_alone = dry_run or not area.home.exists() or lock.acquire(Holder(brief=True))
    try:
        current = store.load()
        batches = [*store.archived(), *filter(None, [current])]
        owners = {Path(w.checkout.path).resolve(): (b, w) for b in batches for w in b.assignments if w.checkout.path}
        found = {
            folder: branch
            for folder, branch in (await git.checkouts()).items()
            if folder.parent == area.worktrees.resolve() or folder in owners
        }
        checkouts = FreshCheckouts(area, git)
        for name in checkouts.names() if is_alone and not dry_run else ():  # Left by a killed engine.
            if not name.startswith(rehearsal.PREFIX):
                await checkouts.remove(name)
        own = area.worktrees.resolve() / QUEUE_CHECKOUT  # Where 0.2.0 kept the queue's.
        if found.pop(own, "") is None and is_alone and not dry_run:
            await git.attempt("worktree", "remove", "--force", str(own), timeout=SLOW)
        permits, tips = asyncio.Semaphore(4), dict[str, str]()

        async def sweep(folder: Path, branch: str | None) -> Sweep:
            batch, work = owners.get(folder, (None, None))
            async with permits:
                try:
                    done = await _judge(git, folder, branch, batch, work)
                    now = current if is_alone else store.load()
                    if work and now and batch is current and isinstance(latest := now.get(work.id), Assignment):
                        done = done.but(goes=False, why=why, files=()) if (why := why_in_use(now, latest)) else done
                    if done.goes and not dry_run:
                        await _remove(git, folder)
                        tips.update({branch: done.tip} if branch and _is_ours(area, branch) else {})
                except RefusedError as error:
                    done = Sweep(str(folder), branch, False, str(error))
            on_sweep(done, len(found))
            return done

        sweeps = await asyncio.gather(*(sweep(folder, branch) for folder, branch in found.items()))
        if tips:  # Each only if it is still the commit that was judged.
            await git(
                "update-ref", "--stdin", stdin="".join(f"delete refs/heads/{b} {t}\n" for b, t in tips.items()).encode()
            )
        return sweeps
    finally:
        lock.release()


async def _remove(git: Git, folder: Path) -> None:
    """As `git worktree remove`, which reads every other worktree each time."""
    private = git.at(folder).private
    if (private / "locked").exists():
        raise RefusedError("it is locked; `git worktree unlock` lets it go")
    for path in (folder, private):
        await in_thread(partial(shutil.rmtree, path))


async def _judge(git: Git, folder: Path, branch: str | None, batch: Batch | None, work: Assignment | None) -> Sweep:
    base = batch.base if batch else await repo_info.local_base(git, None)
    bases = [f"refs/heads/{base}", f"refs/remotes/{batch.remote if batch else 'origin'}/{base}"]
    # Only GitHub's word on a merge is taken, since it keeps a pull request's commits. A local one can be undone.
    tree, merged = git.at(folder), work.merged if isinstance(work, Issue) and work.branch.pull else None
    facts = await read_facts(tree, branch, bases, merged.head if merged else None)
    goes, why = judge(facts, work, base)
    if not (goes and facts):
        return Sweep(str(folder), branch, False, why)
    listing = await tree("status", "--porcelain", "-z", "--no-renames", "--ignored", "--untracked-files=normal")
    return Sweep(str(folder), branch, True, why, tuple(entry[3:] for entry in listing.split("\0") if entry), facts.tip)


def _is_ours(area: Area, branch: str) -> bool:
    """Whether paneward named the branch. One that an agent or a person made stays."""
    pattern = re.sub(r"\\\{(?:id|slug)\\\}", r"[\\w-]+", re.escape(fill(area.config.branch, {"area": area.name})))
    return branch.startswith(f"paneward/{area.name}/") or re.fullmatch(rf"{pattern}(?:-\d+)?", branch) is not None
