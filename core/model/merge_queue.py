"""The merge queue: what it is trying, and what it has found out."""

from enum import Enum, auto

from paneward.core.model.jobs import Intent
from paneward.core.model.outcomes import Committed, Conflict, Refusal, Verdict
from paneward.core.model.record import Record

QUEUE_CHECKOUT = "merge.queue"
"""The name of the fresh checkout in which candidates are checked."""


class QueueEntry(Record, frozen=True):
    """One commit of one issue that is to be merged."""

    issue: str
    head: str


class Step(Record, frozen=True):
    """The base with this entry, and all before it, merged in."""

    entry: QueueEntry
    commit: str
    tree: str
    left_out: tuple[str, ...] = ()
    """The uncommitted files in the entry's worktree."""


class Candidate(Record, frozen=True):
    """A row of merges on one commit of the base. A length counts steps from the start; 0 is the base alone."""

    base: str
    steps: tuple[Step, ...]
    commands: tuple[str, ...] = ()
    """The checks that all its results are for."""
    good: int | None = None
    """The greatest length that is known to pass."""
    checks: tuple[str, ...] = ()
    """What that length passed."""
    bad: int | None = None
    """The least length that is known to fail."""
    failure: Verdict | None = None
    is_confirmed: bool = False
    """That length has failed twice."""

    def commit(self, length: int) -> str:
        return self.steps[length - 1].commit if length else self.base


class Build(Intent, frozen=True):
    """Merge each entry in turn onto the base, in no worktree."""

    entries: tuple[QueueEntry, ...]


class Check(Intent, frozen=True):
    """Run the checks on the candidate up to this length."""

    length: int


class Land(Intent, frozen=True):
    """Move the base to the candidate up to this length."""

    length: int


QueueJob = Build | Check | Land


class Landing(Enum):
    LANDED = auto()
    OVERTAKEN = auto()
    """The base has moved meanwhile."""
    OUTDATED = auto()
    """The checks have changed meanwhile."""


class RedBase(Record, frozen=True):
    commit: str
    problem: str
    tried: tuple[str, ...] = ()
    """The heads that do not fix it."""
    commands: tuple[str, ...] = ()


class Upstream(Record, frozen=True):
    """How the local base stands to the remote's, as that was last fetched."""

    remote: str
    unpushed: int
    unpulled: int


class MergeQueue(Record, frozen=True):
    job: QueueJob | None = None
    candidate: Candidate | None = None
    red_base: RedBase | None = None
    overtaken: int = 0
    """How many candidates in a row were of no use, since the base had moved during their checks."""
    upstream: Upstream | None = None

    @property
    def entries(self) -> tuple[QueueEntry, ...]:
        if isinstance(self.job, Build):
            return self.job.entries
        return tuple(step.entry for step in self.candidate.steps) if self.candidate else ()


class Dropped(Record, frozen=True):
    """The branch has commits that were once on the base or on a dependency's branch, and no longer are."""

    commits: tuple[str, ...]
    subject: str
    parent: str | None = None
    """The dependency, if it was not the base."""


class Built(Record, frozen=True):
    base: str
    steps: tuple[Step, ...] = ()
    unfit: dict[str, Conflict | Dropped | Refusal] = {}
    """The issues that are in no step, and why. One that was built on such an issue is in neither."""


class Survey(Record, frozen=True):
    """What git says of the branches of completed tasks."""

    base: str
    heads: dict[str, str] = {}
    """The head that each issue had when it was asked about. What follows holds only while it still has that."""
    moved: dict[str, Committed] = {}
    deleted: frozenset[str] = frozenset()
    in_base: frozenset[str] = frozenset()
    upstream: Upstream | None = None
