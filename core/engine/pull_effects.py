"""Writing to a pull request, never twice."""

from typing import assert_never

from paneward.core.engine.world import World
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


async def write(world: World, batch: Batch, facts: PullFacts, job: PullJob, *, again: bool) -> Refusal | str:
    """`again`: an earlier try may have got through, so the pull request is read first."""
    if again:
        poll = await world.hub.poll({}, [facts.number])
        fresh = poll.pulls[facts.number]
        if isinstance(fresh, Unknown):
            raise UnavailableError(fresh.reason, poll.retry_at)
        if _is_done(job, fresh):
            return ""
        if isinstance(job, MergePull) and (fresh.ci is not facts.ci or fresh.reviews != facts.reviews):
            return Refusal("its checks or reviews changed before the merge got through")
        facts = facts.but(labels=fresh.labels)
    try:
        return await _write(world, batch, facts, job)
    except RefusedError as error:
        return Refusal(str(error))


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


async def _write(world: World, batch: Batch, facts: PullFacts, job: PullJob) -> str:
    hub, config = world.hub, world.area.config.prs

    async def details() -> str:
        return details_text(await hub.details(facts.number), config, with_checks=facts.ci is Ci.RED)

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
            methods = batch.repo.merge_methods if batch.repo else ()
            await hub.merge(facts, head, methods[0] if methods else "MERGE")
        case ReadDetails():
            return await details()
        case _:
            assert_never(job)
    return ""
