"""Keeping one worker going for each piece of recorded intent, and none for intent that has gone."""

from collections.abc import Callable, Iterable
from functools import partial

from paneward.core.engine.effects import agents, issues, pulls
from paneward.core.engine.workers import Key, Workers
from paneward.core.model.event import EventKind
from paneward.core.model.issue import Issue
from paneward.core.model.jobs import HookCall, Intent, Job, Launch, Prepare, PullJob, SetUp, Termination, Verify
from paneward.core.model.text import tail
from paneward.core.rules.lifecycle import launching
from paneward.core.rules.pulls import answers
from paneward.core.rules.transaction import Transaction

KINDS = ("job", "ending", "write", "hook")


class Reconciler:
    def __init__(self, workers: Workers, screens: dict[str, str]) -> None:
        self.workers = workers
        self.ledger = workers.ledger
        self.adapters = workers.ledger.adapters
        self.screens = screens
        self.allows: Callable[[str, Intent], bool] = lambda _subject, _job: True
        """Work that is not allowed stays recorded, for a later engine."""
        self._tokens: dict[Key, str] = {}
        self._unsure = {pull.number for pull in self.ledger.batch.pulls.values() if pull.job}
        """Pull requests with a write whose outcome is not known."""
        self.ledger.on_commit.append(lambda tx: self.reconcile(tx.touched, tx.batch.pulls is not tx.before.pulls))

    @property
    def is_busy(self) -> bool:
        return any(kind in KINDS for kind, _ in self.workers.tasks)

    def reconcile(self, issue_ids: Iterable[str], pulls_too: bool = True) -> None:
        batch = self.ledger.batch
        for issue in (batch.issues[issue_id] for issue_id in issue_ids):
            # Before any launch, and before checks that it disturbed are run again, the old agent is seen dead.
            job = None if issue.endings and isinstance(issue.job, Prepare | SetUp | Launch | Verify) else issue.job
            if self._is_new(("job", issue.id), job) and job:
                self.workers.start(("job", issue.id), partial(self._work, issue.id, job))
            if issue.endings and ("ending", issue.id) not in self.workers.tasks:
                self.workers.start(("ending", issue.id), partial(self._end_agents, issue.id))
        for pull in batch.pulls.values() if pulls_too else ():
            if self._is_new(("write", pull.subject), pull.job) and pull.job:
                self.workers.start(("write", pull.subject), partial(self._write, pull.number, pull.job))
        for call in batch.hooks:
            if ("hook", call.token) not in self.workers.tasks:
                self.workers.start(("hook", call.token), partial(self._run_hook, call))

    def _is_new(self, key: Key, job: Intent | None) -> bool:
        """Also stops the worker of a job that has gone."""
        token = job.token if job and self.allows(key[1], job) else None
        if token == self._tokens.get(key):
            return False
        self.workers.cancel(key)
        self._tokens.pop(key, None)
        if token:
            self._tokens[key] = token
        return token is not None

    async def _work(self, issue_id: str, job: Job) -> None:
        async def step() -> None:
            record = await issues.perform(self.adapters, self.ledger.batch, self.ledger.batch.issues[issue_id], job)

            def rule(tx: Transaction) -> None:
                if (issue := tx.batch.issues[issue_id]).job == job:
                    record(tx, issue)

            self.ledger.apply(rule)

        await self.workers.persist(issue_id, *issues.describe(job, self.ledger.config), step)
        if isinstance(job, SetUp | Verify):
            await self.ledger.saved()
            self.adapters.shell.forget(job.token)

    async def _end_agents(self, issue_id: str) -> None:
        def issue() -> Issue:
            return self.ledger.batch.issues[issue_id]

        async def step(ending: Termination) -> None:
            await agents.wait_out_grace(self.adapters, ending, lambda: min(e.due for e in issue().endings))
            await agents.end_agent(self.adapters, issue(), ending, self.screens.get(issue_id, ""))
            self.screens.pop(issue_id, None)
            self.ledger.apply(lambda tx: launching.ended(tx, tx.batch.issues[issue_id], ending.token))

        while issue().endings:
            await self.workers.persist(issue_id, "ending the agent", 60, partial(step, issue().endings[0]))
        del self.workers.tasks["ending", issue_id]  # Now, so that an ending recorded this instant gets a new worker.

    async def _write(self, number: int, job: PullJob) -> None:
        pull = self.ledger.batch.pulls[number]
        tries = int(number in self._unsure)
        self._unsure.add(number)

        async def step() -> None:
            nonlocal tries
            assert pull.facts
            tries += 1
            result = await pulls.write(self.adapters, self.ledger.batch, pull.facts, job, again=tries > 1)
            self._unsure.discard(number)
            self.ledger.apply(lambda tx: answers.written(tx, tx.batch.pulls[number], job, result))

        await self.workers.persist(pull.subject, "writing to GitHub", 180, step)

    async def _run_hook(self, call: HookCall) -> None:
        """At most once: it is struck off, and that is saved, before it runs."""
        self.ledger.apply(lambda tx: tx.change(hooks=tuple(c for c in tx.batch.hooks if c.token != call.token)))
        await self.ledger.saved()
        adapters, hooks = self.adapters, self.ledger.config.hooks
        env = adapters.launches.issue_env(self.ledger.batch.issues.get(call.issue or "")) | call.env
        ran = await adapters.shell.run(
            f"{call.token}.0", getattr(hooks, call.name), adapters.area.folder, env, hooks.timeout
        )
        adapters.shell.forget(call.token)
        said = tail(ran.output, 1)
        text = f"hooks.{call.name} {ran.failure or 'ran'}" + (f": {said}" if said else "")
        self.ledger.log(call.issue, text, EventKind.ERROR if ran.failure else EventKind.INFO)
