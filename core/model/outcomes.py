"""How a job turned out."""

from paneward.core.model.github import PullLink
from paneward.core.model.issue import Merged
from paneward.core.model.observation import WorktreeState
from paneward.core.model.record import Record


class ParentWork(Record, frozen=True):
    """What a dependency gives to its dependent."""

    id: str
    refs: tuple[str, ...]
    mark: str
    """Changes whenever there is something new to bring in."""
    pull: int | None = None
    merged: Merged | None = None


class Prepared(Record, frozen=True):
    start: str
    is_new: bool = True
    merged_parent_heads: dict[str, str] = {}
    pending_merges: tuple[str, ...] = ()
    remark: str = ""


class Ran(Record, frozen=True):
    """A shell command of the user's."""

    command: str
    failure: str = ""
    """Such as "exited with status 2"; "" if it passed."""
    output: str = ""


class Program(Record, frozen=True):
    """What one launch runs."""

    argv: tuple[str, ...]
    cwd: str
    env: dict[str, str]


class Launched(Record, frozen=True):
    pane: str | None
    session: str
    agent: str
    worktree: WorktreeState | None = None
    exit_is_signal: bool = False


class Verdict(Record, frozen=True):
    evidence: tuple[str, ...] = ()
    problem: str = ""
    """In one line; "" if all passed."""
    advice: str = ""
    """What the agent must do."""
    needs_person: bool = False
    content: str | None = None
    """The id of the tree that was checked."""
    left_out: tuple[str, ...] = ()
    """Files that the checks made."""


class Committed(Record, frozen=True):
    head: str
    branch: str
    unchanged: bool = False


class Published(Record, frozen=True):
    head: str | None
    pull: int | None = None
    merged: PullLink | None = None


class Restacked(Record, frozen=True):
    before: str
    head: str
    merged_parent_heads: dict[str, str] = {}
    pending_merges: tuple[str, ...] = ()


class Conflict(Record, frozen=True):
    files: tuple[str, ...]


class Refusal(Record, frozen=True):
    reason: str
