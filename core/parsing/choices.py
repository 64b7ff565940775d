"""A task's choice of an agent, a model and a priority, from its frontmatter or its labels."""

import re
from collections.abc import Iterable

from paneward.core.model.issue import AgentChoice, Task
from paneward.core.model.text import one_line

_PRIORITIES = {
    word: value
    for value, words in {
        2: "critical urgent highest blocker p0 0",
        1: "high p1 1",
        0: "medium normal default p2 2",
        -1: "low minor p3 3",
        -2: "lowest trivial p4 4",
    }.items()
    for word in words.split()
}
_MARKS = ("ready", "todo", "working", "running", "in-progress", "review", "blocked", "done", "failed")
_LABEL = re.compile(r"(agent|model|priority)\s*(?:::?|(?<=priority)/)\s*(\S.*)", re.IGNORECASE)


def from_labels(labels: Iterable[str]) -> dict[str, str]:
    """The agent, model and priority that labels choose. The first of each kind counts.

    A label such as `agent:ready` marks the work, and names no agent.
    """
    found = [each for label in labels if (each := _LABEL.fullmatch(label.strip()))]
    found.sort(key=lambda each: each[2].lower() in _MARKS)
    return {each[1].lower(): each[2] for each in reversed(found)}


def with_choices(task: Task, agent: str | None = None, model: str | None = None, priority: str | None = None) -> Task:
    """The task with these choices. A priority that is no usual word counts as normal."""
    choice = AgentChoice(one_line(agent or "", 100) or None, one_line(model or "", 200) or None)
    return task.but(choice=choice, priority=_PRIORITIES.get((priority or "").strip().lower(), 0))


def priority_word(priority: int) -> str:
    return next(word for word, value in _PRIORITIES.items() if value == priority)
