"""Markdown task files: which a folder holds, and what one says."""

import contextlib
import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from paneward.core.adapters.system.files import read_document
from paneward.core.model.errors import UserError
from paneward.core.model.record import Record
from paneward.core.model.text import one_line, plain
from paneward.core.parsing import frontmatter, statuses, task_names
from paneward.core.parsing.choices import from_labels
from paneward.core.parsing.markdown import TooIntricateError, first_heading
from paneward.core.parsing.selection import check_size
from paneward.core.parsing.statuses import StatusPlace

GOAL = "GOAL.md"
SUFFIXES = (".md", ".markdown")
_DEPENDENCY_KEYS = ("depends_on", "depends-on", "depends on", "dependson", "depends", "blocked_by")
_LOOSE_KEYS = ("dependencies", "deps", "blocked-by", "blocked by", "blockedby")
_NOTHING = ("", "~", "-", "—", "null", "none", "n/a")
# In YAML, " #3" begins a comment, so a dependency written that way would vanish without a word.
_LOST = re.compile(
    r"(?im)^(depends[_ -]?on|dependencies|blocked[_ -]?by)[ \t]*:"
    r"(?:.*,|[ \t]*+(?:\n[ \t]*-.*+)*?\n[ \t]*-)?[ \t]+(#\d+)"
)


class TaskFile(Record, frozen=True):
    id: str
    path: str
    title: str
    text: str
    body: str
    status: str | None = None
    depends_on: tuple[str, ...] = ()
    dependencies: tuple[str, ...] = ()
    """From the keys of other tools, under which people also list files and libraries."""
    lists_dependencies: bool = False
    """Its frontmatter has a key for them, even an empty one."""
    form: StatusPlace | None = None
    """Where its status stands."""
    stated_id: str | None = None
    parent: str | None = None
    is_empty: bool = False
    agent: str | None = None
    model: str | None = None
    priority: str | None = None


def visible(folder: Path) -> list[Path]:
    try:
        return sorted(path for path in folder.iterdir() if not path.name.startswith((".", "~$")))
    except (FileNotFoundError, NotADirectoryError):
        raise UserError(
            f"{folder} is not a folder or a file; --tasks takes a folder of tasks, or a checklist"
        ) from None
    except OSError as error:
        raise UserError(f"{folder} cannot be read: {error.strerror or error}") from None


def find(folder: Path) -> tuple[dict[Path, str], dict[Path, str]]:
    """The id of each Markdown file and goal file, numbers first, in order; and an error for those that share one."""
    paths = [
        path / GOAL if path.is_dir() else path
        for path in visible(folder)
        if (
            (path / GOAL).exists()
            if path.is_dir()
            else path.suffix.lower() in SUFFIXES and path.stem.lower() != "readme"
        )
    ]
    check_size(len(paths))
    numbers = Counter(task_names.key(first_id(path)) for path in paths)
    is_dashed = any(numbers[task_names.key(first_id(path))] > 1 and _dashed(path) for path in paths)
    ids = {path: (is_dashed and _dashed(path)) or _id_of(path) for path in paths}
    shared = Counter(map(task_names.key, ids.values()))
    # Of files that share an id, the one that is no companion keeps it.
    rivals = Counter(task_names.key(ids[path]) for path in paths if not task_names.is_companion(path.stem))
    holders: dict[str, list[Path]] = {}
    for path, task_id in ids.items():
        key = task_names.key(task_id)
        if shared[key] > 1 and (task_names.is_companion(path.stem) or (rivals[key] > 1 and not key.isdecimal())):
            ids[path] = path.parent.name if path.name == GOAL else path.stem
        holders.setdefault(task_names.key(ids[path]) if ids[path].isdecimal() else ids[path], []).append(path)
    clashes = {}
    for task_id, same in holders.items():
        for path in same if len(same) > 1 else ():
            ids[path] = path.parent.name if path.name == GOAL else path.name
            clashes[path] = f"{same[0]} and {same[1]} are both task {task_id}; rename one, or name the one to run"
    return {path: ids[path] for path in sorted(paths, key=lambda path: order(ids[path]))}, clashes


def order(task_id: str) -> tuple[bool, list[str]]:
    return not task_id.isdecimal(), [
        part.zfill(20) if part.isdecimal() else part for part in re.split(r"([0-9]+)", task_id)
    ]


def check_name(task_id: str, path: Path) -> None:
    if plain(task_id) != task_id or re.search(r"[\n\t]", task_id):
        raise UserError(f"{str(path)!r} has a control character, or no valid UTF-8, in its name; rename it")


def first_id(path: Path) -> str:
    """Its leading number, or else its whole name. This names the task even where its id is another."""
    return path.parent.name if path.name == GOAL else task_names.leading_number(path.stem) or path.stem


def _id_of(path: Path) -> str:
    if backlog := re.match(r"([A-Za-z]+-[0-9]+(?:\.[0-9]+)*) - ", path.stem):
        return backlog[1]
    return path.stem if task_names.DATE.match(path.stem) else first_id(path)


def _dashed(path: Path) -> str | None:
    prefix, number = task_names.short(path.stem) or ("", "")
    return number if not prefix and "-" in number else None


@contextlib.contextmanager
def reading(path: Path | str) -> Iterator[None]:
    """Turn each failure to read the file into a UserError that names it."""
    try:
        yield
    except OSError as error:
        raise UserError(f"{path} cannot be read: {error.strerror or error}") from None
    except frontmatter.FrontmatterError as error:
        raise UserError(f"{path} {error}") from None
    except TooIntricateError as error:
        raise UserError(f"{path}: {error}") from None


def read(task_id: str, path: Path) -> TaskFile:
    with reading(path):
        text = read_document(path)
        table, body = frontmatter.split(text)
        table = table or _fenced_table(body)
        values = {key: value.strip() for key, value in table.items() if isinstance(value, str) and value.strip()}
        heading = None if "title" in values else first_heading(body)
        stated = None if "status" in values or path.name == GOAL else statuses.find(text)
    title = values.get("title") or (heading.source if heading and heading.heading == 1 else values.get("name"))
    if lost := _LOST.search(text[: len(text) - len(body)]):
        raise UserError(f'{path}: in {lost[1]}, YAML takes {lost[2]} for a comment; write {lost[2][1:]} or "{lost[2]}"')
    labels = table.get("labels")
    choices = (
        from_labels(map(str, labels) if isinstance(labels, list) else values.get("labels", "").split(",")) | values
    )
    return TaskFile(
        task_id,
        str(path),
        one_line(title or (heading.source if heading else "")) or task_id,
        text,
        body,
        status=stated.word if stated else values.get("status"),
        depends_on=tuple(name for key in _DEPENDENCY_KEYS for name in _names(table.get(key, ""), key, path)),
        dependencies=tuple(name for key in _LOOSE_KEYS for name in _names(_flat(table.get(key, "")), key, path)),
        lists_dependencies=any(key in table for key in (*_DEPENDENCY_KEYS, *_LOOSE_KEYS)),
        form=stated.form if stated else StatusPlace.FRONTMATTER if "status" in values else None,
        stated_id=values.get("id"),
        parent=values.get("parent_task_id") or values.get("parent"),
        is_empty=not (
            body.strip() or (path.name == GOAL and table) or values.keys() & {"title", "name", "description"}
        ),
        agent=choices.get("agent"),
        model=choices.get("model"),
        priority=choices.get("priority"),
    )


def _fenced_table(body: str) -> dict[str, Any]:
    """What a block of YAML under a Metadata heading says, as some of ccpm's tasks have in place of frontmatter."""
    found = re.search(r"(?ims)^#+ metadata[ \t]*\n\s{0,9}^```ya?ml\n(?:---\n)?(.*?)^(?:---\n)?```", body[:10_000])
    with contextlib.suppress(frontmatter.FrontmatterError):
        table = frontmatter.split(f"---\n{found[1]}---\n")[0] or {} if found else {}
        listed = next((table[key] for key in (*_DEPENDENCY_KEYS, *_LOOSE_KEYS) if key in table), None)
        return {key: value for key, value in (("status", table.get("status")), ("dependencies", listed)) if value}
    return {}


def _flat(value: object) -> object:
    """Reduce a list's items to names. YAML reads `04: Checkout` as a table, and `[[04-checkout]]` as nested lists."""

    def name(item: object) -> object:
        for _ in range(2):
            item = item[0] if isinstance(item, list) and len(item) == 1 else item
        return item.get("id", next(iter(item), "")) if isinstance(item, dict) else item

    return [name(item) for item in value] if isinstance(value, list | dict) else value


def _names(value: object, key: str, path: Path) -> list[str]:
    items = re.split(r"[,;]", value) if isinstance(value, str) else value
    if not isinstance(items, list) or not all(isinstance(item, str) for item in items):
        raise UserError(f"{path}: {key} must list ids, such as [3, setup]")
    return [item.strip() for item in dict.fromkeys(items) if item.strip().lower() not in _NOTHING]
