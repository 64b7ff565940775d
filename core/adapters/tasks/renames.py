"""Telling which of a folder's files is which task of a batch, after any of them was renamed."""

import hashlib
import re
from collections.abc import Callable, Hashable, Iterable

from paneward.core.adapters.tasks.task_files import GOAL, TaskFile
from paneward.core.model.record import Record

_FEWEST_WORDS = 4


class Identity(Record, frozen=True):
    """What a task can be known by."""

    id: str
    source: str
    title: str
    fingerprint: str | None
    """None where its content must not count, as in a list."""
    is_finished: bool = False
    """Its status says so. It starts no agent, so a guess about it could only do harm."""


Clue = Callable[[Identity], Hashable]
"""Two that have the same value are one task. A false value says nothing."""


def _file_name(task: Identity) -> str:
    """With no Path, since a long watch asks this of thousands of retired tasks at each scan."""
    return task.source.removesuffix(f"/{GOAL}").rpartition("/")[2] if task.source.startswith("/") else ""


def _same_id(task: Identity) -> str:
    return task.id


_CLUES: tuple[Clue, ...] = (
    lambda task: (task.source, task.title),
    lambda task: task.fingerprint is not None and (task.title, task.fingerprint),
    lambda task: task.source,
    _file_name,  # It was moved to an archive.
    _same_id,
    lambda task: not task.is_finished and task.fingerprint,
    lambda task: not task.is_finished and task.fingerprint is not None and task.title,
)


def pair(tasks: Iterable[Identity], entries: Iterable[Identity], *, by_id: bool = True) -> dict[int, str]:
    """The task's id for each entry that is one, by its index. Each clue in turn pairs those that it tells apart."""
    known, present, pairs = {task.id: task for task in tasks}, dict(enumerate(entries)), {}
    for clue in (clue for clue in _CLUES if by_id or clue is not _same_id):
        alike: dict[Hashable, list[int]] = {}
        for index, task in present.items() if known else ():
            alike.setdefault(clue(task), []).append(index)
        for task in list(known.values()):
            if (value := clue(task)) and len(alike.get(value, ())) == 1:
                (index,) = alike.pop(value)
                pairs[index] = task.id
                del known[task.id], present[index]
    return pairs


def fingerprint(file: TaskFile) -> str:
    """A hash of its words, without its first heading, status and ticks; "" if too few are left."""
    text = re.sub(r"(?im)\[x\]|^\W{0,9}status\b.*", "", file.body)
    words = re.findall(r"\w+", re.sub(r"(?m)^#+ .*", "", text, count=1))
    if len(words) < (1 if file.title == file.id else _FEWEST_WORDS):
        return ""
    return hashlib.sha256(" ".join(words).encode()).hexdigest()[:12]
