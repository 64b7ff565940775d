"""Writing to a pull request, never twice."""

import contextlib
from typing import Literal, assert_never

from paneward.core.engine.effects import task_refresh
from paneward.core.model.batch import Batch
from paneward.core.model.errors import BehindError, MethodNotAllowedError, RefusedError, UnavailableError
from paneward.core.model.forge import Ci, PullFacts, PullStatus, Repo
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
from paneward.core.model.merge_queue import Landing
from paneward.core.model.outcomes import Refusal
from paneward.core.model.pull_request import Behind, PullRequest
from paneward.core.model.record import Unknown
from paneward.core.ports import Adapters, Forge
from paneward.core.rules.pulls import repeats
from paneward.core.rules.pulls.classifier import human_labels
from paneward.core.rules.pulls.comments import details_text
from paneward.core.rules.transaction import Transaction

MERGE_METHODS = ("SQUASH", "MERGE", "REBASE")


async def task_change(
    adapters: Adapters, batch: Batch, pull: PullRequest, job: PullJob, *, again: bool
) -> task_refresh.Rule | None:
    """The rule to apply in place of a merge, if the pull request's task was cancelled or edited meanwhile."""
    if not isinstance(job, MergePull) or (issue := batch.issue_of(pull)) is None:
        return None
    if not batch.takes_issues:
        with contextlib.suppress(UnavailableError, RefusedError):
            await adapters.base.tip()
    if (change := await task_refresh.change_before_merge(adapters, batch, [issue], is_last_chance=True)) is None:
        return None
    if again:  # An earlier try may have got through.
        fresh = (await adapters.require_forge().poll({}, [pull.number])).pulls[pull.number]
        if isinstance(fresh, Unknown):
            raise UnavailableError(fresh.reason)
        if fresh.status is not PullStatus.OPEN:
            return None

    def give_up(tx: Transaction) -> None:
        if (now := tx.batch.pulls[pull.number]).job == job:
            tx.put_pull(now.but(job=None))
            change(tx)

    return give_up


async def write(
    adapters: Adapters, batch: Batch, facts: PullFacts, job: PullJob, *, again: bool
) -> Refusal | Landing | Behind | str:
    """Make the write. With `again`, an earlier try may have got through, so the pull request is read first."""
    if again:
        poll = await adapters.require_forge().poll({}, [facts.number])
        fresh = poll.pulls[facts.number]
        if isinstance(fresh, Unknown):
            raise UnavailableError(fresh.reason, poll.retry_at)
        if (outcome := repeats.outcome_by_now(job, facts, fresh, batch.forge)) is not None:
            return outcome
        facts = facts.but(labels=fresh.labels)
    if isinstance(job, MergePull) and job.base and await adapters.base.tip() != job.base:
        return Landing.OVERTAKEN
    try:
        return await _write(adapters, batch, facts, job)
    except BehindError:
        return Behind(facts.head)
    except RefusedError as error:
        return Refusal(str(error))


async def _write(adapters: Adapters, batch: Batch, facts: PullFacts, job: PullJob) -> str:
    forge, config = adapters.require_forge(), adapters.area.config.prs

    async def details() -> str:
        text = ""
        with contextlib.suppress(RefusedError):  # The request is still worth making.
            text = details_text(await forge.details(facts.number), config, with_checks=facts.ci is Ci.RED)
        return text or f"The details are at {facts.url}."

    match job:
        case MarkReady():
            await forge.mark_ready(facts)
        case AskReview(logins=logins):
            await forge.request_reviews(facts, logins)
        case HandBack():
            await forge.comment_once(
                facts, job.key, f"{job.text}\n\n{await details() if job.with_details else ''}".strip()
            )
        case Escalate():
            with contextlib.suppress(RefusedError):  # A locked conversation must not cost it the label.
                await forge.comment_once(facts, job.key, job.text)
            if not human_labels(facts, config, batch.forge):
                await forge.add_label(facts, config.human_label)
        case Unlabel(labels=labels):
            await forge.remove_labels(facts, labels)
        case UpdateBranch(head=head):
            await forge.update_branch(facts, head)
        case MergePull() if facts.blocked_by:  # An admin's token may be let through.
            raise RefusedError(f"{batch.forge.name} blocks the merge: {facts.blocked_by}")
        case MergePull(head=head) if facts.has_queue:
            await forge.enqueue(facts, head)
        case MergePull(head=head):
            await merge(forge, batch.repo, facts, head, adapters.area.config.merge_method)
        case ReadDetails():
            return await details()
        case _:
            assert_never(job)
    return ""


async def merge(
    forge: Forge, repo: Repo | None, facts: PullFacts, head: str, wanted: Literal["merge", "squash"] | None = None
) -> None:
    """Merge by the wanted method and no other, or else by the first that works.

    A branch's rules can forbid a method that the repository allows, and settings change.
    """
    allowed = repo.merge_methods if repo else ()
    *methods, last = [wanted.upper()] if wanted else dict.fromkeys((*allowed, *MERGE_METHODS))
    for method in methods:
        with contextlib.suppress(MethodNotAllowedError):
            return await forge.merge(facts, head, method)
    return await forge.merge(facts, head, last)
