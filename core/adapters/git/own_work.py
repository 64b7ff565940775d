"""What an issue itself has changed, apart from the base and its dependencies' work."""

import os
import re
from collections.abc import Mapping
from pathlib import Path

from paneward.core.adapters.git import stashes
from paneward.core.adapters.git.diffs import REVIEW, WITHOUT_LARGE_FILES, read_diff
from paneward.core.adapters.git.flags import flags_between, flags_in_history
from paneward.core.adapters.git.merges import BRIDGES
from paneward.core.adapters.git.repo import SLOW, Git
from paneward.core.adapters.git.same_lines import has_same_lines
from paneward.core.config import FILE_NAME, VerifyConfig
from paneward.core.model.flag import Flag, FlagKind, flag_naming
from paneward.core.model.issue import Issue, Size
from paneward.core.model.outcomes import Committed
from paneward.core.model.text import redact
from paneward.core.rules.flags.unfit_files import unfit_flag
from paneward.core.snapshot import Changes

MOST_FILES = 300


async def own_base(git: Git, issue: Issue, head: str, base: str) -> str:
    """The commit or tree that `head` would be without the issue's own work."""
    start = issue.checkout.start
    assert start
    if head == start:
        return issue.branch.own_base or start
    marks = issue.branch.merged_parent_heads.values()
    parents = [mark.commit for mark in marks if mark.commit]
    # After a squash, this joins the parent's two histories, which would otherwise conflict falsely.
    bridges = [f"{BRIDGES}/{mark.commit}" for mark in marks if mark.is_merged and mark.commit]
    parents += (await git("for-each-ref", "--format=%(objectname)", *bridges)).split() if bridges else []
    found = await git.attempt("merge-base", "--all", head, start, base, *parents)
    if found.code:  # A parent's commit is no longer here.
        found = await git.attempt("merge-base", "--all", head, start, base)
    first, *others = found.out.split() or [start]
    if first == head:  # It has no commit of its own, or the base already has them all.
        return issue.branch.own_base or start
    for other in others:
        tree, _ = await git.merged_tree(first, other)
        first = await git("commit-tree", tree, "-p", first, "-p", other, "-m", "What a task builds on")
    return first


async def describe(git: Git, config: VerifyConfig, issue: Issue, branch: str, base: str) -> Committed:
    ref = f"refs/heads/{branch}"
    head, tree, *parents = (await git("rev-parse", ref, f"{ref}^{{tree}}", f"{ref}^@")).split()
    below = await own_base(git, issue, head, base)
    options = ("-r", "-z", "--numstat", "--find-renames")
    listing = await git(*WITHOUT_LARGE_FILES, "diff-tree", *options, below, head, timeout=SLOW)
    rows = re.findall(r"([\d-]+)\t([\d-]+)\t(?:\0([^\0]+)\0)?([^\0]+)\0", listing)  # A rename has two names.
    files = [name for row in rows for name in row[2:] if name]
    size = Size(len(rows), *(sum(int(row[side]) for row in rows if row[side] != "-") for side in (0, 1)))
    flags = await flags_between(git, below, head, config.commands, config.protect) if files else ()
    if parents != [below]:
        flags = (*flags, *await flags_in_history(git, below, head))
    flags = (*flags, *await stashes.flags(git, (branch, issue.branch.name), below, head, set(files)))
    files.sort(key=lambda name: name != FILE_NAME)  # The rules must know of that one, however many there are.
    names = tuple(os.fsencode(name).decode(errors="replace") for name in files[:MOST_FILES])
    # A branch that only joins its dependencies' work, or holds its task file, still has that to merge.
    unchanged = not files and tree == await git("rev-parse", f"{issue.checkout.start}^{{tree}}")
    work, approval = Committed(head, branch, tree, below, unchanged, names, flags, size), issue.approval
    if approval and await has_same_lines(git, approval, below, head):
        return work.but(same_lines_as=approval.head)
    return work


def left_out_flags(unfit: Mapping[str, Flag]) -> list[Flag]:
    by_kind: dict[FlagKind, dict[Flag, str]] = {}
    for path, flag in unfit.items():
        by_kind.setdefault(flag.kind, {}).setdefault(flag, path)
    flags = (next(iter(same)) if len(same) == 1 else unfit_flag(kind, same.values()) for kind, same in by_kind.items())
    return [flag.but(text=f"{flag.text} (left out of the commit)") for flag in flags]


async def main_checkout_flags(main: Git, since: float) -> list[Flag]:
    """An agent that changed nothing in its worktree may have worked in the user's checkout instead."""

    def changed_at(path: Path) -> float:
        return path.lstat().st_mtime if os.path.lexists(path) else changed_at(path.parent)

    names = [name for name in await main.changes() if changed_at(main.folder / name) >= since]
    what = "it changed nothing, while the main checkout did change"
    return [flag_naming(FlagKind.MAIN_CHECKOUT, what, names)] if names else []


async def changes(git: Git, issue: Issue, base: str) -> Changes:
    """What a merge of the issue would add, and how that differs from what the person last read."""
    head, seen = issue.branch.head, issue.feedback.seen
    assert head
    below = issue.branch.own_base or await own_base(git, issue, head, base)
    whole = await read_diff(git, below, head, room=REVIEW, stat=False)
    if seen is None or (seen == head and not issue.feedback.sent) or not await git.commit_of(seen):
        return Changes(head, redact(whole))
    then, _ = await git.merged_tree(seen, below)  # So that what the base has brought since does not show.
    return Changes(head, redact(whole), redact(await read_diff(git, then, head, room=REVIEW, stat=False)))
