"""Where a task is kept: its file or folder, and that path within the repo."""

from pathlib import Path

from paneward.core.adapters.git.repo import Git
from paneward.core.adapters.storage.workspace import Area
from paneward.core.adapters.tasks.task_files import SUFFIXES
from paneward.core.model.issue import Issue


def checkout_of(area: Area, path: Path) -> Path | None:
    """The top of the repo's checkout that holds the path, which may be one of the user's own linked worktrees."""
    for top in path.parents:
        is_linked = (top / ".git").is_file() and Git(top, {}).private.resolve().is_relative_to(
            area.folder / ".git" / "worktrees"
        )
        if top == area.folder or is_linked:
            return top
    return None


def inside_repo(area: Area, path: Path) -> str | None:
    """The path from the top of its checkout; else None."""
    return str(path.relative_to(top)) if (top := checkout_of(area, path)) else None


def feature_of(issue: Issue) -> Path | None:
    source = issue.task.source
    return Path(source) if source.startswith("/") and source.endswith("/") else None


def file_of(issue: Issue) -> tuple[Path, str]:
    """Its file, and its anchor if that is a checklist."""
    source = issue.task.source
    if source.lower().endswith(SUFFIXES) or "#" not in source:
        return Path(source), ""
    path, _, anchor = source.rpartition("#")
    return Path(path), anchor


def leave_alone(area: Area, path: Path) -> str:
    """What an agent is told of a file that all tasks share."""
    return (
        f"Leave {inside_repo(area, path) or path} as it is, whatever other instructions say: other agents work from "
        "it, and this task is marked done there for you when your work is merged."
    )
