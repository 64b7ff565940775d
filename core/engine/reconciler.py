"""Keeping one worker going for each recorded job, and none for a job that has gone."""

from collections.abc import Iterable
from functools import partial

from paneward.core.engine.effects import agents, hooks, issues, merge_queue, pulls
from paneward.core.engine.effects.checker import Checker
from paneward.core.engine.observers.repo_monitor import RepoMonitor
from paneward.core.engine.observers.settings_monitor import SettingsMonitor
from paneward.core.engine.observers.usage_monitor import UsageMonitor
from paneward.core.engine.workers import WorkerKey, WorkerKind, Workers
from paneward.core.model.assignment import Assignment
from paneward.core.model.batch import Batch
from paneward.core.model.jobs import (
    Compare,
    Intent,
    Job,
    Prepare,
    PullJob,
    Restack,
    SetUp,
    TearDown,
    Termination,
    Verify,
)
from paneward.core.model.merge_queue import Land, QueueJob
from paneward.core.model.pull_request import PullRequest
from paneward.core.rules.lifecycle import launching
from paneward.core.rules.pulls import answers
from paneward.core.rules.transaction import Transaction

QUEUE = WorkerKey(WorkerKind.QUEUE, "")


class Reconciler:
    def __init__(
        self,
        workers: Workers,
        screens: dict[str, str],
        usage: UsageMonitor,
        settings: SettingsMonitor,
        repo: RepoMonitor,
    ) -> None:
        self.repo = repo
        self.settings = settings
        self.usage = usage
        self.workers = workers
        self.ledger = workers.ledger
        self.adapters = workers.ledger.adapters
        self.screens = screens
        batch = self.ledger.batch
        self._inherited = _job_tokens(batch)
        self.checker = Checker(self.adapters, batch, self._inherited)
        self._tokens: dict[WorkerKey, str] = {}
        self._unsure = {pull.number for pull in self.ledger.batch.pulls.values() if pull.job}
        """Pull requests with a write whose outcome is not known."""
        self.ledger.on_commit.append(self._follow)

    @property
    def is_busy(self) -> bool:
        return bool(
            self.workers.of(WorkerKind.JOB, WorkerKind.TERMINATION, WorkerKind.WRITE, WorkerKind.QUEUE, WorkerKind.HOOK)
        )

    async def end_abandoned(self) -> None:
        """End the checks that a killed engine left running for a job that has since gone."""
        for token in self._inherited - _job_tokens(self.ledger.batch):
            await self.adapters.runner.abandon(token)

    def reconcile(self) -> None:
        self._reconcile(self.ledger.batch.assignments, self.ledger.batch.pulls.values())

    def _follow(self, tx: Transaction) -> None:
        changed_pulls = tx.batch.pulls.values() if tx.batch.pulls is not tx.before.pulls else ()
        self._reconcile([new for _, new in tx.changes()], changed_pulls)

    def _reconcile(self, assignments: Iterable[Assignment], pull_requests: Iterable[PullRequest]) -> None:
        workers = self.workers
        for work in assignments:
            # Before any launch, and before checks that it disturbed are run again, the old agent is seen dead.
            job = None if work.session.terminations and work.has_slot else work.job
            if self._is_new(key := WorkerKey(WorkerKind.JOB, work.id), job) and job:
                workers.start(key, partial(self._perform, key, job))
            if work.session.terminations and (key := WorkerKey(WorkerKind.TERMINATION, work.id)) not in workers:
                workers.start(key, partial(self._end_agents, key))
            if work.is_final and not (
                work.has_slot or work.run or work.session.terminations or work.checkout.occupancy
            ):
                self.adapters.runner.release(work)
        for pull in pull_requests:
            if self._is_new(key := WorkerKey(WorkerKind.WRITE, pull.subject), pull.job) and pull.job:
                workers.start(key, partial(self._write, key, pull.number, pull.job))
        queue_job = self.ledger.batch.queue.job
        if self._is_new(QUEUE, queue_job) and queue_job:
            workers.start(QUEUE, partial(self._run_queue, queue_job))
        for call in self.ledger.batch.hooks:
            if (key := WorkerKey(WorkerKind.HOOK, call.token)) not in workers:
                workers.start(key, partial(hooks.run, self.ledger, call))

    def _is_new(self, key: WorkerKey, job: Intent | None) -> bool:
        """Whether the job needs a worker. Also stops the worker of a job that has gone."""
        token = job.token if job and self.ledger.mode.allows(key.owner, job) else None
        if token == self._tokens.get(key):
            return False
        self.workers.cancel(key)
        self._tokens.pop(key, None)
        if token:
            self._tokens[key] = token
        return token is not None

    async def _perform(self, key: WorkerKey, job: Job) -> None:
        async def step() -> None:
            await self.repo.look()
            batch = self.ledger.batch
            record = await issues.perform(self.checker, batch, batch.assignment(key.owner), job)
            if isinstance(job, Verify):
                await self.settings.catch_up()
            self.ledger.apply(lambda tx: record(tx) if tx.batch.assignment(key.owner).job == job else None)

        what, deadline = issues.describe(job, self.adapters)
        await self.workers.persist(key, deadline, step, what)
        if isinstance(job, Prepare | SetUp | Verify | Compare | Restack | TearDown):
            await self.ledger.saver.saved()
            self.checker.forget(job.token)

    async def _run_queue(self, job: QueueJob) -> None:
        async def step() -> None:
            await self.repo.look()
            record = await merge_queue.perform(self.checker, self.ledger.batch, job)
            if not isinstance(job, Land):
                await self.settings.catch_up()
            self.ledger.apply(lambda tx: record(tx) if tx.batch.queue.job == job else None)

        first = WorkerKey(WorkerKind.QUEUE, self.ledger.batch.queue.entries[0].issue)  # Its errors show on this issue.
        await self.workers.persist(first, issues.checks_deadline(self.adapters), step)
        self.checker.forget(job.token)

    async def _end_agents(self, key: WorkerKey) -> None:
        def left() -> tuple[Termination, ...]:
            return self.ledger.batch.assignment(key.owner).session.terminations

        async def step(termination: Termination) -> None:
            await agents.wait_out_grace(self.adapters, termination, lambda: min(each.due for each in left()))
            await agents.end_agent(self.adapters, key.owner, termination, self.screens.get(key.owner, ""))
            await agents.keep_summary(self.adapters, self.ledger.batch.assignment(key.owner))
            await self.usage.read_last(key.owner)
            self.screens.pop(key.owner, None)
            self.ledger.apply(lambda tx: launching.terminated(tx, tx.batch.assignment(key.owner), termination.token))

        while left():
            await self.workers.persist(key, 60, partial(step, left()[0]))

    async def _write(self, key: WorkerKey, number: int, job: PullJob) -> None:
        pull = self.ledger.batch.pulls[number]
        tries = int(number in self._unsure)
        self._unsure.add(number)

        async def step() -> None:
            nonlocal tries
            assert pull.facts
            if change := await pulls.task_change(self.adapters, self.ledger.batch, pull, job, again=tries > 0):
                self._unsure.discard(number)
                self.ledger.apply(change)
                return
            tries += 1
            result = await pulls.write(self.adapters, self.ledger.batch, pull.facts, job, again=tries > 1)
            self._unsure.discard(number)
            self.ledger.apply(lambda tx: answers.written(tx, tx.batch.pulls[number], job, result))

        await self.workers.persist(key, 180, step)


def _job_tokens(batch: Batch) -> set[str]:
    return {job.token for job in (batch.queue.job, *(work.job for work in batch.assignments)) if job}
