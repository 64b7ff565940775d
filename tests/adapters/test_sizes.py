"""The room that a worktree takes."""

import asyncio
import os

import pytest

from paneward.core.adapters.git.repo import Git
from paneward.core.adapters.git.sizes import size_of

MB = 1 << 20


@pytest.mark.parametrize(
    ("names", "megabytes"),
    [
        (["tree/a"], 1),
        (["tree/a", "tree/b"], 1),
        (["store/a", "tree/a"], 0),
        (["store/a", "tree/paneward-view/kept/a", "tree/new\nline"], 0),
        (["store/a", "store/paneward-view/kept/a"], 0),
    ],
)
def test_a_file_counts_once_and_only_if_all_its_links_would_go(tmp_path, names, megabytes):
    first, *links = paths = [tmp_path / name for name in names]
    for folder in (tmp_path / "tree", *(path.parent for path in paths)):
        folder.mkdir(parents=True, exist_ok=True)
    first.write_bytes(os.urandom(MB))
    for link in links:
        link.hardlink_to(first)
    assert round(asyncio.run(size_of(Git(tmp_path, os.environ), tmp_path / "tree")) / MB) == megabytes
