"""Pushing a checked commit, and opening its pull request."""

from functools import partial

from paneward.core.engine.effects.shell import Checker
from paneward.core.model.batch import Batch
from paneward.core.model.errors import RefusedError, UnavailableError
from paneward.core.model.github import PullStatus
from paneward.core.model.issue import Issue
from paneward.core.model.jobs import Restack
from paneward.core.model.outcomes import Diverged, Published, Refusal, Restacked
from paneward.core.model.record import Unknown
from paneward.core.ports import Adapters
from paneward.core.rules.pulls import ownership
from paneward.core.rules.pulls.body import inert, pull_body
from paneward.core.rules.scheduling import stack


async def publish(adapters: Adapters, batch: Batch, issue: Issue) -> Published | Diverged | Refusal:
    forge, branch = adapters.require_forge(), issue.branch
    assert branch.name and branch.head
    poll = await forge.poll({issue.id: branch.name}, ())
    update = poll.issues[issue.id]
    if isinstance(update, Unknown) or batch.repo is None:
        raise UnavailableError(poll.trouble or "GitHub has not answered yet", poll.retry_at)
    pull = ownership.own_pull(batch, issue, update.links)
    if pull and pull.status is PullStatus.MERGED:
        return Published(branch.head, merged=pull)
    if pull and ownership.may_be_a_strangers(issue, pull) and not await adapters.worktrees.is_in(issue, pull):
        pull = None
    number, has_work = ownership.to_publish(issue, pull)
    if not has_work:
        return Published(branch.head, number)
    if failure := await adapters.worktrees.push(issue, branch.head):
        return failure
    if number is None:
        head_repo, body = batch.fork or batch.repo.slug, pull_body(batch, issue, adapters.summaries.read(issue.id))
        open_pull = partial(forge.open_pull, batch.repo, branch.name, head_repo, batch.base, issue.title, body)
        try:
            number = await open_pull(draft=bool(branch.failed_dependencies))
        except RefusedError:
            if not branch.failed_dependencies:
                raise
            number = await open_pull(draft=False)  # Some plans have no drafts.
    return Published(branch.head, number)


async def restack(checker: Checker, batch: Batch, issue: Issue, job: Restack) -> Restacked:
    """Merge the parents' newer work, and push the result if it passes."""
    adapters = checker.adapters
    result = await adapters.worktrees.restack(issue, stack.new_parents_work(batch, issue))
    if result.work is None:
        return result
    if adapters.area.config.verify.commands and result.work.tree != issue.evidence.tree:
        place = f"update.{job.token}"
        verdict = await checker.check_commit(issue, job.token, result.head, place, "with its dependencies' newer work")
        await adapters.base.discard(place)
        result = result.but(verdict=verdict)
        if verdict.problem:
            return result
    if failure := await adapters.worktrees.push(issue, result.head):
        raise RefusedError(failure.reason if isinstance(failure, Refusal) else "someone else pushed to its branch")
    return result


async def close_pull(adapters: Adapters, issue: Issue) -> None:
    assert issue.branch.pull
    forge = adapters.require_forge()
    poll = await forge.poll({}, [issue.branch.pull])
    facts = poll.pulls[issue.branch.pull]
    if isinstance(facts, Unknown):
        raise UnavailableError(facts.reason, poll.retry_at)
    if facts.status is PullStatus.OPEN:
        await forge.comment_once(facts, "rejected", inert(f"This was {issue.reason}"))
