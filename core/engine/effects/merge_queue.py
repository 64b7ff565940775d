"""Carrying out the merge queue's jobs."""

from paneward.core.engine.effects import task_refresh
from paneward.core.engine.effects.checker import Checker
from paneward.core.engine.effects.issues import Outcome
from paneward.core.model.batch import Batch
from paneward.core.model.forge import Ci
from paneward.core.model.merge_queue import QUEUE_CHECKOUT, Build, Candidate, Check, Land, Landing, QueueJob
from paneward.core.model.outcomes import Verdict
from paneward.core.ports import Adapters
from paneward.core.rules.merging import history, queue, readiness


async def perform(checker: Checker, batch: Batch, job: QueueJob) -> Outcome:
    base, candidate = checker.adapters.base, batch.queue.candidate
    if isinstance(job, Build):
        issues = readiness.to_survey(batch)
        if issues and history.differs(batch, survey := await base.survey(issues)):
            return lambda tx: queue.begin_again(tx, lambda tx: history.take_survey(tx, survey))
        built = await base.build(batch, job.entries, checker.adapters.source)
        # Only now is the base fetched, and it may hold the change.
        issues = [batch.issues[entry.issue] for entry in job.entries]
        if change := await task_refresh.change_before_merge(checker.adapters, batch, issues, is_last_chance=False):
            return lambda tx: queue.begin_again(tx, change)
        return lambda tx: queue.built(tx, job, built)
    assert candidate
    if isinstance(job, Land):
        return await _land(checker.adapters, batch, candidate, job.length)
    verdict = await _check(checker, batch, candidate, job)
    return lambda tx: queue.checked(tx, job, verdict)


async def _land(adapters: Adapters, batch: Batch, candidate: Candidate, length: int) -> Outcome:
    issues = [batch.issues[step.entry.issue] for step in candidate.steps[:length]]
    if not await adapters.base.has_landed(candidate, length):
        if change := await task_refresh.change_before_merge(adapters, batch, issues, is_last_chance=True):
            return lambda tx: queue.begin_again(tx, change)
        if candidate.commands != adapters.area.config.verify.commands:
            return lambda tx: queue.landed(tx, Landing.OUTDATED)
        if (result := await adapters.base.land(batch, candidate, length)) is not Landing.LANDED:
            return lambda tx: queue.landed(tx, result)
    for issue in issues:
        await task_refresh.mark_done(adapters, batch, issue)
    return lambda tx: queue.landed(tx, Landing.LANDED)


async def _check(checker: Checker, batch: Batch, candidate: Candidate, job: Check) -> Verdict:
    entry = candidate.steps[max(job.length - 1, 0)].entry
    issue = batch.issues[entry.issue]
    pull = batch.pull_of(issue)
    is_green = pull and pull.facts and pull.facts.ci is Ci.GREEN and batch.is_checked(issue, candidate.commands)
    if job.length and is_green and await checker.adapters.base.holds_base(entry.head, candidate.base):
        return Verdict()  # The merged result is the very tree that the forge's CI and the checks have passed.
    what = f"merge queue: {queue.describe(batch)}"
    # It always runs: a failure may be flaky, and a pass that is known may be of a worktree, with its ignored files.
    verdict = await checker.fresh.run(issue, job.token, candidate.commit(job.length), QUEUE_CHECKOUT, what)
    if job.length and not verdict.problem:  # The tasks that begin from here will ask about this tree.
        checker.fresh.remember(issue, candidate.steps[job.length - 1].tree, verdict)
    return verdict
