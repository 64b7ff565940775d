"""What git knows of a worktree that may be deleted."""

from collections.abc import Sequence

from paneward.core.adapters.git import autocommit
from paneward.core.adapters.git.confined.git_view import GitView
from paneward.core.adapters.git.repo import Git
from paneward.core.rules.cleaning import WorktreeFacts


async def read_facts(
    tree: Git, branch: str | None, bases: Sequence[str], merged_pull_head: str | None
) -> WorktreeFacts | None:
    if not (tree.folder / ".git").is_file():
        return None
    tip, is_in_base, is_squashed = await tree("rev-parse", "HEAD"), False, False
    for base in bases:
        is_in_base = is_in_base or await tree.contains(base, tip)
    for base in bases if not is_in_base else ():
        is_squashed = is_squashed or await _adds_nothing(tree, base, tip)
    others = ("--not", f"--exclude={branch}", "--branches", "--remotes")
    return WorktreeFacts(
        tip,
        changes=tuple(await autocommit.own_changes(tree)),
        unpushed_submodule=await _unpushed_submodule(tree),
        has_stray_commits=bool(branch) and await _has_stray_commits(tree),
        is_in_base=is_in_base,
        is_squashed=is_squashed,
        is_in_merged_head=merged_pull_head is not None and await tree.contains(merged_pull_head, tip),
        is_kept_elsewhere=is_in_base or not await tree("rev-list", "--no-merges", "-1", tip, *others),
    )


async def _unpushed_submodule(tree: Git) -> str | None:
    """A submodule with unpushed commits. Those live in the worktree's own git folder, and would go with it."""
    for entry in (await tree("ls-files", "-z", "--stage")).split("\0"):
        name = entry.partition("\t")[2]
        is_repo = entry.startswith("160000") and (tree.folder / name / ".git").exists()
        if is_repo and await tree.at(tree.folder / name)("rev-list", "-1", "HEAD", "--branches", "--not", "--remotes"):
            return name
    return None


async def _has_stray_commits(tree: Git) -> bool:
    """Commits that were made here and are on no branch."""
    visited = (await tree("reflog", "show", "--format=%H", "HEAD")).split()
    visited += view.own_tips() if (view := GitView.around(tree.folder)) else []
    options = ("--no-merges", "--ignore-missing", "-1", "--stdin", "--not", "--branches", "--remotes")
    return bool(await tree("rev-list", *options, stdin="".join(f"{commit}\n" for commit in visited).encode()))


async def _adds_nothing(git: Git, base: str, tip: str) -> bool:
    tree = (await git.attempt("rev-parse", "--verify", "--quiet", f"{base}^{{tree}}")).out.strip()
    return bool(tree) and await git.merged_tree(base, tip) == (tree, ())
