"""How a job turned out."""

from paneward.core.model.delivery import Merged
from paneward.core.model.flag import Flag
from paneward.core.model.forge import PullLink
from paneward.core.model.issue import ParentMark, Size
from paneward.core.model.observation import WorktreeState
from paneward.core.model.record import Record


class ParentWork(Record, frozen=True):
    """What a dependency gives to its dependent."""

    id: str
    refs: tuple[str, ...]
    mark: ParentMark
    pull: int | None = None
    merged: Merged | None = None


class Prepared(Record, frozen=True):
    start: str
    is_new: bool = True
    merged_parent_heads: dict[str, ParentMark] = {}
    pending_merges: tuple[str, ...] = ()
    remark: str = ""
    base: str | None = None
    path: str | None = None
    """Where it is, if the plan did not say."""


class Ran(Record, frozen=True):
    """A shell command of the user's."""

    command: str
    failure: str = ""
    """Such as "exited with status 2"; "" if it passed."""
    output: str = ""
    status: int | None = None
    """Its exit status; None if it gave none, as after a timeout."""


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
    command: str = ""
    """The check that failed, if one did."""
    is_blameless: bool = False
    """The agent could not have done better, so sending it back costs no reminder."""
    left_out: tuple[str, ...] = ()
    """Files that the checks made."""
    is_in_doubt: bool = False
    """The agent may have made those, so the checks must run again."""
    commands: tuple[str, ...] | None = None
    """The list of checks that it is for; None if it does not rest on them."""
    output: str = ""
    """The end of what the failing command printed."""
    has_run: bool = True
    """False if the failure says nothing about the code, as when `setup` fails or the command is not found."""
    hint: str = ""
    """For a failure in a fresh checkout: what that lacks which the user's has."""


class Committed(Record, frozen=True):
    """A commit of an issue's branch, and what its own work amounts to."""

    head: str
    branch: str
    tree: str
    own_base: str
    unchanged: bool = False
    files: tuple[str, ...] = ()
    flags: tuple[Flag, ...] = ()
    size: Size | None = None
    same_lines_as: str | None = None
    """The head that was approved, if the task's own lines are still the same as there."""


class Diverged(Record, frozen=True):
    """Someone else has pushed to the branch."""

    head: str


class Published(Record, frozen=True):
    head: str | None
    pull: int | None = None
    merged: PullLink | None = None


class Restacked(Record, frozen=True):
    before: str
    head: str
    merged_parent_heads: dict[str, ParentMark] = {}
    pending_merges: tuple[str, ...] = ()
    work: Committed | None = None
    verdict: Verdict | None = None
    """Of the checks, if the new head's tree needed them."""


class Conflict(Record, frozen=True):
    files: tuple[str, ...]


class Refusal(Record, frozen=True):
    reason: str
    files: tuple[str, ...] = ()
    """Those that are in the way, if that is the reason."""
    summary: str = ""
    """Where the reason quotes git: the same without that, for the other tasks that it stops."""
