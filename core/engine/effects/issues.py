"""Carrying out the jobs of an issue or a review. Each is safe to repeat, and gives the rule that records it."""

import math
from collections.abc import Callable
from functools import partial
from typing import assert_never

from paneward.core.engine.effects import agents, publishing, task_refresh
from paneward.core.engine.effects.shell import Checker
from paneward.core.model.assignment import Assignment
from paneward.core.model.batch import Batch
from paneward.core.model.errors import UserError
from paneward.core.model.issue import Issue
from paneward.core.model.jobs import (
    ClosePull,
    Commit,
    Confirm,
    GitJob,
    Job,
    Launch,
    Prepare,
    Publish,
    Restack,
    SetUp,
    Transplant,
    Verify,
)
from paneward.core.model.outcomes import Verdict
from paneward.core.ports import Adapters
from paneward.core.rules.lifecycle import completion, launching, verification
from paneward.core.rules.merging import finished_work, history
from paneward.core.rules.scheduling import stack
from paneward.core.rules.transaction import Transaction

Outcome = Callable[[Transaction], None]
GIT_DEADLINE = 900.0


def describe(job: Job, adapters: Adapters) -> tuple[str, float]:
    """The job's name for a person, and its deadline."""
    config = adapters.area.config
    return {
        Prepare: ("making the worktree", GIT_DEADLINE),
        SetUp: ("hooks.setup", math.inf if adapters.runner.may_wait else config.hooks.timeout + 60),
        Launch: ("starting the agent", 60.0),
        Verify: ("verifying", checks_deadline(adapters)),
        Commit: ("committing", GIT_DEADLINE),
        Confirm: ("reading the worktree", GIT_DEADLINE),
        Publish: ("pushing and opening the pull request", GIT_DEADLINE),
        Restack: ("updating from its dependencies", checks_deadline(adapters)),
        ClosePull: ("closing its pull request", 180.0),
        Transplant: ("carrying its commits over", GIT_DEADLINE),
    }[type(job)]


def checks_deadline(adapters: Adapters) -> float:
    """There is none where they may wait for a turn or for a node. Each command has its own."""
    config = adapters.area.config
    commands = sum(config.verify.timeout for _ in config.verify.commands)
    may_wait = config.verify.parallel or adapters.runner.may_wait
    return math.inf if may_wait else commands + config.hooks.timeout + GIT_DEADLINE


async def perform(checker: Checker, batch: Batch, work: Assignment, job: Job) -> Outcome:
    news = await task_refresh.reread_before_start(checker.adapters, batch, work, job)
    if callable(news):
        return news
    outcome = await _perform(checker, batch, work, job)

    def record(tx: Transaction) -> None:
        if news:
            tx.log(work.id, news)
        outcome(tx)

    return record


async def _perform(checker: Checker, batch: Batch, work: Assignment, job: Job) -> Outcome:
    adapters = checker.adapters
    match job:
        case Prepare():
            needed = stack.new_parents_work if adapters.worktrees.exists(work) else stack.parents_work
            prepared = await adapters.worktrees.prepare(work, needed(batch, work) if isinstance(work, Issue) else [])
            base = work.checkout.base or prepared.base
            return lambda tx: launching.prepared(tx, tx.current(work).with_checkout(base=base), job, prepared)
        case SetUp():
            ran = await checker.set_up(work, job)
            return lambda tx: launching.set_up(tx, tx.current(work), job, ran)
        case Launch():
            try:
                launched = await agents.launch(adapters, batch, work, job)
            except UserError as error:
                return partial(launching.refused, subject=work.id, why=str(error))
            return lambda tx: launching.launched(tx, tx.current(work), job, launched)
        case _:
            assert isinstance(work, Issue)
            return await (
                _verify(checker, work, job) if isinstance(job, Verify) else _deliver(checker, batch, work, job)
            )


async def _verify(checker: Checker, issue: Issue, job: Verify) -> Outcome:
    adapters, trees = checker.adapters, checker.adapters.worktrees
    verdict = await (checker.verify if job.tree and trees.exists(issue) else checker.pin)(issue, job)
    if isinstance(tree := verdict, str):
        return lambda tx: verification.pinned(tx, tx.current(issue), job, tree)
    await agents.keep_summary(adapters, issue)
    signal = await adapters.signals.read(issue.id)
    if signal and completion.takes_claim_back(issue, signal):
        return lambda tx: completion.take_signal(tx, tx.current(issue), signal)
    may_change = job.tree and job.round < verification.LAST_ROUND and trees.exists(issue)
    assert isinstance(verdict, Verdict)
    # After a pass, it is the commit that compares the files with the tree that was checked.
    if may_change and (verdict.is_in_doubt or (verdict.problem and await trees.content(issue) != job.tree)):
        return lambda tx: verification.changed_since(tx, tx.current(issue), job)
    state = await trees.state(issue) if verdict.problem and issue.checkout.start else issue.checkout.state
    progress = adapters.goals.progress(issue)
    return lambda tx: verification.verified(
        tx, tx.current(issue).with_checkout(state=state).but(progress=progress), verdict, job
    )


async def _deliver(checker: Checker, batch: Batch, issue: Issue, job: GitJob) -> Outcome:
    adapters, trees = checker.adapters, checker.adapters.worktrees
    match job:
        case Commit():
            # Asked before the files are read: an agent that is dead by now changes nothing after that.
            lives = None in [await adapters.runner.exit_code(each.token) for each in issue.session.terminations]
            result = await trees.commit(issue, job.tree, exactly=job.round >= verification.LAST_ROUND)
            state = await trees.state(issue)
            return lambda tx: finished_work.committed(
                tx, tx.current(issue).with_checkout(state=state), job, result, agent_lives=lives
            )
        case Confirm():
            has_changed = await trees.has_changed(issue)
            return lambda tx: finished_work.confirmed(tx, tx.current(issue), has_changed=has_changed)
        case Publish():
            published = await publishing.publish(adapters, batch, issue)
            return lambda tx: finished_work.published(tx, tx.current(issue), published)
        case Restack():
            restacked = await publishing.restack(checker, batch, issue, job)
            return lambda tx: stack.restacked(tx, tx.current(issue), restacked)
        case ClosePull():
            await publishing.close_pull(adapters, batch, issue)
            return lambda tx: finished_work.pull_closed(tx, tx.current(issue))
        case Transplant():
            start = await trees.transplant(issue)
            return lambda tx: history.transplanted(tx, tx.current(issue), start)
        case _:
            assert_never(job)
