"""Tasks kept as JSON: a plain list, Task Master's tasks.json and Ralph's prd.json, all read into one shape."""

import json
import math
import re
from collections.abc import Iterator
from itertools import pairwise
from typing import Any

import msgspec

from paneward.core.model.errors import UserError
from paneward.core.model.record import Record
from paneward.core.parsing import json_edits, statuses
from paneward.core.parsing.json_edits import JsonPath
from paneward.core.parsing.statuses import Meaning

MOST_BYTES = 32 * 1024 * 1024
STORIES = "userStories"
FIRST_TAG = "master"
# Keys as `_bare` spells them.
_DEPENDENCY_KEYS = ("dependson", "dependencies", "blockedby", "depends", "deps")
_PARENT_KEYS = ("parent", "parentid", "parenttaskid")
_DONE_FLAGS = ("done", "completed", "isdone", "iscompleted")
_PLACES = {"critical": 0, "high": 1, "medium": 2, "low": 3}
_NOT_FOR_THE_AGENT = {
    *_DEPENDENCY_KEYS,
    *_PARENT_KEYS,
    *("id", "title", "status", "passes", "priority", "labels", "url"),
    *("createdat", "updatedat", "complexity", "recommendedsubtasks", "expansionprompt"),
}


class ListedTask(Record, frozen=True):
    """Numbers are kept as they were written, so that 3.10 is not 3.1."""

    id: str
    title: str
    body: str = ""
    status: str | None = None
    depends_on: tuple[str, ...] = ()
    steps_need: tuple[str, ...] = ()
    """The other tasks that its open subtasks wait for."""
    parent: str | None = None
    labels: tuple[str, ...] = ()
    priority: str | None = None
    url: str = ""


def load(data: bytes) -> Any:
    """Decode JSON. Like each error here, the message continues a sentence that begins with where it came from."""
    if len(data) > MOST_BYTES:
        raise UserError("is larger than 32 MB; leave finished tasks out of it")
    try:
        return json.loads(data.decode("utf-8-sig"), parse_int=str, parse_float=str)
    except UnicodeDecodeError:
        raise UserError("is not UTF-8 text; have it written as UTF-8") from None
    except json.JSONDecodeError as error:
        raise UserError(f"is not valid JSON ({error.msg}: line {error.lineno}, column {error.colno})") from None
    except RecursionError:
        raise UserError("is nested too deeply to be a list of tasks") from None


def parts(document: Any) -> dict[str | None, JsonPath]:
    """The lists of tasks in a file, by Task Master's tag or Ralph's branch. A plain list has no name."""
    if not isinstance(document, dict):
        return {None: ()}
    if STORIES in document:
        return {str(document.get("branchName") or "") or None: (STORIES,)}
    if isinstance(document.get("tasks"), list):  # Task Master moves these under its first tag.
        return {FIRST_TAG: ("tasks",)}
    tags = [tag for tag, value in document.items() if isinstance(value, dict) and "tasks" in value]
    return {tag: (tag, "tasks") for tag in tags} or {None: ()}


def read(document: Any, path: JsonPath = ()) -> list[ListedTask]:
    """The tasks of the list at this path."""
    items = _items(document, path)
    tasks = [_task(item, number, has_sections=bool(path)) for number, item in enumerate(items, 1)]
    if path == (STORIES,):
        return _as_chain(tasks)
    ids = {task.id for task in tasks}
    if not path:
        return tasks
    finished = {f"{item['id']}.{step.get('id')}" for item in items for step in _steps(item) if _is_finished(step)}
    return [
        _on_whole_tasks(task, ids).but(steps_need=_steps_need(item, ids, finished))
        for task, item in zip(tasks, items, strict=True)
    ]


def _items(document: Any, path: JsonPath) -> list[dict[str, Any]]:
    for key in path:
        document = document[key]
    if not (isinstance(document, list) and all(isinstance(item, dict) for item in document)):
        raise UserError('is no list of tasks; it must be such as [{"id": 1, "title": "Add login"}]')
    return document


def _task(item: dict[str, Any], number: int, *, has_sections: bool) -> ListedTask:
    fields = {key: value for key, value in item.items() if value is not None}
    bare = {_bare(key): value for key, value in fields.items()}
    fields["dependsOn"] = next((bare[key] for key in _DEPENDENCY_KEYS if bare.get(key)), ())
    fields["parent"] = next((bare[key] for key in _PARENT_KEYS if bare.get(key)), None)
    fields["status"] = _status(item)
    fields["body"] = (
        "\n\n".join(_sections(item, 2)) if has_sections else item.get("body") or item.get("description") or ""
    )
    if not isinstance(fields.get("passes", False), bool):
        raise UserError(f'has a "passes" that is neither true nor false, in task {number} of the list; correct it')
    try:
        return msgspec.convert(fields, ListedTask)
    except msgspec.ValidationError as error:
        raise UserError(f"is wrong in task {number} of the list ({error}); correct it") from None


def _bare(key: str) -> str:
    """One spelling for dependsOn, depends_on and Depends-On."""
    return re.sub(r"[-_ ]", "", key).lower()


def _status_key(item: dict[str, Any]) -> str | None:
    keys = {_bare(key): key for key in item}
    return keys.get("status") or (keys["state"] if isinstance(item.get(keys.get("state", "")), str) else None)


def _done_flag(item: dict[str, Any]) -> str | None:
    return next((key for key, value in item.items() if _bare(key) in _DONE_FLAGS and isinstance(value, bool)), None)


def _status(item: dict[str, Any]) -> object:
    flag, key = _done_flag(item), _status_key(item)
    word, passes = item[key] if key else None, item.get("passes")
    if passes is False:  # It is not done, whatever else it says, but it may be dropped or on hold.
        is_set_aside = isinstance(word, str) and statuses.meaning(word) in (Meaning.DROPPED, Meaning.HELD)
        return word if is_set_aside else None
    return "done" if passes or (flag and item[flag]) else word


def _is_finished(item: dict[str, Any]) -> bool:
    return isinstance(word := _status(item), str) and statuses.meaning(word).is_finished


def _steps(item: dict[str, Any]) -> list[dict[str, Any]]:
    steps = item.get("subtasks")
    return [step for step in steps if isinstance(step, dict)] if isinstance(steps, list) else []


def _steps_need(item: dict[str, Any], ids: set[str], finished: set[str]) -> tuple[str, ...]:
    """Among subtasks, 2 is a sibling, and 3.2 is a step of task 3."""
    lists = (step.get("dependencies") for step in _steps(item) if not _is_finished(step))
    names = (str(name) for each in lists if isinstance(each, list) for name in each)
    owners = (name.partition(".")[0] for name in names if "." in name and name not in finished)
    return tuple(owner for owner in dict.fromkeys(owners) if owner in ids and owner != item["id"])


def _sections(item: dict[str, Any], level: int) -> Iterator[str]:
    """All that the tool says of a task, as Markdown."""
    for key, value in item.items():
        if _bare(key) in _NOT_FOR_THE_AGENT or not value:
            continue
        if key not in ("description", "body"):
            yield f"{'#' * level} {re.sub(r'(?<=[a-z])(?=[A-Z])|_', ' ', key).capitalize()}"
        if key == "subtasks" and level == 2 and isinstance(value, list) and all(isinstance(v, dict) for v in value):
            for subtask in value:
                yield f"### {subtask.get('id', '')}. {subtask.get('title', '')} ({subtask.get('status', 'pending')})"
                yield from _sections(subtask, 4)
        elif isinstance(value, list):
            yield "\n".join(f"- {_as_text(each)}" for each in value)
        else:
            yield _as_text(value)


def _as_text(value: object) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def _on_whole_tasks(task: ListedTask, ids: set[str]) -> ListedTask:
    """Task Master's subtask 3.2 is a step of task 3."""
    return task.but(depends_on=tuple(name if name in ids else name.partition(".")[0] for name in task.depends_on))


def _as_chain(stories: list[ListedTask]) -> list[ListedTask]:
    """The stories by priority. Each waits for the one before it, and for the last open one before it."""

    def place(story: ListedTask) -> float:
        number = re.search(r"-?[0-9]+(?:\.[0-9]+)?", story.priority or "")
        return float(number[0]) if number else _PLACES.get((story.priority or "").lower(), math.inf)

    stories = [story.but(priority=None) for story in sorted(stories, key=place)]
    chain, last_open = stories[:1], None
    for before, story in pairwise(stories):
        last_open = last_open if statuses.meaning(before.status).is_finished else before
        chain.append(story.but(depends_on=(*story.depends_on, (last_open or before).id, before.id)))
    return chain


def mark_done(data: bytes, part: str | None, task_id: str) -> bytes:
    """Set the task's status, and change no other byte. A file that no longer has the task stays as it is."""
    try:
        document = load(data)
        path = parts(document)[part]
        index, item = next((i, item) for i, item in enumerate(_items(document, path)) if item.get("id") == task_id)
    except (UserError, KeyError, StopIteration):
        return data
    if _is_finished(item):
        return data
    flag = "passes" if path == (STORIES,) or "passes" in item else None if _status_key(item) else _done_flag(item)
    key, value = (flag, True) if flag else (_status_key(item) or "status", "done")
    return json_edits.set_member(data, (*path, index), key, value)
