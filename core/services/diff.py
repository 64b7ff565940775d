"""The git command that shows an issue's own work."""

import asyncio
from collections.abc import Mapping
from pathlib import Path

from paneward.core.adapters.git import autocommit, own_work, repo_info
from paneward.core.adapters.git.repo import Git
from paneward.core.adapters.storage.workspace import Area
from paneward.core.model.errors import UserError
from paneward.core.model.issue import Issue, Status
from paneward.core.model.pull_request import PullRequest
from paneward.core.rules.merging.readiness import unread_commits
from paneward.core.rules.preconditions import find
from paneward.core.services import client, current_batch


def diff_command(area: Area, env: Mapping[str, str], subject: str) -> tuple[Path, list[str]]:
    """The folder to run it in, and its words. git itself then brings the user's pager and colours."""
    batch = current_batch.with_git(area, env, client.load(area))
    target = find(batch, subject)
    issue = batch.issue_of(target) if isinstance(target, PullRequest) else target
    if not isinstance(issue, Issue):
        raise UserError(f"{subject} is no issue of this batch; `paneward status` lists them")
    if issue.checkout.start is None:
        raise UserError(f"{issue.label} has no work yet: it has no worktree")
    branch, worktree = issue.branch, Path(issue.checkout.path or "")
    if (unread := unread_commits(batch, issue)) and (pull := batch.pull_of(issue)) and pull.facts:
        raise UserError(f"{unread}, so its diff here would mislead; read it at {pull.facts.url}")
    if issue.status is Status.COMPLETED and branch.own_base and branch.head and not issue.phase:
        return area.folder, ["git", "diff", branch.own_base, branch.head, "--"]
    git = Git(area.folder, {**repo_info.STAND_IN, **env})

    async def ends() -> tuple[str, str]:
        is_there = (worktree / ".git").is_file()
        head = await (
            git.at(worktree)("rev-parse", "HEAD") if is_there else git("rev-parse", f"refs/heads/{branch.name}")
        )
        return await own_work.own_base(git, issue, head, batch.base_ref), await autocommit.content(
            git.at(worktree)
        ) if is_there else head

    return area.folder, ["git", "diff", *asyncio.run(ends()), "--"]
