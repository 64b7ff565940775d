"""Finding commits that a branch would bring back, after they were taken off the base or a dependency's branch."""

from typing import NamedTuple

from paneward.core.adapters.git.repo import Git
from paneward.core.model.batch import Batch
from paneward.core.model.issue import Issue
from paneward.core.model.merge_queue import Dropped
from paneward.core.model.text import one_line


class _Commit(NamedTuple):
    id: str
    authorship: str
    """Its time, author and subject, which a rebase keeps."""


async def find(git: Git, batch: Batch, issue: Issue, head: str, base: str, former: set[str]) -> Dropped | None:
    """`former` are the commits that the base has stood on. The result has the newest first."""
    start = issue.checkout.base or base
    own = await _outside(git, base, head, start)
    gone = set[str]()
    if any(commit.id == start for commit in own):
        gone = {commit.authorship for commit in await _outside(git, base, start)}
        own = await _outside(git, base, head)
    parents = {
        mark.commit: name
        for name, mark in issue.branch.merged_parent_heads.items()
        if not mark.is_merged and any(commit.id == mark.commit for commit in own)
        if await _has_lost(git, batch.issues.get(name), mark.commit)
    }
    # A head that the base once stood on is a merge that was undone, which a person may ask for again.
    ids = [c.id for c in own if c.id in parents or (c.id != head and (c.id in former or c.authorship in gone))]
    if not ids or (not parents and await _were_rebased(git, base, ids)):
        return None
    subject = await git("log", "-1", "--no-show-signature", "--format=%s", ids[0])
    return Dropped(tuple(ids), one_line(subject, 80), parents.get(ids[0]))


async def _were_rebased(git: Git, base: str, commits: list[str]) -> bool:
    """Whether the base has a twin of each, as after `git pull --rebase`, and has not undone them since."""
    lacking = await git("rev-list", "--cherry-pick", "--right-only", "--no-merges", f"{base}...{commits[0]}")
    if lacking or (await git("rev-list", *commits, f"^{base}", f"^{commits[0]}")):
        return False
    return await git.merged_tree(base, commits[0]) == (await git("rev-parse", f"{base}^{{tree}}"), ())


async def _outside(git: Git, base: str, *tips: str) -> list[_Commit]:
    options = ("--topo-order", "--ignore-missing", "--no-commit-header", "--format=%H %at %ae %s")
    listing = await git("rev-list", *options, *tips, f"^{base}")
    return [_Commit(*line.split(" ", 1)) for line in listing.split("\n") if line]


async def _has_lost(git: Git, parent: Issue | None, commit: str) -> bool:
    """Whether a dependency's branch was rewritten. Its flags then no longer speak for that commit."""
    head = parent and (parent.merged.head if parent.merged else parent.branch.head)
    return bool(head and (await git.attempt("merge-base", "--is-ancestor", commit, head)).code == 1)
