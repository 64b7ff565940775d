"""A person's commands, from the pane or another shell."""

import asyncio
import shlex
from typing import assert_never

from paneward.core.engine.commands import merge
from paneward.core.engine.commands.reply_delivery import arrival
from paneward.core.engine.observers.agent_monitor import AgentMonitor
from paneward.core.engine.reconciler import Reconciler
from paneward.core.engine.waiting import until
from paneward.core.model import commands as ask
from paneward.core.model.commands import Answer, Command
from paneward.core.model.errors import RefusedError, UnavailableError, UserError
from paneward.core.model.issue import Issue
from paneward.core.rules import commands
from paneward.core.rules.lifecycle import completion
from paneward.core.rules.preconditions import find
from paneward.core.services import planner


class CommandHandler:
    def __init__(self, checks: AgentMonitor, jobs: Reconciler) -> None:
        self.checks = checks
        self.jobs = jobs
        self.poller = checks.poller
        self.ledger = checks.ledger
        self.adapters = checks.adapters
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
            return Answer(
                False, self.ledger.troubles.get("state file") or f"{fault}; see {self.adapters.store.error_log}"
            )
        return answer

    async def _obey(self, command: Command) -> Answer:
        match command:
            case ask.Pause() | ask.Resume() | ask.SetParallel():
                return self.ledger.apply(lambda tx: commands.on_batch(tx, command))
            case ask.Stop():
                return await self._stop(command)
            case ask.Add():
                return await self._add(command)
            case ask.LookAfterPulls(numbers, chosen):
                self.poller.take_on(dict.fromkeys(numbers, chosen))
                await self.poller.poll((), numbers)
                if unread := [n for n in numbers if n in self.poller.unread]:
                    return Answer(False, f"PR #{unread[0]}: {self.poller.unread[unread[0]]}")
                return Answer(True, f"the running engine of the area {self.adapters.area.name} looks after them")
            case ask.Targeted():
                return await self._on_issue(command)
            case _:
                assert_never(command)

    async def _on_issue(self, command: ask.IssueCommand) -> Answer:
        target = find(self.ledger.batch, command.subject)
        if isinstance(target, Issue) and completion.listens(target) and await self._signal_beats(target.id):
            return Answer(False, f"{target.label} has just signalled, which comes first; nothing else was done")
        if isinstance(command, ask.Merge):
            return await merge.merge(self.poller, command)
        answer = self.ledger.apply(lambda tx: commands.on_issue(tx, command))
        if not answer.ok or not isinstance(target, Issue):
            return answer
        if isinstance(command, ask.Inspect):
            return await self._go_to(target)
        if isinstance(command, ask.Reply):
            return await arrival(self.ledger, target.id)
        await until(lambda: all(ending.graceful for ending in self._issue(target.id).endings), 10)
        return answer

    def _issue(self, issue_id: str) -> Issue:
        return self.ledger.batch.issues[issue_id]

    async def _signal_beats(self, issue_id: str) -> bool:
        before = self._issue(issue_id).signal_seen
        await self.checks.workers.attempt(issue_id, "reading the signal", 3, lambda: self.checks.take_signal(issue_id))
        return self._issue(issue_id).signal_seen != before

    async def _go_to(self, issue: Issue) -> Answer:
        tmux = self.adapters.tmux
        assert issue.pane
        back = f"back to paneward: {await tmux.way_back(issue.pane)}"
        if await tmux.go_to(issue.pane, f"{issue.label}; {back}"):
            return Answer(True, f"{issue.label} is in pane {issue.pane}; {back}")
        return Answer(True, f"to see {issue.label}, run: tmux -S {shlex.quote(tmux.socket)} attach -t {issue.pane}")

    async def _add(self, command: ask.Add) -> Answer:
        async with self._adding:
            plan = await planner.plan_addition(self.adapters, self.ledger.batch, command.words)
            self.adapters.store.keep_texts(plan.texts)
            answer = self.ledger.apply(lambda tx: commands.add(tx, plan))
        if not self.poller.with_batch:  # It began as `paneward prs`, and is now a batch's engine too.
            self.poller.with_batch = self.ledger.dispatch = True
            self.ledger.advance()
        return answer

    async def _stop(self, command: ask.Stop) -> Answer:
        self.ledger.dispatch = False
        self.jobs.allows = lambda _subject, _job: False
        for issue in list(self.ledger.batch.issues.values()):
            if completion.listens(issue):
                await self._signal_beats(issue.id)
        answer = self.ledger.apply(lambda tx: commands.on_batch(tx, command))
        self.jobs.reconcile(self.ledger.batch.issues)
        is_over = await until(lambda: not any(issue.endings for issue in self.ledger.batch.issues.values()))
        self.stopped = True
        return answer if is_over else Answer(False, "some agents could not be ended; see `paneward status`")
