"""Which finished work may be merged, and what holds it back."""

from collections import Counter

from paneward.core.config import Config
from paneward.core.model.activity import Idle
from paneward.core.model.alert import AlertKind
from paneward.core.model.assignment import label
from paneward.core.model.batch import Batch
from paneward.core.model.delivery import Approved, AwaitingReview, BranchDeleted, HoldsDropped, InQueue, Unpushed
from paneward.core.model.feedback import VetoKind
from paneward.core.model.issue import Issue, Status
from paneward.core.model.merge_queue import Land
from paneward.core.rules.scheduling.graph import unmerged_ancestors, unmerged_parents, waves


def has_work_to_merge(issue: Issue) -> bool:
    is_finished = issue.status is Status.COMPLETED and issue.checkout.start is not None
    return is_finished and not (issue.merged or issue.branch.unchanged)


def to_survey(batch: Batch) -> list[Issue]:
    """The tasks whose branch is now the person's to change."""

    def is_at_rest(issue: Issue) -> bool:
        return isinstance(issue.activity, Idle) and not issue.checkout.may_change

    issues = () if batch.opens_pulls or isinstance(batch.queue.job, Land) else batch.issues.values()
    return [i for i in issues if i.status is Status.COMPLETED and i.branch.head and is_at_rest(i)]


def awaits_confirmation(issue: Issue) -> bool:
    """Whether its agent said "done" and changed nothing, which no person has yet agreed with."""
    is_waiting = issue.status is Status.COMPLETED and isinstance(issue.delivery, AwaitingReview) and not issue.phase
    return is_waiting and issue.branch.unchanged and issue.branch.pull is None and not issue.reason


def merge_obstacle(batch: Batch, issue: Issue) -> str | None:
    """Why it is not merged even if a person approves it."""
    branch = issue.branch
    if isinstance(issue.delivery, BranchDeleted):
        return f"its branch was deleted; `git branch {branch.name} {(branch.head or '')[:12]}` brings it back"
    if isinstance(issue.delivery, Unpushed):
        return "its work is not pushed"
    if isinstance(issue.delivery, HoldsDropped):
        return f"it holds a commit that was taken off {batch.base} or a dependency; retry carries over only its own"
    for parent in unmerged_ancestors(batch, issue):
        was_rejected = parent.feedback.veto is not None and parent.feedback.veto.kind is VetoKind.REJECTED
        if was_rejected and parent.status is Status.FAILED:
            return f"it holds the work of {parent.label}, which was rejected; retry that, or reject this too"
    return None


def unread_commits(batch: Batch, issue: Issue) -> str | None:
    """Said of a pull request that someone else has pushed to: its diff, flags and verdicts are of an earlier commit."""
    pull, head = batch.pull_of(issue), issue.branch.head
    if not (pull and pull.facts and pull.is_open and head) or pull.pushed_at or issue.is_busy or issue.branch.unchanged:
        return None
    is_read = head in (pull.facts.head, *pull.same_heads)
    return None if is_read else f"{pull.label} has commits that paneward has not read"


def needs_approval(batch: Batch, issue: Issue) -> str | None:
    """Why only a person can approve it, whatever `merge` is set to."""
    branch, veto = issue.branch, issue.feedback.veto
    if issue.cancelled:
        return issue.cancellation
    if unread := unread_commits(batch, issue):
        return unread
    if branch.flags:
        return "it is flagged"
    if veto and veto.kind is VetoKind.MERGE_UNDONE:
        return "its merge was undone"
    if veto and veto.head == branch.head:
        return "it is the very commit that was rejected"
    if branch.failed_dependencies:
        return f"it was made without {', '.join(map(label, branch.failed_dependencies))}"
    flagged = next((parent for parent in unmerged_ancestors(batch, issue) if parent.branch.flags), None)
    return f"it builds on {flagged.label}, which is flagged" if flagged else None


def may_approve_itself(batch: Batch, config: Config, issue: Issue) -> bool:
    """Whether paneward approves a task's branch, under `merge = "auto"`."""
    if config.merge != "auto" or not has_work_to_merge(issue):
        return False
    # A commit newer than the evidence is checked by the queue, if there is a command to check it with.
    can_pass = batch.is_checked(issue, ()) or bool(issue.evidence.checks and config.verify.commands)
    return can_pass and not (needs_approval(batch, issue) or merge_obstacle(batch, issue))


def unapproved_parents(batch: Batch, issue: Issue) -> list[Issue]:
    return [parent for parent in unmerged_parents(batch, issue) if parent.approval is None]


def is_held_by_alert(issue: Issue) -> bool:
    """A red base is not the issue's fault, and an error that passes by itself is of a step that is tried again."""
    return issue.alert is not None and issue.alert.kind is not AlertKind.BASE and not issue.alert.passing


def keeps_failing(batch: Batch, issue: Issue) -> Issue | None:
    """The issue whose failing step stops this approved one. The queue's own failure stops all that it would take."""
    if not isinstance(issue.delivery, Approved | InQueue):
        return None
    involved = [issue, *(batch.issues[entry.issue] for entry in batch.queue.entries[:1])]
    return next((each for each in involved if each.fault and each.fault.count > 1), None)


def has_turn(issue: Issue) -> bool:
    """Whether it was sent back and keeps its turn at the files that it changes, so that rounds cannot race."""
    is_coming = issue.approval is not None and not isinstance(issue.delivery, HoldsDropped)
    return issue.fix_rounds > 0 and is_coming and not is_held_by_alert(issue)


def share_files(one: Issue, other: Issue) -> bool:
    return not set(one.branch.files).isdisjoint(other.branch.files)


def turn_holder(batch: Batch, issue: Issue) -> Issue | None:
    """The work on the same files that goes first. One that builds on this issue cannot."""
    if has_turn(issue):
        return None
    holders = (other for other in batch.issues.values() if has_turn(other) and share_files(issue, other))
    return next((other for other in holders if issue not in unmerged_ancestors(batch, other)), None)


def ready(batch: Batch, config: Config) -> list[Issue]:
    """The task branches that can go into a candidate now, parents first."""
    approved = [issue for issue in batch.issues.values() if isinstance(issue.delivery, Approved | InQueue)]
    if not approved or config.merge == "never":
        return []
    taken = dict[str, Issue]()
    clashes = Counter(name for clash in batch.forecast for name in clash.issues)
    for wave in waves(approved):
        # The fewer others one clashes with, the earlier it goes, so that the fewest are sent back.
        for issue in sorted(wave, key=lambda issue: (not has_turn(issue), clashes[issue.id])):
            is_at_rest = not (issue.is_busy or issue.checkout.may_change or is_held_by_alert(issue))
            has_parents = all(parent.id in taken for parent in unmerged_parents(batch, issue))
            is_free = not (merge_obstacle(batch, issue) or turn_holder(batch, issue))
            if has_work_to_merge(issue) and is_at_rest and has_parents and is_free:
                taken[issue.id] = issue
    return list(taken.values())
