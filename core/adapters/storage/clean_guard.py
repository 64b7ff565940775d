"""Keeping `git clean` away from what paneward stores."""

from paneward.core.adapters.storage.workspace import Area
from paneward.core.adapters.system.files import write_atomically


def guard(area: Area) -> None:
    """Put an empty repository into each folder, since `git clean` skips those unless it is forced twice."""
    for folder in (area.home.parent, area.orchestrate, area.pipelines):
        marker = folder / ".git"
        if not (marker.is_file() or (marker / "HEAD").exists()):
            for name in ("objects", "refs"):
                (marker / name).mkdir(parents=True, exist_ok=True)
            # Bare, so that a git command that is run in the folder by mistake changes nothing.
            (marker / "config").write_text("[core]\n\trepositoryformatversion = 0\n\tbare = true\n")
            write_atomically(marker / "HEAD", b"ref: refs/heads/kept-from-git-clean\n")
    # A root that is no repo may lie in one, where `git add` would refuse a repository with no commit.
    ignore = area.orchestrate.parent / ".gitignore"
    if not ((area.root / ".git").exists() or ignore.exists()):
        ignore.write_text("*\n")
