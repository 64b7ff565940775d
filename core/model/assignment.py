"""What issues and reviews have in common: an agent works on each, in a worktree."""

from enum import StrEnum
from typing import Self, TypeVar

import msgspec

from paneward.core.model.activity import (
    Activity,
    Comparing,
    Delivering,
    Idle,
    Integrating,
    Phase,
    Queued,
    Run,
    Starting,
    Verifying,
    Working,
    phase_of,
)
from paneward.core.model.alert import Alert, AlertKind, Fault
from paneward.core.model.jobs import Job, SlotJob, Termination
from paneward.core.model.observation import AgentState, WorktreeState
from paneward.core.model.record import FieldsOf, Record, checks_fields
from paneward.core.model.spending import Spending
from paneward.core.model.stopwatch import Stopwatch


class Session(Record, frozen=True):
    """The agent's conversation, which outlives each launch."""

    id: str | None = None
    agent: str | None = None
    """The program that the session belongs to."""
    note: str = ""
    """What the next launch is told: how the last attempt ended, or the request of a fix round or a review."""
    unsent: str = ""
    """A message that a budget kept from it."""
    new_text: str | None = None
    """Its task's text, after an edit that the next launch tells of."""
    signal_seen: str = ""
    """The stamp of the last signal that was acted on."""
    terminations: tuple[Termination, ...] = ()


class Tries(Record, frozen=True):
    """How often each limited thing has happened."""

    attempt: int = 0
    auto_retries: int = 0
    reminders: int = 0
    nudges: int = 0
    limit_hits: int = 0
    lost_sessions: int = 0
    servers_lost: int = 0
    task_edits: int = 0
    test_requests: int = 0
    review_rounds: int = 0
    clock: Stopwatch | None = None
    """How long the agent has worked in this attempt or fix round. It is kept only while `budget.time` is set."""


class Occupancy(Record, frozen=True):
    """A checkout is in use, with a PANEWARD_SLOT, and must be torn down before either goes to another."""

    setup: str | None = None
    """The token of the `setup` that ran in it, by which the processes that it started are found."""


class Checkout(Record, frozen=True):
    path: str | None = None
    """The worktree: chosen with the plan, and made at dispatch. None with `worktrees = false`."""
    start: str | None = None
    """The commit that the agent began from. None until the worktree is made."""
    base: str | None = None
    """The commit of the base that the worktree was made from."""
    is_set_up: bool = False
    occupancy: Occupancy | None = None
    may_change: bool = False
    """Its agent still lived at the commit, so the worktree is read once more when it is dead."""
    wound_up_at: str | None = None
    """The merged head that has been wound up."""
    state: WorktreeState | None = None


class Lack(StrEnum):
    PLACE = "place"
    """Where the runner must find one, as on a cluster."""
    MEMORY = "memory"
    DISK = "disk"
    BUDGET = "budget"


class Wait(Record, frozen=True):
    """What keeps an assignment from running."""

    lack: Lack
    text: str

    def __str__(self) -> str:
        return self.text


class _Identified(Record, frozen=True):
    id: str


class Assignment(_Identified, frozen=True, kw_only=True):
    activity: Activity = Idle()
    """Only `rules.lifecycle.transitions` changes this."""
    session: Session = Session()
    tries: Tries = Tries()
    checkout: Checkout = Checkout()
    spending: Spending = Spending()
    alert: Alert | None = None
    fault: Fault | None = None
    waits_for: Wait | None = None

    @checks_fields
    def with_session(self, **changes: FieldsOf[Session]) -> Self:
        return self.but(session=msgspec.structs.replace(self.session, **changes))

    @checks_fields
    def with_tries(self, **changes: FieldsOf[Tries]) -> Self:
        return self.but(tries=msgspec.structs.replace(self.tries, **changes))

    @checks_fields
    def with_checkout(self, **changes: FieldsOf[Checkout]) -> Self:
        return self.but(checkout=msgspec.structs.replace(self.checkout, **changes))

    @property
    def title(self) -> str:
        raise NotImplementedError

    @property
    def is_final(self) -> bool:
        """What its agent does can no longer change a status."""
        return True

    @property
    def subjects(self) -> tuple[str, ...]:
        """The ids under which its events and jobs stand."""
        return (self.id,)

    @property
    def label(self) -> str:
        return label(self.id)

    @property
    def phase(self) -> Phase | None:
        return phase_of(self.activity)

    @property
    def job(self) -> Job | None:
        """The job that is being carried out."""
        activity = self.activity
        return (
            activity.job if isinstance(activity, Starting | Verifying | Comparing | Delivering | Integrating) else None
        )

    @property
    def queued(self) -> SlotJob | None:
        return self.activity.job if isinstance(self.activity, Queued) else None

    @property
    def run(self) -> Run | None:
        return self.activity.run if isinstance(self.activity, Working | Verifying) else None

    @property
    def pane(self) -> str | None:
        return self.run.pane if self.run else None

    @property
    def is_busy(self) -> bool:
        return not isinstance(self.activity, Idle)

    @property
    def is_in_use(self) -> bool:
        """It is busy, or its last agent has not been seen dead yet."""
        return self.is_busy or bool(self.session.terminations)

    @property
    def is_watched(self) -> bool:
        """An agent is, or should be, at work on it."""
        return isinstance(self.activity, Working)

    @property
    def has_slot(self) -> bool:
        return isinstance(self.activity, Starting | Working | Verifying) and not self.has_ended_with_alert

    @property
    def has_ended_with_alert(self) -> bool:
        """Its agent has exited, and only its pane is still there, to be inspected."""
        activity, kind = self.activity, self.alert and self.alert.kind
        has_exited = isinstance(activity, Working) and activity.run.state is AgentState.EXITED
        return has_exited and kind in (AlertKind.CRASH, AlertKind.VERIFICATION)


A = TypeVar("A", bound=Assignment)


def label(issue_id: str) -> str:
    """An id as people write it: #12, or a task's name."""
    return f"#{issue_id}" if issue_id.isdecimal() else issue_id
