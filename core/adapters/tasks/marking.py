"""Marking a task done in its own file, with no other byte changed."""

import contextlib
import os
from pathlib import Path

from paneward.core.adapters.git.repo import Git
from paneward.core.adapters.storage.workspace import Area
from paneward.core.adapters.system.files import write_atomically
from paneward.core.adapters.tasks import entries, places
from paneward.core.adapters.tasks.goals import list_of
from paneward.core.model.issue import Issue
from paneward.core.parsing import checklists, statuses
from paneward.core.parsing.markdown import TooIntricateError
from paneward.core.ports import Edit


def status_file(area: Area, issue: Issue) -> str | None:
    """The file that holds its status or its box, from the top of the repo. It may not be committed."""
    path = list_of(issue) or places.file_of(issue)[0]
    return places.inside_repo(area, path) if path.is_absolute() else None


def marked(area: Area, issue: Issue, text: bytes) -> bytes:
    """That file's content with the task's status set, or its box ticked."""
    path, anchor = places.file_of(issue)
    try:
        if places.feature_of(issue):
            return statuses.mark_done(text)
        if anchor:
            return checklists.tick(text, issue.id, anchor)
        return statuses.mark_done(text, entries.words_for_done(area, issue.id, path))
    except TooIntricateError:
        return text


async def has_edits(area: Area, name: str) -> bool:
    """Whether the user's copy of a committed file differs from the commit, which keeps a merge from marking it."""
    return bool(await Git(area.folder, os.environ)("diff", "--name-only", "HEAD", "--", f":(literal){name}"))


def edit_in_place(path: Path, edit: Edit) -> None:
    with contextlib.suppress(OSError):  # The merge stands all the same.
        mode, old = path.stat().st_mode, path.read_bytes()
        if (new := edit(old)) != old:
            write_atomically(path, new)
            path.chmod(mode)
