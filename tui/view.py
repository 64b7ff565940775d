"""The snapshot that is on screen, and what is worked out from it."""

from dataclasses import dataclass, field
from functools import cached_property

from paneward.core.config import Config
from paneward.core.model.batch import Batch
from paneward.core.model.issue import Issue
from paneward.core.model.pull_request import PullRequest
from paneward.core.ports import EngineClient
from paneward.core.rules.scheduling import slots
from paneward.core.rules.scheduling.graph import dependents
from paneward.core.views.overview import alert_queue


class Outline:
    """All that takes a pass over the whole batch. It is kept for as long as the batch is the same object."""

    def __init__(self, batch: Batch, pulls: frozenset[int]) -> None:
        self.batch = batch
        self.shown_pulls = pulls
        self.tasks = {issue.id: issue for issue in batch.tasks}
        self.pulls = {pull.subject: pull for pull in batch.pulls.values() if pull.number in pulls}
        self.counts = batch.counts
        self.queue = alert_queue(batch, pulls)
        self.slots = slots.held(batch)

    @cached_property
    def children(self) -> dict[str, list[str]]:
        return dependents(self.batch)


class View:
    def __init__(self, client: EngineClient) -> None:
        self._client = client
        self.snapshot = client.snapshot
        self.now = client.now()
        self.outline = Outline(self.snapshot.batch, self.snapshot.pulls)

    def catch_up(self) -> None:
        self.snapshot, self.now = self._client.snapshot, self._client.now()
        if self.batch is not self.outline.batch or self.snapshot.pulls != self.outline.shown_pulls:
            self.outline = Outline(self.batch, self.snapshot.pulls)

    @property
    def batch(self) -> Batch:
        return self.snapshot.batch

    @property
    def config(self) -> Config:
        return self.snapshot.config

    def behind(self, subject: str | None) -> tuple[Issue | None, PullRequest | None]:
        """The issue and the pull request that belong together, given either."""
        if issue := self.batch.issues.get(subject or ""):
            return issue, self.batch.pull_of(issue)
        pull = self.outline.pulls.get(subject or "")
        return self.batch.issues.get(pull.issue or "") if pull else None, pull


@dataclass
class Memory:
    """What the person would miss if the pane had to start afresh."""

    tab: str = "issues"
    selected: dict[str, str] = field(default_factory=dict)
    filter: str = ""
    theme: str | None = None
    rung: set[str] = field(default_factory=set)
    shown: set[str] = field(default_factory=set)
    """The alerts that have had their turn in the dialog."""
    reported: float | None = None
    """The end of the batch for which the report has been shown."""
    drafts: dict[str, str] = field(default_factory=dict)
    """Replies that did not arrive, by issue."""
