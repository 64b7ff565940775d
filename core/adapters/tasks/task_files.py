"""Markdown task files."""

import os
import re
from pathlib import Path

from paneward.core.adapters.files import read_document
from paneward.core.model.errors import UserError
from paneward.core.model.record import Record
from paneward.core.model.text import one_line, plain
from paneward.core.parsing import frontmatter
from paneward.core.parsing.markdown import TooIntricateError, first_heading
from paneward.core.parsing.selection import check_size

GOAL = "GOAL.md"
FINISHED = ("DONE", "HISTORICAL", "SUPERSEDED")
_DEPENDENCY_KEYS = ("depends_on", "depends-on", "depends on", "dependson", "depends", "blocked_by")
_NOTHING = ("", "~", "-", "null", "none", "n/a")


class TaskFile(Record, frozen=True):
    id: str
    path: str
    title: str
    text: str
    body: str
    status: str | None
    depends_on: tuple[str, ...]

    def is_finished(self, verified: tuple[str, ...]) -> bool:
        return frontmatter.is_one_of(self.status, verified + FINISHED)


def find(folder: Path) -> dict[str, Path]:
    """Each task's file by its id; numbers first, in order."""
    if not folder.is_dir():
        raise UserError(f"{folder} is not a folder; --tasks takes the folder that holds the Markdown task files")
    found: dict[str, Path] = {}
    for entry in sorted(os.scandir(folder), key=lambda entry: entry.name):
        path, task_id = Path(entry), _id_of(entry)
        if task_id is None:
            continue
        path = path / GOAL if entry.is_dir() else path
        if plain(task_id) != task_id or re.search(r"[\n\t]", task_id):
            raise UserError(f"{str(path)!r} has a control character, or no valid UTF-8, in its name; rename it")
        if other := found.get(key(task_id)):
            raise UserError(f"{other} and {path} are both task {task_id}; rename one of them")
        found[key(task_id)] = path
        check_size(len(found))
    order = sorted(found, key=lambda name: (0, int(name), "") if name.isdecimal() else (1, 0, name))
    return {id_of(found[name]): found[name] for name in order}


def key(task_id: str) -> str:
    """7, 07 and #7 are one task."""
    bare = task_id.removeprefix("#")
    return str(int(bare)) if bare.isdecimal() and len(bare) < 20 else task_id


def id_of(path: Path) -> str:
    if path.name == GOAL:
        return path.parent.name
    number = re.match(r"[0-9]+(?=[-_ ]|\.\s|$)", path.stem)
    return number[0] if number else path.stem


def _id_of(entry: os.DirEntry[str]) -> str | None:
    path = Path(entry)
    if entry.name.startswith((".", "~$")):
        return None
    if entry.is_dir():
        return entry.name if (path / GOAL).exists() else None
    is_task = path.suffix.lower() in (".md", ".markdown") and path.stem.lower() != "readme"
    return id_of(path) if is_task else None


def read(task_id: str, path: Path) -> TaskFile:
    try:
        text = read_document(path)
        table, body = frontmatter.split(text)
        heading = first_heading(body)
    except OSError as error:
        raise UserError(f"{path} cannot be read: {error.strerror or error}") from None
    except frontmatter.FrontmatterError as error:
        raise UserError(f"{path} {error}") from None
    except TooIntricateError as error:
        raise UserError(f"{path}: {error}") from None
    table = table or {}
    given = table.get("title")
    title = one_line((given if isinstance(given, str) else "") or heading or "") or task_id
    # In YAML, " #3" begins a comment, so a dependency written that way would vanish without a word.
    header = text[: len(text) - len(body)]
    if lost := re.search(
        r"(?im)^depends[_ -]?on[ \t]*:(?:.*,|[ \t]*+(?:\n[ \t]*-.*+)*?\n[ \t]*-)?[ \t]+(#\d+)", header
    ):
        raise UserError(
            f'{path}: in depends_on, YAML takes {lost[1]} for a comment; write {lost[1][1:]} or "{lost[1]}"'
        )
    listed = [name for field in _DEPENDENCY_KEYS for name in _names(table.get(field, ""), path)]
    return TaskFile(task_id, str(path), title, text, body, frontmatter.status_of(table), tuple(listed))


def _names(value: object, path: Path) -> list[str]:
    items = re.split(r"[,;]", value) if isinstance(value, str) else value
    if not isinstance(items, list) or not all(isinstance(item, str) for item in items):
        raise UserError(f"{path}: depends_on must list ids, such as [3, setup]")
    return [item.strip() for item in items if item.strip().lower() not in _NOTHING]
