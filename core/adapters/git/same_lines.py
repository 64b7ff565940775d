"""Whether a task's own work is still the lines that were approved."""

from paneward.core.adapters.git.repo import SLOW, Git
from paneward.core.model.delivery import Approval
from paneward.core.model.errors import RefusedError

_DIFF = ("diff-tree", "--patch", "--unified=0", "--no-renames", "--no-textconv", "--no-ext-diff", "--full-index")


async def has_same_lines(git: Git, approval: Approval, own_base: str, head: str) -> bool:
    """Whether `head` is the approved work, carried over to `own_base`.

    A file that merges cleanly must be exactly what the merge gives. In one that conflicts, the task must add and remove
    the same lines in the same order as before; only their context may differ.
    """
    if approval.own_base is None:
        return False
    try:
        # Merging brings along all of the approved head's history, so none of that may have left the base.
        if not await _only_adds_to(git, approval.own_base, own_base):
            return False
        expected, conflicts = await git.merged_tree(approval.head, own_base)
        listing = await git("diff-tree", "-r", "-z", "--name-only", "--no-renames", expected, head)
        if not set(listing.split("\0")) <= {"", *conflicts}:
            return False
        for path in conflicts:
            before = await _own_lines(git, approval.own_base, approval.head, path)
            if before != await _own_lines(git, own_base, head, path):
                return False
    except RefusedError:  # The approved commit is gone.
        return False
    return True


async def _only_adds_to(git: Git, old: str, new: str) -> bool:
    """Either may be a merge that paneward made only to compare with, which nothing descends from."""
    return not await git("rev-list", "--no-merges", "-1", old, f"^{new}")


async def _own_lines(git: Git, own_base: str, head: str, path: str) -> tuple[list[str], ...]:
    """A file's removed lines, its added lines, and what else changed. Where a blank line falls is git's own choice."""
    rows = (await git(*_DIFF, own_base, head, "--", f":(literal){path}", timeout=SLOW)).split("\n")
    start = next((index for index, row in enumerate(rows) if row.startswith("@@")), None)
    if start is None:  # A binary file is known only by its ids, which the header has.
        return (rows,)
    header = [row for row in rows[:start] if not row.startswith("index ")]
    sides = ([row for row in rows[start:] if row.startswith(sign) and row[1:].strip("\r")] for sign in "-+")
    return header, *sides
