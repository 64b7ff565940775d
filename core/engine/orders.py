"""A person's commands, from the pane or another shell: decided by the rules, then seen through."""

import asyncio
import contextlib
import shlex
from collections.abc import Callable
from typing import assert_never

from paneward.core.engine import intake
from paneward.core.engine.checks import Checks
from paneward.core.engine.jobs import Jobs
from paneward.core.model import commands as ask
from paneward.core.model.commands import Answer, Command
from paneward.core.model.errors import RefusedError, UnavailableError, UserError
from paneward.core.model.issue import Issue, Phase
from paneward.core.model.jobs import Land
from paneward.core.model.pull_request import PullRequest
from paneward.core.model.text import tail
from paneward.core.rules import commands, completion
from paneward.core.rules.refusals import find, refusal

PATIENCE = 30.0
SURVIVES = 2.0
"""A resumed agent that still runs after this long has taken its message."""


class Orders:
    def __init__(self, checks: Checks, jobs: Jobs) -> None:
        self.checks = checks
        self.jobs = jobs
        self.polling = checks.polling
        self.ledger = checks.ledger
        self.world = checks.world
        self.stopped = False
        self._adding = asyncio.Lock()

    async def obey(self, command: Command) -> Answer:
        """Never raises."""
        try:
            answer = await self._obey(command)
            async with asyncio.timeout(5):
                await self.ledger.saved()
        except UserError as error:
            return Answer(False, str(error), bad_input=True)
        except (UnavailableError, RefusedError) as error:
            return Answer(False, str(error))
        except Exception as error:  # noqa: BLE001
            fault = self.ledger.describe(type(command).__name__.lower(), error)
            return Answer(False, self.ledger.troubles.get("state file") or f"{fault}; see {self.world.store.error_log}")
        return answer

    async def _obey(self, command: Command) -> Answer:
        match command:
            case ask.Pause() | ask.Resume() | ask.SetParallel():
                return self.ledger.apply(lambda turn: commands.on_batch(turn, command))
            case ask.Stop():
                return await self._stop(command)
            case ask.Add():
                return await self._add(command)
            case ask.Shepherd(numbers, chosen):
                self.polling.extra |= {n: chosen or self.polling.extra.get(n, False) for n in numbers}
                await self.polling.poll((), numbers)
                return Answer(True, f"the running engine of the area {self.world.area.name} looks after them")
            case ask.Targeted():
                return await self._on_issue(command)
            case _:
                assert_never(command)

    async def _on_issue(self, command: ask.IssueCommand) -> Answer:
        target = find(self.ledger.batch, command.subject)
        if isinstance(target, Issue) and completion.listens(target) and await self._signal_beats(target.id):
            return Answer(False, f"{target.label} has just signalled, which comes first; nothing else was done")
        if isinstance(command, ask.Merge):
            return await self._merge(command, target)
        answer = self.ledger.apply(lambda turn: commands.on_issue(turn, command))
        if not answer.ok or not isinstance(target, Issue):
            return answer
        if isinstance(command, ask.Inspect):
            return await self._go_to(target)
        if isinstance(command, ask.Reply):
            return await self._arrival(target.id)
        await self._until(lambda: all(ending.graceful for ending in self._issue(target.id).endings), 10)
        return answer

    def _issue(self, issue_id: str) -> Issue:
        return self.ledger.batch.issues[issue_id]

    async def _signal_beats(self, issue_id: str) -> bool:
        before = self._issue(issue_id).signal_seen
        await self.checks.crew.attempt(issue_id, "reading the signal", 3, lambda: self.checks.take_signal(issue_id))
        return self._issue(issue_id).signal_seen != before

    async def _until(self, condition: Callable[[], object], patience: float = PATIENCE) -> bool:
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(patience):
                while not condition():
                    await asyncio.sleep(0.05)
        return bool(condition())

    async def _go_to(self, issue: Issue) -> Answer:
        tmux = self.world.tmux
        assert issue.pane
        back = f"back to paneward: {await tmux.way_back(issue.pane)}"
        if await tmux.go_to(issue.pane, f"{issue.label}; {back}"):
            return Answer(True, f"{issue.label} is in pane {issue.pane}; {back}")
        return Answer(True, f"to see {issue.label}, run: tmux -S {shlex.quote(tmux.socket)} attach -t {issue.pane}")

    async def _arrival(self, issue_id: str) -> Answer:
        name, loop = self._issue(issue_id).label, asyncio.get_running_loop()
        await self._until(lambda: not self._issue(issue_id).endings)
        if self._issue(issue_id).phase is Phase.QUEUED:
            return Answer(True, f"{name}: the reply has not arrived yet; it is kept until a slot is free")
        await self._until(
            lambda: self._issue(issue_id).phase not in (Phase.STARTING, Phase.SETUP) or self._issue(issue_id).fault
        )
        issue = self._issue(issue_id)
        if (run := issue.run) is None:
            why = issue.fault or (issue.alert and issue.alert.reason)
            return Answer(
                not why, f"{name}: the reply has not arrived: {why}" if why else f"{name}: the reply is on its way"
            )
        arrived, began = Answer(True, f"{name}: the reply arrived; the agent runs in pane {run.pane}"), loop.time()
        while loop.time() - began < SURVIVES and self._issue(issue_id).signal_seen == issue.signal_seen:
            code, now = await self.world.launches.exit_code(run.token), self._issue(issue_id)
            if code == 0 or await self.world.signals.read(issue_id):
                break
            if code or (now.attempt != issue.attempt):
                words = tail(await self.world.tmux.scrollback(run.pane, 20), 1) if run.pane else ""
                return Answer(False, f"{name}: the reply did not arrive: the agent exited at once. {words}".strip())
            await asyncio.sleep(0.05)
        return arrived

    async def _merge(self, command: ask.Merge, target: Issue | PullRequest | None) -> Answer:
        pull = self.ledger.batch.pull_of(target) if isinstance(target, Issue) else target
        if pull and refusal(self.ledger.batch, self.ledger.config, command) is None:
            await self._refresh(pull.number)
        answer = self.ledger.apply(lambda turn: commands.on_issue(turn, command))
        if not answer.ok or target is None:
            return answer
        if pull:
            return await self._pull_merged(pull.number, answer)
        assert isinstance(target, Issue)

        def is_decided() -> object:
            issue = self._issue(target.id)
            return issue.merged or issue.alert or issue.fault or (issue.phase and not isinstance(issue.job, Land))

        await self._until(is_decided)
        issue, base = self._issue(target.id), self.ledger.batch.base
        if issue.merged:
            return Answer(True, f"{issue.label}: merged into {base}")
        if issue.phase:
            return Answer(
                False, f"{issue.label}: conflicts with {base}; its agent resolves that, and then it is merged"
            )
        why = (issue.alert and issue.alert.reason) or issue.fault
        return Answer(False, f"{issue.label}: {why}") if why else answer

    async def _refresh(self, number: int) -> None:
        """Nothing is merged on old facts."""
        self.polling.extra.setdefault(number, False)
        await self.polling.poll((), [number])
        if trouble := self.ledger.troubles.get("GitHub"):
            raise UnavailableError(f"PR #{number} is not merged: {trouble}")
        pull = self.ledger.batch.pulls[number]
        issue = self.ledger.batch.issues.get(pull.issue or "")
        if pull.job or (issue and issue.job):
            await self._until(
                lambda: not (self.ledger.batch.pulls[number].job or (issue and self._issue(issue.id).job))
            )
            await self.polling.poll((), [number])

    async def _pull_merged(self, number: int, asked: Answer) -> Answer:
        def pull() -> PullRequest:
            return self.ledger.batch.pulls[number]

        for _ in ("mark it ready", "update it", "merge it"):
            if pull().job is None or not await self._until(lambda: pull().job is None or pull().fault):
                break
            if why := pull().fault or pull().last_refusal:
                return Answer(False, f"PR #{number} is not merged: {why}")
            await self.polling.poll((), [number])
        standing = pull().standing
        if standing is None:
            return asked
        return Answer(
            True, f"PR #{number}: " + (f"not merged yet; next, {standing.next}" if pull().is_open else standing.reason)
        )

    async def _add(self, command: ask.Add) -> Answer:
        async with self._adding:
            plan = await intake.plan_addition(self.world, self.ledger.batch, command.words)
            self.world.store.keep_texts(plan.texts)
            answer = self.ledger.apply(lambda turn: commands.add(turn, plan))
        if not self.polling.with_batch:  # It began as `paneward prs`, and is now a batch's engine too.
            self.polling.with_batch = self.ledger.dispatch = True
            self.ledger.advance()
        return answer

    async def _stop(self, command: ask.Stop) -> Answer:
        self.ledger.dispatch = False
        self.jobs.allows = lambda _subject, _job: False
        for issue in list(self.ledger.batch.issues.values()):
            if completion.listens(issue):
                await self._signal_beats(issue.id)
        answer = self.ledger.apply(lambda turn: commands.on_batch(turn, command))
        self.jobs.reconcile(self.ledger.batch.issues)
        is_over = await self._until(lambda: not any(issue.endings for issue in self.ledger.batch.issues.values()))
        self.stopped = True
        return answer if is_over else Answer(False, "some agents could not be ended; see `paneward status`")
