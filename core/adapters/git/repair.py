"""Making git work in a worktree again, whatever state it was left in. The worktree's files are never changed."""

import contextlib
import os
import shutil
import tempfile
import time
from collections.abc import Iterator, Sequence
from pathlib import Path

from paneward.core.adapters.git.confined import git_view
from paneward.core.adapters.git.repo import SLOW, Git
from paneward.core.adapters.system.files import read_end
from paneward.core.adapters.system.process_families import programs_in
from paneward.core.adapters.system.threads import in_thread
from paneward.core.model.errors import RefusedError

_LOCKS = (
    "*.lock",
    "reftable/*.lock",
    "modules/*/*.lock",
    f"{git_view.NAME}/*/*.lock",
    f"{git_view.NAME}/common/refs/**/*.lock",
)
_STATE = (
    "HEAD",
    "index",
    "logs",
    "reftable",
    "commondir",
    "MERGE_HEAD",
    "CHERRY_PICK_HEAD",
    "REVERT_HEAD",
    "rebase-merge",
    "rebase-apply",
    "sequencer",
    git_view.NAME,
)
_WHOLE = ("rev-list", "--objects", "--quiet", "--missing=allow-promisor", "--single-worktree")


def _private(git: Git, folder: Path) -> Path | None:
    """The worktree's folder inside .git, found by the link that leads from there, in case the other is gone."""
    with contextlib.suppress(OSError):
        if (private := git.at(folder).private.resolve()).parent == git.common / "worktrees" and private.is_dir():
            return private
    links = git.common.glob("worktrees/*/gitdir")
    return next(
        (
            link.parent
            for link in links
            if (link.parent / read_end(link, 4096).strip()).resolve().parent == folder.resolve()
        ),
        None,
    )


async def remove_stale_locks(git: Git, folder: Path, branch: str) -> str:
    """Remove what a killed git left. Returns a remark, or ""."""
    private = _private(git, folder) if folder.exists() else None  # Or it is made anew, with the worktree.
    own = [lock for pattern in _LOCKS for lock in private.glob(pattern) if lock.resolve() == lock] if private else []
    locks = [lock for lock in (*own, git.common / f"refs/heads/{branch}.lock") if lock.exists()]
    if not locks or "git" in await in_thread(lambda: programs_in(folder)):
        return ""
    for lock in locks:
        lock.unlink(missing_ok=True)
    return f"removed {', '.join(lock.name for lock in locks)}, which a git that has ended left behind"


async def _works(git: Git, folder: Path, start: str) -> bool:
    tree = git.at(folder)
    try:
        if not (folder / ".git").is_file() or tree.common != git.common or not (tree.private / "index").exists():
            return False
        await tree.status()
        await tree(*_WHOLE, "--indexed-objects", "HEAD", "--ignore-missing", f"^{start}", timeout=SLOW)
    except RefusedError:
        return False
    return await tree.commit_of("HEAD") is not None


async def rebuild(git: Git, folder: Path, branch: str, fallbacks: Sequence[str]) -> str:
    """If git cannot work there, begin its state again from the last commit that is whole. Returns a remark, or ""."""
    await in_thread(lambda: _remove_empty_objects(git))
    if await _works(git, folder, fallbacks[-1]):
        return ""
    private, had_link = _private(git, folder), os.path.lexists(folder / ".git")
    head = read_end(private / "HEAD", 4096).strip() if private else ""
    if head.startswith("ref: refs/heads/") and await git.commit_of(head.removeprefix("ref: ")):
        branch = head.removeprefix("ref: refs/heads/")  # One that its agent made.
    commit = await mend_branch(git, branch, fallbacks)
    await _attach(git, folder, private, commit)
    tree = git.at(folder)
    await tree("symbolic-ref", "HEAD", f"refs/heads/{branch}")
    await tree("reset", "--quiet", "--mixed", timeout=SLOW)
    if not had_link and 2 * (await tree("ls-files", "-z", "--deleted")).count("\0") > (
        await tree("ls-files", "-z")
    ).count("\0"):
        await tree.attempt("checkout-index", "--all", "--quiet", "--index", timeout=SLOW)  # The whole folder had gone.
    if git.runner and git.runner.confines:
        await git.runner.enclose(folder)
    return f"git's state in its worktree was damaged, and was made again from {commit[:7]}; its files are kept"


async def mend_branch(git: Git, branch: str, fallbacks: Sequence[str]) -> str:
    """Have the branch name its last commit that is whole, and return that. The last fallback is where it began."""
    ref = f"refs/heads/{branch}"
    commit = await _last_whole(git, [ref, *_logged(git.common / "logs" / ref), *fallbacks], fallbacks[-1])
    if await git.commit_of(ref) != commit:
        with contextlib.suppress(FileNotFoundError, NotADirectoryError):
            (git.common / ref).unlink()  # git neither moves nor deletes a ref that it cannot read.
        await git("update-ref", "-m", "paneward: back to the last whole commit", ref, commit)
    return commit


def _remove_empty_objects(git: Git) -> None:
    """A power cut leaves these. git would never write such an object again, since it seems to be there."""
    for path in git.common.glob("objects/??/*"):
        with contextlib.suppress(FileNotFoundError):
            if path.name.isalnum() and not path.stat().st_size:
                path.unlink()


def _logged(reflog: Path) -> Iterator[str]:
    """Newest first. git does not show the log of a broken ref."""
    for line in reversed(read_end(reflog, 100_000).splitlines()):
        yield from line.split(" ")[1:2]


async def _last_whole(git: Git, names: Sequence[str], start: str) -> str:
    for name in names:
        commit = await git.commit_of(name)
        if commit and not (await git.attempt(*_WHOLE, commit, "--ignore-missing", f"^{start}", timeout=SLOW)).code:
            return commit
    raise RefusedError("no commit of its branch can be read, not even the one that it began from; run git fsck")


async def _attach(git: Git, folder: Path, private: Path | None, commit: str) -> None:
    """Give the folder new files inside .git. git makes them for an empty worktree, since their form varies."""
    aside = git.common / "paneward-damaged" / f"{folder.name}-{time.time_ns()}"
    aside.mkdir(parents=True)
    for path in (folder / ".git", *(private / name for name in _STATE if private)):
        if os.path.lexists(path):
            shutil.move(path, aside / path.name)
    if private:  # With no HEAD it would be pruned, and with a link it would make `worktree add` fail.
        (private / "gitdir").unlink(missing_ok=True)
    with tempfile.TemporaryDirectory() as scratch:
        empty = git.at(Path(scratch, folder.name))
        await git("worktree", "add", "--quiet", "--detach", "--no-checkout", str(empty.folder), commit)
        made = empty.private
    if private:
        shutil.copytree(made, private, dirs_exist_ok=True)
        shutil.rmtree(made)
    (folder / ".git").write_bytes(b"gitdir: %s\n" % bytes(private or made))
    ((private or made) / "gitdir").write_bytes(b"%s\n" % bytes(folder.resolve() / ".git"))
