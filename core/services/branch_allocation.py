"""Where an issue belongs: to one live area, one branch and one worktree."""

import re
from collections.abc import Iterable, Sequence

from paneward.core.adapters.git import repo_info
from paneward.core.adapters.git.repo import Git
from paneward.core.adapters.lock import AreaLock
from paneward.core.adapters.store import Store
from paneward.core.adapters.workspace import Area
from paneward.core.model.batch import Batch
from paneward.core.model.errors import UserError
from paneward.core.model.issue import Issue, Status


def check_unclaimed(area: Area, issues: Iterable[Issue]) -> None:
    """An issue belongs to one live area."""
    sources = {issue.source: issue for issue in issues if issue.source and not issue.is_final}
    for other in area.siblings():
        try:
            batch = Store(other).load()
        except UserError:  # That area's own commands say what is wrong with it.
            continue
        is_live = AreaLock(other).holder() is not None
        for issue in batch.tasks if batch else ():
            if issue.source in sources and not issue.is_final and (is_live or issue.status is Status.DISPATCHED):
                raise UserError(
                    f"{issue.label} is already in the batch of the area {other.name}; "
                    f"leave it out, or run `paneward stop --area {other.name}`"
                )


async def place(area: Area, git: Git, batch: Batch, issues: Sequence[Issue]) -> list[Issue]:
    """Give each a branch and a worktree that hold nobody else's work."""
    if not area.config.worktrees or not issues:
        return list(issues)
    prefix = f"paneward/{area.name}/"
    has_origin = batch.uses_github and "origin" in await repo_info.remotes(git)
    taken = {name.lower() for name in await repo_info.taken_branches(git, prefix, "origin" if has_origin else None)}
    taken |= {issue.branch.lower() for issue in batch.issues.values() if issue.branch}
    placed = []
    for issue in issues:
        if (known := batch.issues.get(issue.id)) and known.source == issue.source:
            issue = inherit(issue, known)
        if issue.branch is None:
            name = stem = re.sub(r"[^\w-]+", "-", issue.id).strip("-")[:80] or "task"
            count = 1
            while (prefix + name).lower() in taken or (area.worktrees / name).exists():
                count += 1
                name = f"{stem}-{count}"
            taken.add((prefix + name).lower())
            issue = issue.but(branch=prefix + name, worktree=str(area.worktrees / name))
        placed.append(issue)
    return placed


def inherit(issue: Issue, earlier: Issue) -> Issue:
    """The same issue again goes on from its unmerged work."""
    if earlier.start is None or earlier.merged:
        return issue.but(endings=earlier.endings)
    kept = ("branch", "worktree", "start", "is_set_up", "holds", "endings")
    return issue.but(**{name: getattr(earlier, name) for name in kept})
