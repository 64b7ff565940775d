"""Recognising how the tasks in a place are laid out."""

import contextlib
from pathlib import Path

from paneward.core.adapters.storage.workspace import Area
from paneward.core.adapters.tasks import sprints, task_files
from paneward.core.adapters.tasks.folders import FeatureFolders, TaskFiles, features_in, not_markdown
from paneward.core.adapters.tasks.markdown_tasks import MarkdownTasks
from paneward.core.adapters.tasks.single_files import Checklist, OneTask
from paneward.core.model.errors import UserError
from paneward.core.parsing import boxes, task_names
from paneward.core.parsing.statuses import StatusPlace


def recognise(area: Area, place: Path) -> MarkdownTasks:
    """Choose the source for a place. One that cannot be read gets a source too, since its batch must still open."""
    if status := place if place.name == sprints.FILE else sprints.status_file(place):
        return sprints.Sprint(area, sprints.stories_folder(area, place, status), status)
    if place.is_file() and place.suffix.lower() in (".jsonl", ".yaml", ".yml", ".db", ".csv"):
        raise not_markdown(place)
    if place.is_file() or (not place.exists() and place.suffix.lower() in task_files.SUFFIXES):
        return OneTask(area, place) if _is_one_task(place) else Checklist(area, place)
    with contextlib.suppress(UserError):
        features = features_in(place)
        numbered = [path for path in task_files.visible(place) if path.is_file() and task_names.short(path.stem)]
        if place in features or len(features) > len(numbered):
            return FeatureFolders(area, place)
    return TaskFiles(area, place)


def _is_one_task(path: Path) -> bool:
    """Whether the file is one task, by its number or frontmatter. Its boxes are then acceptance criteria."""
    if path.suffix.lower() not in task_files.SUFFIXES or path.stem.lower() in ("todo", "tasks", "readme"):
        return False
    try:
        file = task_files.read(path.stem, path)
        is_marked = file.lists_dependencies or file.form is StatusPlace.FRONTMATTER or path.name == task_files.GOAL
        is_numbered = task_names.short(path.stem) and file.form in (StatusPlace.LINE, StatusPlace.HEADING)
        return bool(is_marked or is_numbered or not (file.is_empty or boxes.read(file.text)))
    except UserError:
        return False
