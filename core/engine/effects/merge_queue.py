"""Carrying out the merge queue's jobs."""

from paneward.core.engine.effects import task_refresh
from paneward.core.engine.effects.checker import Checker
from paneward.core.engine.effects.issues import Outcome
from paneward.core.model.batch import Batch
from paneward.core.model.forge import Ci
from paneward.core.model.merge_queue import QUEUE_CHECKOUT, Build, Candidate, Check, Land, Landing, QueueJob
from paneward.core.model.outcomes import Refusal, Verdict
from paneward.core.ports import Adapters
from paneward.core.rules.merging import history, queue, readiness


async def perform(checker: Checker, batch: Batch, job: QueueJob) -> Outcome:
    base, candidate = checker.adapters.base, batch.queue.candidate
    if isinstance(job, Build):
        issues = readiness.to_survey(batch)
        if issues and history.differs(batch, survey := await base.survey(issues)):
            return lambda tx: queue.begin_again(tx, lambda tx: history.take_survey(tx, survey))
        for entry in job.entries:
            if edit := await task_refresh.file_edit_since_read(checker.adapters, batch, batch.issues[entry.issue]):
                return lambda tx: queue.begin_again(tx, edit)
        built = await base.build(batch, job.entries, checker.adapters.source)
        return lambda tx: queue.built(tx, job, built)
    assert candidate
    if isinstance(job, Land):
        landed = await _land(checker.adapters, batch, candidate, job.length)
        return lambda tx: queue.landed(tx, landed)
    verdict = await _check(checker, batch, candidate, job)
    return lambda tx: queue.checked(tx, job, verdict)


async def _land(adapters: Adapters, batch: Batch, candidate: Candidate, length: int) -> Landing | Refusal:
    if not await adapters.base.has_landed(candidate, length):
        if candidate.commands != adapters.area.config.verify.commands:
            return Landing.OUTDATED
        if (result := await adapters.base.land(batch, candidate, length)) is not Landing.LANDED:
            return result
    for step in candidate.steps[:length]:
        await adapters.source.mark_done(batch.issues[step.entry.issue])
    return Landing.LANDED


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
