"""Whether a write whose reply was lost must be made again, and still may be."""

from typing import assert_never

from paneward.core.model.forge import BotWork, ForgeProfile, Mergeable, PullFacts, PullStatus
from paneward.core.model.jobs import (
    AskReview,
    Escalate,
    HandBack,
    MarkReady,
    MergePull,
    PullJob,
    ReadDetails,
    Unlabel,
    UpdateBranch,
)
from paneward.core.model.outcomes import Refusal


def outcome_by_now(job: PullJob, decided_on: PullFacts, fresh: PullFacts, forge: ForgeProfile) -> Refusal | str | None:
    """The write's result if it got through or no longer stands; None if it should be made again."""
    if _is_done(job, fresh, forge):
        return ""
    if fresh.status is not PullStatus.OPEN and not isinstance(job, Unlabel):
        return Refusal(f"it was {fresh.status} in the meantime")
    if isinstance(job, MergePull | UpdateBranch) and fresh.mergeable is Mergeable.CONFLICTS:
        return Refusal(f"it conflicts with {fresh.base_branch} by now")
    if isinstance(job, MergePull) and _grounds(fresh) != _grounds(decided_on):
        return Refusal("its checks, reviews, labels or base changed before the merge got through")
    return None


def _grounds(facts: PullFacts) -> object:
    """What a merge was decided on, besides the head, which the forge itself compares."""
    holds = bool(facts.blocked_by), facts.behind, facts.draft, facts.in_open_threads, facts.bot_work is BotWork.AT_WORK
    return facts.ci, facts.reviews, facts.requested, facts.labels, facts.base_branch, holds


def _is_done(job: PullJob, facts: PullFacts, forge: ForgeProfile) -> bool:
    match job:
        case MarkReady():
            return not facts.draft
        case AskReview(logins=logins):
            heard = {*facts.requested, *(review.author for review in facts.reviews if review.commit == facts.head)}
            return set(map(forge.reviewer_key, logins)) <= set(map(forge.reviewer_key, heard))
        case Unlabel(labels=labels):
            return not set(labels) & set(facts.labels)
        case UpdateBranch(head=head):
            return facts.head != head
        case MergePull():
            return facts.status is PullStatus.MERGED or facts.in_queue
        case HandBack() | Escalate() | ReadDetails():  # A comment is known by its marker.
            return False
        case _:
            assert_never(job)
