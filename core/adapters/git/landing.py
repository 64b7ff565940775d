"""Moving the local base forward, with the user's uncommitted edits left as they are.

git updates a checkout file by file. So it is never ended, and a journal lets the next try undo what a killed one left.
"""

import asyncio
import contextlib
import os
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import msgspec

from paneward.core.adapters.git.repo import SLOW, Git, complaint, lock_advice
from paneward.core.adapters.system.files import write_atomically
from paneward.core.adapters.system.processes import Finished
from paneward.core.adapters.system.threads import in_thread
from paneward.core.model.errors import RefusedError, UnavailableError
from paneward.core.model.merge_queue import Landing
from paneward.core.model.outcomes import Refusal
from paneward.core.model.record import Record

_ABSENT = "000000"


class _Journal(Record, frozen=True):
    """An update of the user's checkout that has begun."""

    folder: bytes
    base: str
    old: str
    new: str
    users: tuple[bytes, ...]
    """The paths of the update at which the user had something uncommitted. git leaves those alone."""
    seeds: dict[bytes, bytes]
    """The uncommitted task files that are taken out of git's way, each with the place of its copy."""


class _Touched(NamedTuple):
    """What the base has at a path before the update."""

    mode: str
    blob: str


async def land(git: Git, journal: Path, base: str, old: str, new: str, seeds: Sequence[Path]) -> Landing | Refusal:
    """Move the base from `old` to `new`. `seeds` hold uncommitted task files."""
    if await git("rev-parse", f"refs/heads/{base}") != old:
        return Landing.OVERTAKEN
    folder = next((path for path, branch in (await git.checkouts()).items() if branch == base and path.exists()), None)
    if folder is None:
        return await _move_branch(git, base, old, new)
    checkout, touched = git.at(folder), await _touched(git, old, new)
    added = {name for name, was in touched.items() if was.mode == _ABSENT and (folder / name).is_file()}
    aside = _unchanged_seeds(seeds, folder, touched)
    users = (added | (touched.keys() & await checkout.changes())) - aside.keys()
    copies = {os.fsencode(name): bytes(seed) for name, seed in aside.items()}
    entry = _Journal(bytes(folder), base, old, new, tuple(map(os.fsencode, users)), copies)
    write_atomically(journal, msgspec.json.encode(entry), durable=True)
    for name in aside:  # git will not replace an uncommitted file, even by its next version.
        (folder / name).unlink()
    done = await _fast_forward(checkout, new)
    if done.code:
        await settle(git, journal, was_killed=done.code < 0)
        return await _why_not(git, entry, done)
    journal.unlink()
    return Landing.LANDED


async def _move_branch(git: Git, base: str, old: str, new: str) -> Landing | Refusal:
    # Unlike update-ref, this refuses during a rebase, which has the branch detached but will write it.
    words = ("push", "--quiet", "--no-verify", f"--force-with-lease={base}:{old}", ".", f"{new}:refs/heads/{base}")
    done = await git.attempt(*words)
    if "checked out" in done.err:
        return Refusal(f"a rebase of {base} is under way; finish it, then retry")
    if done.code:
        raise RefusedError(lock_advice(done.err.replace("remote: ", "")) or f"git push: {complaint(done)}")
    return Landing.LANDED


def _fast_forward(checkout: Git, new: str) -> "asyncio.Future[Finished]":
    """It has an event loop of its own, since cancelling a call ends its process."""
    words = ("merge", "--quiet", "--ff-only", "--no-autostash", "--no-overwrite-ignore", "--no-squash", new)
    return in_thread(lambda: asyncio.run(checkout.attempt(*words, timeout=SLOW)))


async def _why_not(git: Git, entry: _Journal, done: Finished) -> Landing | Refusal:
    now = await git("rev-parse", f"refs/heads/{entry.base}")
    if now != entry.old:
        return Landing.LANDED if await git.contains(now, entry.new) else Landing.OVERTAKEN
    if done.code < 0:
        raise UnavailableError("git was killed while it merged")
    if "index.lock" in done.err:
        raise UnavailableError(f"{entry.base} was busy: {complaint(done)}")
    if advice := lock_advice(done.err):  # git meets these after it has written the files, so no try follows by itself.
        return Refusal(f"{advice}, then retry")
    if in_the_way := sorted(map(os.fsdecode, entry.users)):
        names = ", ".join(in_the_way[:5])
        reason = f"your uncommitted changes to {names} are in the way; commit, stash or move them, then retry"
        return Refusal(reason, tuple(in_the_way))
    summary = f"git could not update {os.fsdecode(entry.folder)}, which is left as it was"
    return Refusal(f"{summary}: {complaint(done)}", summary=summary)


async def _touched(git: Git, old: str, new: str) -> dict[str, _Touched]:
    fields = (await git("diff-tree", "-r", "-z", "--raw", "--no-renames", old, new)).split("\0")
    pairs = zip(fields[::2], fields[1::2], strict=False)
    return {name: _Touched(line[1:7], line.split()[2]) for line, name in pairs}


def _unchanged_seeds(seeds: Sequence[Path], checkout: Path, touched: dict[str, _Touched]) -> dict[str, Path]:
    copies = {str(path.relative_to(top)): path for top in seeds for path in top.rglob("*") if path.is_file()}
    return {
        name: seed
        for name, seed in copies.items()
        if name in touched and (checkout / name).is_file() and (checkout / name).read_bytes() == seed.read_bytes()
    }


async def settle(git: Git, journal: Path, *, was_killed: bool = True) -> None:
    """Wait for the update that the journal names, if any, and undo it unless it got through."""
    if not journal.exists():
        return
    entry, began = msgspec.json.decode(journal.read_bytes(), type=_Journal), journal.stat().st_mtime
    checkout = git.at(os.fsdecode(entry.folder))
    if checkout.folder.exists():
        if was_killed:
            await _await_git(checkout, entry, began)
        if await checkout.branch() == entry.base and await checkout("rev-parse", "HEAD") == entry.old:
            await _undo(checkout, entry)
    journal.unlink()


async def _await_git(checkout: Git, entry: _Journal, began: float) -> None:
    """Wait until the merge has ended, and remove the locks that it left if it was killed."""
    while any(entry.new in words for words in _gits_in(checkout.folder, began)):
        await asyncio.sleep(0.1)
    names = ("index.lock", "HEAD.lock", "ORIG_HEAD.lock", f"refs/heads/{entry.base}.lock")
    asked = (word for name in names for word in ("--git-path", name))
    for lock in map(Path, (await checkout("rev-parse", "--path-format=absolute", *asked)).split("\n")):
        while lock.exists() and _gits_in(checkout.folder, began):  # It may be the user's own.
            await asyncio.sleep(0.1)
        with contextlib.suppress(FileNotFoundError):
            if lock.stat().st_mtime >= began:
                lock.unlink()


def _gits_in(folder: Path, since: float) -> list[list[str]]:
    """The command line of each git that runs there, and began about then or later."""
    import psutil

    found = []
    for process in psutil.process_iter():
        with contextlib.suppress(psutil.Error):
            if process.name() == "git" and process.create_time() >= since - 2 and folder.samefile(process.cwd()):
                found.append(process.cmdline())
    return found


async def _undo(checkout: Git, entry: _Journal) -> None:
    """Put back each file that git had got to. One that the user has changed since stays."""
    touched, folder = await _touched(checkout, entry.old, entry.new), checkout.folder
    added = {name for name, was in touched.items() if was.mode == _ABSENT and os.path.lexists(folder / name)}
    changed = (added | (touched.keys() & await checkout.changes())) - set(map(os.fsdecode, entry.users))
    seeds = {os.fsdecode(name): Path(os.fsdecode(seed)) for name, seed in entry.seeds.items()}
    if ours := await _written_by_git(checkout, entry.new, changed):
        index = "".join(f"{touched[name].mode} {touched[name].blob}\t{name}\0" for name in ours)
        await checkout("update-index", "-z", "--index-info", stdin=os.fsencode(index))
        for path in (folder / name for name in ours if touched[name].mode == _ABSENT):
            if not path.is_dir() or path.is_symlink():
                path.unlink(missing_ok=True)
            with contextlib.suppress(OSError):
                os.removedirs(path.parent)
        kept = "".join(f"{name}\0" for name in ours if touched[name].mode != _ABSENT)
        await checkout("checkout-index", "--force", "--index", "-z", "--stdin", stdin=os.fsencode(kept), timeout=SLOW)
    for name, seed in seeds.items():
        if name in ours or not (folder / name).exists():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_bytes(seed.read_bytes())


async def _written_by_git(checkout: Git, new: str, names: set[str]) -> set[str]:
    """Those of the paths that are missing, or that hold the new version or only its beginning."""
    if not names:
        return set()
    with tempfile.TemporaryDirectory() as folder:
        aside = checkout.at(checkout.folder)
        aside.env["GIT_INDEX_FILE"] = f"{folder}/index"
        await aside("read-tree", new)
        await aside.attempt("update-index", "-q", "--refresh", timeout=SLOW)
        in_new = set((await aside("ls-files", "-z")).split("\0"))
        differing = set((await aside("diff-files", "--name-only", "-z")).split("\0"))
    found = (names & in_new) - differing
    for name in names - found:
        path = checkout.folder / name
        if not path.is_file():
            found.add(name)
        elif name in in_new:
            whole = os.fsencode((await checkout.attempt("cat-file", "blob", f"{new}:{name}")).out)
            found |= {name} if whole.startswith(path.read_bytes()) else set()
    return found
