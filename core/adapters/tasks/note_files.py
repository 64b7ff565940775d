"""Telling a folder's notes from its tasks: by their names, or by their breaking the convention of the tasks."""

import re
from collections import Counter
from pathlib import Path

from paneward.core.adapters.tasks.catalog import CatalogEntry
from paneward.core.adapters.tasks.task_files import GOAL
from paneward.core.parsing import boxes, task_names
from paneward.core.parsing.markdown import TooIntricateError
from paneward.core.parsing.statuses import Meaning, StatusPlace

TASK_FOLDERS = ("tasks", "issues", "stories", "tickets", "todo")
_BY_NAME = "a note, by its name"
_MAY_BE_TASK = "may be a task, but is not named like the others; name one to run it"
_MAY_BE_NOTE = "may be a note, and no task; give each task a status, or name those to run"
_MAY_BE_NOTE_BY_NAME = "may be a note, since it is not named like the others; name those to run"
_MAY_BE_DONE = "may be done, since all its boxes are ticked; give it a status, or name those to run"


def sorted_out(folder: Path, files: list[CatalogEntry]) -> list[CatalogEntry]:
    """The entries, each with the reason why it is a note or may be one."""
    shorts = {entry.source: task_names.short(Path(entry.source).stem) for entry in files}
    prefixes = {source: short[0].lower() for source, short in shorts.items() if short}
    numbered, shared = Counter(prefixes.values()), Counter(shorts.values())
    stated = Counter(prefixes[entry.source] for entry in files if entry.source in prefixes and _has_status(entry))
    usual = {name for name, count in stated.items() if count >= 3 and count * 2 > numbered[name]}
    has_convention = bool(numbered) or any(map(_has_status, files))

    def judged(entry: CatalogEntry) -> CatalogEntry:
        path, short, file = Path(entry.source), shorts[entry.source], entry.file
        if path.name == GOAL:
            return entry
        if task_names.is_note(path.stem) or (short and shared[short] > 1 and task_names.is_companion(path.stem)):
            return entry.but(note=_BY_NAME)
        is_marked = (
            file is None or file.lists_dependencies or _has_status(entry)
        ) and entry.meaning is not Meaning.UNKNOWN
        if usual and prefixes.get(entry.source) not in usual:
            return entry.but(doubt=_MAY_BE_NOTE_BY_NAME) if is_marked else entry.but(note=_MAY_BE_TASK)
        is_at_home = folder.name.lower() in TASK_FOLDERS and (short or not has_convention)
        has_open_box = file and re.search(r"(?m)^\s{0,9}[-*+] \[ \]", file.body)
        return entry if usual or is_marked or is_at_home or has_open_box else entry.but(doubt=_MAY_BE_NOTE)

    return [_doubted_if_ticked(judged(entry)) for entry in files]


def _doubted_if_ticked(entry: CatalogEntry) -> CatalogEntry:
    """Ticked boxes prove nothing, since a form has them too: "[x] I searched for duplicates"."""
    if entry.file is None or entry.doubt or _has_status(entry) or not re.search(r"(?i)\[x\]", entry.file.body):
        return entry
    try:
        required = boxes.required(entry.file.text)
    except TooIntricateError:
        return entry
    return entry.but(doubt=_MAY_BE_DONE) if required and all(box.is_ticked for box in required) else entry


def _has_status(entry: CatalogEntry) -> bool:
    return bool(entry.file and entry.file.form not in (None, StatusPlace.STRAY))
