"""The engine: its parts, kept running, and the desk that the pane sits at."""

import asyncio
import contextlib
import math
from collections.abc import AsyncIterator, Awaitable, Callable
from functools import partial

import msgspec

from paneward.core.adapters.agents import profiles
from paneward.core.engine.commands.handler import CommandHandler
from paneward.core.engine.ledger import Ledger
from paneward.core.engine.observers.agent_monitor import TICK, AgentMonitor
from paneward.core.engine.observers.poller import Poller
from paneward.core.engine.reconciler import Reconciler
from paneward.core.engine.workers import Workers
from paneward.core.model.batch import Batch
from paneward.core.model.commands import Answer, Command
from paneward.core.model.errors import RefusedError, UnavailableError
from paneward.core.model.event import Event, EventKind
from paneward.core.rules.lifecycle import clocks, limits
from paneward.core.rules.lifecycle.faults import back_off
from paneward.core.rules.pulls.progress import any_awaited
from paneward.core.rules.scheduling import schedule
from paneward.core.rules.transaction import Transaction
from paneward.core.services.wiring import Adapters
from paneward.core.snapshot import Detail, Health, Snapshot
from paneward.core.views.overview import alert_queue

GITHUB_PATIENCE = 300.0
"""How long a headless run that waits only on pull requests outlasts an outage."""


class Engine:
    def __init__(
        self, adapters: Adapters, batch: Batch, *, dispatch: bool = True, longest_deadline: float = math.inf
    ) -> None:
        config = adapters.area.config
        if batch.agent in profiles.built_in() and profiles.built_in()[batch.agent].exit_is_signal:
            config = msgspec.structs.replace(config, agent=msgspec.structs.replace(config.agent, exit_is_signal=True))
        self.adapters = adapters
        self.ledger = Ledger(adapters, batch, config, dispatch=dispatch)
        self.workers = Workers(self.ledger, longest_deadline)
        self.poller = Poller(self.ledger)
        self.checks = AgentMonitor(self.workers, self.poller)
        self.jobs = Reconciler(self.workers, self.checks.screens)
        self.handler = CommandHandler(self.checks, self.jobs)
        self.ledger.on_change = self._changed
        self.ledger.on_commit.append(self._follow)
        self._listeners: list[Callable[[], None]] = []
        self._snapshot: Snapshot | None = None
        self._is_announced = True
        self._is_marked = False

    @contextlib.asynccontextmanager
    async def running(self, *, watch: bool = True, head_start: float = 0) -> AsyncIterator["Engine"]:
        """Without `watch`, it only carries out commands. On the way out the agents are left running."""
        loop = asyncio.get_running_loop()
        loop.set_exception_handler(
            lambda _loop, found: self.contain("event loop", found.get("exception") or RuntimeError(found["message"]))
        )
        parts: dict[str, Callable[[], Awaitable[None]]] = {"saving": self.ledger.keep_saving}
        self.ledger.apply(lambda tx: clocks.compared(tx, self.ledger.clock_offset))
        if watch:
            self.ledger.apply(clocks.restarted)
            parts |= {"watcher": partial(self.adapters.watcher.watch, self._scan), "timer": self._each_second}
            parts |= {"pane reader": self.checks.run, "poller": self.poller.run}
        for name, part in parts.items():
            self.workers.start(("part", name), partial(self._keep_up, name, part, head_start * (name != "saving")))
        self.ledger.advance()
        self.jobs.reconcile(self.ledger.batch.issues)
        try:
            yield self
        finally:
            await self._wind_up()

    async def _wind_up(self) -> None:
        self.jobs.allows = lambda _subject, _job: False
        if closing := [task for (kind, _), task in self.workers.tasks.items() if kind in ("answer", "hook")]:
            await asyncio.wait(closing, timeout=3)
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(2):
                await self.ledger.saved()
                if self._is_marked:
                    with contextlib.suppress(UnavailableError):
                        await self.adapters.tmux.mark(False)
        self.ledger.on_commit.clear()
        await self.workers.dismiss()
        self.ledger.save_at_once()

    async def _keep_up(self, name: str, part: Callable[[], Awaitable[None]], delay: float) -> None:
        """A part that raises is shown as a trouble, and starts again."""
        loop, failures = asyncio.get_running_loop(), 0
        await asyncio.sleep(delay)
        while True:
            began = loop.time()
            recovery = loop.call_later(5, self.ledger.trouble, name, None)
            try:
                with self.ledger.containing(name):
                    await part()
            finally:
                recovery.cancel()
            failures = 1 if loop.time() - began > 60 else failures + 1
            await asyncio.sleep(min(back_off(failures), 10) if name in self.ledger.troubles else 0)

    async def _each_second(self) -> None:
        while True:
            self.ledger.now()
            with self.ledger.containing("signal folder"):
                if self.adapters.watcher.mend():
                    self.ledger.save_again()
            self._scan()
            if self.ledger.batch.limits:
                self.ledger.apply(limits.lift)
            if "scheduler" in self.ledger.troubles:
                self.ledger.advance()
            await asyncio.sleep(TICK)

    def _scan(self) -> None:
        with self.ledger.containing("signal files"):
            self.checks.scan_files()
        with self.ledger.containing("inbox"):
            for name, command in self.adapters.inbox.take():
                self.workers.start(("answer", name), partial(self._answer, name, command))

    async def _answer(self, name: str, command: Command) -> None:
        self.adapters.inbox.answer(name, await self.send(command))

    def _follow(self, tx: Transaction) -> None:
        if not tx.moved:
            return
        began = (tx.batch.issues[i] for i in tx.touched if i in tx.before.issues and not tx.before.issues[i].run)
        if any(issue.run for issue in began) and ("part", "timer") in self.workers.tasks:
            asyncio.get_running_loop().call_soon(self._scan)  # A quick agent signals before its launch is recorded.
        if self.adapters.tmux.own_pane and self._is_marked != bool(alert_queue(tx.batch, self.poller.pulls)):
            self._is_marked = not self._is_marked
            self.workers.start(("marking the window", ""), self._mark)

    async def _mark(self) -> None:
        with contextlib.suppress(UnavailableError):  # The pane reader already shows that tmux is silent.
            await self.adapters.tmux.mark(self._is_marked)

    @property
    def is_settled(self) -> bool:
        """Nothing runs or can start without a person or an outside issue, and no pull request waits on CI or a fix."""
        batch, poller = self.ledger.batch, self.poller
        has_hook = any(kind in ("hook", "answer", "reading the signal") for kind, _ in self.workers.tasks)
        if (
            schedule.can_move(batch, self.ledger.config)
            or has_hook
            or poller.is_behind
            or "scheduler" in self.ledger.troubles
        ):
            return False
        gave_up = poller.failing_since is not None and self.now() - poller.failing_since > GITHUB_PATIENCE
        return gave_up or not any_awaited(batch, self.ledger.config, poller.claimed)

    def _changed(self) -> None:
        self._snapshot = None
        if self._is_announced and self._listeners:
            self._is_announced = False
            asyncio.get_running_loop().call_soon(self._announce)

    def _announce(self) -> None:
        self._is_announced = True
        for listener in list(self._listeners):
            with self.ledger.containing("display"):
                listener()

    @property
    def snapshot(self) -> Snapshot:
        if self._snapshot is None:
            ledger = self.ledger
            health = Health(self.poller.answered_at, ledger.troubles)
            screens, pulls = dict(self.checks.screens), self.poller.pulls
            self._snapshot = Snapshot(
                ledger.batch, ledger.config, health, tuple(ledger.events), screens, pulls, self.handler.stopped
            )
        return self._snapshot

    def now(self) -> float:
        return self.adapters.clock()

    def subscribe(self, listener: Callable[[], None]) -> Callable[[], None]:
        self._listeners.append(listener)
        return lambda: self._listeners.remove(listener)

    def watch(self, issue_id: str | None) -> None:
        self.checks.show(issue_id)

    async def send(self, command: Command) -> Answer:
        answer = await self.handler.obey(command)
        self._changed()
        return answer

    async def history(self) -> list[Event]:
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(2):
                await self.ledger.saved()
        return self.adapters.store.events()

    async def detail(self, issue_id: str) -> Detail:
        store, issue = self.adapters.store, self.ledger.batch.issues[issue_id]
        commits = diff = ""
        transcript = store.notes(issue_id, "transcript")
        try:
            if issue.start:
                commits, diff = await self.adapters.worktrees.work(issue)
            if issue.pane:
                transcript += await self.adapters.tmux.scrollback(issue.pane, 2000)
        except (UnavailableError, RefusedError) as error:
            commits, diff = commits or str(error), diff or str(error)
        history = tuple(
            e for e in await self.history() if e.subject in issue.subjects and e.kind is not EventKind.STAGE
        )
        return Detail(
            store.text(issue_id) or "", commits, diff, store.notes(issue_id, "verification"), transcript, history
        )

    def contain(self, part: str, error: BaseException) -> None:
        self.ledger.log(None, str(self.ledger.describe(part, error)), EventKind.ERROR)
