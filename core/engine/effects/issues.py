"""Carrying out the jobs of an issue or a review. Each is safe to repeat, and gives the rule that records it."""

from collections.abc import Callable
from functools import partial
from typing import assert_never

from paneward.core.config import Config
from paneward.core.engine.effects import agents, shell
from paneward.core.model.assignment import Assignment
from paneward.core.model.batch import Batch
from paneward.core.model.errors import RefusedError, UnavailableError
from paneward.core.model.github import PullStatus
from paneward.core.model.issue import Issue
from paneward.core.model.jobs import Commit, Job, Land, Launch, Prepare, Publish, Restack, SetUp, Verify
from paneward.core.model.outcomes import Published
from paneward.core.model.record import Unknown
from paneward.core.ports import Adapters
from paneward.core.rules.lifecycle import completion, launching, verification
from paneward.core.rules.merging import delivery
from paneward.core.rules.pulls import ownership
from paneward.core.rules.pulls.body import pull_body
from paneward.core.rules.scheduling import stack
from paneward.core.rules.transaction import Transaction

Outcome = Callable[[Transaction], None]
GIT_DEADLINE = 900.0


def describe(job: Job, config: Config) -> tuple[str, float]:
    """The job's name for a person, and its deadline."""
    return {
        Prepare: ("making the worktree", GIT_DEADLINE),
        SetUp: ("hooks.setup", config.hooks.timeout + 60),
        Launch: ("starting the agent", 60.0),
        Verify: ("verifying", sum(config.verify.timeout for _ in config.verify.commands) + GIT_DEADLINE),
        Commit: ("committing", GIT_DEADLINE),
        Publish: ("pushing and opening the pull request", GIT_DEADLINE),
        Restack: ("updating from its dependencies", GIT_DEADLINE),
        Land: ("merging", GIT_DEADLINE),
    }[type(job)]


async def perform(adapters: Adapters, batch: Batch, work: Assignment, job: Job) -> Outcome:
    match job:
        case Prepare():
            needed = stack.new_parents_work if adapters.worktrees.exists(work) else stack.parents_work
            prepared = await adapters.worktrees.prepare(work, needed(batch, work) if isinstance(work, Issue) else [])
            return lambda tx: launching.prepared(tx, tx.current(work), job, prepared)
        case SetUp():
            ran = await shell.set_up(adapters, work, job)
            return lambda tx: launching.set_up(tx, tx.current(work), job, ran)
        case Launch():
            launched = await agents.launch(adapters, batch, work, job)
            return lambda tx: launching.launched(tx, tx.current(work), job, launched)
        case _:
            assert isinstance(work, Issue)
            return await _deliver(adapters, batch, work, job)


async def _deliver(
    adapters: Adapters, batch: Batch, issue: Issue, job: Verify | Commit | Publish | Restack | Land
) -> Outcome:
    trees = adapters.worktrees
    match job:
        case Verify():
            verdict = await shell.verify(adapters, issue, job)
            signal = await adapters.signals.read(issue.id)
            if signal and completion.takes_claim_back(issue, signal):
                return lambda tx: completion.take_signal(tx, tx.current(issue), signal)
            return lambda tx: verification.verified(tx, tx.current(issue), verdict)
        case Commit() if job.content and trees.exists(issue) and await trees.content(issue) != job.content:
            return lambda tx: verification.changed_since(tx, tx.current(issue))
        case Commit():
            committed, state = await trees.commit(issue), await trees.state(issue)
            return lambda tx: delivery.committed(tx, tx.current(issue).with_checkout(state=state), job, committed)
        case Publish():
            published = await _publish(adapters, batch, issue)
            return lambda tx: delivery.published(tx, tx.current(issue), published)
        case Restack():
            restacked = await trees.restack(issue, stack.new_parents_work(batch, issue))
            return lambda tx: stack.restacked(tx, tx.current(issue), restacked)
        case Land():
            landed = await trees.land(issue)
            return lambda tx: delivery.landed(tx, tx.current(issue), landed)
        case _:
            assert_never(job)


async def _publish(adapters: Adapters, batch: Batch, issue: Issue) -> Published:
    forge, branch = adapters.require_forge(), issue.branch
    assert branch.name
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
    head = await adapters.worktrees.push(issue)
    if number is None:
        head_repo, body = batch.fork or batch.repo.slug, pull_body(batch, issue)
        open_pull = partial(forge.open_pull, batch.repo, branch.name, head_repo, batch.base, issue.title, body)
        try:
            number = await open_pull(draft=bool(branch.failed_dependencies))
        except RefusedError:
            if not branch.failed_dependencies:
                raise
            number = await open_pull(draft=False)  # Some plans have no drafts.
    return Published(head, number)
