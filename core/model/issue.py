"""One piece of work."""

from enum import StrEnum
from typing import Self

import msgspec

from paneward.core.model.assignment import Assignment
from paneward.core.model.delivery import Approval, Delivery, InQueue, Merged, Rejected, Unfinished, approval_of
from paneward.core.model.evidence import CheckHistory, Evidence
from paneward.core.model.examination import AgentReview, Comparison, Tested
from paneward.core.model.feedback import Feedback
from paneward.core.model.flag import Flag
from paneward.core.model.pull_request import pull_subject
from paneward.core.model.record import FieldsOf, Record, checks_fields


class Status(StrEnum):
    BLOCKED = "blocked"
    PENDING = "pending"
    DISPATCHED = "dispatched"
    COMPLETED = "completed"
    FAILED = "failed"


HANDED_ON = "bash monitor"
"""The origin of a dependency that stands nowhere but in the state file that was taken over."""


class Dependency(Record, frozen=True):
    id: str
    origin: str
    """Where it was declared: "blocked-by link", "body", "frontmatter", "list", "subtask" or HANDED_ON."""

    @property
    def is_handed_on(self) -> bool:
        return self.origin == HANDED_ON


class ParentMark(Record, frozen=True):
    """A state of a dependency's work. It changes whenever there is something new to bring in."""

    commit: str
    is_merged: bool = False
    """`commit` is then the one that the base got, which after a squash is not the dependency's own."""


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
    fingerprint: str = ""
    """Of a task file's words, to know it again under another name."""


class TextVersion(Record, frozen=True):
    """A stranger's text as it was at one time."""

    digest: str
    at: float


class Branch(Record, frozen=True):
    """The issue's work in git."""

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
    pending_merges: tuple[str, ...] = ()
    """Refs that conflicted, and that the work must contain before it passes."""
    merged_parent_heads: dict[str, ParentMark] = {}
    """For each dependency, its commit that was last merged in."""
    failed_dependencies: tuple[str, ...] = ()
    """Those that it went ahead without."""
    pull: int | None = None


class Issue(Assignment, frozen=True):
    task: Task
    status: Status = Status.PENDING
    """Only `rules.lifecycle.transitions` changes this."""
    branch: Branch = Branch()
    delivery: Delivery = Unfinished()
    """Only `rules.merging.delivery` changes this."""
    fix_rounds: int = 0
    """How often its finished work has been sent back."""
    feedback: Feedback = Feedback()
    evidence: Evidence = Evidence()
    history: CheckHistory = CheckHistory()
    comparison: Comparison | None = None
    review: AgentReview | None = None
    """These two are of the last head that was examined, which a person's commit may have followed."""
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
    cancelled: str = ""
    """How its source shows that finished work is no longer wanted, such as "its status is wontfix"."""
    unseen_edit: str = ""
    """The lines by which the task of finished work differs from what its agent got."""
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

    @checks_fields
    def with_feedback(self, **changes: FieldsOf[Feedback]) -> Self:
        return self.but(feedback=msgspec.structs.replace(self.feedback, **changes))

    @property
    def approval(self) -> Approval | None:
        return approval_of(self.delivery)

    @property
    def tested(self) -> Tested:
        is_current = self.comparison is not None and self.comparison.head == self.branch.head
        return self.comparison.tested if self.comparison and is_current else Tested.UNKNOWN

    @property
    def verdict(self) -> AgentReview | None:
        """The reviewer's verdict on its present head, if it gave one."""
        return self.review if self.review and self.review.verdict and self.review.head == self.branch.head else None

    @property
    def merged(self) -> Merged | None:
        return self.delivery if isinstance(self.delivery, Merged) else None

    @property
    def cancellation(self) -> str:
        return f"its task was cancelled ({self.cancelled})" if self.cancelled else ""

    @property
    def is_rejected(self) -> bool:
        return isinstance(self.delivery, Rejected)

    @property
    def is_merging(self) -> bool:
        """Whether the merge queue has its branch in the candidate that it means to land."""
        return isinstance(self.delivery, InQueue) and self.branch.pull is None

    @property
    def is_busy(self) -> bool:
        return super().is_busy or self.is_merging

    @property
    def title(self) -> str:
        return self.task.title

    @property
    def is_final(self) -> bool:
        return self.status in (Status.COMPLETED, Status.FAILED)

    @property
    def subjects(self) -> tuple[str, ...]:
        return (self.id,) if self.branch.pull is None else (self.id, pull_subject(self.branch.pull))
