"""One step of the rules: a batch and a time go in; a new batch and its events come out."""

import msgspec

from paneward.core.config import Config
from paneward.core.model.batch import Batch
from paneward.core.model.event import Event, EventKind, Stage
from paneward.core.model.issue import Issue, Phase, Role, Status
from paneward.core.model.jobs import HookCall
from paneward.core.model.pull_request import PullRequest
from paneward.core.model.record import FieldsOf


class Transaction:
    """A draft. The batch that it began from is never changed, so a rule that raises leaves no half of a step."""

    def __init__(self, batch: Batch, config: Config, now: float) -> None:
        self.before = batch
        self.batch = batch
        self.config = config
        self.now = now
        self.events: list[Event] = []
        self.touched: dict[str, None] = {}

    def change(self, **changes: FieldsOf[Batch]) -> None:
        self.batch = msgspec.structs.replace(self.batch, **changes)

    def put(self, issue: Issue) -> Issue:
        if self.batch.issues.get(issue.id) == issue:
            return self.batch.issues[issue.id]
        if self.batch.issues is self.before.issues:
            self.change(issues=dict(self.batch.issues))
        self.batch.issues[issue.id] = issue
        self.touched[issue.id] = None
        return issue

    def put_pull(self, pull: PullRequest) -> PullRequest:
        if self.batch.pulls.get(pull.number) != pull:
            self.change(pulls={**self.batch.pulls, pull.number: pull})
        return pull

    def log(self, subject: str | None, text: str, kind: EventKind = EventKind.INFO) -> None:
        self.events.append(Event(self.now, kind, text, subject))

    def token(self) -> str:
        self.change(serial=self.batch.serial + 1)
        return f"{self.batch.nonce}-{self.batch.serial}"

    def hook(self, name: str, issue_id: str | None = None, **env: str) -> None:
        if getattr(self.config.hooks, name):
            call = HookCall(self.token(), name, issue_id, env)
            self.change(hooks=(*self.batch.hooks, call))

    @property
    def moved(self) -> bool:
        """Something changed that could let another issue go on, or that must be saved before anything acts on it."""
        old, new = self.before, self.batch
        if (old.serial, old.paused, old.parallel, old.hooks) != (new.serial, new.paused, new.parallel, new.hooks):
            return True
        if old.outside is not new.outside or old.limits is not new.limits or old.pulls is not new.pulls:
            return True
        return any(i not in old.issues or _position(old.issues[i]) != _position(new.issues[i]) for i in self.touched)

    def log_stages(self) -> None:
        for issue_id in self.touched:
            old, new = self.before.issues.get(issue_id), self.batch.issues[issue_id]
            if new.role is Role.TASK and (old is None or stage(old) is not stage(new)):
                self.log(issue_id, stage(new).value, EventKind.STAGE)


def _position(issue: Issue) -> tuple[object, ...]:
    return issue.status, issue.phase, issue.job, issue.endings, issue.alert, issue.merged, issue.merge_wanted


def stage(issue: Issue) -> Stage:
    if issue.phase is None:
        return {Status.BLOCKED: Stage.BLOCKED, Status.PENDING: Stage.QUEUED}.get(issue.status, Stage.OVER)
    return Stage.ALERTED if issue.alert else _STAGES[issue.phase]


_STAGES = {
    Phase.QUEUED: Stage.QUEUED,
    Phase.STARTING: Stage.SETUP,
    Phase.SETUP: Stage.SETUP,
    Phase.WORKING: Stage.WORKING,
    Phase.LIMITED: Stage.LIMITED,
    Phase.VERIFYING: Stage.VERIFYING,
    Phase.DELIVERING: Stage.VERIFYING,
    Phase.PARKED: Stage.ALERTED,
}
