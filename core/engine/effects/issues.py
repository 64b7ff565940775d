"""Carrying out an issue's jobs. Each is safe to run again, and gives the rule that records its outcome."""

from collections.abc import Callable
from typing import assert_never

from paneward.core.adapters import goals
from paneward.core.config import Config
from paneward.core.engine.effects import agents, shell
from paneward.core.model.batch import Batch
from paneward.core.model.errors import RefusedError, UnavailableError
from paneward.core.model.github import PullStatus
from paneward.core.model.issue import Issue
from paneward.core.model.jobs import Commit, Job, Land, Launch, Prepare, Publish, Restack, SetUp, Verify
from paneward.core.model.outcomes import Published
from paneward.core.model.record import Unknown
from paneward.core.rules.lifecycle import completion, launching, verification
from paneward.core.rules.merging import delivery
from paneward.core.rules.pulls.comments import pull_body
from paneward.core.rules.scheduling import stack
from paneward.core.rules.transaction import Transaction
from paneward.core.services.wiring import Adapters

Outcome = Callable[[Transaction, Issue], None]
GIT_DEADLINE = 900.0


def describe(job: Job, config: Config) -> tuple[str, float]:
    """Its name for a person, and its deadline."""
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


async def perform(adapters: Adapters, batch: Batch, issue: Issue, job: Job) -> Outcome:
    trees = adapters.worktrees
    match job:
        case Prepare():
            news = (stack.news_from_parents if trees.exists(issue) else stack.parents_work)(batch, issue)
            prepared = await trees.prepare(issue, news, goals.own_goal(adapters.area, issue))
            return lambda tx, issue: launching.prepared(tx, issue, job, prepared)
        case SetUp():
            ran = await shell.set_up(adapters, issue, job)
            return lambda tx, issue: launching.set_up(tx, issue, job, ran)
        case Launch():
            launched = await agents.launch(adapters, batch, issue, job)
            return lambda tx, issue: launching.launched(tx, issue, job, launched)
        case Verify():
            verdict = await shell.verify(adapters, issue, job)
            signal = await adapters.signals.read(issue.id)
            if signal and signal.stamp != issue.signal_seen and signal.text.strip().lower() not in ("", "ok"):
                return lambda tx, issue: completion.take_signal(tx, issue, signal)  # It took its claim back.
            return lambda tx, issue: verification.verified(tx, issue, verdict)
        case Commit() if job.content and trees.exists(issue) and await trees.content(issue) != job.content:
            return verification.changed_since
        case Commit():
            committed, look = await trees.commit(issue), await trees.look(issue)
            return lambda tx, issue: delivery.committed(tx, issue.but(look=look), job, committed)
        case Publish():
            published = await _publish(adapters, batch, issue)
            return lambda tx, issue: delivery.published(tx, issue, published)
        case Restack():
            restacked = await trees.restack(issue, stack.news_from_parents(batch, issue))
            return lambda tx, issue: stack.restacked(tx, issue, restacked)
        case Land():
            landed = await trees.land(issue)
            return lambda tx, issue: delivery.landed(tx, issue, landed)
        case _:
            assert_never(job)


async def _publish(adapters: Adapters, batch: Batch, issue: Issue) -> Published:
    assert issue.branch
    poll = await adapters.hub.poll({issue.id: issue.branch}, ())
    news = poll.issues[issue.id]
    if isinstance(news, Unknown) or batch.repo is None:
        raise UnavailableError(poll.trouble or "GitHub has not answered yet", poll.retry_at)
    pull = completion.own_pull(batch, issue, news.links)
    if pull and pull.status is PullStatus.MERGED:
        return Published(issue.head, merged=pull)
    if (
        pull
        and pull.head_branch != issue.branch
        and not (issue.unchanged or await adapters.worktrees.is_in(issue, pull))
    ):
        pull = None  # It closes the same issue, but is someone else's work.
    # A pull request that a person closed stays closed: it is not replaced by a twin.
    number = pull.number if pull and (pull.status is PullStatus.OPEN or issue.is_final) else None
    if issue.unchanged and not (pull and pull.head_branch == issue.branch):
        return Published(issue.head, number)
    head = await adapters.worktrees.push(issue)
    if number is None:
        words = (
            batch.repo,
            issue.branch,
            batch.fork or batch.repo.slug,
            batch.base,
            issue.title,
            pull_body(batch, issue),
        )
        try:
            number = await adapters.hub.open_pull(*words, draft=bool(issue.without))
        except RefusedError:
            if not issue.without:
                raise
            number = await adapters.hub.open_pull(*words, draft=False)  # Some plans have no drafts.
    return Published(head, number)
