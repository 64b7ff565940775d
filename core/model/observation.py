"""What the adapters saw of one issue."""

from enum import StrEnum

from paneward.core.model.forge import IssueUpdate
from paneward.core.model.record import Record, Unknown

HOOK_PREFIX = "git-"
"""Begins the token of a git hook's job on a cluster. Only the git that started it waits for its result."""


class AgentState(StrEnum):
    WORKING = "working"
    IDLE = "idle"
    ASKING = "asking"
    LIMITED = "limited"
    LOST = "lost"
    """Its session cannot go on: the context is full, or the program cannot resume it."""
    EXITED = "exited"
    UNKNOWN = "unknown"


class Signal(Record, frozen=True):
    text: str
    stamp: str
    """Differs for each writing of the file."""
    is_lost: bool = False
    """It is empty because of a full disk or a power cut, and so says nothing."""
    account: str = ""
    """What a reviewer had put in its summary file by then."""


class Pipeline(Record, frozen=True):
    step: str
    stamp: str


class Pane(Record, frozen=True):
    id: str
    tag: str = ""
    dead: bool = False
    attended: bool = False
    """A person's client shows this pane."""
    title: str = ""
    pid: int = 0


class Listing(Record, frozen=True):
    """The panes of running agents, and the screens that were asked for, by the id of each one's issue or review."""

    panes: dict[str, Pane] = {}
    screens: dict[str, str] = {}
    server_since: float | None = 0
    """No agent from before this time was started on the tmux server that runs now. None: there is no server."""


class WorktreeState(Record, frozen=True):
    """A worktree at one moment."""

    head: str
    subject: str
    committed_at: float
    files: str = ""
    """A digest of the uncommitted changes."""
    changed_at: float = 0


class AgentStatus(Record, frozen=True):
    """The agent's state, from its hooks and its screen."""

    state: AgentState = AgentState.UNKNOWN
    text: str = ""
    """The question, or the limit's message."""
    resets_at: float | None = None
    session: str | None = None
    mark: str = ""
    """Changes with each sign of life."""
    failed: bool = False
    """Its turn ended with the error in `text`, whatever its exit status says."""


class Placement(Record, frozen=True):
    """How an agent or a command stands with a runner that must find it a place."""

    waits_for: str = ""
    started_at: float | None = None
    lost: str = ""
    """Why it will never give an exit status."""
    unknown: str = ""
    """Why the runner cannot tell whether it still has its place."""


class Observation(Record, frozen=True):
    signal: Signal | None = None
    pipeline: Pipeline | None = None
    pane: Pane | Unknown | None = None
    """None: it is gone."""
    server_since: float | None = 0
    exit_code: int | None = None
    screen: str = ""
    agent: AgentStatus = AgentStatus()
    worktree: WorktreeState | Unknown | None = None
    """None: it was not read."""
    update: IssueUpdate | Unknown | None = None
    """None: the batch's task source says nothing of running issues."""
    update_at: float = 0
    """When the poll that brought the update began."""
    placement: Placement = Placement()
