"""A batch in a few words: each issue's phase and outcome, and the alert queue."""

from enum import StrEnum

from paneward.core.model.activity import Phase
from paneward.core.model.alert import Alert
from paneward.core.model.assignment import Assignment, label
from paneward.core.model.batch import Batch
from paneward.core.model.issue import Issue, Status
from paneward.core.model.jobs import Land, Publish, Purpose, Restack
from paneward.core.model.observation import AgentState
from paneward.core.model.pull_request import PullRequest
from paneward.core.model.record import Record
from paneward.core.rules.scheduling.graph import dependents, descendants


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
    issue: Assignment | None
    pull: PullRequest | None
    blocks: tuple[str, ...]

    @property
    def choices(self) -> tuple[Choice, Choice, Choice]:
        if self.issue is None or self.issue.is_final or self.subject != self.issue.id:
            return Choice.RETRY, Choice.DISMISS, Choice.OPEN
        return Choice.RETRY, Choice.SKIP, Choice.INSPECT


def phase_word(issue: Assignment) -> str | None:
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
    words = [issue.reason] if issue.reason else ["checked" if issue.evidence.checks else "unchecked"]
    if issue.branch.unchanged:
        words.append("no change")
    if issue.branch.merged and "merged" not in issue.reason:
        words.append("merged")
    if issue.branch.failed_dependencies:
        words.append("without " + ", ".join(map(label, issue.branch.failed_dependencies)))
    return ", ".join(words)


def alert_queue(batch: Batch, pulls: frozenset[int] | None = None) -> list[Waiting]:
    """The alert that blocks most issues first, then the oldest. `pulls` limits the pull requests that count."""
    entries: list[tuple[str, Alert, Assignment | None, PullRequest | None]] = [
        (work.id, work.alert, work, batch.pull_of(work)) for work in batch.assignments if work.alert
    ]
    entries += [
        (pull.subject, pull.alert, batch.issue_of(pull), pull)
        for pull in batch.pulls.values()
        if pull.alert and (pulls is None or pull.number in pulls)
    ]
    children = dependents(batch) if entries else {}

    def blocked_by(issue: Assignment | None) -> tuple[str, ...]:
        if issue is None or issue.is_final:
            return ()
        return tuple(i for i in descendants(children, issue.id) if batch.issues[i].status is Status.BLOCKED)

    queue = [
        Waiting(subject, alert, issue, pull, blocked_by(issue))
        for subject, alert, issue, pull in entries
        if not alert.dismissed
    ]
    return sorted(queue, key=lambda entry: (-len(entry.blocks), entry.alert.raised_at))
