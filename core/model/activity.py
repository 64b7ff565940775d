"""What is being done for an issue or a review: exactly one of these at a time."""

from enum import StrEnum
from typing import assert_never

from paneward.core.model.jobs import (
    Commit,
    Compare,
    GitJob,
    Launch,
    Prepare,
    Publish,
    Purpose,
    SetUp,
    SlotJob,
    TearDown,
    Verify,
    WindUp,
)
from paneward.core.model.observation import AgentState, Pipeline
from paneward.core.model.record import Record
from paneward.core.model.stopwatch import Stopwatch


class Phase(StrEnum):
    """The public name of an activity. A completed issue has a phase during a fix round."""

    QUEUED = "queued"
    STARTING = "starting"
    SETUP = "setup"
    WORKING = "working"
    LIMITED = "limited"
    VERIFYING = "verifying"
    COMPARING = "comparing"
    REVIEWING = "reviewing"
    DELIVERING = "delivering"
    PARKED = "parked"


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
    exit_is_signal: bool | None = None
    """Its program says how it went by its exit status. None: an earlier version began it, and the settings decide."""
    message: str = ""
    """What it was resumed with, in case that session is lost."""


class _Tagged(Record, frozen=True, tag_field="is", tag=True):
    pass


class Idle(_Tagged, frozen=True):
    """Nothing: it has not started, or it is over."""


class Queued(_Tagged, frozen=True):
    """The job waits for a free slot."""

    job: SlotJob


class Starting(_Tagged, frozen=True):
    job: Prepare | SetUp | Launch


class Working(_Tagged, frozen=True):
    run: Run
    limited: bool = False
    """The agent waits out a usage limit."""


class Verifying(_Tagged, frozen=True):
    job: Verify
    run: Run | None = None
    """The agent that made the claim, unless it has been ended."""


class Comparing(_Tagged, frozen=True):
    """The old and the new tests are run against each other, in no slot."""

    job: Compare


class InReview(_Tagged, frozen=True):
    """It waits for the reviewer, which has a slot of its own."""


class Delivering(_Tagged, frozen=True):
    """Verified work is committed and pushed."""

    job: Commit | Publish


class Parked(_Tagged, frozen=True):
    """The agent has ended, and its alert waits for a person."""


class Integrating(_Tagged, frozen=True):
    """Work on a finished issue or review, with no agent."""

    job: GitJob | TearDown | WindUp


Activity = Idle | Queued | Starting | Working | Verifying | Comparing | InReview | Delivering | Parked | Integrating


def phase_of(activity: Activity) -> Phase | None:
    match activity:
        case Idle() | Integrating():
            return None
        case Queued():
            return Phase.QUEUED
        case Starting(job):
            return Phase.SETUP if isinstance(job, SetUp) else Phase.STARTING
        case Working(limited=limited):
            return Phase.LIMITED if limited else Phase.WORKING
        case Verifying():
            return Phase.VERIFYING
        case Comparing():
            return Phase.COMPARING
        case InReview():
            return Phase.REVIEWING
        case Delivering():
            return Phase.DELIVERING
        case Parked():
            return Phase.PARKED
        case _:
            assert_never(activity)
