"""One piece of work."""

from enum import StrEnum
from typing import Self

import msgspec

from paneward.core.model.assignment import Assignment
from paneward.core.model.evidence import CheckHistory, Evidence
from paneward.core.model.flag import Flag
from paneward.core.model.pull_request import pull_subject
from paneward.core.model.record import FieldsOf, Record, checks_fields


class Status(StrEnum):
    BLOCKED = "blocked"
    PENDING = "pending"
    DISPATCHED = "dispatched"
    COMPLETED = "completed"
    FAILED = "failed"


class Dependency(Record, frozen=True):
    id: str
    origin: str
    """Where it was declared: "blocked-by link", "body", "frontmatter" or "bash monitor"."""


class Merged(Record, frozen=True):
    """Which commit was merged, and as what. It is recorded because a squash leaves no ancestry."""

    head: str
    commit: str | None = None
    at: float | None = None
    by_hand: bool = False
    """A person merged it with git, so the merged result passed no check."""


class Size(Record, frozen=True):
    files: int
    added: int
    removed: int


class AgentChoice(Record, frozen=True):
    agent: str | None = None
    model: str | None = None


class Task(Record, frozen=True):
    """What is asked for."""

    title: str
    source: str = ""
    """Its URL, or its task file."""
    depends_on: tuple[Dependency, ...] = ()
    choice: AgentChoice = AgentChoice()
    """From its frontmatter or its labels."""
    priority: int = 0
    """The higher, the sooner."""
    digest: str = ""
    """Of a GitHub issue's title and body, or a feature's files, to tell whether they have changed."""


class TextVersion(Record, frozen=True):
    """A stranger's text as it was at one time."""

    digest: str
    at: float


class Branch(Record, frozen=True):
    """The issue's work in git, and its way to the base."""

    name: str | None = None
    head: str | None = None
    """The commit that would be pushed or merged."""
    own_base: str | None = None
    """The tree or commit that its own work is a change to: the base and its dependencies' work."""
    files: tuple[str, ...] = ()
    """The first few hundred that its own work touches."""
    size: Size | None = None
    flags: tuple[Flag, ...] = ()
    unchanged: bool = False
    may_change: bool = False
    """Its agent still lived at the commit, so the worktree is read once more when it is dead."""
    is_undelivered: bool = False
    """`head` should be pushed, and has not been."""
    pending_merges: tuple[str, ...] = ()
    """Refs that conflicted, and that the work must contain before it passes."""
    merged_parent_heads: dict[str, str] = {}
    """For each dependency, its commit that was last merged in."""
    failed_dependencies: tuple[str, ...] = ()
    """Those that it went ahead without."""
    pull: int | None = None
    merge_wanted: bool = False
    """A person asked for the merge."""
    has_turn: bool = False
    """The merge queue sent it back, and holds other work on the same files until it returns."""
    setback: str = ""
    """Why it was last sent back."""
    was_unmerged: bool = False
    """A person undid its merge."""
    is_rejected: bool = False
    rejected_head: str | None = None
    reviewed: str | None = None
    """The head that a person last sent notes on."""
    is_deleted: bool = False
    dropped: tuple[str, ...] = ()
    """Commits that it has from the base, and that a person has since taken off the base."""
    left_out: tuple[str, ...] = ()
    """Uncommitted files that its merge does not hold."""
    merged: Merged | None = None


class Issue(Assignment, frozen=True):
    task: Task
    status: Status = Status.PENDING
    """Only `rules.lifecycle.transitions` changes this."""
    branch: Branch = Branch()
    evidence: Evidence = Evidence()
    history: CheckHistory = CheckHistory()
    choice: AgentChoice | None = None
    """A person's, which outranks the task's."""
    rank: int = 0
    """Above 0 once a person has moved it up. It outranks any priority."""
    dispatched_at: float | None = None
    finished_at: float | None = None
    reason: str = ""
    """Why it completed or failed."""
    remark: str = ""
    """Something to know that changes no status, such as "deleted on GitHub"."""
    accepted: TextVersion | None = None
    """What the batch took, or a person has since agreed to. None: the task's digest, when the batch began."""
    unaccepted: TextVersion | None = None
    """What a person is being asked about."""
    progress: str = ""
    """A feature's ticked boxes, such as "7/12"."""
    marked: str | None = None
    """The label that paneward has put on it on GitHub."""
    is_named: bool = False
    """A person added it by name, so it stays whether or not it matches what the batch watches."""
    is_carried: bool = False
    """It is from an earlier batch, and is kept for its pull request or its dependents."""

    @checks_fields
    def with_branch(self, **changes: FieldsOf[Branch]) -> Self:
        return self.but(branch=msgspec.structs.replace(self.branch, **changes))

    @property
    def title(self) -> str:
        return self.task.title

    @property
    def is_final(self) -> bool:
        return self.status in (Status.COMPLETED, Status.FAILED)

    @property
    def subjects(self) -> tuple[str, ...]:
        return (self.id,) if self.branch.pull is None else (self.id, pull_subject(self.branch.pull))
