"""Keeping a confined worktree's view of git and the real repository alike.

What passes is its own branch, HEAD, the index, the state of a merge, and the objects that they need. Whichever side
changed one of these gives it to the other. If both did, the real one holds: the agent's edits are still in the
worktree's files, and its commit is kept on a branch. The index goes with a new commit, since a mere `git status`
rewrites the real one.
"""

import contextlib
import fcntl
import hashlib
import os
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

import msgspec

from paneward.core.adapters.git.confined import git_objects
from paneward.core.adapters.git.confined.git_view import LARGEST_FILE, GitView, commit_id, open_own, read_own, write_own
from paneward.core.adapters.system.files import stamp, write_atomically

PICKS = ("CHERRY_PICK_HEAD", "REVERT_HEAD")
NAMING_COMMITS = ("ORIG_HEAD", "MERGE_HEAD", *PICKS)
FILES = ("index", *NAMING_COMMITS, "MERGE_MODE", "MERGE_MSG", "SQUASH_MSG", "COMMIT_EDITMSG")
REBASES = ("rebase-merge", "rebase-apply")
"""These hold commands to run, so the real side gets only an empty folder, which says that one is under way."""


class Synced(msgspec.Struct):
    branch: str
    """The one ref that it may move: the branch that it was on when it was first confined. Empty if it was on none."""
    values: dict[str, str | None] = {}
    commits: set[str] = set()
    """The view's commits whose objects have been taken over."""
    gc_stamps: list[str] = []
    stamps: list[str] = []

    def settle(self, name: str, real: str | None, own: str | None) -> str | None:
        """The value for both sides: the view's, unless the real one has changed."""
        return own if name in self.values and real == self.values[name] else real


class _File(NamedTuple):
    data: bytes | None = None
    modified_ns: int | None = None
    """By its time, git tells whether the index can be trusted."""

    @property
    def digest(self) -> str | None:
        return None if self.data is None else hashlib.sha256(self.data).hexdigest()


def is_stale(view: GitView) -> bool:
    """Tell with no process whether `sync` has anything to do."""
    last = _last(view)
    return last is None or last.stamps != _stamps(view, last.branch)


def sync(view: GitView, env: Mapping[str, str], *, refresh: bool = False) -> None:
    """Blocks. With `refresh`, the view also gets the present config and refs."""
    env = {name: value for name, value in env.items() if name not in ("GIT_INDEX_FILE", "GIT_EXEC_PATH")}
    view.folder.mkdir(exist_ok=True)
    with (view.folder / "lock").open("a") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        last = _last(view) or Synced(_real_branch(view, env))
        if (stamps := _stamps(view, last.branch)) != last.stamps:
            _exchange(view, env, last)
            last.stamps = stamps
            write_atomically(view.folder / "synced", msgspec.msgpack.encode(last))
        if refresh:
            view.refresh(env, last.branch)
            git_objects.keep(view)


def _exchange(view: GitView, env: Mapping[str, str], last: Synced) -> None:
    # Read before the objects are taken, since git writes an object before anything that names it.
    own_files = {name: _read(view.own_private, name) for name in FILES}
    own_tip = view.own_ref(last.branch) if last.branch else None
    own_head = _own_head(view, last.branch)
    _share_split_indexes(view)
    _take_objects(view, env, last, own_files, own_tip, own_tip if own_head == last.branch else own_head)
    has_committed = bool(last.branch) and _exchange_tip(view, env, last, own_tip)
    _exchange_head(view, env, last, own_head)
    for name, own in own_files.items():
        real = _read(view.private, name)
        wanted = own.digest if name == "index" and has_committed else last.settle(name, real.digest, own.digest)
        if wanted != own.digest:
            write_own(view.own_private, name, *real)
        elif wanted != real.digest:
            write_own(view.private, name, *own)
        last.values[name] = wanted
    for name in REBASES:
        with contextlib.suppress(OSError):
            if (view.own_private / name).is_dir():
                (view.private / name).mkdir()
            else:
                (view.private / name).rmdir()


def _share_split_indexes(view: GitView) -> None:
    """Each is named for its content, so a side needs only those that it lacks."""
    for source, target in ((view.private, view.own_private), (view.own_private, view.private)):
        for path in source.glob("sharedindex.*"):
            if not os.path.lexists(target / path.name):
                write_own(target, path.name, *_read(source, path.name))


def _take_objects(
    view: GitView, env: Mapping[str, str], last: Synced, own_files: dict[str, _File], tip: str | None, head: str | None
) -> None:
    named = (commit_id(line) for name in NAMING_COMMITS for line in (own_files[name].data or b"").splitlines())
    commits = {commit for commit in (tip, head, *view.own_tips(), *named) if commit}
    gc_stamps, index = _gc_stamps(view), own_files["index"]
    # gc prunes even what arrives while it runs, and so may have left the branch itself incomplete.
    is_after_gc = gc_stamps != last.gc_stamps
    new, doubted = (commits, last.branch) if is_after_gc else (commits - last.commits, "")
    for group in (new & {tip, head}, new - {tip, head}):  # Apart, so that a damaged side branch holds no work back.
        git_objects.take_commits(view, env, group, doubted)
    if index.data and (is_after_gc or index.digest != last.values.get("index")):
        git_objects.take_staged(view, env, index.data, head or "HEAD")
    git_objects.take_lfs_files(view)
    last.commits, last.gc_stamps = commits, gc_stamps


def _exchange_tip(view: GitView, env: Mapping[str, str], last: Synced, own: str | None) -> bool:
    """Returns whether the view's commit was taken."""
    real = commit_id(view.git(env, "for-each-ref", "--format=%(objectname)", last.branch))
    wanted = last.settle("tip", real, own or real)
    if wanted and wanted != real:
        _move(view, env, last.branch, wanted, real or "")
    elif wanted != own:
        if own and own != last.values.get("tip", own):
            _move(view, env, f"{last.branch}-agent-{own[:7]}", own)
        write_own(view.own_common, last.branch, f"{wanted}\n".encode() if wanted else None)
        if view.has_reftables:  # There, a commit leaves these files behind, since git keeps its own in the table.
            for name in PICKS:
                (view.private / name).unlink(missing_ok=True)
    last.values["tip"] = wanted
    return wanted != real


def _exchange_head(view: GitView, env: Mapping[str, str], last: Synced, own: str | None) -> None:
    real = _real_branch(view, env)
    if not real or real != last.branch:
        real = view.git(env, "rev-parse", "HEAD").decode().strip()
    wanted = last.settle("HEAD", real, own or real)
    if wanted == last.branch != real:
        view.git(env, "symbolic-ref", "HEAD", last.branch)
    elif wanted and wanted != real:
        _move(view, env, "HEAD", wanted)
    elif wanted != own:
        write_own(view.own_private, "HEAD", os.fsencode(f"ref: {wanted}\n" if wanted == last.branch else f"{wanted}\n"))
    last.values["HEAD"] = wanted


def _move(view: GitView, env: Mapping[str, str], ref: str, commit: str, *old: str) -> None:
    view.git(env, "rev-list", "--quiet", "--objects", f"{commit}^{{commit}}", "--not", "--all")  # It is complete.
    view.git(env, "update-ref", "--no-deref", "-m", "paneward: committed in the runner", ref, commit, *old)


def _real_branch(view: GitView, env: Mapping[str, str]) -> str:
    """The ref that the real worktree is on, or "" if it is on none."""
    if not view.has_reftables:
        return _branch_of((view.private / "HEAD").read_bytes())
    name = os.fsdecode(view.git(env, "branch", "--show-current")).strip()
    return f"refs/heads/{name}" if name else ""


def _own_head(view: GitView, branch: str) -> str | None:
    """Its own branch, or a commit. On any other branch it counts as detached, so that no other ever moves."""
    content = read_own(view.own_private, "HEAD") or b""
    if name := _branch_of(content):
        return name if name == branch else view.own_ref(name)
    return commit_id(content)


def _branch_of(head: bytes) -> str:
    return os.fsdecode(head[5:].strip()) if head.startswith(b"ref: refs/heads/") and b"\0" not in head else ""


def _read(top: Path, name: str) -> _File:
    if (file := open_own(top, name)) is None:
        return _File()
    with file:
        info = os.fstat(file.fileno())
        return _File(file.read(min(info.st_size, LARGEST_FILE)), info.st_mtime_ns)


def _last(view: GitView) -> Synced | None:
    try:
        return msgspec.msgpack.decode((view.folder / "synced").read_bytes(), type=Synced)
    except FileNotFoundError:
        return None


def _stamps(view: GitView, branch: str) -> list[str]:
    on = _branch_of(read_own(view.own_private, "HEAD") or b"")
    paths = [top / name for top in (view.private, view.own_private) for name in ("HEAD", *FILES, *REBASES)]
    paths += [top / name for top in (view.common, view.own_common) for name in ("packed-refs", branch) if name]
    paths += [top / "reftable" / "tables.list" for top in (view.common, view.private)]
    if on:
        paths.append(view.own_common / on)
    return [*map(_stamp, paths), *_gc_stamps(view)]


def _gc_stamps(view: GitView) -> list[str]:
    """These change when a gc begins, packs and ends."""
    return [_stamp(view.common / name) for name in ("gc.pid", "objects/pack")]


def _stamp(path: Path) -> str:
    try:
        return stamp(path.lstat())
    except OSError:
        return ""
