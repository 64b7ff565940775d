"""The snapshot that is on screen, and what is worked out from it."""

from dataclasses import dataclass, field
from functools import cached_property

from paneward.core.client import EngineClient
from paneward.core.config import Config
from paneward.core.model.batch import Batch
from paneward.core.model.forecast import Clash
from paneward.core.model.issue import Issue
from paneward.core.model.pull_request import PullRequest
from paneward.core.model.usage import Usage
from paneward.core.rules.merging.readiness import awaits_confirmation, has_work_to_merge
from paneward.core.rules.scheduling import slots
from paneward.core.rules.scheduling.graph import dependents
from paneward.core.views.delivery import DeliveryStatus, status_of
from paneward.core.views.merges import to_review
from paneward.core.views.needs import Need, Urgency, needs
from paneward.core.views.overview import alert_queue, is_finished
from paneward.tui.text.marks import Mark, status_tally


class Outline:
    """All that takes a pass over the whole batch. It is kept for as long as the batch is the same object."""

    def __init__(self, batch: Batch, config: Config, pulls: frozenset[int]) -> None:
        self.batch = batch
        self.config = config
        self.shown_pulls = pulls
        self.tasks = {issue.id: issue for issue in batch.tasks}
        self.pulls = {pull.subject: pull for pull in batch.pulls.values() if pull.number in pulls}
        self.counts = batch.counts
        self.queue = alert_queue(batch, pulls)
        self.slots = slots.held(batch)

    @cached_property
    def tally(self) -> dict[Mark, int]:
        return status_tally(self.tasks.values())

    @cached_property
    def children(self) -> dict[str, list[str]]:
        return dependents(self.batch)

    @cached_property
    def usage(self) -> Usage:
        return self.batch.usage

    @cached_property
    def is_finished(self) -> bool:
        return self.batch.finished_at is not None and not self.queue and is_finished(self.batch)

    @cached_property
    def to_review(self) -> dict[str, Issue]:
        has_any = any(map(_is_walked, self.batch.issues.values()))  # Far cheaper than putting all in order.
        return {issue.id: issue for issue in to_review(self.batch, self.config)} if has_any else {}

    @cached_property
    def troubles(self) -> list[Need]:
        """What needs a person, and is not met on the review's walk."""
        found = needs(self.batch, self.config)
        return [
            n
            for n in found
            if n.urgency is Urgency.TROUBLE or (n.urgency is Urgency.FLAGGED and not self._is_walked(n))
        ]

    def _is_walked(self, need: Need) -> bool:
        pull = self.pulls.get(need.subject or "")
        issue = self.batch.issues.get((pull.issue if pull else need.subject) or "")
        return issue is not None and _is_walked(issue)


def _is_walked(issue: Issue) -> bool:
    return has_work_to_merge(issue) or awaits_confirmation(issue)


class View:
    def __init__(self, client: EngineClient) -> None:
        self._client = client
        self.snapshot = client.snapshot
        self.now = client.now()
        self.outline = Outline(self.batch, self.config, self.snapshot.pulls)
        self._summary: tuple[Issue, str] | None = None
        self._task_text: tuple[Issue, str] | None = None

    def catch_up(self) -> None:
        self.snapshot, self.now = self._client.snapshot, self._client.now()
        old, pulls = self.outline, self.snapshot.pulls
        if self.batch is not old.batch or self.config is not old.config or pulls != old.shown_pulls:
            self.outline = Outline(self.batch, self.config, pulls)

    @property
    def batch(self) -> Batch:
        return self.snapshot.batch

    @property
    def config(self) -> Config:
        return self.snapshot.config

    def summary(self, issue: Issue) -> str:
        """The agent's own account. It is read from disk again only when the issue has changed."""
        if self._summary is None or self._summary[0] is not issue:
            self._summary = issue, self._client.summary(issue.id)
        return self._summary[1]

    def task_text(self, issue: Issue) -> str:
        """What its agent was asked. It is read from disk again only when the issue has changed."""
        if self._task_text is None or self._task_text[0] is not issue:
            self._task_text = issue, self._client.task_text(issue.id)
        return self._task_text[1]

    def delivery(self, issue: Issue) -> DeliveryStatus:
        return status_of(self.batch, self.config, issue)

    def is_checked(self, issue: Issue) -> bool:
        return self.batch.is_checked(issue, self.config.verify.commands)

    def clashes(self, issue: Issue) -> list[Clash]:
        return [clash for clash in self.snapshot.forecast if issue.id in clash.issues]

    def behind(self, subject: str | None) -> tuple[Issue | None, PullRequest | None]:
        """The issue and the pull request that belong together, given either."""
        if issue := self.batch.issues.get(subject or ""):
            return issue, self.batch.pull_of(issue)
        pull = self.outline.pulls.get(subject or "")
        return self.batch.issues.get(pull.issue or "") if pull else None, pull


@dataclass
class PaneSession:
    """What the person would miss if the pane had to start afresh."""

    tab: str = "issues"
    selected: dict[str, str] = field(default_factory=dict)
    filter: str = ""
    is_folded: bool = True
    """Whether earlier work is folded away."""
    theme: str | None = None
    rung: set[str] = field(default_factory=set)
    shown: set[str] = field(default_factory=set)
    """The alerts that have had their turn in the dialog."""
    reported: float | None = None
    """The end of the batch for which the review or the report has been shown."""
    drafts: dict[str, str] = field(default_factory=dict)
    """Replies that did not arrive, by issue."""
