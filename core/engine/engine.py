"""The engine: it keeps its parts running, and is the client that the pane and the CLI talk to."""

import asyncio
import contextlib
import math
from collections.abc import AsyncIterator, Callable
from functools import partial

from paneward.core.engine.commands.handler import CommandHandler
from paneward.core.engine.detail import read_detail, read_history
from paneward.core.engine.ledger import SCHEDULER, Ledger
from paneward.core.engine.modes import Mode, PullsMode, StoppingMode
from paneward.core.engine.observers.agent_monitor import TICK, AgentMonitor
from paneward.core.engine.observers.branch_monitor import BranchMonitor
from paneward.core.engine.observers.forecaster import Forecaster
from paneward.core.engine.observers.phone_monitor import PhoneMonitor
from paneward.core.engine.observers.poller import Poller
from paneward.core.engine.observers.repo_monitor import RepoMonitor
from paneward.core.engine.observers.settings_monitor import SettingsMonitor
from paneward.core.engine.observers.sleep_guard import SleepGuard
from paneward.core.engine.observers.task_monitor import TaskMonitor
from paneward.core.engine.observers.usage_monitor import UsageMonitor
from paneward.core.engine.reconciler import Reconciler
from paneward.core.engine.waiting import next_beat
from paneward.core.engine.workers import Step, WorkerKey, WorkerKind, Workers
from paneward.core.model.assignment import Assignment
from paneward.core.model.batch import Batch
from paneward.core.model.commands import Answer, Command
from paneward.core.model.errors import UnavailableError
from paneward.core.model.event import Event, EventKind
from paneward.core.model.pull_request import PullRequest
from paneward.core.ports import Adapters
from paneward.core.rules.lifecycle import alerts, budget, clocks, limits
from paneward.core.rules.lifecycle.faults import back_off
from paneward.core.rules.pulls.progress import any_awaited
from paneward.core.rules.scheduling import schedule
from paneward.core.rules.transaction import Transaction
from paneward.core.snapshot import Changes, Detail, Health, Snapshot
from paneward.core.views.overview import alert_queue

GITHUB_OUTAGE = 300.0
"""How long a headless run that waits only on pull requests outlasts an outage."""


class Engine:
    def __init__(self, adapters: Adapters, batch: Batch, mode: Mode, *, longest_deadline: float = math.inf) -> None:
        self._listeners: list[Callable[[], None]] = []
        self._snapshot: Snapshot | None = None
        self._is_announced = True
        self._is_marked = False
        self.adapters = adapters
        self.ledger = Ledger(adapters, batch, mode, self._changed)
        self.health = self.ledger.health
        self.workers = Workers(self.ledger, longest_deadline)
        self.poller = Poller(self.workers)
        self.monitor = AgentMonitor(self.workers, self.poller)
        self.usage = UsageMonitor(self.ledger)
        self.branches = BranchMonitor(self.ledger)
        self.settings = SettingsMonitor(self.branches)
        self.repo = RepoMonitor(self.ledger)
        self.reconciler = Reconciler(self.workers, self.monitor.screens, self.usage, self.settings, self.repo)
        self.tasks = TaskMonitor(self.ledger)
        self.handler = CommandHandler(self.monitor, self.settings, self.tasks, self.reconciler)
        self.phone = PhoneMonitor(self.handler)
        self.ledger.on_commit.append(self._follow)

    @contextlib.asynccontextmanager
    async def running(self, *, head_start: float = 0) -> AsyncIterator["Engine"]:
        """The observers start after `head_start` seconds."""
        asyncio.get_running_loop().set_exception_handler(
            lambda _loop, found: self.contain("event loop", found.get("exception") or RuntimeError(found["message"]))
        )
        await self.monitor.runner.read_memory()
        if self.ledger.mode.watches:
            await self.monitor.runner.end_strays()
        self._start_part("saving", self.ledger.saver.run, 0)
        self.ledger.apply(lambda tx: clocks.compared(tx, self.ledger.clock_offset))
        if self.ledger.mode.watches:
            self.ledger.apply(clocks.restarted)
            self.ledger.apply(budget.enforce)
            for name, part in self._observers().items():
                self._start_part(name, part, head_start)
        self.ledger.advance()
        self.reconciler.reconcile()
        self.workers.start(WorkerKey(WorkerKind.PART, "abandoned checks"), self.reconciler.end_abandoned)
        try:
            yield self
        finally:
            await self._wind_up()

    def _observers(self) -> dict[str, Step]:
        return {
            "watcher": partial(self.adapters.watcher.watch, self._scan),
            "timer": self._each_second,
            "pane reader": self.monitor.run,
            "job reader": self.monitor.runner.follow_placements,
            "memory reader": self.monitor.runner.follow_memory,
            "usage reader": self.usage.run,
            "poller": self.poller.run,
            "branch reader": self.branches.run,
            "forecast": Forecaster(self.ledger).run,
            "settings reader": self.settings.run,
            "git settings reader": self.repo.run,
            "task watcher": self.tasks.watch,
            "finished task reader": self.tasks.follow_finished,
            "progress reader": self.tasks.follow_progress,
            "labeller": self.tasks.keep_labels,
            "notifier": self.phone.run,
            "sleep guard": SleepGuard(self.ledger, self.phone.needs_engine).run,
        }

    async def _wind_up(self) -> None:
        self.ledger.mode = StoppingMode(self.ledger.mode)
        if closing := self.workers.of(WorkerKind.ANSWER, WorkerKind.HOOK):
            await asyncio.wait(closing, timeout=3)
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(2):
                with self.health.containing("git settings reader"):
                    await self.repo.look()
                await self.ledger.saver.saved()
                if self._is_marked:
                    self._is_marked = False
                    await self._mark()
        with self.health.containing("notifier"):
            await self.phone.sign_off()
        self.ledger.on_commit.clear()
        await self.workers.cancel_all()
        self.save_at_once()
        await self.monitor.runner.end_strays()

    def _start_part(self, name: str, part: Step, delay: float) -> None:
        self.workers.start(WorkerKey(WorkerKind.PART, name), partial(self._keep_up, name, part, delay))

    async def _keep_up(self, name: str, part: Step, delay: float) -> None:
        """Run a part for ever. One that raises is shown as a trouble, and starts again."""
        loop, failures = asyncio.get_running_loop(), 0
        await asyncio.sleep(delay)
        while True:
            began = loop.time()
            recovery = loop.call_later(5, self.health.trouble, name, None)
            try:
                with self.health.containing(name):
                    await part()
            finally:
                recovery.cancel()
            failures = 1 if loop.time() - began > 60 else failures + 1
            await asyncio.sleep(min(back_off(failures), 10) if name in self.health.troubles else 0)

    async def _each_second(self) -> None:
        while True:
            self.ledger.follow_clock()
            with self.health.containing("signal folder"):
                if self.adapters.watcher.restore_folders():
                    self.ledger.saver.save_again()
            self._scan()
            if self.ledger.batch.limits:
                self.ledger.apply(limits.lift)
            if budget.applies(self.ledger.batch, self.ledger.config):
                self.ledger.apply(budget.enforce)
            if SCHEDULER in self.health.troubles:
                self.ledger.advance()
            await next_beat(TICK)

    def _scan(self) -> None:
        with self.health.containing("signal files"):
            self.monitor.scan_files()
        with self.health.containing("inbox"):
            for name, command in self.adapters.inbox.take():
                self.workers.start(WorkerKey(WorkerKind.ANSWER, name), partial(self._answer, name, command))

    async def _answer(self, name: str, command: Command) -> None:
        self.adapters.inbox.answer(name, await self.send(command))

    def _follow(self, tx: Transaction) -> None:
        if not tx.moved:
            return
        if self.ledger.mode.watches and any(new.run and old and not old.run for old, new in tx.changes()):
            asyncio.get_running_loop().call_soon(self._scan)  # A quick agent signals before its launch is recorded.
        if self._is_marked != bool(alert_queue(tx.batch, self.poller.pulls)):
            self._is_marked = not self._is_marked
            self.workers.start(WorkerKey(WorkerKind.MARK, ""), self._mark)

    async def _mark(self) -> None:
        with contextlib.suppress(UnavailableError):  # The pane reader already shows that tmux is silent.
            await self.adapters.terminal.mark(self._is_marked)

    @property
    def is_finished(self) -> bool:
        mode = self.ledger.mode
        if not isinstance(mode, PullsMode):
            return self.ledger.batch.watch is None and self._is_settled()
        if mode.once:
            return self._has_followed_up()
        # Only named pull requests come to an end: a filter may match a new one at any time.
        pulls = (self.ledger.batch.pulls.get(number) for number in self.poller.pulls)
        is_for_names = mode.is_only_names and not mode.covers_batch
        return is_for_names and all(pull and not pull.is_open for pull in pulls) and self._has_followed_up()

    def _is_settled(self) -> bool:
        """Nothing runs or can start without a person or an outside issue, and no pull request waits on CI or a fix."""
        batch, poller = self.ledger.batch, self.poller
        is_working = (
            self.workers.of(WorkerKind.HOOK, WorkerKind.ANSWER, WorkerKind.SIGNAL)
            or poller.is_behind
            or self.tasks.is_behind
        )
        if schedule.can_move(batch, self.ledger.config) or is_working or SCHEDULER in self.health.troubles:
            return False
        gave_up = poller.failing_since is not None and self.now() - poller.failing_since > GITHUB_OUTAGE
        return gave_up or not any_awaited(batch, self.ledger.config, poller.claimed)

    def _has_followed_up(self) -> bool:
        """All that follows from one poll is done. An agent that it started runs on in tmux."""
        batch = self.ledger.batch
        subjects: list[Assignment | PullRequest] = [*batch.assignments, *batch.pulls.values()]
        has_job = any(each.job and not (each.fault and each.fault.count > 2) for each in subjects)
        is_working = self.workers.of(WorkerKind.HOOK, WorkerKind.TERMINATION, WorkerKind.MONITOR, WorkerKind.SIGNAL)
        return self.monitor.ticks > 0 and not (self.poller.is_behind or has_job or is_working)

    def _changed(self) -> None:
        self._snapshot = None
        if self._is_announced and self._listeners:
            self._is_announced = False
            asyncio.get_running_loop().call_soon(self._announce)

    def _announce(self) -> None:
        self._is_announced = True
        for listener in list(self._listeners):
            with self.health.containing("display"):
                listener()

    @property
    def snapshot(self) -> Snapshot:
        if self._snapshot is None:
            self._snapshot = Snapshot(
                self.ledger.batch,
                self.ledger.config,
                Health(self.poller.answered_at, self.health.troubles),
                tuple(self.ledger.events.recent),
                dict(self.monitor.screens),
                self.poller.pulls,
                self.handler.stopped,
                self.ledger.batch.forecast,
            )
        return self._snapshot

    def now(self) -> float:
        return self.ledger.now()

    def subscribe(self, listener: Callable[[], None]) -> Callable[[], None]:
        self._listeners.append(listener)
        return lambda: self._listeners.remove(listener)

    def follow_events(self, listener: Callable[[Event], None]) -> None:
        self.ledger.events.listeners.append(listener)

    def watch(self, issue_id: str | None) -> None:
        self.monitor.show(issue_id)

    async def send(self, command: Command) -> Answer:
        answer = await self.handler.handle(command)
        self._changed()
        return answer

    async def history(self) -> list[Event]:
        return await read_history(self.ledger)

    async def detail(self, issue_id: str) -> Detail:
        return await read_detail(self.ledger, issue_id)

    async def changes(self, issue_id: str) -> Changes:
        return await self.adapters.worktrees.changes(self.ledger.batch.issues[issue_id])

    def summary(self, issue_id: str) -> str:
        return self.adapters.summaries.read(issue_id)

    def task_text(self, issue_id: str) -> str:
        return self.adapters.store.text(issue_id) or ""

    def contain(self, part: str, error: BaseException) -> None:
        self.ledger.log(None, str(self.health.describe(part, error)), EventKind.ERROR)

    def stop_waiting(self) -> None:
        batch, config = self.ledger.batch, self.ledger.config
        ended = [work for work in batch.assignments if work.has_ended_with_alert]
        if ended and batch.watch is None and not schedule.can_move(batch, config, apart_from=ended):
            self.ledger.apply(alerts.decide_ended)

    def save_at_once(self) -> None:
        self.ledger.saver.save_at_once()
