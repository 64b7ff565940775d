"""Writing to a pull request, never twice."""

import contextlib
from typing import assert_never

from paneward.core.adapters.github.gateway import GitHub
from paneward.core.model.batch import Batch
from paneward.core.model.errors import RefusedError, UnavailableError
from paneward.core.model.github import Ci, PullFacts, PullStatus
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
from paneward.core.model.record import Unknown
from paneward.core.rules.pulls.classifier import human_labels
from paneward.core.rules.pulls.comments import details_text
from paneward.core.services.wiring import Adapters

MERGE_METHODS = ("SQUASH", "MERGE", "REBASE")


async def write(adapters: Adapters, batch: Batch, facts: PullFacts, job: PullJob, *, again: bool) -> Refusal | str:
    """`again`: an earlier try may have got through, so the pull request is read first."""
    if again:
        poll = await adapters.hub.poll({}, [facts.number])
        fresh = poll.pulls[facts.number]
        if isinstance(fresh, Unknown):
            raise UnavailableError(fresh.reason, poll.retry_at)
        if _is_done(job, fresh):
            return ""
        if fresh.status is not PullStatus.OPEN and not isinstance(job, Unlabel):
            return Refusal(f"it was {fresh.status} in the meantime")
        if isinstance(job, MergePull) and _grounds(fresh) != _grounds(facts):
            return Refusal("its checks, reviews, labels or base changed before the merge got through")
        facts = facts.but(labels=fresh.labels)
    try:
        return await _write(adapters, batch, facts, job)
    except RefusedError as error:
        return Refusal(str(error))


def _grounds(facts: PullFacts) -> object:
    """What a merge was decided on, besides the head, which GitHub itself compares."""
    return facts.ci, facts.reviews, facts.requested, facts.labels, facts.base_branch


def _is_done(job: PullJob, facts: PullFacts) -> bool:
    match job:
        case MarkReady():
            return not facts.draft
        case AskReview(logins=logins):
            heard = {*facts.requested, *(review.author for review in facts.reviews if review.commit == facts.head)}
            return {login.lower() for login in logins} <= {login.lower() for login in heard}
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


async def _write(adapters: Adapters, batch: Batch, facts: PullFacts, job: PullJob) -> str:
    hub, config = adapters.hub, adapters.area.config.prs

    async def details() -> str:
        try:
            return details_text(await hub.details(facts.number), config, with_checks=facts.ci is Ci.RED)
        except RefusedError:  # Some tokens may not read checks. The request is still worth making.
            return f"The details are at {facts.url}."

    match job:
        case MarkReady():
            await hub.mark_ready(facts)
        case AskReview(logins=logins):
            await hub.request_reviews(facts, logins)
        case HandBack():
            await hub.comment_once(
                facts, job.key, f"{job.text}\n\n{await details() if job.with_details else ''}".strip()
            )
        case Escalate():
            with contextlib.suppress(RefusedError):  # A locked conversation must not cost it the label.
                await hub.comment_once(facts, job.key, job.text)
            if not human_labels(facts, config):
                await hub.add_label(facts, config.human_label)
        case Unlabel(labels=labels):
            await hub.remove_labels(facts, labels)
        case UpdateBranch(head=head):
            await hub.update_branch(facts, head)
        case MergePull(head=head) if facts.has_queue:
            await hub.enqueue(facts, head)
        case MergePull(head=head):
            await _merge(hub, facts, head, batch.repo.merge_methods if batch.repo else ())
        case ReadDetails():
            return await details()
        case _:
            assert_never(job)
    return ""


async def _merge(hub: GitHub, facts: PullFacts, head: str, allowed: tuple[str, ...]) -> None:
    """A branch's rules can forbid a method that the repository allows, and settings change."""
    *methods, last = dict.fromkeys((*allowed, *MERGE_METHODS))
    for method in methods:
        try:
            return await hub.merge(facts, head, method)
        except RefusedError as error:
            if "not allowed" not in str(error):
                raise
    return await hub.merge(facts, head, last)
