"""Carrying out the jobs of an issue or a review. Each is safe to repeat, and gives the rule that records it."""

import math
from collections.abc import Callable
from functools import partial
from typing import assert_never

from paneward.core.engine.effects import agents, comparing, publishing, task_refresh
from paneward.core.engine.effects.checker import Checker
from paneward.core.model.assignment import Assignment, Occupancy
from paneward.core.model.batch import Batch
from paneward.core.model.errors import UserError
from paneward.core.model.issue import Issue
from paneward.core.model.jobs import (
    ClosePull,
    Commit,
    Compare,
    Confirm,
    GitJob,
    Job,
    Launch,
    Prepare,
    Publish,
    Purpose,
    Restack,
    SetUp,
    TearDown,
    Transplant,
    Verify,
    WindUp,
)
from paneward.core.model.outcomes import Prepared, Verdict
from paneward.core.model.review import ReviewAssignment
from paneward.core.ports import Adapters
from paneward.core.rules.examining import steps
from paneward.core.rules.lifecycle import completion, launching, teardown, transitions, verification
from paneward.core.rules.merging import finished_work, history
from paneward.core.rules.scheduling import stack
from paneward.core.rules.transaction import Transaction

Outcome = Callable[[Transaction], object]
GIT_DEADLINE = 900.0


def describe(job: Job, adapters: Adapters) -> tuple[str, float]:
    """The job's name for a person, and its deadline."""
    config = adapters.area.config
    return {
        Prepare: ("making the worktree", GIT_DEADLINE),
        SetUp: ("hooks.setup", math.inf if adapters.runner.may_wait else 2 * config.hooks.timeout + 60),
        Launch: ("starting the agent", 60.0),
        Verify: ("verifying", checks_deadline(adapters)),
        Compare: ("comparing the old and the new tests", math.inf),  # It may wait its turn. Each command has its own.
        TearDown: ("hooks.teardown", math.inf if adapters.runner.may_wait else config.hooks.timeout + GIT_DEADLINE),
        WindUp: ("tidying after its merge", GIT_DEADLINE),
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
    return math.inf if may_wait else commands + 3 * config.hooks.timeout + GIT_DEADLINE


async def perform(checker: Checker, batch: Batch, work: Assignment, job: Job) -> Outcome:
    news = await task_refresh.reread_before_start(checker.adapters, batch, work, job)
    if callable(news):
        return news
    is_last_chance = isinstance(job, Commit) and job.publish
    if (
        is_last_chance
        and isinstance(work, Issue)
        and (edit := await task_refresh.edit_since_read(checker.adapters, batch, work))
    ):
        return edit
    repairs = ""
    if isinstance(work, Issue) and work.checkout.path and not isinstance(job, Compare | TearDown | WindUp | ClosePull):
        is_in_doubt = isinstance(job, Prepare) or work.fault is not None
        repairs = await checker.adapters.worktrees.repair(work, thoroughly=is_in_doubt)
    outcome = await _perform(checker, batch, work, job)

    def record(tx: Transaction) -> None:
        for line in filter(None, (news, repairs)):
            tx.log(work.id, line)
        outcome(tx)

    return record


async def _perform(checker: Checker, batch: Batch, work: Assignment, job: Job) -> Outcome:
    adapters = checker.adapters
    match job:
        case Prepare() if isinstance(work, ReviewAssignment):
            prepared = await _prepare_review(checker, work, job)
            return lambda tx: launching.prepared(tx, tx.current(work).with_checkout(occupancy=None), job, prepared)
        case Prepare():
            assert isinstance(work, Issue)
            needed = stack.new_parents_work if adapters.worktrees.exists(work) else stack.parents_work
            prepared = await adapters.worktrees.prepare(work, needed(batch, work))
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
        case TearDown() if isinstance(work, ReviewAssignment):
            hook = await checker.discard(work, job.token)
            return lambda tx: teardown.torn_down(tx, tx.current(work), hook, is_still_set_up=False)
        case TearDown():
            hook, stands = await checker.tear_down(work, job.token)
            return lambda tx: teardown.torn_down(tx, tx.current(work), hook, is_still_set_up=stands)
        case Compare():
            assert isinstance(work, Issue)
            comparison = await comparing.compare(checker, work, job)
            edit = await task_refresh.file_edit_since_read(adapters, batch, work)
            return edit or (lambda tx: steps.compared(tx, tx.current(work), comparison))
        case WindUp():
            assert isinstance(work, Issue)
            if batch.opens_pulls:
                await task_refresh.mark_done(adapters, batch, work)
            remark = await adapters.worktrees.sweep(batch, work) if adapters.area.config.auto_clean else ""
            return lambda tx: teardown.wound_up(tx, tx.current(work), remark)
        case _:
            assert isinstance(work, Issue)
            return await (
                _verify(checker, work, job) if isinstance(job, Verify) else _deliver(checker, batch, work, job)
            )


async def _prepare_review(checker: Checker, review: ReviewAssignment, job: Prepare) -> Prepared:
    checkouts = checker.adapters.checkouts
    if review.checkout.occupancy:  # That of an earlier head, or an earlier try.
        await checker.discard(review.with_checkout(start=review.head), job.token)
    await checker.adapters.worktrees.fetch(review.head, review.pull)
    remark = await checkouts.make(review.head, review.id)
    return Prepared(review.head, remark=remark, path=str(checkouts.folder(review.id)))


async def _verify(checker: Checker, issue: Issue, job: Verify) -> Outcome:
    adapters, trees = checker.adapters, checker.adapters.worktrees
    if job.tree is None and checker.needs_setup(issue):
        setup = SetUp(job.token, Launch(job.token, Purpose.FIX))
        is_set_up, occupancy = not (await checker.set_up(issue, setup)).failure, Occupancy(setup.command_token)
        return lambda tx: transitions.renew_job(
            tx, tx.current(issue).with_checkout(is_set_up=is_set_up, occupancy=occupancy)
        )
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
        case Publish() if (
            issue.review
            and not issue.is_final
            and (edit := await task_refresh.file_edit_since_read(adapters, batch, issue))
        ):
            return edit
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
