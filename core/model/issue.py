"""One piece of work."""

from enum import StrEnum

from paneward.core.model.alert import Alert, Fault
from paneward.core.model.jobs import Job, Purpose, Termination
from paneward.core.model.observation import AgentState, Pipeline, WorktreeState
from paneward.core.model.record import Record
from paneward.core.model.stopwatch import Stopwatch


class Status(StrEnum):
    BLOCKED = "blocked"
    PENDING = "pending"
    DISPATCHED = "dispatched"
    COMPLETED = "completed"
    FAILED = "failed"


class Phase(StrEnum):
    """What is going on. A completed issue has a phase during a fix round."""

    QUEUED = "queued"
    STARTING = "starting"
    SETUP = "setup"
    WORKING = "working"
    LIMITED = "limited"
    VERIFYING = "verifying"
    DELIVERING = "delivering"
    PARKED = "parked"


class Role(StrEnum):
    TASK = "task"
    CARRIED = "carried"
    """From an earlier batch, kept while its pull request is open."""
    REVIEW = "review"
    """A run of `prs.review_agent`."""


class Dependency(Record, frozen=True):
    id: str
    origin: str
    """Where it was declared: "blocked-by link", "body", "frontmatter" or "bash monitor"."""


class Merged(Record, frozen=True):
    """A recorded fact, since a squash leaves no ancestry."""

    head: str
    commit: str | None = None


class Run(Record, frozen=True):
    """One launch of an agent."""

    token: str
    pane: str | None
    purpose: Purpose
    started_at: float
    last_activity: float
    quiet: Stopwatch
    """Time without activity."""
    silent: Stopwatch
    """Time without even a sign of life."""
    tagged: bool = True
    """False for a bash monitor's pane, which paneward cannot prove to be its own."""
    state: AgentState = AgentState.UNKNOWN
    idle: Stopwatch | None = None
    mark: str = ""
    pull_head: str | None = None
    pipeline: Pipeline | None = None
    pipeline_seen: bool = False
    doubt_at: float | None = None
    """When a verdict first seemed due. Only a poll that began later can confirm it."""
    doubt: str = ""
    blind_since: float | None = None
    empty_since: float | None = None


class Issue(Record, frozen=True):
    id: str
    title: str
    source: str = ""
    """Its URL, or its task file."""
    depends_on: tuple[Dependency, ...] = ()
    role: Role = Role.TASK
    status: Status = Status.PENDING
    phase: Phase | None = None
    attempt: int = 0
    dispatched_at: float | None = None
    finished_at: float | None = None
    reason: str = ""
    """Why it completed or failed."""
    remark: str = ""
    """Something to know that changes no status, such as "deleted on GitHub"."""
    note: str = ""
    """What the next attempt is told about the last."""

    job: Job | None = None
    queued: Job | None = None
    """Starts when a slot is free."""
    run: Run | None = None
    endings: tuple[Termination, ...] = ()
    session: str | None = None
    agent: str | None = None
    """The program that the session belongs to."""
    signal_seen: str = ""
    alert: Alert | None = None
    fault: Fault | None = None

    auto_retries: int = 0
    reminders: int = 0
    nudges: int = 0
    fix_rounds: int = 0
    limit_hits: int = 0

    branch: str | None = None
    worktree: str | None = None
    """Chosen with the plan; made at dispatch. None with `worktrees = false`."""
    start: str | None = None
    """The commit that the agent began from. None until the worktree is made."""
    is_set_up: bool = False
    look: WorktreeState | None = None
    owed: tuple[str, ...] = ()
    """Refs that conflicted, and that the work must contain before it passes."""
    holds: dict[str, str] = {}
    """For each parent, its commit that was last brought in."""
    without: tuple[str, ...] = ()
    """Failed dependencies that it went ahead without."""

    evidence: tuple[str, ...] = ()
    """The checks that it passed. None at all means unchecked."""
    head: str | None = None
    """The commit that was delivered."""
    unchanged: bool = False
    pull: int | None = None
    merge_wanted: bool = False
    merged: Merged | None = None

    @property
    def is_final(self) -> bool:
        return self.status in (Status.COMPLETED, Status.FAILED)

    @property
    def is_watched(self) -> bool:
        """An agent is, or should be, at work on it."""
        return self.phase in (Phase.WORKING, Phase.LIMITED)

    @property
    def has_slot(self) -> bool:
        return self.phase in (Phase.STARTING, Phase.SETUP, Phase.WORKING, Phase.LIMITED, Phase.VERIFYING)

    @property
    def pane(self) -> str | None:
        return self.run.pane if self.run else None

    @property
    def subjects(self) -> tuple[str, ...]:
        """Its own id and its pull request's, as events and jobs name them."""
        return (self.id,) if self.pull is None else (self.id, f"pr-{self.pull}")

    @property
    def label(self) -> str:
        return label(self.id)


def label(issue_id: str) -> str:
    """An id as people write it: #12, or a task's name."""
    return f"#{issue_id}" if issue_id.isdecimal() else issue_id
