"""The merge queue in words, and which work a review or a merge takes."""

from collections.abc import Sequence

from paneward.core.config import Config
from paneward.core.model.assignment import Assignment
from paneward.core.model.batch import Batch
from paneward.core.model.commands import Answer
from paneward.core.model.delivery import Approved, InQueue, SentBack
from paneward.core.model.issue import Issue
from paneward.core.model.merge_queue import Build, Check, Land
from paneward.core.model.pull_request import PullRequest
from paneward.core.model.text import joined
from paneward.core.rules.merging import landing, queue, readiness
from paneward.core.rules.preconditions import find
from paneward.core.rules.pulls.classifier import human_labels
from paneward.core.rules.scheduling.graph import unmerged_parents, waves
from paneward.core.views.delivery import Fate, status_of
from paneward.core.views.support import support


def merge_outcome(batch: Batch, config: Config, issue: Issue) -> Answer | None:
    """What came of a merge that a person asked for; None while the queue is still deciding."""
    status = status_of(batch, config, issue)
    if issue.merged:
        leaves = issue.merged.left_out and f"it leaves out {landing.left_out(issue.merged.left_out)}"
        though = f", though {issue.cancellation}" if issue.cancelled else ""
        return Answer(True, joined([f"{issue.label}: merged into {batch.base}{though}", leaves]))
    if status.fate is Fate.APPROVED:
        return None
    if isinstance(issue.delivery, SentBack):
        then = "It goes back to its agent, and is merged if it returns with the same lines; if not, it asks you again"
        if issue.approval is None:
            then = "It goes back to its agent, and then returns for review"
        return Answer(False, f"{issue.label}: not merged yet: {issue.delivery.reason}. {then}")
    return Answer(False, f"{issue.label}: not merged: {status.text or 'its approval no longer holds'}")


def queue_line(batch: Batch, config: Config) -> str:
    """What the merge queue is doing; "" if nothing."""
    job = batch.queue.job
    if job is None:
        return ""
    verb = "building" if isinstance(job, Build) else "landing" if isinstance(job, Land) else "checking"
    candidate = batch.queue.candidate
    search = " to find what breaks it" if isinstance(job, Check) and candidate and candidate.bad is not None else ""
    inside = {entry.issue for entry in batch.queue.entries}
    behind = sum(isinstance(i.delivery, Approved | InQueue) and i.id not in inside for i in batch.issues.values())
    return joined([f"{verb} {queue.describe(batch)}{search}", behind and f"{behind} more waiting"])


def in_dependency_order(batch: Batch) -> list[Issue]:
    return [issue for wave in waves(batch.issues.values()) for issue in wave]


def to_review(batch: Batch, config: Config) -> list[Issue]:
    """Finished work that waits for approval, last night's too: the least supported first, then in dependency order."""

    def waits(issue: Issue) -> bool:
        return status_of(batch, config, issue).fate is Fate.AWAITING_REVIEW

    return sorted(filter(waits, in_dependency_order(batch)), key=lambda issue: support(batch, config, issue))


def selection_to_merge(batch: Batch, config: Config, words: Sequence[str]) -> tuple[list[str], list[str]]:
    """The subjects to merge, parents first; and with no `words`, a line for each piece of work that is left."""
    order = in_dependency_order(batch)
    if words:
        place = {subject: index for index, issue in enumerate(order) for subject in issue.subjects}
        found = (find(batch, word) for word in words)
        named = dict.fromkeys(each.id if isinstance(each, Assignment) else each.subject for each in found if each)
        return sorted(named, key=lambda subject: place.get(subject, len(place))), []
    subjects, left, unconfirmed = [], dict[str, str](), []
    for issue in order:
        pull = batch.pull_of(issue)
        if readiness.awaits_confirmation(issue):
            unconfirmed.append(f"{issue.label}: left, since it changed nothing; `paneward done {issue.id}` confirms it")
        if not readiness.has_work_to_merge(issue) or (pull and not pull.is_open):
            continue
        below = next((f"it builds on {p.label}" for p in unmerged_parents(batch, issue) if p.id in left), None)
        busy = issue.phase and (issue.alert.reason if issue.alert else "it is back with its agent")
        if (
            why := readiness.merge_obstacle(batch, issue)
            or readiness.needs_approval(batch, issue)
            or busy
            or _hold(batch, pull, config)
            or below
        ):
            flags = "".join(f"; {flag.text}" for flag in issue.branch.flags)
            left[issue.id] = f"{issue.label}: left, since {why}{flags}"
        else:
            subjects.append(issue.id)
    return subjects, [*left.values(), *unconfirmed]


def _hold(batch: Batch, pull: PullRequest | None, config: Config) -> str | None:
    """What only naming this very pull request outranks."""
    if pull and pull.facts and (labels := human_labels(pull.facts, config.prs, batch.forge)):
        return f"it has the label {labels[0]}"
    return "it has an open thread" if pull and pull.facts and pull.facts.open_threads else None
