"""A pull request under paneward's care."""

from enum import StrEnum

from paneward.core.model.alert import Alert, Fault
from paneward.core.model.delivery import Delivery, Unfinished
from paneward.core.model.examination import AgentReview
from paneward.core.model.forge import PullFacts
from paneward.core.model.jobs import PullJob
from paneward.core.model.record import Record


class PullState(StrEnum):
    DONE = "done"
    BLOCKED = "blocked"
    CHANGES_REQUESTED = "changes_requested"
    PENDING_REVIEW = "pending_review"
    READY_TO_MERGE = "ready_to_merge"


class Owner(StrEnum):
    """Whose move it is."""

    AGENT = "agent"
    PANEWARD = "paneward"
    CI = "ci"
    PERSON = "person"
    NOBODY = "nobody"


class Situation(StrEnum):
    """The row of the classifier's table that matched."""

    MERGED = "merged"
    CLOSED = "closed"
    LABELLED = "labelled"
    AGENT_AT_WORK = "agent_at_work"
    CONFLICTS = "conflicts"
    CI_FAILED = "ci_failed"
    CHANGES_WANTED = "changes_wanted"
    FINISHED_DRAFT = "finished_draft"
    DRAFT = "draft"
    READY = "ready"
    AWAITS_CI = "awaits_ci"
    AWAITS_MERGEABILITY = "awaits_mergeability"
    AWAITS_REVIEW = "awaits_review"


class Standing(Record, frozen=True):
    situation: Situation
    state: PullState
    reason: str
    owner: Owner
    next: str


class Behind(Record, frozen=True):
    """The outcome of a merge that must wait for an update from the base."""

    head: str


class PullRequest(Record, frozen=True):
    number: int
    issue: str | None = None
    facts: PullFacts | None = None
    standing: Standing | None = None
    """None until it is first polled."""
    since: float = 0
    """When it entered `timed_state`."""
    timed_state: PullState | None = None
    head_seen_at: float = 0
    same_heads: tuple[str, ...] = ()
    """Earlier heads that differ from this one only by paneward's own clean updates."""
    updating: str | None = None
    """The head that paneward is updating."""
    updated_to: str | None = None
    """The result, if paneward made the commit itself."""
    outdated_head: str | None = None
    """The head that was refused for lacking the base's latest commit, by a forge that does not say so beforehand."""
    pushed_at: float | None = None
    """When paneward moved the head or merged, until the forge shows that."""
    requests: tuple[str, ...] = ()
    """Each request made, as problem and head."""
    delivery: Delivery = Unfinished()
    fix_rounds: int = 0
    """These two count only if it has no issue, which otherwise holds them: see `Batch.deliverable`."""
    merge_attempts: int = 0
    last_refusal: str = ""
    blocked_for: str | None = None
    labelled: bool = False
    escalations: int = 0
    agent_review: AgentReview | None = None
    looked_after: bool = False
    """Its handlers ran at the last poll: it was not only watched."""
    closed_out: bool = False
    job: PullJob | None = None
    alert: Alert | None = None
    fault: Fault | None = None

    @property
    def subject(self) -> str:
        """Its id in commands and events."""
        return pull_subject(self.number)

    @property
    def label(self) -> str:
        return f"PR #{self.number}"

    @property
    def review_id(self) -> str:
        """The id under which `prs.review_agent` runs."""
        return f"review-{self.number}"

    @property
    def is_open(self) -> bool:
        return self.standing is None or self.standing.state is not PullState.DONE


def pull_subject(number: int) -> str:
    return f"pr-{number}"
