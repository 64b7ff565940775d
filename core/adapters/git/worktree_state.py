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


async def worktree_state(tree: Git) -> WorktreeState:
    head, at, subject = (await tree("log", "-1", "--no-show-signature", "--format=%H %ct %s")).split(" ", 2)
    digest, newest = hashlib.sha1(usedforsecurity=False), 0.0
    for name in await tree.changes():
        digest.update(os.fsencode(name))
        with contextlib.suppress(OSError):
            info = (tree.folder / name).lstat()
            digest.update(stamp(info).encode())
            newest = max(newest, info.st_mtime)
    return WorktreeState(head, one_line(redact(subject), 120), float(at), digest.hexdigest()[:16], newest)
