"""Removing worktrees whose work is merged or empty. Nothing else ever removes one."""

from collections.abc import Mapping
from pathlib import Path

from paneward.core.adapters.git import autocommit, commit_guards, repo_info
from paneward.core.adapters.git.repo import SLOW, Git
from paneward.core.adapters.store import Store
from paneward.core.adapters.workspace import Area
from paneward.core.model.batch import Batch
from paneward.core.model.durations import counted
from paneward.core.model.errors import RefusedError
from paneward.core.model.issue import Issue
from paneward.core.model.record import Record


class Sweep(Record, frozen=True):
    worktree: str
    branch: str | None
    goes: bool
    why: str
    files: tuple[str, ...] = ()
    """Ignored files, and those that `copy` or `setup` made, which go with it."""


async def sweep_worktrees(area: Area, env: Mapping[str, str], *, dry_run: bool) -> list[Sweep]:
    git, store = Git(area.folder, env), Store(area)
    await repo_info.check_repo(git)
    current = store.load()
    batches = [*store.archived(), *filter(None, [current])]
    owners = {Path(i.worktree).resolve(): (batch, i) for batch in batches for i in batch.issues.values() if i.worktree}
    sweeps = []
    for folder, branch in (await git.checkouts()).items():
        if folder.parent != area.worktrees.resolve():
            continue
        batch, issue = owners.get(folder, (None, None))
        try:
            in_use = current and batch is current and issue and _in_use(current, issue)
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


def _in_use(batch: Batch, issue: Issue) -> str | None:
    if not issue.is_final or issue.phase or issue.job or issue.endings:
        return f"{issue.label} is still {issue.phase or issue.status if not issue.is_final else 'in use'}"
    if (pull := batch.pull_of(issue)) and pull.is_open and not issue.merged:
        return f"PR #{pull.number} is open"
    waiting = (i for i in batch.tasks if not i.is_final and any(d.id == issue.id for d in i.depends_on))
    child = None if issue.merged else next(waiting, None)
    return f"{child.label} builds on it" if child else None


async def _judge(git: Git, folder: Path, branch: str | None, batch: Batch | None, issue: Issue | None) -> Sweep:
    def keep(why: str) -> Sweep:
        return Sweep(str(folder), branch, False, why)

    if not (folder / ".git").is_file():
        return keep("its folder is gone, or is no worktree any more; its branch stays")
    tree = git.at(folder)
    if changes := await autocommit.own_changes(tree):
        return keep(f"it has {counted(len(changes), 'uncommitted change')}, such as {next(iter(changes))}")
    if why := await commit_guards.lost_with_it(tree):
        return keep(why)
    tip = await tree("rev-parse", "HEAD")
    if branch and not (issue and issue.merged) and await commit_guards.has_stray_commits(tree):
        return keep("commits were made in it that are on no branch; see `git reflog` there")
    base = batch.base if batch else await repo_info.local_base(git, None)
    bases = [f"refs/heads/{base}", f"refs/remotes/{batch.remote if batch else 'origin'}/{base}"]
    if issue and issue.merged and await git.contains(issue.merged.head, tip):
        why = "merged"
    elif issue and tip == issue.start and not issue.holds:
        why = "empty"
    elif any([await git.contains(ref, tip) for ref in bases]):
        why = "merged"
    elif issue and tip == issue.start and await _is_kept_elsewhere(git, tip, branch):
        why = "empty"
    else:
        return keep(
            "it has commits after its merge" if issue and issue.merged else f"it has commits that are not in {base}"
        )
    listing = await tree("ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory")
    return Sweep(str(folder), branch, True, why, (*filter(None, listing.split("\0")), *await tree.changes()))


async def _is_kept_elsewhere(git: Git, tip: str, branch: str | None) -> bool:
    """It holds only its dependencies' commits, and their branches still have those."""
    return not await git(
        "rev-list", "--no-merges", "-1", tip, "--not", f"--exclude={branch}", "--branches", "--remotes"
    )
