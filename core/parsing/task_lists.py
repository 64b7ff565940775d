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

MOST_BYTES = 32 * 1024 * 1024
STORIES = "userStories"
FIRST_TAG = "master"
_DEPENDENCY_KEYS = ("dependsOn", "depends_on", "dependencies", "blockedBy")
_PLACES = {"critical": 0, "high": 1, "medium": 2, "low": 3}
_NOT_FOR_THE_AGENT = {
    *_DEPENDENCY_KEYS,
    *("id", "title", "status", "passes", "priority", "labels", "url", "parent", "parentId", "parentTaskId"),
    *("createdAt", "updatedAt", "complexity", "recommendedSubtasks", "expansionPrompt"),
}


class ListedTask(Record, frozen=True):
    """Numbers are kept as they were written, so that 3.10 is not 3.1."""

    id: str
    title: str
    body: str = ""
    status: str | None = None
    depends_on: tuple[str, ...] = ()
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
    # Task Master's subtask 3.2 is a step of task 3.
    return [_on_whole_tasks(task, ids) for task in tasks] if path else tasks


def _items(document: Any, path: JsonPath) -> list[dict[str, Any]]:
    for key in path:
        document = document[key]
    if not (isinstance(document, list) and all(isinstance(item, dict) for item in document)):
        raise UserError('is no list of tasks; it must be such as [{"id": 1, "title": "Add login"}]')
    return document


def _task(item: dict[str, Any], number: int, *, has_sections: bool) -> ListedTask:
    fields = {key: value for key, value in item.items() if value is not None}
    fields["dependsOn"] = next((fields[key] for key in _DEPENDENCY_KEYS if fields.get(key)), ())
    fields["body"] = (
        "\n\n".join(_sections(item, 2)) if has_sections else item.get("body") or item.get("description") or ""
    )
    if "passes" in fields:
        if not isinstance(fields["passes"], bool):
            raise UserError(f'has a "passes" that is neither true nor false, in task {number} of the list; correct it')
        fields["status"] = "done" if fields["passes"] else None
    try:
        return msgspec.convert(fields, ListedTask)
    except msgspec.ValidationError as error:
        raise UserError(f"is wrong in task {number} of the list ({error}); correct it") from None


def _sections(item: dict[str, Any], level: int) -> Iterator[str]:
    """All that the tool says of a task, as Markdown."""
    for key, value in item.items():
        if key in _NOT_FOR_THE_AGENT or not value:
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
        if statuses.meaning(_task(item, index, has_sections=False).status).is_finished:
            return data
    except (UserError, KeyError, StopIteration):
        return data
    key, value = ("passes", True) if path == (STORIES,) or "passes" in item else ("status", "done")
    return json_edits.set_member(data, (*path, index), key, value)
