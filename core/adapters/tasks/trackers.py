"""Finding a tracker's file where a person pointed."""

import contextlib
import re
from pathlib import Path

from paneward.core.adapters.tasks.lists import load_file
from paneward.core.model.errors import UserError
from paneward.core.model.selection import TaskList
from paneward.core.parsing import task_lists, task_names

_USUAL = ("tasks.json", "prd.json", "tasks/tasks.json")


def find_list(path: Path) -> TaskList | None:
    """The JSON list that the path means: the file, the file with #TAG, or its folder."""
    file, _, part = str(path).rpartition("#")
    if file.lower().endswith(".json") and not path.exists():
        return TaskList(file, part)
    if path.is_dir() and not any(_is_task(each.stem) for each in path.glob("*.md")):
        path = next((path / name for name in _USUAL if (path / name).is_file()), path)
    if path.suffix.lower() != ".json" or path.is_dir():
        return None
    parts = task_lists.parts(load_file(path))
    return TaskList(str(path), next(iter(parts)) if len(parts) == 1 else _current_tag(path))


def _is_task(stem: str) -> bool:
    """Whether it is a numbered task file, other than the copies that Task Master writes."""
    return bool(task_names.short(stem)) and not re.match(r"task_\d{3}", stem)


def _current_tag(path: Path) -> str:
    with contextlib.suppress(UserError, KeyError, TypeError):
        return str(load_file(path.parent.parent / "state.json")["currentTag"])
    return task_lists.FIRST_TAG
