"""Where each task's merge stands, in words."""

from collections.abc import Sequence

from paneward.core.config import Config
from paneward.core.model.assignment import Assignment
from paneward.core.model.batch import Batch
from paneward.core.model.commands import Answer
from paneward.core.model.issue import Issue
from paneward.core.model.merge_queue import Build, Check, Land
from paneward.core.model.pull_request import PullRequest
from paneward.core.rules.merging import landing, queue, readiness
from paneward.core.rules.preconditions import find
from paneward.core.rules.pulls.classifier import human_labels
from paneward.core.rules.scheduling.graph import unmerged_parents, waves


def merge_outcome(batch: Batch, config: Config, issue: Issue) -> Answer | None:
    """What came of a merge that a person asked for; None while the queue is still deciding."""
    name, branch = issue.label, issue.branch
    if branch.merged:
        leaves = f"; it leaves out {landing.left_out(branch.left_out)}" if branch.left_out else ""
        return Answer(True, f"{name}: merged into {batch.base}{leaves}")
    if issue.fault and issue.fault.count > 1:
        why: str | None = str(issue.fault)
    elif issue.phase and branch.has_turn:
        why = f"not merged yet: {branch.setback}. It goes back to its agent, and is merged once that is fixed"
    elif issue.phase:
        why = "it has changed, and is checked again first"
    elif issue.is_busy or branch.may_change:
        return None
    elif readiness.is_held_by_alert(issue) and issue.alert:
        why = issue.alert.reason
    elif not readiness.is_wanted(batch, config, issue):
        why = "not merged, since its branch has changed; see `paneward status`"
    else:
        why = None if queue.is_moving(batch) else readiness.why_waiting(batch, config, issue)
    return Answer(False, f"{name}: {why}") if why else None


def queue_line(batch: Batch, config: Config) -> str:
    """What the merge queue is doing; "" if nothing."""
    job = batch.queue.job
    if job is None:
        return ""
    verb = "building" if isinstance(job, Build) else "landing" if isinstance(job, Land) else "checking"
    candidate = batch.queue.candidate
    search = " to find what breaks it" if isinstance(job, Check) and candidate and candidate.bad is not None else ""
    inside = {entry.issue for entry in batch.queue.entries}
    behind = sum(
        readiness.is_wanted(batch, config, issue) and issue.id not in inside for issue in batch.issues.values()
    )
    behind += sum(bool(pull.queued) and pull.issue not in inside for pull in batch.pulls.values())
    return f"{verb} {queue.describe(batch)}{search}" + f"; {behind} more waiting" * bool(behind)


def in_dependency_order(batch: Batch) -> list[Issue]:
    return [issue for wave in waves(batch.issues.values()) for issue in wave]


def to_review(batch: Batch, config: Config) -> list[Issue]:
    """Finished work that waits for a person's word, last night's too: the flagged first, then in dependency order."""

    def waits(issue: Issue) -> bool:
        pull = batch.pull_of(issue)
        is_open = pull.is_open if pull else not batch.uses_github
        has_work = readiness.has_work_to_merge(issue) and not issue.branch.is_deleted
        return bool(has_work and is_open and not issue.phase and not readiness.is_accepted(batch, config, issue))

    return sorted(filter(waits, in_dependency_order(batch)), key=lambda issue: not issue.branch.flags)


def selection_to_merge(batch: Batch, config: Config, words: Sequence[str]) -> tuple[list[str], list[str]]:
    """The subjects to merge, parents first; and with no `words`, a line for each piece of work that is left."""
    order = in_dependency_order(batch)
    if words:
        place = {subject: index for index, issue in enumerate(order) for subject in issue.subjects}
        found = (find(batch, word) for word in words)
        named = dict.fromkeys(each.id if isinstance(each, Assignment) else each.subject for each in found if each)
        return sorted(named, key=lambda subject: place.get(subject, len(place))), []
    subjects, left = [], dict[str, str]()
    for issue in order:
        pull = batch.pull_of(issue)
        if not readiness.has_work_to_merge(issue) or (pull and not pull.is_open):
            continue
        below = next((f"it builds on {p.label}" for p in unmerged_parents(batch, issue) if p.id in left), None)
        busy = issue.phase and (issue.alert.reason if issue.alert else "it is back with its agent")
        if (
            why := readiness.why_never(batch, issue)
            or readiness.needs_word(batch, issue)
            or busy
            or _hold(pull, config)
            or below
        ):
            flags = "".join(f"; {flag.text}" for flag in issue.branch.flags)
            left[issue.id] = f"{issue.label}: left, since {why}{flags}"
        else:
            subjects.append(issue.id)
    return subjects, list(left.values())


def _hold(pull: PullRequest | None, config: Config) -> str | None:
    """What only a word on this very pull request outranks."""
    if pull and pull.facts and (labels := human_labels(pull.facts, config.prs)):
        return f"it has the label {labels[0]}"
    return "it has an open thread" if pull and pull.facts and pull.facts.open_threads else None
