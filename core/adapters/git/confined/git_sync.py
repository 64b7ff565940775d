"""Keeping a confined worktree's view of git and the real repository alike.

What passes is its own branch, HEAD, the index, the state of a merge, and new objects. Whichever side changed one of
these gives it to the other. If both did, the real one holds: the agent's edits are still in the worktree's files,
and its commit is kept on a branch. The index goes with a new commit, since a mere `git status` rewrites the real one.
"""

import contextlib
import fcntl
import hashlib
import os
import re
from collections.abc import Mapping
from pathlib import Path

import msgspec

from paneward.core.adapters.git.confined.git_view import LARGEST_FILE, GitView, commit_id, open_own, read_own, write_own
from paneward.core.adapters.system.files import stamp, write_atomically

FILES = (
    *("index", "ORIG_HEAD", "MERGE_HEAD", "MERGE_MODE", "MERGE_MSG", "SQUASH_MSG"),
    *("CHERRY_PICK_HEAD", "REVERT_HEAD", "COMMIT_EDITMSG"),
)
REBASES = ("rebase-merge", "rebase-apply")
"""These hold commands to run, so the real side gets only an empty folder, which says that one is under way."""


class Synced(msgspec.Struct):
    branch: str
    """The one ref that it may move: the branch that it was on when it was first confined. Empty if it was on none."""
    values: dict[str, str | None] = {}
    objects: set[str] = set()
    stamps: list[str] = []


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
        last = _last(view) or Synced(_branch_of((view.private / "HEAD").read_bytes()))
        if refresh:
            view.refresh(env, last.branch)
        if (stamps := _stamps(view, last.branch)) != last.stamps:
            _exchange(view, env, last)
            last.stamps = stamps
            write_atomically(view.folder / "synced", msgspec.msgpack.encode(last))


def _exchange(view: GitView, env: Mapping[str, str], last: Synced) -> None:
    # Read before the objects are taken, since git writes an object before anything that names it.
    shared = {path.name for top in (view.private, view.own_private) for path in top.glob("sharedindex.*")}
    own_files = {name: _read(view.own_private, name) for name in (*shared, *FILES)}
    own_tip, own_head = view.own_ref(last.branch) if last.branch else None, _own_head(view, last.branch)
    _take_objects(view, env, last.objects)

    def settle(name: str, real: str | None, own: str | None) -> str | None:
        return own if name in last.values and real == last.values[name] else real

    has_committed = False
    if last.branch:
        tip = commit_id(view.git(env, "for-each-ref", "--format=%(objectname)", last.branch))
        wanted = settle("tip", tip, own_tip or tip)
        if wanted and (has_committed := wanted != tip):
            _move(view, env, last.branch, wanted, tip or "")
        elif wanted != own_tip:
            if own_tip and own_tip != last.values.get("tip", own_tip):
                _move(view, env, f"{last.branch}-agent-{own_tip[:7]}", own_tip)
            write_own(view.own_common, last.branch, f"{wanted}\n".encode() if wanted else None)
        last.values["tip"] = wanted

    head = _branch_of((view.private / "HEAD").read_bytes())
    head = head if head and head == last.branch else view.git(env, "rev-parse", "HEAD").decode().strip()
    wanted = settle("HEAD", head, own_head or head)
    if wanted == last.branch != head:
        view.git(env, "symbolic-ref", "HEAD", last.branch)
    elif wanted and wanted != head:
        _move(view, env, "HEAD", wanted)
    elif wanted != own_head:
        write_own(view.own_private, "HEAD", os.fsencode(f"{'ref: ' * (wanted == last.branch)}{wanted}\n"))
    last.values["HEAD"] = wanted

    for name, own in own_files.items():
        real = _read(view.private, name)
        mine, theirs = (None if data is None else hashlib.sha256(data).hexdigest() for data, _ in (real, own))
        wanted = settle(name, mine, theirs) if name in FILES else mine or theirs
        last.values[name] = wanted = theirs if name == "index" and has_committed else wanted
        if mine != theirs:  # With its time, by which git tells whether the index can be trusted.
            write_own(view.own_private, name, *real) if wanted == mine else write_own(view.private, name, *own)
    for name in REBASES:
        with contextlib.suppress(OSError):
            (view.private / name).mkdir() if (view.own_private / name).is_dir() else (view.private / name).rmdir()


def _move(view: GitView, env: Mapping[str, str], ref: str, commit: str, *old: str) -> None:
    view.git(env, "rev-list", "--quiet", "--objects", f"{commit}^{{commit}}", "--not", "--all")  # It is complete.
    view.git(env, "update-ref", "--no-deref", "-m", "paneward: committed in the runner", ref, commit, *old)


def _take_objects(view: GitView, env: Mapping[str, str], taken: set[str]) -> None:
    """Through a pack, so that git works out each object's name anew. A copied file could lie about its content."""
    store = view.own_common / "objects"
    names = {f"{path.parent.name}/{path.name}" for pattern in ("??/*", "pack/*.pack") for path in store.glob(pattern)}
    new = names - taken
    if loose := [name.replace("/", "") for name in new if re.fullmatch(r"[0-9a-f]{2}/[0-9a-f]{38,62}", name)]:
        with_own = {**env, "GIT_ALTERNATE_OBJECT_DIRECTORIES": "common/objects"}
        pack = view.git(with_own, "pack-objects", "-q", "--stdout", "--window=0", stdin="\n".join(loose).encode())
        view.git(env, "unpack-objects", "-q", stdin=pack)
    for name in new:
        if name.startswith("pack/pack-") and (file := open_own(view.own_common, f"objects/{name}")):
            with file:
                view.git(env, "unpack-objects", "-q", stdin=file)
    taken.clear()
    taken |= {name for name in names if name.isascii()}


def _own_head(view: GitView, branch: str) -> str | None:
    """Its own branch, or a commit. On any other branch it counts as detached, so that no other ever moves."""
    content = read_own(view.own_private, "HEAD") or b""
    if name := _branch_of(content):
        return name if name == branch else view.own_ref(name)
    return commit_id(content)


def _branch_of(head: bytes) -> str:
    return os.fsdecode(head[5:].strip()) if head.startswith(b"ref: refs/heads/") and b"\0" not in head else ""


def _read(top: Path, name: str) -> tuple[bytes | None, int | None]:
    if (file := open_own(top, name)) is None:
        return None, None
    with file:
        info = os.fstat(file.fileno())
        return file.read(min(info.st_size, LARGEST_FILE)), info.st_mtime_ns


def _last(view: GitView) -> Synced | None:
    try:
        return msgspec.msgpack.decode((view.folder / "synced").read_bytes(), type=Synced)
    except FileNotFoundError:
        return None


def _stamps(view: GitView, branch: str) -> list[str]:
    on = _branch_of(read_own(view.own_private, "HEAD") or b"")
    paths = [top / name for top in (view.private, view.own_private) for name in ("HEAD", *FILES, *REBASES)]
    paths += [top / name for top in (view.common, view.own_common) for name in ("packed-refs", branch) if name]
    return [_stamp(path) for path in (*paths, *[view.own_common / on] * bool(on))]


def _stamp(path: Path) -> str:
    try:
        return stamp(path.lstat())
    except OSError:
        return ""
