"""A batch in a few words: each issue's phase and outcome, and the alert queue."""

from enum import StrEnum

from paneward.core.config import Config
from paneward.core.model.activity import Delivering, Integrating, Phase, Working
from paneward.core.model.alert import Alert
from paneward.core.model.assignment import Assignment, label
from paneward.core.model.batch import Batch
from paneward.core.model.durations import counted
from paneward.core.model.issue import Issue, Status
from paneward.core.model.jobs import Publish, Restack, Transplant
from paneward.core.model.observation import AgentState
from paneward.core.model.pull_request import PullRequest
from paneward.core.model.record import Record
from paneward.core.model.text import joined
from paneward.core.rules.scheduling.graph import dependents, descendants
from paneward.core.views.delivery import Fate, status_of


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
    if isinstance(issue, Issue) and issue.is_merging and not issue.phase:
        return "merging"
    match issue.activity:
        case Integrating(Publish()):
            return "pushing"
        case Delivering(Publish()) if issue.is_final:
            return "pushing"
        case Integrating(Restack() | Transplant()):
            return "updating"
        case Working(run, limited=False):
            if run.state in (AgentState.IDLE, AgentState.ASKING, AgentState.EXITED):
                return run.state.value
            if issue.waits_for:
                return Phase.QUEUED.value
            if issue.is_final:
                return "fixing" if isinstance(issue, Issue) else Phase.REVIEWING.value
    return issue.phase.value if issue.phase else None


def why_unchecked(batch: Batch, issue: Issue) -> str:
    """Why the checks that it once passed no longer count, as the rest of a sentence about it."""
    return "has not run a check that was added later" if batch.is_checked(issue, ()) else "has changed since its checks"


def _evidence_word(batch: Batch, config: Config, issue: Issue) -> str:
    if not issue.evidence.checks:
        return "failed its checks" if issue.history.failures else "unchecked"
    if batch.is_checked(issue, config.verify.commands):
        return "checked"
    return "a check was added since its checks" if batch.is_checked(issue, ()) else "changed since its checks"


def outcome(batch: Batch, config: Config, issue: Issue) -> str:
    """A final issue's result in a few words, such as "checked, merged"."""
    if issue.status is not Status.COMPLETED:
        return issue.reason
    branch, merged, status = issue.branch, issue.merged, status_of(batch, config, issue)
    ended_by_merge = merged is not None and branch.pull and issue.reason and merged.at in (None, issue.finished_at)
    words = (
        issue.reason or _evidence_word(batch, config, issue),
        branch.flags and "flagged",
        branch.unchanged and "no change",
        merged and not ended_by_merge and ("merged by hand" if merged.by_hand else "merged"),
        status.fate in (Fate.NONE, Fate.AWAITING_REVIEW, Fate.STUCK) and not issue.alert and status.text,
        branch.failed_dependencies
        and status.fate is not Fate.AWAITING_REVIEW
        and "without " + ", ".join(map(label, branch.failed_dependencies)),
    )
    return joined(words, ", ")


def check_notes(issue: Issue) -> list[str]:
    """What a pass does not tell."""
    history = issue.history
    notes = [f"`{command}` is flaky: it both failed and passed on the same files" for command in history.flaky]
    if history.failures and issue.evidence.checks:
        notes.insert(0, f"failed its checks {counted(history.failures, 'time')} before it passed")
    return notes


def is_finished(batch: Batch) -> bool:
    """Whether the batch is over: no fix round runs, and no alert waits."""
    is_quiet = not any(work.is_busy or batch.alert_of(work) for work in batch.assignments)
    return batch.finished_at is not None and is_quiet


def has_work_left(batch: Batch) -> bool:
    """Whether an engine has anything to do for its issues, such as a fix round of a completed one."""
    return any(not work.is_final or (work.is_busy and not work.alert) for work in batch.assignments)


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
