"""Judging whether a worktree may be deleted, and deleting it."""

import re
import shutil
from collections.abc import Iterable, Sequence
from functools import partial
from pathlib import Path

from paneward.core.adapters.git import autocommit, repo_info
from paneward.core.adapters.git.confined.git_view import GitView
from paneward.core.adapters.git.repo import Git
from paneward.core.adapters.storage.workspace import Area
from paneward.core.adapters.system.threads import in_thread
from paneward.core.model.assignment import Assignment
from paneward.core.model.batch import Batch
from paneward.core.model.errors import RefusedError
from paneward.core.model.issue import Issue
from paneward.core.model.record import Record
from paneward.core.rules.cleaning import WorktreeFacts, judge
from paneward.core.rules.lifecycle.prompts import fill


class Judgement(Record, frozen=True):
    worktree: str
    branch: str | None
    goes: bool
    why: str
    files: tuple[str, ...] = ()
    """Ignored files, and those that `copy` or `setup` made, which go with it."""
    tip: str = ""
    size: int = 0


async def _read_facts(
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
        has_private_stash=bool((view := GitView.around(tree.folder)) and view.own_ref("refs/stash")),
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


async def remove(git: Git, folder: Path) -> None:
    """As `git worktree remove`, which reads every other worktree each time."""
    private = git.at(folder).private
    if (private / "locked").exists():
        raise RefusedError("it is locked; `git worktree unlock` lets it go")
    for path in (folder, private):
        await in_thread(partial(shutil.rmtree, path))


async def judge_worktree(
    git: Git, folder: Path, branch: str | None, batch: Batch | None, work: Assignment | None
) -> Judgement:
    base = batch.base if batch else await repo_info.local_base(git, None)
    bases = [f"refs/heads/{base}", f"refs/remotes/{batch.remote if batch else 'origin'}/{base}"]
    tree, merged = git.at(folder), work.merged if isinstance(work, Issue) else None
    # A forge's word on a merge is taken, since it keeps a pull request's commits. Any other merge can be undone.
    if merged and isinstance(work, Issue) and not work.branch.pull:
        is_on_base = any([await git.contains(ref, merged.commit or "") for ref in bases])
        merged = merged if is_on_base else None
    facts = await _read_facts(tree, branch, bases, merged.head if merged else None)
    goes, why = judge(facts, work, base)
    if not (goes and facts):
        return Judgement(str(folder), branch, False, why)
    listing = await tree("status", "--porcelain", "-z", "--no-renames", "--ignored", "--untracked-files=normal")
    return Judgement(
        str(folder), branch, True, why, tuple(entry[3:] for entry in listing.split("\0") if entry), facts.tip
    )


def _is_ours(area: Area, branch: str) -> bool:
    """Whether paneward named the branch. One that an agent or a person made stays."""
    pattern = re.sub(r"\\\{(?:id|slug)\\\}", r"[\\w-]+", re.escape(fill(area.config.branch, {"area": area.name})))
    return branch.startswith(f"paneward/{area.name}/") or re.fullmatch(rf"{pattern}(?:-\d+)?", branch) is not None


async def delete_branches(git: Git, area: Area, gone: Iterable[Judgement]) -> None:
    """Each only if it is still the commit that was judged."""
    ours = (each for each in gone if each.branch and _is_ours(area, each.branch))
    if orders := "".join(f"delete refs/heads/{each.branch} {each.tip}\n" for each in ours):
        await git("update-ref", "--stdin", stdin=orders.encode())
