"""Pushing a checked commit, and opening its pull request."""

import contextlib
from functools import partial

from paneward.core.engine.effects.checker import Checker
from paneward.core.model.batch import Batch
from paneward.core.model.errors import RefusedError, UnavailableError
from paneward.core.model.evidence import Evidence
from paneward.core.model.forge import PullLink, PullStatus
from paneward.core.model.issue import Issue
from paneward.core.model.jobs import Restack
from paneward.core.model.outcomes import Diverged, Published, Refusal, Restacked
from paneward.core.model.record import Unknown
from paneward.core.ports import Adapters, Forge
from paneward.core.rules.examining import flags
from paneward.core.rules.pulls import ownership
from paneward.core.rules.pulls.body import inert, pull_body, renewed
from paneward.core.rules.scheduling import stack
from paneward.core.rules.scheduling.graph import dependents, descendants


async def publish(adapters: Adapters, batch: Batch, issue: Issue) -> Published | Diverged | Refusal:
    forge, branch = adapters.require_forge(), issue.branch
    assert branch.name and branch.head
    if batch.repo is None:
        raise UnavailableError(f"{batch.forge.name} has not answered yet")
    links = await (_links(forge, issue) if batch.takes_issues else forge.branch_pulls(branch.name))
    pull = ownership.own_pull(batch, issue, links)
    if pull and pull.status is PullStatus.MERGED:
        return Published(branch.head, merged=pull)
    if pull and ownership.may_be_a_strangers(issue, pull) and not await adapters.worktrees.is_in(issue, pull):
        pull = None
    number, has_work = ownership.to_publish(issue, pull)
    if not has_work:
        return Published(branch.head, number)
    if failure := await adapters.worktrees.push(issue, branch.head):
        return failure
    body = _body(adapters, batch, issue)
    if number is not None:
        await renew_body(adapters, batch, number, body)
    else:
        head_repo = batch.fork or batch.repo.slug
        open_pull = partial(forge.open_pull, batch.repo, branch.name, head_repo, batch.base, issue.title, body)
        try:
            number = await open_pull(draft=bool(branch.failed_dependencies))
        except RefusedError:
            if not branch.failed_dependencies:
                raise
            number = await open_pull(draft=False)  # Some plans have no drafts.
    return Published(branch.head, number)


async def _links(forge: Forge, issue: Issue) -> tuple[PullLink, ...]:
    """The pull requests that close the issue, and those from its branch."""
    poll = await forge.poll({issue.id: issue.branch.name}, ())
    if isinstance(update := poll.issues[issue.id], Unknown):
        raise UnavailableError(poll.trouble or update.reason, poll.retry_at)
    return update.links


def _body(adapters: Adapters, batch: Batch, issue: Issue) -> str:
    return pull_body(batch, issue, adapters.summaries.read(issue.id), adapters.source.closing_line(issue))


async def renew_body(adapters: Adapters, batch: Batch, number: int, own_part: str) -> None:
    forge, pull = adapters.require_forge(), batch.pulls.get(number)
    with contextlib.suppress(RefusedError):  # The work is delivered all the same.
        if pull and pull.facts and (new := renewed(old := await forge.pull_body(number), own_part)) != old:
            await forge.set_pull_body(pull.facts, new)


async def restack(checker: Checker, batch: Batch, issue: Issue, job: Restack) -> Restacked:
    """Merge the parents' newer work, and push the result if it passes."""
    adapters = checker.adapters
    result = await adapters.worktrees.restack(issue, stack.new_parents_work(batch, issue))
    if result.work is None:
        return result
    commands = adapters.area.config.verify.commands
    if commands and not (result.work.tree == issue.evidence.tree and issue.evidence.covers(commands)):
        place = f"update.{issue.id}"
        verdict = await checker.fresh.run(issue, job.token, result.head, place, "with its dependencies' newer work")
        result = result.but(verdict=verdict)
        if verdict.problem:
            return result
    if failure := await adapters.worktrees.push(issue, result.head):
        raise RefusedError(failure.reason if isinstance(failure, Refusal) else "someone else pushed to its branch")
    if issue.branch.pull:
        checks = result.verdict.evidence if result.verdict else issue.evidence.checks
        kept = tuple(flag for flag in issue.branch.flags if flag.kind in flags.KINDS)
        now = issue.with_branch(flags=(*result.work.flags, *kept) if result.work else kept).but(
            evidence=Evidence(checks, commit=result.head)
        )
        await renew_body(adapters, batch, issue.branch.pull, _body(adapters, batch, now))
    return result


async def close_pull(adapters: Adapters, batch: Batch, issue: Issue) -> None:
    """Close its pull request, and warn on those that hold its commits."""
    assert issue.branch.pull
    forge = adapters.require_forge()
    poll = await forge.poll({}, [issue.branch.pull])
    facts = poll.pulls[issue.branch.pull]
    if isinstance(facts, Unknown):
        raise UnavailableError(facts.reason, poll.retry_at)
    if facts.status is PullStatus.OPEN:
        await forge.comment_once(facts, "rejected", inert(f"This was {issue.reason}"))
        await forge.close_pull(facts)
    warning = f"Do not merge this as it is: it holds the commits of #{issue.branch.pull}, which was rejected."
    for name in descendants(dependents(batch), issue.id):
        if (pull := batch.pull_of(batch.issues[name])) and pull.is_open and pull.facts:
            with contextlib.suppress(RefusedError):
                await forge.comment_once(pull.facts, f"rejected-{issue.branch.pull}", warning)
