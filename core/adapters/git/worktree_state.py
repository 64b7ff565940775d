"""A worktree's last commit, and a digest of its uncommitted changes."""

import contextlib
import hashlib
import os

from paneward.core.adapters.git.repo import Git
from paneward.core.adapters.system.files import stamp
from paneward.core.model.observation import WorktreeState
from paneward.core.model.text import one_line, redact

NO_CHANGES = hashlib.sha1(usedforsecurity=False).hexdigest()[:16]
"""The digest of a clean worktree."""
_FIELDS_BEFORE_PATH = {"1": 8, "u": 10, "?": 1}
_MOST_REMEMBERED = 1000
_commits: dict[str, tuple[str, float]] = {}
"""The subject and the time of each, which never change."""


async def worktree_state(tree: Git) -> WorktreeState:
    head, names = await _status(tree)
    if head not in _commits:
        at, _, subject = (await tree("log", "-1", "--no-show-signature", "--format=%ct %s", head, "--")).partition(" ")
        if len(_commits) >= _MOST_REMEMBERED:
            _commits.clear()
        _commits[head] = subject[:2000], float(at)
    subject, committed_at = _commits[head]
    digest, newest = hashlib.sha1(usedforsecurity=False), 0.0
    for name in names:
        digest.update(os.fsencode(name))
        with contextlib.suppress(OSError):
            info = (tree.folder / name).lstat()
            digest.update(stamp(info).encode())
            newest = max(newest, info.st_mtime)
    return WorktreeState(head, one_line(redact(subject), 120), committed_at, digest.hexdigest()[:16], newest)


async def _status(tree: Git) -> tuple[str, list[str]]:
    """The commit and the uncommitted paths. Only the second format gives both in one call."""
    options = ("--untracked-files=all", "--no-renames", "--branch", "--no-ahead-behind")
    first, *rows = (await tree("status", "--porcelain=v2", "-z", *options)).split("\0")
    names = [row.split(" ", skipped)[-1] for row in rows if (skipped := _FIELDS_BEFORE_PATH.get(row[:1]))]
    return first.removeprefix("# branch.oid "), names
