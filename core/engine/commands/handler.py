"""A person's commands, from the pane or another shell."""

import asyncio
from typing import assert_never

from paneward.core.engine import saver
from paneward.core.engine.commands import merge, new_batch, reply_delivery
from paneward.core.engine.modes import StoppingMode
from paneward.core.engine.observers.agent_monitor import AgentMonitor
from paneward.core.engine.observers.settings_monitor import SettingsMonitor
from paneward.core.engine.observers.task_monitor import TaskMonitor
from paneward.core.engine.reconciler import Reconciler
from paneward.core.engine.waiting import until
from paneward.core.engine.workers import WorkerKey, WorkerKind
from paneward.core.model import commands as ask
from paneward.core.model.assignment import Assignment
from paneward.core.model.commands import Answer, Command
from paneward.core.model.errors import RefusedError, UnavailableError, UserError
from paneward.core.model.issue import Issue, Status
from paneward.core.model.jobs import ClosePull
from paneward.core.model.merge_queue import Land
from paneward.core.rules import commands
from paneward.core.rules.lifecycle import completion
from paneward.core.rules.preconditions import find
from paneward.core.rules.scheduling import slots


class CommandHandler:
    def __init__(
        self, monitor: AgentMonitor, settings: SettingsMonitor, tasks: TaskMonitor, reconciler: Reconciler
    ) -> None:
        self.settings = settings
        self.branches = settings.branches
        self.tasks = tasks
        self.monitor = monitor
        self.reconciler = reconciler
        self.poller = monitor.poller
        self.ledger = monitor.ledger
        self.adapters = monitor.adapters
        self.stopped = False

    async def handle(self, command: Command) -> Answer:
        """Never raises."""
        try:
            answer = await self._handle(command)
            async with asyncio.timeout(5):
                await self.ledger.saver.saved()
        except UserError as error:
            return Answer(False, str(error), bad_input=True)
        except (UnavailableError, RefusedError) as error:
            return Answer(False, str(error))
        except Exception as error:  # noqa: BLE001
            health = self.ledger.health
            fault = health.describe(type(command).__name__.lower(), error)
            return Answer(False, health.troubles.get(saver.PART) or f"{fault}; see {self.adapters.store.error_log}")
        return answer

    async def _handle(self, command: Command) -> Answer:
        match command:
            case ask.Pause() | ask.Resume() | ask.SetParallel():
                return self.ledger.apply(lambda tx: commands.on_batch(tx, command))
            case ask.Stop():
                return await self._stop(command)
            case ask.MergeMany():
                await self.branches.look()
                await self.tasks.recheck(fetch=True)
                return await merge.merge_many(self.poller, command)
            case ask.Add():
                return await new_batch.add(self.tasks, command)
            case ask.Reload():
                await self.branches.look()
                await self.reconciler.repo.accept()
                return self.settings.reload()
            case ask.LookAfterPulls(numbers, chosen):
                self.poller.take_on(dict.fromkeys(numbers, chosen))
                await self.poller.poll((), numbers)
                if unread := [n for n in numbers if n in self.poller.unread]:
                    return Answer(False, f"PR #{unread[0]}: {self.poller.unread[unread[0]]}")
                return Answer(True, f"the running engine of the area {self.adapters.area.name} looks after them")
            case ask.Targeted():
                return await self._on_subject(command)
            case _:
                assert_never(command)

    async def _on_subject(self, command: ask.IssueCommand) -> Answer:
        target = find(self.ledger.batch, command.subject)
        if isinstance(target, Assignment) and await self._has_just_signalled(target):
            return Answer(False, f"{target.label} has just signalled, which comes first; nothing else was done")
        if isinstance(command, ask.Merge):
            await self.branches.look()
            return await merge.merge(self.poller, command)
        if isinstance(command, ask.Approve):
            await self.branches.look()
        is_blocked = isinstance(target, Issue) and target.status is Status.BLOCKED
        if is_blocked and isinstance(command, ask.Retry) and isinstance(target, Issue):
            is_choice = command.agent or command.model
            if await self.tasks.read_dependencies(target) and not is_choice:
                return Answer(True, f"{target.label}: its dependencies have changed, and were read again")
        answer = self.ledger.apply(lambda tx: commands.on_issue(tx, command))
        if not answer.ok or isinstance(command, ask.Annotate | ask.Approve) or not isinstance(target, Assignment):
            return answer
        if isinstance(self.ledger.batch.assignment(target.id).job, ClosePull):
            return await merge.await_closing(self.poller, target.id, answer)
        if isinstance(command, ask.Inspect):
            assert target.run
            return Answer(True, await self.adapters.terminal.show(target.run, target.label))
        if isinstance(command, ask.Reply):
            return await reply_delivery.await_delivery(self.ledger, target.id)
        await until(lambda: slots.is_clear(self.ledger.batch.assignment(target.id)), 10)
        return answer

    async def _has_just_signalled(self, work: Assignment) -> bool:
        """Read its signal file now, since a signal outranks a command."""
        if not completion.listens(work):
            return False
        await self.monitor.workers.attempt(
            WorkerKey(WorkerKind.SIGNAL, work.id), 3, lambda: self.monitor.take_signal(work.id)
        )
        return self.ledger.batch.assignment(work.id).session.signal_seen != work.session.signal_seen

    async def _stop(self, command: ask.Stop) -> Answer:
        self.ledger.mode = StoppingMode(self.ledger.mode)
        for work in self.ledger.batch.assignments:
            await self._has_just_signalled(work)
        answer = self.ledger.apply(lambda tx: commands.on_batch(tx, command))
        self.reconciler.reconcile()
        is_over = await until(lambda: not any(work.session.terminations for work in self.ledger.batch.assignments))
        await until(lambda: not isinstance(self.ledger.batch.queue.job, Land))
        await self.tasks.set_labels()
        self.stopped = True
        return answer if is_over else Answer(False, "some agents could not be ended; see `paneward status`")
