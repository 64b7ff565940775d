"""Bringing other branches into a worktree."""

from paneward.core.adapters.git import submodules
from paneward.core.adapters.git.remote import Remote
from paneward.core.adapters.git.repo import SLOW, Git, complaint
from paneward.core.model.errors import RefusedError, UnavailableError
from paneward.core.model.outcomes import ParentWork

BRIDGES = "refs/paneward/bridges"


async def unmerged(tree: Git) -> list[str]:
    return [name for name in (await tree("diff", "--name-only", "--diff-filter=U", "-z")).split("\0") if name]


async def merge(tree: Git, ref: str) -> list[str]:
    """Merge a ref. Returns the files that conflict, with the merge left under way."""
    options = ("--quiet", "--no-edit", "--ff", "--no-autostash", "--no-verify", "--commit", "--no-squash")
    done = await tree.attempt("merge", *options, "--end-of-options", ref, timeout=SLOW)
    if done.code == 0:
        await submodules.follow_merge(tree)
        return []
    if conflicts := await unmerged(tree):
        return conflicts
    raise RefusedError(f"git merge: {complaint(done)}")


async def merge_cleanly(tree: Git, ref: str) -> bool:
    """Merge a ref, or leave the worktree as it was. Aborting can lose uncommitted edits, so it is tried out first."""
    if await tree.contains("HEAD", ref):
        return True
    if (tree.private / "MERGE_HEAD").exists() or (await tree.attempt("merge-tree", "--write-tree", "HEAD", ref)).code:
        return False
    try:
        return not await merge(tree, ref)
    except RefusedError:  # Uncommitted edits are in the way.
        return False


async def bring_in(tree: Git, parents: list[ParentWork], remote: Remote | None) -> tuple[str, ...]:
    """Merge the parents' work. Returns the refs that conflict."""
    live = [ref for parent in parents if not parent.merged for ref in await _refs_of(tree, parent, remote)]
    wanted = [ref for parent in parents if parent.merged for ref in await _merged_refs(tree, parent, live, remote)]
    left = list(dict.fromkeys(wanted + live))
    # One squash holds an earlier one, and conflicts falsely until that is in. So go round while any gets in.
    while len(conflicting := [ref for ref in left if not await merge_cleanly(tree, ref)]) < len(left):
        left = conflicting
    return tuple(left)


async def _refs_of(tree: Git, parent: ParentWork, remote: Remote | None) -> list[str]:
    refs = [
        ref for ref in parent.refs if (await remote.ensure(ref, parent.pull) if remote else await tree.commit_of(ref))
    ]
    if parent.refs and not refs:
        raise UnavailableError(f"the work of {parent.id} ({parent.refs[0]}) is not here, and cannot be fetched")
    return [ref for index, ref in enumerate(refs) if not (index and await tree.contains(refs[0], ref))]


async def _merged_refs(tree: Git, parent: ParentWork, live: list[str], remote: Remote | None) -> list[str]:
    assert parent.merged
    head, landed = parent.merged.head, parent.merged.commit
    if landed is None or not (await remote.ensure(landed, None) if remote else await tree.commit_of(landed)):
        return await _refs_of(tree, parent.but(refs=(*parent.refs, head)), remote)
    if (remote and not await remote.ensure(head, parent.pull)) or await tree.contains(landed, head):
        return [landed]
    for holder in ("HEAD", *live):
        shared = (await tree.attempt("merge-base", holder, head)).out.strip()
        if shared and not await tree.contains(landed, shared):
            has_both = await tree.contains("HEAD", landed) and await tree.contains("HEAD", head)
            return [] if has_both else [await _bridge(tree, parent.id, head, landed)]
    return [landed]


async def _bridge(tree: Git, parent: str, head: str, landed: str) -> str:
    """A commit that supplies the ancestry which a squash or a rebase lacks. Without it, merging conflicts falsely."""
    # Every descendant must get the very same commit: two of them would be a false conflict in their turn.
    ref = f"{BRIDGES}/{landed}"
    if not await tree.commit_of(ref):
        date = await tree("log", "-1", "--no-show-signature", "--format=%cI", landed)
        dated = Git(tree.folder, tree.env | {"GIT_AUTHOR_DATE": date, "GIT_COMMITTER_DATE": date})
        words = (f"{landed}^{{tree}}", "-p", landed, "-p", head, "-m", f"Record that the work on {parent} is merged")
        await tree.attempt("update-ref", ref, await dated("commit-tree", *await tree.signing(), *words), "")
    return await tree("rev-parse", ref)
