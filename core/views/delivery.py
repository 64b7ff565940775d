"""Where an issue's finished work stands, in words. The pane, the CLI and the report all read this."""

import shlex
from enum import StrEnum
from typing import assert_never

from paneward.core.config import Config
from paneward.core.model.assignment import label
from paneward.core.model.batch import Batch
from paneward.core.model.delivery import (
    Approved,
    AwaitingReview,
    BranchDeleted,
    Confirmed,
    HoldsDropped,
    InQueue,
    Merged,
    Rejected,
    SentBack,
    Unfinished,
    Unpushed,
)
from paneward.core.model.feedback import VetoKind
from paneward.core.model.issue import Issue, Status
from paneward.core.model.pull_request import Owner
from paneward.core.model.record import Record
from paneward.core.model.text import joined
from paneward.core.rules.merging import landing, readiness
from paneward.core.rules.scheduling.graph import unmerged_parents

EDITED = "its task was edited after its agent read it, so a merge first sends it back"


class Fate(StrEnum):
    """The values are public, as `delivery.state` in JSON."""

    NONE = "none"
    """There is nothing to merge."""
    AWAITING_REVIEW = "awaiting_review"
    HELD = "held"
    """Approved, and waiting for something other than the merge queue."""
    APPROVED = "approved"
    """On its way to the base."""
    SENT_BACK = "sent_back"
    STUCK = "stuck"
    """No approval would merge it."""
    MERGED = "merged"
    REJECTED = "rejected"


class DeliveryStatus(Record, frozen=True):
    fate: Fate
    text: str = ""
    """Empty where the fate says it all."""
    command: str = ""
    """What a person can run to move it on."""


def status_of(batch: Batch, config: Config, issue: Issue) -> DeliveryStatus:
    delivery, subject = issue.delivery, shlex.quote(issue.id)
    match delivery:
        case Merged():
            leaves = delivery.left_out and f"it leaves out {landing.left_out(delivery.left_out)}"
            return DeliveryStatus(Fate.MERGED, joined(["merged by hand" if delivery.by_hand else "merged", leaves]))
        case Rejected():
            return DeliveryStatus(Fate.REJECTED, issue.reason, f"paneward retry {subject}")
        case _ if issue.status is not Status.COMPLETED:
            return DeliveryStatus(Fate.NONE)
        case SentBack():
            return DeliveryStatus(Fate.SENT_BACK, f"sent back: {delivery.reason}")
        case Unfinished() if issue.checkout.start and not (batch.opens_pulls or issue.is_busy or issue.is_carried):
            folder = shlex.quote(issue.checkout.path or "")
            return DeliveryStatus(Fate.STUCK, "what its agent did was never committed", f"git -C {folder} status")
        case Unfinished():
            return DeliveryStatus(Fate.NONE)
        case Unpushed() if issue.is_busy:
            return DeliveryStatus(Fate.NONE)
        case Confirmed():
            return DeliveryStatus(Fate.NONE, "you confirmed it")
        case AwaitingReview() if readiness.awaits_confirmation(issue):
            return DeliveryStatus(Fate.AWAITING_REVIEW, "confirm that none was needed", f"paneward done {subject}")
        case BranchDeleted():
            return _deleted(issue)
        case Unpushed() | HoldsDropped():
            return DeliveryStatus(Fate.STUCK, readiness.merge_obstacle(batch, issue) or "", f"paneward retry {subject}")
        case AwaitingReview() | Approved() | InQueue():
            return _unmergeable(batch, issue) or _on_its_way(batch, config, issue, delivery)
        case _:
            assert_never(delivery)


def _deleted(issue: Issue) -> DeliveryStatus:
    branch = issue.branch
    if branch.unchanged:
        return DeliveryStatus(Fate.NONE)
    if not _was_undone(issue):
        return DeliveryStatus(Fate.NONE, "its branch was deleted")
    text = "its merge was undone and its branch is gone, so its work is on no branch"
    return DeliveryStatus(Fate.STUCK, text, f"git branch {shlex.quote(branch.name or '')} {(branch.head or '')[:12]}")


def _was_undone(issue: Issue) -> bool:
    return issue.feedback.veto is not None and issue.feedback.veto.kind is VetoKind.MERGE_UNDONE


def _unmergeable(batch: Batch, issue: Issue) -> DeliveryStatus | None:
    branch, pull = issue.branch, batch.pull_of(issue)
    if issue.phase:
        return DeliveryStatus(Fate.SENT_BACK, "it is checked again first")
    if branch.unchanged and not pull:
        return DeliveryStatus(Fate.NONE)
    if pull and not pull.is_open:
        return DeliveryStatus(Fate.NONE, f"PR #{pull.number} was closed")
    if obstacle := readiness.merge_obstacle(batch, issue):
        return DeliveryStatus(Fate.STUCK, obstacle, f"paneward reject {shlex.quote(issue.id)}")
    if batch.opens_pulls and not pull:
        push = f"git push origin {shlex.quote(branch.name or '')}"
        return DeliveryStatus(Fate.STUCK, f"{branch.name} has no pull request", push)
    return None


def _on_its_way(
    batch: Batch, config: Config, issue: Issue, delivery: AwaitingReview | Approved | InQueue
) -> DeliveryStatus:
    merge = f"paneward merge {shlex.quote(issue.id)}"
    if config.merge == "never":
        merge = f"git merge {shlex.quote(issue.branch.name or '')}"
    if isinstance(delivery, AwaitingReview):
        return DeliveryStatus(Fate.AWAITING_REVIEW, doubts(batch, issue), merge)
    if why := _stopped_by(batch, issue):
        return DeliveryStatus(Fate.STUCK, why, f"paneward retry {shlex.quote(issue.id)}")
    if why := _waits_for(batch, config, issue):
        return DeliveryStatus(Fate.HELD, why, merge)
    if (pull := batch.pull_of(issue)) and pull.standing:
        fate = Fate.HELD if pull.standing.owner is Owner.PERSON else Fate.APPROVED
        return DeliveryStatus(fate, pull.standing.next, merge)
    return DeliveryStatus(
        Fate.APPROVED, "in the merge queue" if issue.is_merging else "waits for the merge queue", merge
    )


def doubts(batch: Batch, issue: Issue) -> str:
    """What a person should know of its history before they approve it."""
    failed, pull = issue.branch.failed_dependencies, batch.pull_of(issue)
    return joined(
        [
            issue.cancellation,
            issue.unseen_edit and EDITED,
            issue.delivery == AwaitingReview(was_approved=True) and "it has changed since you approved it",
            readiness.unread_commits(batch, issue) and f"only {batch.forge.name} shows its newest commits",
            _was_undone(issue) and "its merge was undone",
            failed and f"it was made without {', '.join(map(label, failed))}, which failed",
            pull and pull.last_refusal,
        ]
    )


def _stopped_by(batch: Batch, issue: Issue) -> str | None:
    """An alert, or a step that keeps failing."""
    if readiness.is_held_by_alert(issue) and issue.alert:
        return issue.alert.reason
    failing = readiness.keeps_failing(batch, issue)
    return str(failing.fault) if failing else None


def _waits_for(batch: Batch, config: Config, issue: Issue) -> str | None:
    """What keeps approved work out of the queue, other than work that is itself about to land."""
    if config.merge == "never":
        return 'merge = "never" in paneward.toml'
    if issue.is_merging:
        return None
    if parents := readiness.unapproved_parents(batch, issue):
        return f"it waits for you to approve {parents[0].label}, whose work it holds"
    if batch.opens_pulls:
        return None
    if (parents := unmerged_parents(batch, issue)) and not batch.queue.job:  # With a job, it may be in the next.
        return f"it waits for {parents[0].label}, whose work it holds"
    if (holder := readiness.turn_holder(batch, issue)) and not holder.is_merging:
        return f"it waits for {holder.label}, whose agent is at work on the same files"
    red = batch.queue.red_base
    return f"{batch.base} fails by itself: {red.problem}" if red and issue.branch.head in red.tried else None
