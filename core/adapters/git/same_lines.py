"""Whether a task's own work is still the lines that were approved."""

import re

from paneward.core.adapters.git.repo import SLOW, Git
from paneward.core.model.delivery import Approval
from paneward.core.model.errors import RefusedError

_DIFF = ("diff-tree", "--patch", "--unified=0", "--no-renames", "--no-textconv", "--no-ext-diff", "--full-index")
_CONFLICT = re.compile(r"\n<{7,} .*?\n>{7,} [^\n]*\n", re.DOTALL)


async def has_same_lines(git: Git, approval: Approval, own_base: str, head: str) -> bool:
    """Whether `head` is the approved work, carried over to `own_base`.

    A file that merges cleanly must be exactly what the merge gives. So must the clean parts of one that conflicts, and
    in all of it the task must add and remove the same lines in the same order as before.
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
            if not _keeps_clean_parts(await _lines(git, expected, path), await _lines(git, head, path)):
                return False
    except RefusedError:  # The approved commit is gone.
        return False
    return True


async def _lines(git: Git, tree: str, path: str) -> str:
    """The file without its blank lines, each line between line feeds of its own. One that is not there has none."""
    text = (await git.attempt("cat-file", "blob", f"{tree}:{path}", timeout=SLOW)).out
    return "".join(f"\n{row}\n" for row in (row.removesuffix("\r") for row in text.split("\n")) if row)


def _keeps_clean_parts(merged: str, resolved: str) -> bool:
    """Whether they differ only where `merged` has conflicts. Elsewhere, a line that moves can stop being run."""
    first, *others = _CONFLICT.split(merged)
    if not others:
        return merged == resolved
    *middle, last = others
    at = len(first)
    for part in middle:
        if (found := resolved.find(part, at)) < 0:
            return False
        at = found + len(part)
    return resolved.startswith(first) and resolved[at:].endswith(last)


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
