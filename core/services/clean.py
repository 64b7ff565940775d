"""Removing worktrees whose work is merged or empty."""

import asyncio
import secrets
from collections.abc import Callable, Mapping
from pathlib import Path

from paneward.core.adapters.agents.programs import AgentPrograms
from paneward.core.adapters.git import cleaning, repo_info
from paneward.core.adapters.git.checkouts import FreshCheckouts
from paneward.core.adapters.git.cleaning import Judgement
from paneward.core.adapters.git.repo import SLOW, Git
from paneward.core.adapters.git.sizes import size_of
from paneward.core.adapters.runners.choice import open_runner
from paneward.core.adapters.storage.lock import AreaLock, Holder
from paneward.core.adapters.storage.store import FileStore
from paneward.core.adapters.storage.workspace import Area
from paneward.core.model.assignment import Assignment
from paneward.core.model.errors import RefusedError
from paneward.core.model.merge_queue import QUEUE_CHECKOUT
from paneward.core.model.text import tail
from paneward.core.rules.cleaning import why_in_use
from paneward.core.services import rehearsal


async def sweep_worktrees(
    area: Area, env: Mapping[str, str], *, dry_run: bool, on_sweep: Callable[[Judgement, int], None] = lambda *_: None
) -> list[Judgement]:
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
        permits = asyncio.Semaphore(4)

        async def sweep(folder: Path, branch: str | None) -> Judgement:
            batch, work = owners.get(folder, (None, None))
            async with permits:
                try:
                    done = await cleaning.judge_worktree(git, folder, branch, batch, work)
                    now = current if is_alone else store.load()
                    if work and now and batch is current and isinstance(latest := now.get(work.id), Assignment):
                        done = done.but(goes=False, why=why, files=()) if (why := why_in_use(now, latest)) else done
                    done = done.but(size=await size_of(git, folder))
                    if done.goes and not dry_run:
                        await _tear_down(area, env, work)
                        await cleaning.remove(git, folder)
                except RefusedError as error:
                    done = Judgement(str(folder), branch, False, str(error))
            on_sweep(done, len(found))
            return done

        sweeps = await asyncio.gather(*(sweep(folder, branch) for folder, branch in found.items()))
        await cleaning.delete_branches(git, area, (done for done in sweeps if done.goes and not dry_run))
        return sweeps
    finally:
        lock.release()


async def _tear_down(area: Area, env: Mapping[str, str], work: Assignment | None) -> None:
    """An engine does this when a task ends. What is left to do here is of a batch that was stopped and put away."""
    if not (work and work.checkout.occupancy and work.checkout.path):
        return
    runner, hooks, token = open_runner(area, env), area.config.hooks, f"clean-{secrets.token_hex(4)}"
    if hooks.teardown:
        variables = AgentPrograms(area, env).environment(work)
        ran = await runner.run(token, hooks.teardown, Path(work.checkout.path), variables, hooks.timeout)
        runner.forget(token)
        if ran.failure:
            raise RefusedError(f"hooks.teardown {ran.failure}: {tail(ran.output, 1)}")
    if work.checkout.occupancy.setup:
        await runner.end(work.checkout.occupancy.setup)
