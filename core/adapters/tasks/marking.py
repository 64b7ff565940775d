"""Marking a task done in its own file, with no other byte changed."""

import contextlib
import os
from pathlib import Path

from paneward.core.adapters.git.repo import Git
from paneward.core.adapters.storage.workspace import Area
from paneward.core.adapters.system.files import write_atomically
from paneward.core.adapters.tasks import entries, places
from paneward.core.model.issue import Issue
from paneward.core.parsing import checklists, statuses
from paneward.core.parsing.markdown import TooIntricateError
from paneward.core.ports import Edit


def marked(area: Area, issue: Issue, text: bytes) -> bytes:
    """Its file's content with the task's status set, or its box ticked."""
    path, anchor = places.file_of(issue)
    try:
        if places.feature_of(issue):
            return statuses.mark_done(text)
        if anchor:
            return checklists.tick(text, issue.id, anchor)
        return statuses.mark_done(text, entries.words_for_done(area, issue.id, path))
    except TooIntricateError:
        return text


async def mark_copy(area: Area, base: str, path: Path, edit: Edit) -> None:
    """Mark the user's own copy, unless a pull from the base brings the mark."""
    with contextlib.suppress(OSError):
        if edit(now := path.read_bytes()) == now:
            return
    top = places.checkout_of(area, path)
    if top is None or not await _gets_mark(Git(top, os.environ), base, str(path.relative_to(top)), edit):
        _edit_in_place(path.resolve(), edit)


async def _gets_mark(git: Git, base: str, name: str, edit: Edit) -> bool:
    """No commit marks a file with uncommitted edits, nor a task that is untracked or only in the user's commits."""
    if await git("diff", "--name-only", "HEAD", "--", f":(literal){name}"):
        return False
    shared = (await git.attempt("merge-base", "HEAD", base)).out.strip()
    blob = await git.attempt("cat-file", "blob", f"{shared or base}:{name}")
    return not blob.code and edit(data := os.fsencode(blob.out)) != data


def _edit_in_place(path: Path, edit: Edit) -> None:
    with contextlib.suppress(OSError):  # The merge stands all the same.
        mode, old = path.stat().st_mode, path.read_bytes()
        if (new := edit(old)) != old:
            write_atomically(path, new)
            path.chmod(mode)
