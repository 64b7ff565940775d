"""Checking out a worktree's submodules."""

from collections.abc import Collection
from pathlib import Path

from paneward.core.adapters.git.repo import SLOW, Git, complaint


async def check_out(tree: Git, main: Path | None = None, only: Collection[str] | None = None) -> str:
    """Put each submodule at its recorded commit. Returns a remark on those that could not be."""
    if not (tree.folder / ".gitmodules").is_file():
        return ""
    listed = await tree.attempt("config", "-z", "--file", ".gitmodules", "--get-regexp", r"^submodule\..*\.path$")
    failures = []
    for key, _, path in (entry.partition("\n") for entry in listed.out.split("\0") if entry):
        if only is None or path in only:
            source = main / path if main and (main / path / ".git").exists() else None
            if failure := await _update(tree, key.removesuffix(".path"), path, source):
                failures.append(f"the submodule {path} is not checked out: {failure}")
            elif (tree.folder / path / ".git").exists():
                failures.append(await check_out(tree.at(tree.folder / path), source))
    return "; ".join(filter(None, failures))


async def _update(tree: Git, section: str, path: str, source: Path | None) -> str:
    """The user's own copy comes first: it is quick, needs no login, and may hold commits that were never pushed."""
    update = ("submodule", "--quiet", "update", "--checkout", "--", f":(literal){path}")
    if source:
        local = ("-c", "protocol.file.allow=always", "-c", f"{section}.url={source}", "-c", f"{section}.active=true")
        is_there = (await tree.attempt(*local, *update, timeout=SLOW)).code == 0
        url = (await tree.attempt("config", f"{section}.url")).out.strip()
        if url and (tree.folder / path / ".git").exists():
            await tree.at(tree.folder / path).attempt("config", "remote.origin.url", url)
        if is_there:
            return ""
    done = await tree.attempt(*update[:3], "--init", *update[3:], timeout=SLOW)
    return complaint(done) if done.code else ""


async def follow_merge(tree: Git) -> None:
    """Update the submodules that a merge moved. Left behind, their old commits would be committed again."""
    if (tree.folder / ".gitmodules").is_file():
        moved = (await tree.attempt("diff", "--name-only", "-z", "ORIG_HEAD", "HEAD")).out.split("\0")
        await check_out(tree, Path(await tree("rev-parse", "--path-format=absolute", "--git-common-dir")).parent, moved)
