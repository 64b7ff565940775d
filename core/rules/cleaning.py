"""What `clean` may delete: only a worktree whose every commit and edit is kept somewhere else."""

from paneward.core.model.assignment import Assignment
from paneward.core.model.batch import Batch
from paneward.core.model.durations import counted
from paneward.core.model.issue import Branch, Issue
from paneward.core.model.record import Record


class WorktreeFacts(Record, frozen=True):
    """What git says of one worktree."""

    tip: str
    changes: tuple[str, ...] = ()
    """Uncommitted, and not made by `copy`, `setup` or a check."""
    unpushed_submodule: str | None = None
    has_stray_commits: bool = False
    """Commits were made in it that are on no branch."""
    has_private_stash: bool = False
    is_in_base: bool = False
    is_squashed: bool = False
    """The base lacks its commits, but has all that they change."""
    is_in_merged_head: bool = False
    """Its tip is part of the head that was recorded as merged."""
    is_kept_elsewhere: bool = False
    """Other branches have all its commits."""


def why_in_use(batch: Batch, work: Assignment) -> str | None:
    if isinstance(work, Issue) and not work.is_final:
        return f"{work.label} is still {work.phase or work.status}"
    if work.is_in_use:
        return f"{work.label} still has work under way; `paneward` goes on with it"
    if not isinstance(work, Issue) or work.merged:
        return None
    if (pull := batch.pull_of(work)) and pull.is_open:
        return f"PR #{pull.number} is open"
    children = (i for i in batch.tasks if not i.is_final and any(d.id == work.id for d in i.task.depends_on))
    return next((f"{child.label} builds on it" for child in children), None)


def judge(facts: WorktreeFacts | None, work: Assignment | None, base: str) -> tuple[bool, str]:
    """Whether it may go, and why or why not. `facts` is None for a folder that is no worktree any more."""
    if facts is None:
        return False, "its folder is gone, or is no worktree any more; its branch stays"
    branch = work.branch if isinstance(work, Issue) else Branch()
    merged = work.merged if isinstance(work, Issue) else None
    is_at_start = work is not None and facts.tip == work.checkout.start
    if facts.changes:
        return False, f"it has {counted(len(facts.changes), 'uncommitted change')}, such as {facts.changes[0]}"
    if facts.unpushed_submodule:
        return False, f"the repository in {facts.unpushed_submodule} has commits that were never pushed"
    if facts.has_private_stash:
        return False, "its confined agent left a stash, which would go with it"
    if facts.has_stray_commits and not merged:
        return False, "commits were made in it that are on no branch; see `git reflog` there"
    if facts.is_in_merged_head:
        return True, "merged"
    if is_at_start and not branch.merged_parent_heads:
        return True, "empty"
    if facts.is_in_base or (facts.is_squashed and facts.tip == branch.head and not branch.unchanged):
        return True, "merged"
    if is_at_start and facts.is_kept_elsewhere:
        return True, "empty"
    if merged and facts.tip != merged.head:
        return False, "it has commits after its merge"
    return False, f"it has commits that are not in {base}"
