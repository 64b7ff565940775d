"""What a batch looks like from above: counts, what waits on what, and the alert queue."""

import math
from collections import Counter, defaultdict
from enum import StrEnum

from paneward.core.config import Config
from paneward.core.model.alert import Alert, AlertKind
from paneward.core.model.batch import Batch
from paneward.core.model.github import IssueState
from paneward.core.model.issue import Issue, Phase, Status, label
from paneward.core.model.jobs import Land, Publish, Purpose, Restack
from paneward.core.model.observation import AgentState
from paneward.core.model.pull_request import PullRequest
from paneward.core.model.record import Record


class Choice(StrEnum):
    RETRY = "Retry"
    SKIP = "Skip"
    INSPECT = "Inspect"
    DISMISS = "Dismiss"
    OPEN = "Open"


class Waiting(Record, frozen=True):
    """An entry of the alert queue."""

    subject: str
    alert: Alert
    issue: Issue | None
    pull: PullRequest | None
    blocks: tuple[str, ...]

    @property
    def choices(self) -> tuple[Choice, Choice, Choice]:
        if self.issue is None or self.issue.is_final or self.subject != self.issue.id:
            return Choice.RETRY, Choice.DISMISS, Choice.OPEN
        return Choice.RETRY, Choice.SKIP, Choice.INSPECT


def counts(batch: Batch) -> Counter[Status]:
    return Counter(issue.status for issue in batch.tasks)


def dependents(batch: Batch) -> dict[str, list[str]]:
    """For each id, the issues that depend on it directly."""
    children = defaultdict(list)
    for issue in batch.issues.values():
        for dependency in issue.depends_on:
            children[dependency.id].append(issue.id)
    return children


def descendants(children: dict[str, list[str]], issue_id: str) -> list[str]:
    found: dict[str, None] = {}
    frontier = [issue_id]
    for parent in frontier:
        for child in children.get(parent, ()):
            if child not in found:
                found[child] = None
                frontier.append(child)
    return list(found)


def unmet(batch: Batch, config: Config, issue: Issue) -> list[str]:
    """The ids that keep an issue blocked."""
    hold = config.on_dependency_failure == "hold"

    def is_met(dependency: str) -> bool:
        if parent := batch.issues.get(dependency):
            return parent.status is Status.COMPLETED or (parent.status is Status.FAILED and not hold)
        return dependency in batch.outside and batch.outside[dependency].is_met

    return [dependency.id for dependency in issue.depends_on if not is_met(dependency.id)]


def waits_on(batch: Batch, config: Config, issue: Issue) -> str:
    """Such as "#7, #9 (open, outside the batch)"; "" unless it is blocked."""

    def name(dependency: str) -> str:
        if parent := batch.issues.get(dependency):
            return parent.label + (" (failed)" if parent.status is Status.FAILED else "")
        state = batch.outside[dependency].state if dependency in batch.outside else None
        word = {None: "not looked up yet", IssueState.GONE: "not found"}.get(state, "open")
        return f"{label(dependency)} ({word}, outside the batch)"

    return ", ".join(map(name, unmet(batch, config, issue))) if issue.status is Status.BLOCKED else ""


def phase_word(issue: Issue) -> str | None:
    """The phase, made as exact as what is known allows."""
    match issue.job:
        case Publish() if issue.is_final:
            return "pushing"
        case Restack():
            return "updating"
        case Land():
            return "merging"
    if issue.phase is Phase.WORKING and issue.run:
        if issue.run.state in (AgentState.IDLE, AgentState.ASKING, AgentState.EXITED):
            return issue.run.state.value
        if issue.is_final:
            return "reviewing" if issue.run.purpose is Purpose.REVIEW else "fixing"
    return issue.phase.value if issue.phase else None


def outcome(issue: Issue) -> str:
    """A final issue's result in a few words, such as "checked, merged"."""
    if issue.status is not Status.COMPLETED:
        return issue.reason
    words = [issue.reason] if issue.reason else ["checked" if issue.evidence else "unchecked"]
    if issue.unchanged:
        words.append("no change")
    if issue.merged and "merged" not in issue.reason:
        words.append("merged")
    if issue.without:
        words.append("without " + ", ".join(map(label, issue.without)))
    return ", ".join(words)


def alert_of(batch: Batch, issue: Issue) -> Alert | None:
    """Its own alert, or else its pull request's."""
    pull = batch.pull_of(issue)
    return next((alert for alert in (issue.alert, pull and pull.alert) if alert and not alert.dismissed), None)


def alert_queue(batch: Batch, pulls: frozenset[int] | None = None) -> list[Waiting]:
    """The alert that blocks most issues first, then the oldest. `pulls` limits the pull requests that count."""
    entries = [
        (issue.id, issue.alert, issue, batch.pull_of(issue)) for issue in batch.issues.values() if issue.alert
    ] + [
        (pull.subject, pull.alert, batch.issues.get(pull.issue or ""), pull)
        for pull in batch.pulls.values()
        if pull.alert and (pulls is None or pull.number in pulls)
    ]
    children = dependents(batch) if entries else {}

    def blocked_by(issue: Issue | None) -> tuple[str, ...]:
        if issue is None or issue.is_final:
            return ()
        return tuple(i for i in descendants(children, issue.id) if batch.issues[i].status is Status.BLOCKED)

    queue = [
        Waiting(subject, alert, issue, pull, blocked_by(issue))
        for subject, alert, issue, pull in entries
        if not alert.dismissed
    ]
    return sorted(queue, key=lambda entry: (-len(entry.blocks), entry.alert.raised_at))


def seconds_left(alert: Alert, config: Config, now: float) -> float | None:
    """Until the alert is decided without a person; None if it never is."""
    if alert.countdown is None or math.isinf(config.alerts.answer_within):
        return None
    return max(config.alerts.answer_within - alert.countdown.elapsed(now), 0)


def on_timeout(issue: Issue, alert: Alert, config: Config) -> str:
    """What happens if nobody answers: "retried", "skipped" or "parked"."""
    if alert.kind is AlertKind.STALL and issue.auto_retries < config.alerts.auto_retries:
        return "retried"
    return "skipped" if alert.kind in (AlertKind.STALL, AlertKind.CRASH) and not issue.is_final else "parked"
