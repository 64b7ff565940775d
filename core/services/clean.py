"""Removing worktrees whose work is merged or empty. Nothing else ever removes one."""

from collections.abc import Mapping
from pathlib import Path

from paneward.core.adapters.git import repo_info
from paneward.core.adapters.git.cleaning import read_facts
from paneward.core.adapters.git.repo import SLOW, Git
from paneward.core.adapters.store import FileStore
from paneward.core.adapters.workspace import Area
from paneward.core.model.assignment import Assignment
from paneward.core.model.batch import Batch
from paneward.core.model.errors import RefusedError
from paneward.core.model.issue import Issue
from paneward.core.model.record import Record
from paneward.core.rules.cleaning import judge, why_in_use


class Sweep(Record, frozen=True):
    worktree: str
    branch: str | None
    goes: bool
    why: str
    files: tuple[str, ...] = ()
    """Ignored files, and those that `copy` or `setup` made, which go with it."""


async def sweep_worktrees(area: Area, env: Mapping[str, str], *, dry_run: bool) -> list[Sweep]:
    git, store = Git(area.folder, env), FileStore(area)
    await repo_info.check_repo(git)
    current = store.load()
    batches = [*store.archived(), *filter(None, [current])]
    owners = {
        Path(i.checkout.path).resolve(): (batch, i) for batch in batches for i in batch.assignments if i.checkout.path
    }
    sweeps = []
    for folder, branch in (await git.checkouts()).items():
        if folder.parent != area.worktrees.resolve():
            continue
        batch, issue = owners.get(folder, (None, None))
        try:
            in_use = current and batch is current and issue and why_in_use(current, issue)
            sweep = (
                Sweep(str(folder), branch, False, in_use) if in_use else await _judge(git, folder, branch, batch, issue)
            )
            if sweep.goes and not dry_run:
                await git("worktree", "remove", "--force", str(folder), timeout=SLOW)
                if branch and branch.startswith(f"paneward/{area.name}/"):
                    await git("branch", "--delete", "--force", branch)
        except RefusedError as error:
            sweep = Sweep(str(folder), branch, False, str(error))
        sweeps.append(sweep)
    return sweeps


async def _judge(git: Git, folder: Path, branch: str | None, batch: Batch | None, work: Assignment | None) -> Sweep:
    base = batch.base if batch else await repo_info.local_base(git, None)
    bases = [f"refs/heads/{base}", f"refs/remotes/{batch.remote if batch else 'origin'}/{base}"]
    tree, merged = git.at(folder), work.branch.merged if isinstance(work, Issue) and work.branch.pull else None
    goes, why = judge(await read_facts(tree, branch, bases, merged.head if merged else None), work, base)
    if not goes:
        return Sweep(str(folder), branch, False, why)
    listing = await tree("ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory")
    return Sweep(str(folder), branch, True, why, (*filter(None, listing.split("\0")), *await tree.changes()))
