"""One step of the rules: a batch and a time go in; a new batch and its events come out."""

from collections.abc import Collection, Iterator
from typing import cast

import msgspec

from paneward.core.config import Config
from paneward.core.model.activity import Phase
from paneward.core.model.assignment import A, Assignment
from paneward.core.model.batch import Batch
from paneward.core.model.event import Event, EventKind, Stage
from paneward.core.model.issue import Issue, Status
from paneward.core.model.jobs import HookCall
from paneward.core.model.pull_request import PullRequest
from paneward.core.model.record import FieldsOf, checks_fields
from paneward.core.model.review import ReviewAssignment


class Transaction:
    """A draft of the batch. The original is never changed, so a rule that raises leaves no half of a step."""

    def __init__(self, batch: Batch, config: Config, now: float) -> None:
        self.before = batch
        self.batch = batch
        self.config = config
        self.now = now
        self.events: list[Event] = []
        self.touched: dict[str, None] = {}

    @checks_fields
    def change(self, **changes: FieldsOf[Batch]) -> None:
        self.batch = msgspec.structs.replace(self.batch, **changes)

    def put(self, work: A) -> A:
        """Store an issue or a review. An unchanged one stays the same object, which the pane relies on."""
        if isinstance(work, ReviewAssignment) and self.batch.reviews.get(work.id) != work:
            self.change(reviews={**self.batch.reviews, work.id: work})
        elif isinstance(work, Issue) and self.batch.issues.get(work.id) != work:
            if self.batch.issues is self.before.issues:
                self.change(issues=dict(self.batch.issues))
            self.batch.issues[work.id] = work
        else:
            return work
        self.touched[work.id] = None
        return work

    def remove(self, issue_ids: Collection[str]) -> None:
        """Take idle issues out of the batch."""
        if issue_ids:
            self.change(issues={name: issue for name, issue in self.batch.issues.items() if name not in issue_ids})
            self.touched = {name: None for name in self.touched if name not in issue_ids}

    def current(self, work: A) -> A:
        """The same issue or review, as it is now."""
        return cast("A", self.batch.assignment(work.id))

    def put_pull(self, pull: PullRequest) -> PullRequest:
        if self.batch.pulls.get(pull.number) != pull:
            self.change(pulls={**self.batch.pulls, pull.number: pull})
        return pull

    def store(self, work: Assignment | PullRequest) -> None:
        if isinstance(work, PullRequest):
            self.put_pull(work)
        else:
            self.put(work)

    def log(self, subject: str | PullRequest | None, text: str, kind: EventKind = EventKind.INFO) -> None:
        if isinstance(subject, PullRequest):
            self.events.append(Event(self.now, kind, text, subject.subject, subject.label))
        else:
            self.events.append(Event(self.now, kind, text, subject))

    def token(self) -> str:
        self.change(serial=self.batch.serial + 1)
        return f"{self.batch.nonce}-{self.batch.serial}"

    def hook(self, name: str, issue_id: str | None = None, **env: str) -> None:
        if getattr(self.config.hooks, name):
            call = HookCall(self.token(), name, issue_id, env)
            self.change(hooks=(*self.batch.hooks, call))

    def changes(self) -> Iterator[tuple[Assignment | None, Assignment]]:
        """Each issue and review that this step changed, before and after."""
        for subject in self.touched:
            yield self.before.issues.get(subject) or self.before.reviews.get(subject), self.batch.assignment(subject)

    @property
    def moved(self) -> bool:
        """Something changed that could let another issue go on, or that must be saved at once for others to see."""
        old, new = self.before, self.batch
        if old.day.reached != new.day.reached:
            return True
        if _switches(old) != _switches(new) or len(old.issues) != len(new.issues):
            return True
        if (
            old.queue is not new.queue
            or old.outside is not new.outside
            or old.limits is not new.limits
            or old.pulls is not new.pulls
        ):
            return True
        return any(was is None or _position(was) != _position(now) for was, now in self.changes())

    def log_stages(self) -> None:
        for old, new in self.changes():
            is_task = isinstance(new, Issue) and not new.is_carried
            if is_task and (old is None or stage(old) is not stage(new)):
                self.log(new.id, stage(new).value, EventKind.STAGE)


def _switches(batch: Batch) -> tuple[object, ...]:
    return batch.serial, batch.paused, batch.held, batch.until, batch.parallel, batch.agent, batch.hooks


def _position(work: Assignment) -> tuple[object, ...]:
    own = (
        (work.status, work.branch, work.delivery, work.feedback, work.task, work.rank)
        if isinstance(work, Issue)
        else ()
    )
    return work.phase, work.job, work.session.terminations, work.alert, work.waits_for, work.checkout.may_change, *own


def stage(work: Assignment) -> Stage:
    if phase := work.phase:
        return Stage.ALERTED if work.alert else _STAGES[phase]
    return _IDLE_STAGES.get(work.status, Stage.OVER) if isinstance(work, Issue) else Stage.OVER


_IDLE_STAGES = {Status.BLOCKED: Stage.BLOCKED, Status.PENDING: Stage.QUEUED}
_STAGES = {
    Phase.QUEUED: Stage.QUEUED,
    Phase.STARTING: Stage.SETUP,
    Phase.SETUP: Stage.SETUP,
    Phase.WORKING: Stage.WORKING,
    Phase.LIMITED: Stage.LIMITED,
    Phase.VERIFYING: Stage.VERIFYING,
    Phase.COMPARING: Stage.VERIFYING,
    Phase.REVIEWING: Stage.VERIFYING,
    Phase.DELIVERING: Stage.VERIFYING,
    Phase.PARKED: Stage.ALERTED,
}
