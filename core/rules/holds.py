"""Long waits that raise no alert, in words for a phone. No agent's or server's words are in them."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from datetime import datetime

from paneward.core.config import Config
from paneward.core.model.activity import Phase
from paneward.core.model.assignment import Assignment, Lack
from paneward.core.model.batch import Batch, StartHold
from paneward.core.model.durations import in_words
from paneward.core.model.issue import Issue, Status
from paneward.core.rules.lifecycle import day_budget
from paneward.core.rules.scheduling.agent_choice import agent_of

LONG = 3600
"""A wait with a known end is told only if this much of it is left."""
PATIENCE = 1800
NO_DISK = "there is no room on the disk"


@dataclass(frozen=True)
class Hold:
    name: str
    text: str
    until: float | None = None
    patience: float = 0
    """How long it must have lasted, since one with no known end may pass at any moment."""


DISK = Hold("disk", f"{NO_DISK.capitalize()} for another task. It starts once there is.", patience=PATIENCE)


def with_known_end(batch: Batch, config: Config, now: float) -> Iterator[Hold]:
    waiting = [work for work in batch.assignments if _wants_agent(batch, work)]
    room_at = day_budget.room_at(batch.day)
    if waiting and batch.held is StartHold.DAY and room_at and room_at - now >= LONG:
        text = (
            f"budget.day is used up, so all agents are parked. Work resumes {_when(room_at, now)}, or if you raise it."
        )
        yield Hold(f"day {batch.day.reached}", text, room_at)  # A raised limit that is reached again is news.
    for agent, limit in () if batch.held else batch.limits.items():
        if limit.until - now >= LONG and any(agent_of(batch, config, work) == agent for work in waiting):
            text = f"{agent} has reached a usage limit. Its work resumes {_when(limit.until, now)}."
            yield Hold(f"limit {agent}", text, limit.until)


def with_no_known_end(batch: Batch, silent: Collection[str], *, is_unsaved: bool) -> Iterator[Hold]:
    """`silent` names what does not answer, such as tmux or the forge."""
    if is_unsaved:
        text = "The state cannot be saved; the disk may be full. Nothing starts until it can."
        yield Hold("state", text, patience=60)
    if lacks(batch, Lack.DISK):
        yield DISK
    if lacks(batch, Lack.PLACE) and all(work.waits_for for work in batch.assignments if work.has_slot):
        yield Hold("place", "All work waits for a node of the cluster, and goes on once it has one.", patience=PATIENCE)
    for name in silent:
        text = f"paneward cannot get an answer from {name}. What needs it goes on once it can."
        yield Hold(f"silent {name}", text, patience=PATIENCE)


def lacks(batch: Batch, lack: Lack) -> bool:
    return any(work.waits_for and work.waits_for.lack is lack for work in batch.assignments)


def _wants_agent(batch: Batch, work: Assignment) -> bool:
    is_next = isinstance(work, Issue) and work.status is Status.PENDING and not batch.paused
    return is_next or work.queued is not None or work.phase is Phase.LIMITED


def _when(moment: float, now: float) -> str:
    """Also as a duration, since the phone may be in another time zone."""
    return f"on {datetime.fromtimestamp(moment):%b %d at %H:%M} (in {in_words(moment - now)})"
