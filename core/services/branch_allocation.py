"""Where an issue belongs: to one live area, one branch and one worktree."""

import itertools
import os
import re
from collections.abc import Iterable, Sequence
from pathlib import Path

from paneward.core.adapters.git import repo_info
from paneward.core.adapters.git.repo import Git
from paneward.core.adapters.storage.lock import AreaLock
from paneward.core.adapters.storage.store import FileStore
from paneward.core.adapters.storage.workspace import Area
from paneward.core.model.batch import Batch
from paneward.core.model.errors import UserError
from paneward.core.model.issue import Issue, Status
from paneward.core.rules.lifecycle.prompts import fill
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
    config = area.config
    if not config.worktrees or not issues:
        return list(issues)
    has_origin = batch.has_remote_base and "origin" in await repo_info.remotes(git)
    taken = {
        name.lower()
        for name in await repo_info.taken_branches(git, branch_prefix(area), "origin" if has_origin else None)
    }
    taken |= {issue.branch.name.lower() for issue in batch.issues.values() if issue.branch.name}
    taken |= {issue.checkout.path.lower() for issue in batch.issues.values() if issue.checkout.path}
    placed = []
    for issue in issues:
        if (known := batch.issues.get(issue.id)) and known.task.source == issue.task.source:
            issue = inherit(issue, known)
        if issue.branch.name is None:
            name = re.sub(r"[^\w-]+", "-", issue.id).strip("-")[:80] or "task"
            slug = re.sub(r"[\W_]+", "-", issue.title.lower())[:40].strip("-") or name
            fields = {"area": area.name, "id": name, "slug": slug}
            stems = (
                fill(config.branch, fields),
                os.path.normpath(area.root / Path(fill(config.worktree_dir, fields)).expanduser()),
            )
            for count in itertools.count(1):
                branch, folder = (f"{stem}-{count}" if count > 1 else stem for stem in stems)
                if taken.isdisjoint((branch.lower(), folder.lower())) and not Path(folder).exists():
                    break
            taken |= {branch.lower(), folder.lower()}
            issue = issue.with_branch(name=branch).with_checkout(path=folder)
        placed.append(issue)
    return placed


def branch_prefix(area: Area) -> str:
    """The folder of branch names that all of the area's branches are in; "" if there is none."""
    start = fill(area.config.branch, {"area": area.name}).partition("{")[0]
    return start[: start.rfind("/") + 1]
