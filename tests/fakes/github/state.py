"""What the fake holds. Tests may change any of it. A login that ends in [bot] is a bot; None is a deleted account."""

import itertools
import time
from dataclasses import dataclass, field

COPILOT_REVIEWER = "copilot-pull-request-reviewer[bot]"


class ApiError(Exception):
    """Becomes an entry of the reply's `errors`."""

    def __init__(self, message: str, kind: str | None = "UNPROCESSABLE") -> None:
        super().__init__(message)
        self.kind = kind


@dataclass
class Issue:
    number: int
    repo: str
    title: str
    body: str = ""
    state: str = "OPEN"
    state_reason: str | None = None
    labels: list[str] = field(default_factory=list)
    milestone: str | None = None
    assignees: list[str] = field(default_factory=list)
    blocked_by: list[int | str] = field(default_factory=list)
    author: str | None = "octocat"
    comments: list["Comment"] = field(default_factory=list)


@dataclass
class Step:
    name: str
    output: str = ""
    conclusion: str = "success"
    ends: int = 0
    """Seconds after the job began."""


@dataclass
class Check:
    name: str = "test"
    conclusion: str | None = "SUCCESS"
    """None while it runs."""
    summary: str | None = None
    title: str | None = None
    text: str | None = None
    annotations: list[tuple[str, int, str]] = field(default_factory=list)
    """Path, line and message."""
    is_status: bool = False
    """A commit status, not a check run."""
    workflow: str | None = None
    """Makes it an Actions job, in the run with the number `run`."""
    run: int = 1
    event: str = "pull_request"
    steps: list[Step] = field(default_factory=list)
    """With none, its log has expired."""
    id: int = field(default_factory=itertools.count(1).__next__)


@dataclass
class Comment:
    author: str | None
    body: str
    hidden: bool = False
    created_at: float = field(default_factory=time.time, compare=False)
    edited_at: float | None = None


@dataclass
class Review:
    author: str | None
    state: str
    commit: str
    at: float
    body: str = ""
    can_push: bool = True


@dataclass
class Thread:
    path: str
    line: int | None
    comments: list[tuple[Review, str]]
    resolved: bool = False


@dataclass
class Pull:
    number: int
    repo: str
    branch: str
    head_repo: str | None
    """None once the fork is deleted."""
    base: str
    head: str
    title: str
    body: str
    author: str | None
    created_at: float
    draft: bool = False
    state: str = "OPEN"
    closed_at: float | None = None
    merge_commit: str | None = None
    merge_method: str | None = None
    labels: list[str] = field(default_factory=list)
    comments: list[Comment] = field(default_factory=list)
    reviews: list[Review] = field(default_factory=list)
    threads: list[Thread] = field(default_factory=list)
    requested: list[str] = field(default_factory=list)
    requested_at: float | None = None
    drafted_by: str | None = None
    timeline: list[dict] = field(default_factory=list)
    """As REST gives it."""
    mergeable: str | None = None
    """Overrides what git says, as with "UNKNOWN"."""
    merge_state: str | None = None
    """Overrides mergeStateStatus."""
    refusal: str | None = None
    """Why a merge is refused, although nothing in its state says so."""
    listed_head: str | None = None
    """The last commit listed, when the list lags behind the head."""


@dataclass
class Request:
    path: str
    query: str
    variables: dict
    points: int = 0
