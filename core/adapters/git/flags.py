"""Reading a change, or a worktree's new files, for the rules that raise flags."""

import contextlib
import posixpath
import stat
from collections.abc import Sequence
from pathlib import Path

from paneward.core.adapters.git.blobs import Blobs
from paneward.core.adapters.git.repo import Git
from paneward.core.adapters.system.files import MEGABYTE, read_start
from paneward.core.adapters.system.threads import in_thread
from paneward.core.model.flag import FileChange, Flag, FlagKind
from paneward.core.model.record import Record
from paneward.core.rules.flags import unfit_files
from paneward.core.rules.flags.changed_checks import changed_checks
from paneward.core.rules.flags.check_commands import Checks
from paneward.core.rules.flags.check_config import is_config
from paneward.core.rules.flags.languages import language_of
from paneward.core.rules.flags.unfit_files import KEY_SIZES, LARGE, NewFile
from paneward.core.rules.flags.weakened_tests import weakened_tests

_ABSENT, _LINK, _GITLINK = "000000", "120000", "160000"
_DEEPEST = 8
"""How many files deep the checks are followed. Each step costs up to two git calls."""


class _Entry(Record, frozen=True):
    path: str
    old_mode: str
    new_mode: str
    old: str
    new: str

    @property
    def blobs(self) -> list[str]:
        sides = ((self.old_mode, self.old), (self.new_mode, self.new))
        return [blob for mode, blob in sides if mode not in (_ABSENT, _GITLINK)]


async def flags_between(
    git: Git, old: str, new: str, commands: Sequence[str], protect: Sequence[str]
) -> tuple[Flag, ...]:
    """The flags that the change from one tree to another raises. It reads git's objects, and no worktree."""
    listing = await git("diff-tree", "-r", "-z", "--raw", "--no-renames", "--ignore-submodules=none", old, new, "--")
    if not listing:
        return ()
    entries, folders, compared = await in_thread(lambda: _sorted_out(listing))
    own = [entry for entry in entries if entry.path not in folders]
    gitmodules = f"{new}:.gitmodules"
    extra = [gitmodules] if any(entry.new_mode == _GITLINK for entry in own) else []

    blobs = Blobs(git)
    files: dict[str, dict[str, str | None]] = {old: {}, new: {}}
    checks = {tree: Checks(commands, {}) for tree in files}
    for step in range(_DEEPEST):
        named = [f"{tree}:{path}" for tree in files for path in checks[tree].unread]
        if step == 0:  # The changed files share the first two calls.
            await blobs.measure([*named, *extra, *(blob for entry in own for blob in entry.blobs)])
            extra += [blob for entry in own if entry.path in compared for blob in entry.blobs]
            extra += [entry.new for entry in own if _is_searched(entry, blobs)]
            await blobs.read([*named, *extra])
        elif named:
            await blobs.measure(named)
            await blobs.read(named)
        else:
            break
        for tree, known in files.items():
            known |= {path: blobs.text(f"{tree}:{path}") for path in checks[tree].unread}
            checks[tree] = Checks(commands, known)

    def judge() -> tuple[Flag, ...]:
        changes = [
            FileChange(entry.path, blobs.text(entry.old) or "", blobs.text(entry.new) or "")
            if entry.path in compared
            else FileChange(entry.path)
            for entry in entries
        ]
        arrivals = _arrivals(own, blobs, unfit_files.submodules(blobs.text(gitmodules) or ""))
        return (
            *weakened_tests(change for change in changes if change.path in compared),
            *changed_checks(changes, checks[old], checks[new], protect),
            *unfit_files.unfit_flags(arrivals, folders.values()),
        )

    return await in_thread(judge)


async def flags_in_history(git: Git, old: str, new: str) -> list[Flag]:
    """The flags for files that a commit adds and a later one removes. A merge would keep them for good."""
    raw = ("-z", "--raw", "--no-abbrev", "--no-renames")
    added = await git("log", "--format=", "--no-show-signature", "--diff-filter=A", *raw, f"{old}..{new}", "--")
    remaining = set((await git("diff-tree", "-r", "-z", "--name-only", old, new, "--")).split("\0"))
    entries, folders, _ = await in_thread(lambda: _sorted_out(added))
    gone = [entry for entry in entries if entry.path not in remaining and entry.new_mode not in (_LINK, _GITLINK)]
    own, blobs = [entry for entry in gone if entry.path not in folders], Blobs(git)
    await blobs.measure(entry.new for entry in own)
    await blobs.read(entry.new for entry in own if _is_searched(entry, blobs))
    flags = unfit_files.unfit_flags(_arrivals(own, blobs, set()), {folders[e.path] for e in gone if e.path in folders})
    return [flag.but(text=f"{flag.text} (removed again, but still in its commits)") for flag in flags]


def _sorted_out(listing: str) -> tuple[list[_Entry], dict[str, str], set[str]]:
    """The changed paths; those in new dependency folders; and those whose two texts are to be compared."""
    fields = listing.split("\0")
    entries = [_Entry(path, *line[1:].split()[:4]) for line, path in zip(fields[::2], fields[1::2], strict=False)]
    folders = unfit_files.dependency_folders([entry.path for entry in entries if entry.old_mode == _ABSENT])
    paths = (entry.path for entry in entries if entry.path not in folders)
    return entries, folders, {path for path in paths if language_of(path) or is_config(path)}


def _is_searched(entry: _Entry, blobs: Blobs) -> bool:
    return entry.new_mode == _LINK or (entry.old_mode == _ABSENT and blobs.size(entry.new) in KEY_SIZES)


def _arrivals(entries: list[_Entry], blobs: Blobs, submodules: set[str]) -> list[NewFile]:
    """What is new, has become a link or a repository, or has grown large. A file that only moved is not new."""
    left = {(posixpath.basename(entry.path), entry.old) for entry in entries if entry.new_mode == _ABSENT}
    found = []
    for entry in entries:
        size = blobs.size(entry.new)
        if entry.new_mode == _LINK:
            found.append(NewFile(entry.path, link=blobs.text(entry.new)))
        elif entry.new_mode == _GITLINK:
            if entry.old_mode != _GITLINK and entry.path not in submodules:
                found.append(NewFile(entry.path, is_repo=True))
        elif entry.old_mode == _ABSENT:
            if (posixpath.basename(entry.path), entry.new) not in left:
                text = blobs.text(entry.new) if size in KEY_SIZES else ""
                found.append(NewFile(entry.path, size, text or ""))
        elif size > LARGE >= blobs.size(entry.old):
            found.append(NewFile(entry.path, size))
    return found


def unfit_to_commit(folder: Path, untracked: Sequence[str]) -> dict[str, Flag]:
    """The untracked paths that paneward's own commit leaves out, each with its flag. It blocks."""
    folders = unfit_files.dependency_folders(untracked)
    shared = {name: unfit_files.unfit_flag(FlagKind.DEPENDENCIES, [name]) for name in set(folders.values())}
    submodules: set[str] = set()
    with contextlib.suppress(OSError):
        submodules = unfit_files.submodules(read_start(folder / ".gitmodules", MEGABYTE)[0].decode(errors="replace"))
    unfit = {}
    for path in untracked:
        if path in folders:
            unfit[path] = shared[folders[path]]
        elif path.rstrip("/") not in submodules and (kind := unfit_files.unfit_kind(_on_disk(folder, path))):
            unfit[path] = unfit_files.unfit_flag(kind, [path.rstrip("/")])
    return unfit


def _on_disk(folder: Path, path: str) -> NewFile:
    if path.endswith("/"):
        return NewFile(path, is_repo=True)
    try:
        info = (folder / path).lstat()
        if stat.S_ISLNK(info.st_mode):
            return NewFile(path, link=str((folder / path).readlink()))
        data = read_start(folder / path, KEY_SIZES.stop)[0] if info.st_size in KEY_SIZES else b""
    except OSError:  # It has gone or cannot be read, so only its name is left to judge.
        return NewFile(path)
    return NewFile(path, info.st_size, data.decode(errors="replace"))
