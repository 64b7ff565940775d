"""What an engine was started for. The mode decides what it watches, starts and carries out."""

import dataclasses
from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass

from paneward.core.model.batch import Batch
from paneward.core.model.jobs import ClosePull, Commit, Confirm, Intent, TearDown, Transplant, Unlabel, WindUp
from paneward.core.model.merge_queue import Land, QueueJob


@dataclass(frozen=True)
class Mode:
    """The usual mode: run the batch."""

    @property
    def watches(self) -> bool:
        """Whether agents and GitHub are observed."""
        return True

    @property
    def dispatches(self) -> bool:
        return True

    @property
    def covers_batch(self) -> bool:
        """Whether the batch's own pull requests are looked after."""
        return True

    @property
    def repeats(self) -> bool:
        """Whether it polls again and again. If not, it asks again only for what its own writes changed."""
        return True

    def allows(self, subject: str, job: Intent) -> bool:
        """Whether a recorded job is carried out. One that is not stays recorded, for a later engine."""
        return True

    def after_add(self) -> "Mode":
        return self


@dataclass(frozen=True)
class PullsMode(Mode):
    """`paneward prs`."""

    named: Sequence[int]
    matching: Mapping[int, bool]
    """What the filters selected at the start, and whether each is acted on even if no agent owns it."""
    select: Callable[[Batch], Awaitable[dict[int, bool]]]
    """Finds `matching` afresh."""
    is_only_names: bool
    once: bool
    with_batch: bool = False
    """Issues were added since, so it is a batch's engine too."""

    @property
    def dispatches(self) -> bool:
        return self.with_batch

    @property
    def covers_batch(self) -> bool:
        return self.with_batch

    @property
    def repeats(self) -> bool:
        return not self.once

    def after_add(self) -> Mode:
        return dataclasses.replace(self, with_batch=True)


@dataclass(frozen=True)
class CommandMode(Mode):
    """One command from a shell, with no other engine running."""

    subjects: Sequence[str]
    """What the command is about."""
    starts_agents: bool
    """No agent is started with nothing to watch it, unless that is the very thing asked for."""
    merges: bool = False

    @property
    def watches(self) -> bool:
        return False

    @property
    def dispatches(self) -> bool:
        return False

    def allows(self, subject: str, job: Intent) -> bool:
        if isinstance(job, TearDown | WindUp):
            return True
        if isinstance(job, QueueJob | Confirm):
            return self.merges or isinstance(job, Land)
        return subject in self.subjects and (
            self.starts_agents or isinstance(job, ClosePull | Commit | Transplant | Unlabel)
        )


@dataclass(frozen=True)
class StoppingMode(Mode):
    """The engine is on its way out. It ends agents, and starts nothing. A landing is seen to its end."""

    before: Mode

    @property
    def dispatches(self) -> bool:
        return False

    @property
    def covers_batch(self) -> bool:
        return self.before.covers_batch

    def allows(self, subject: str, job: Intent) -> bool:
        return isinstance(job, Land)
