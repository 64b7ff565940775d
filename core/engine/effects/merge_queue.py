"""Carrying out the merge queue's jobs."""

from paneward.core.engine.effects.issues import Outcome
from paneward.core.engine.effects.shell import Checker
from paneward.core.model.batch import Batch
from paneward.core.model.forge import Ci
from paneward.core.model.merge_queue import QUEUE_WORKTREE, Build, Candidate, Check, Land, QueueJob
from paneward.core.model.outcomes import Verdict
from paneward.core.rules.merging import history, queue


async def perform(checker: Checker, batch: Batch, job: QueueJob) -> Outcome:
    base, candidate = checker.adapters.base, batch.queue.candidate
    if isinstance(job, Build):
        issues = history.to_survey(batch)
        if issues and history.differs(batch, survey := await base.survey(issues)):
            return lambda tx: queue.surveyed(tx, survey)
        built = await base.build(batch, job.entries, checker.adapters.source)
        return lambda tx: queue.built(tx, job, built)
    assert candidate
    if isinstance(job, Land):
        landed = await base.land(candidate, job.length)
        for step in candidate.steps[: job.length] if landed is True else ():
            await checker.adapters.source.mark_done(batch.issues[step.entry.issue])
        return lambda tx: queue.landed(tx, landed)
    verdict = await _check(checker, batch, candidate, job)
    return lambda tx: queue.checked(tx, job, verdict)


async def _check(checker: Checker, batch: Batch, candidate: Candidate, job: Check) -> Verdict:
    entry = candidate.steps[max(job.length - 1, 0)].entry
    issue = batch.issues[entry.issue]
    pull = batch.pull_of(issue)
    is_green = pull and pull.facts and pull.facts.ci is Ci.GREEN and batch.is_checked(issue)
    if job.length and is_green and await checker.adapters.base.holds_base(entry.head, candidate.base):
        return Verdict()  # The merged result is the very tree that GitHub's CI and the checks have passed.
    what = f"merge queue: {queue.describe(batch)}"
    return await checker.check_commit(issue, job.token, candidate.commit(job.length), QUEUE_WORKTREE, what)
