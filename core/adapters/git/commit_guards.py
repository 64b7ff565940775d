"""Whether a worktree is in a state that can be committed as the issue's work."""

import re
import shlex

from paneward.core.adapters.git import autocommit
from paneward.core.adapters.git.repo import Git
from paneward.core.adapters.system.files import MEGABYTE, read_start
from paneward.core.model.issue import Issue
from paneward.core.model.outcomes import Verdict
from paneward.core.rules.lifecycle.verification import conflict_verdict

_MARKER = re.compile(rb"^(?:<{7}|>{7})(?: |$)", re.MULTILINE)


async def obstacle(tree: Git, issue: Issue, branch: str, changes: dict[str, str]) -> Verdict | None:
    """`branch` is the one that the worktree is on, and `changes` are the agent's own."""
    if any((tree.private / name).is_dir() for name in ("rebase-merge", "rebase-apply")):
        return Verdict(problem="a rebase is half done", advice="Finish it with `git rebase --continue`, or abort it.")
    if stray := await _off_its_branch(tree, issue, branch):
        switch = f"git switch {shlex.quote(issue.branch.name or '')}"
        advice = f"Bring your work, and nothing else, to your own branch: `{switch}`."
        return Verdict(problem=stray, advice=advice)
    if files := await _unresolved(tree, changes):
        return conflict_verdict(files)
    for name, letters in changes.items():
        is_submodule = letters != autocommit.UNTRACKED and (tree.folder / name / ".git").exists()
        if is_submodule and await tree.at(tree.folder / name).changes():
            return Verdict(problem=f"the submodule {name} has uncommitted changes", advice="Commit them there.")
    return None


async def _off_its_branch(tree: Git, issue: Issue, branch: str) -> str | None:
    """What is wrong with its branch. An agent may make one, but not take the user's, or leave its commits behind."""
    assert issue.branch.name and issue.checkout.start
    if branch == issue.branch.name:
        return None
    if branch:
        made = (await tree.attempt("reflog", "show", "--date=unix", "--format=%gd", f"refs/heads/{branch}")).out
        times = re.findall(r"@\{(\d+)\}", made)
        if not times or int(times[-1]) < int(issue.dispatched_at or 0):
            return f"the worktree is on {branch}, a branch that was there before this issue"
    own = await tree.commit_of(f"refs/heads/{issue.branch.name}")
    if own is None or await tree.contains("HEAD", own) or (branch and own == issue.checkout.start):
        return None
    return f"the worktree's HEAD lacks commits of {issue.branch.name}"


async def _unresolved(tree: Git, changes: dict[str, str]) -> tuple[str, ...]:
    """Files that still have conflict markers, after a merge, a cherry-pick, a revert or a stash."""
    is_under_way = any((tree.private / name).exists() for name in ("MERGE_HEAD", "CHERRY_PICK_HEAD", "REVERT_HEAD"))
    names = [name for name, letters in changes.items() if is_under_way or "U" in letters or letters == "AA"]
    files = [name for name in names if (tree.folder / name).is_file()]
    return tuple(name for name in files if _MARKER.search(read_start(tree.folder / name, 8 * MEGABYTE)[0]))
