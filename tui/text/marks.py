"""How states and times are shown. A state has a symbol and a word, so that it never rests on colour alone."""

import time
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import NamedTuple, Protocol

from paneward.core.model.alert import AlertKind
from paneward.core.model.assignment import label
from paneward.core.model.durations import in_short
from paneward.core.model.event import Event, EventKind
from paneward.core.model.forge import Ci
from paneward.core.model.issue import Status
from paneward.core.model.pull_request import PullRequest, PullState, Situation


class Mark(NamedTuple):
    symbol: str
    word: str
    style: str

    def __str__(self) -> str:
        return f"{self.symbol} {self.word}"


STATUS = {
    Status.COMPLETED: Mark("✓", "completed", "green"),
    Status.FAILED: Mark("✗", "failed", "red"),
    Status.DISPATCHED: Mark("●", "dispatched", "cyan"),
    Status.PENDING: Mark("○", "pending", ""),
    Status.BLOCKED: Mark("◌", "blocked", "dim"),
}
REJECTED = Mark("✗", "rejected", "yellow")
ALERT = {
    kind: Mark("▲", word, "bold yellow")
    for kind, word in {
        AlertKind.STALL: "stalled",
        AlertKind.CRASH: "crashed",
        AlertKind.QUESTION: "question",
        AlertKind.VERIFICATION: "unverified",
        AlertKind.CONFLICT: "conflict",
        AlertKind.PULL_REQUEST: "stuck",
        AlertKind.BASE: "red base",
        AlertKind.BUDGET: "over limit",
        AlertKind.CHANGED: "changed",
        AlertKind.ERROR: "error",
    }.items()
}
FLAG = Mark("⚑", "flagged", "bold magenta")
PULL = {
    PullState.READY_TO_MERGE: Mark("◆", "ready", "green"),
    PullState.PENDING_REVIEW: Mark("○", "in review", "cyan"),
    PullState.CHANGES_REQUESTED: Mark("●", "changes", "yellow"),
    PullState.BLOCKED: Mark("▲", "blocked", "bold red"),
    PullState.DONE: Mark("✓", "merged", "magenta"),
}
CI = {
    Ci.GREEN: Mark("✓", "pass", "green"),
    Ci.RED: Mark("✗", "fail", "red"),
    Ci.PENDING: Mark("●", "runs", "yellow"),
    Ci.NONE: Mark("-", "none", "dim"),
}
EVENT = {
    EventKind.INFO: Mark("·", "info", ""),
    EventKind.ATTEMPT: Mark("●", "attempt", "cyan"),
    EventKind.SUCCESS: Mark("✓", "success", "green"),
    EventKind.FAILURE: Mark("✗", "failure", "red"),
    EventKind.ALERT: Mark("▲", "alert", "yellow"),
    EventKind.TIMEOUT: Mark("»", "timeout", "magenta"),
    EventKind.COMMAND: Mark("›", "command", "blue"),
    EventKind.ERROR: Mark("!", "error", "red"),
    EventKind.STAGE: Mark("·", "stage", "dim"),
}


class HasStatus(Protocol):
    @property
    def status(self) -> Status: ...

    @property
    def is_rejected(self) -> bool: ...


def status_mark(issue: HasStatus) -> Mark:
    """A rejected issue is stored as failed, but a person's decision is no failure."""
    return REJECTED if issue.is_rejected and issue.status is Status.FAILED else STATUS[issue.status]


def status_tally(issues: Iterable[HasStatus], also_completed: int = 0) -> dict[Mark, int]:
    counts = Counter(map(status_mark, issues)) + Counter({STATUS[Status.COMPLETED]: also_completed})
    completed, failed, *rest = STATUS.values()
    return {mark: counts[mark] for mark in (completed, failed, REJECTED, *rest) if counts[mark]}


def pull_mark(pull: PullRequest) -> Mark:
    if pull.standing is None:
        return Mark("◌", "unread", "dim")
    return Mark("✗", "closed", "dim") if pull.standing.situation is Situation.CLOSED else PULL[pull.standing.state]


def name_of(event: Event) -> str:
    """An event's subject, as people write it."""
    return event.name or label(event.subject or "")


def names(ids: Sequence[str], most: int = 8) -> str:
    rest = f" and {len(ids) - most} more" if len(ids) > most else ""
    return ", ".join(map(label, ids[:most])) + rest


def minutes(seconds: float) -> str:
    """A duration that changes at most once a minute, so that what shows it is seldom repainted."""
    return "<1m" if seconds < 60 else in_short(seconds)


def clock(at: float, form: str = "%H:%M") -> str:
    return time.strftime(form, time.localtime(at))


def moment(at: float, now: float) -> str:
    """A time of day, with the date unless it is within half a day of now."""
    return clock(at, "%H:%M" if abs(at - now) < 43200 else "%b %d %H:%M")
