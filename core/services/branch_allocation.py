"""Where an issue belongs: to one live area, one branch and one worktree."""

import re
from collections.abc import Iterable, Sequence

from paneward.core.adapters.git import repo_info
from paneward.core.adapters.git.repo import Git
from paneward.core.adapters.lock import AreaLock
from paneward.core.adapters.store import FileStore
from paneward.core.adapters.workspace import Area
from paneward.core.model.batch import Batch
from paneward.core.model.errors import UserError
from paneward.core.model.issue import Issue, Status
from paneward.core.rules.scheduling.carry_over import inherit


def check_unclaimed(area: Area, issues: Iterable[Issue]) -> None:
    """Raise UserError if another live area already has one of these issues."""
    sources = {issue.task.source: issue for issue in issues if issue.task.source and not issue.is_final}
    for other in area.siblings():
        try:
            batch = FileStore(other).load()
        except UserError:  # That area's own commands say what is wrong with it.
            continue
        is_live = AreaLock(other).holder() is not None
        for issue in batch.tasks if batch else ():
            if issue.task.source in sources and not issue.is_final and (is_live or issue.status is Status.DISPATCHED):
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
    taken |= {issue.branch.name.lower() for issue in batch.issues.values() if issue.branch.name}
    placed = []
    for issue in issues:
        if (known := batch.issues.get(issue.id)) and known.task.source == issue.task.source:
            issue = inherit(issue, known)
        if issue.branch.name is None:
            name = stem = re.sub(r"[^\w-]+", "-", issue.id).strip("-")[:80] or "task"
            count = 1
            while (prefix + name).lower() in taken or (area.worktrees / name).exists():
                count += 1
                name = f"{stem}-{count}"
            taken.add((prefix + name).lower())
            issue = issue.with_branch(name=prefix + name).with_checkout(path=str(area.worktrees / name))
        placed.append(issue)
    return placed
