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


async def mark_copy(area: Area, path: Path, edit: Edit, *, if_untracked: bool) -> None:
    """Mark the user's own copy, if no commit could: it has uncommitted edits, or git does not track it."""
    git, name = Git(area.folder, os.environ), places.inside_repo(area, path)
    if name and await git("diff", "--name-only", "HEAD", "--", f":(literal){name}"):
        _edit_in_place(area.folder / name, edit)
    elif if_untracked and not (name and await git("ls-files", "--", f":(literal){name}")):
        _edit_in_place(path, edit)


def _edit_in_place(path: Path, edit: Edit) -> None:
    with contextlib.suppress(OSError):  # The merge stands all the same.
        mode, old = path.stat().st_mode, path.read_bytes()
        if (new := edit(old)) != old:
            write_atomically(path, new)
            path.chmod(mode)
