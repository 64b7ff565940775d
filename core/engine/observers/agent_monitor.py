"""The shared read of the terminal, fanned out to one observation for each running agent."""

import asyncio
import contextlib
import math
from functools import partial

from paneward.core.engine.observers.poller import NOT_YET, Poller
from paneward.core.engine.observers.runner_monitor import RunnerMonitor
from paneward.core.engine.observers.transcripts import TranscriptSaver
from paneward.core.engine.waiting import next_beat
from paneward.core.engine.workers import WorkerKey, WorkerKind, Workers
from paneward.core.model.activity import Run
from paneward.core.model.assignment import Assignment
from paneward.core.model.errors import RefusedError, UnavailableError
from paneward.core.model.observation import AgentState, AgentStatus, Listing, Observation, Pane, WorktreeState
from paneward.core.model.record import Unknown
from paneward.core.model.text import plain, redact
from paneward.core.rules.lifecycle import completion, interruptions, stall, supervision
from paneward.core.rules.lifecycle.timeouts import seconds_left
from paneward.core.rules.scheduling.agent_choice import agent_of
from paneward.core.rules.transaction import Transaction

TICK = 1.0
CAPTURE_EVERY = 5.0
WORKTREE_EVERY = 15.0
"""Seconds between readings of the worktree of the issue on screen."""
DEADLINE = 15.0
Running = list[tuple[Assignment, Run]]


class AgentMonitor:
    def __init__(self, workers: Workers, poller: Poller) -> None:
        self.workers = workers
        self.ledger = workers.ledger
        self.adapters = workers.ledger.adapters
        self.poller = poller
        self.screens: dict[str, str] = {}
        self.on_screen: str | None = None
        self.ticks = 0
        self._woken: set[str] = set()
        self._panes: dict[tuple[str, str], Pane | Unknown | None] = {}
        self._captured_at: dict[tuple[str, str], float] = {}
        """These two are by subject and launch."""
        self._round_began = -math.inf
        """All screens are read in the same tick, so that the batch changes, and the board is drawn, once for all."""
        self._worktree_read_at = 0.0
        self._pipelines: set[str] = set()
        self._transcripts = TranscriptSaver(workers)
        self.runner = RunnerMonitor(self.ledger, self._woken.add)
        poller.on_update.append(self._woken.add)

    def show(self, subject: str | None) -> None:
        if subject != self.on_screen:
            self.on_screen, self._worktree_read_at = subject, 0

    def scan_files(self) -> None:
        """Look for signals: on each of the watcher's events, and each second for what it misses."""
        batch = self.ledger.batch
        for subject in self.adapters.signals.signalled():
            work = batch.get(subject)
            if isinstance(work, Assignment) and (completion.listens(work) or work.session.signal_seen):
                self.workers.once(WorkerKey(WorkerKind.SIGNAL, subject), DEADLINE, partial(self.take_signal, subject))
        pipelines = self.adapters.signals.pipelines()
        self._woken.update(batch.issues.keys() & (pipelines ^ self._pipelines))
        self._pipelines = pipelines

    async def take_signal(self, subject: str) -> None:
        """Read, record and clear a signal. It has its own worker, in case the agent's observation hangs."""
        while True:
            run = self.ledger.batch.assignment(subject).run
            signal = await self.adapters.signals.read(subject)
            if signal is None:
                return
            self._apply(subject, run, Observation(signal=signal), only_signal=True)
            work = self.ledger.batch.assignment(subject)
            if work.session.signal_seen != signal.stamp and (work.phase or not work.is_final):
                return
            await self.ledger.saver.saved()
            await self.adapters.signals.clear(subject, only=signal.stamp)

    def _apply(self, subject: str, run: Run | None, seen: Observation, *, only_signal: bool = False) -> None:
        booted_at = self.adapters.booted_at() if seen.pane is None and not only_signal else None

        if seen.signal and subject in self.ledger.batch.reviews:
            seen = seen.but(signal=seen.signal.but(account=redact(self.adapters.summaries.written(subject))))

        def rule(tx: Transaction) -> None:
            work = tx.batch.assignment(subject)
            is_same_launch = (work.run and work.run.token) == (run and run.token)
            is_old = only_signal and seen.signal and seen.signal.stamp == work.session.signal_seen
            if is_same_launch and not is_old and not interruptions.recover(tx, work, seen, booted_at):
                supervision.observe(tx, work, seen)

        self.ledger.apply(rule)

    async def run(self) -> None:
        while True:
            await self.tick()
            await next_beat(TICK)

    async def tick(self) -> None:
        # Only launches that were recorded before the listing began can be judged by it.
        running = [(work, run) for work in self.ledger.batch.assignments if (run := work.run)]
        launches = {(work.id, run.token) for work, run in running}
        self._captured_at = {key: at for key, at in self._captured_at.items() if key in launches}
        self._panes = {key: pane for key, pane in self._panes.items() if key in launches}
        if running:
            await self._read_panes(running)
        else:
            self.ledger.health.trouble("tmux", None)
        self.ticks += 1

    def _is_stale(self, work: Assignment, run: Run) -> bool:
        return self._captured_at.get((work.id, run.token), -math.inf) < self._round_began

    async def _read_panes(self, running: Running) -> None:
        now, clock = self.ledger.follow_clock(), asyncio.get_running_loop().time()
        if clock - self._round_began >= min(CAPTURE_EVERY, self.ledger.config.stall.after / 3) - TICK / 2:
            self._round_began = clock
        due = [
            (work.id, run.token)
            for work, run in running
            if work.id == self.on_screen or self._is_stale(work, run) or self._is_pressing(work, run, now)
        ]
        due.sort(key=lambda key: (key[0] != self.on_screen, self._captured_at.get(key, 0)))
        # A missing pane would abort the captures after it.
        capture = [key[0] for key in due if self._panes.get(key, True) is not None]
        listing: Listing | Unknown
        runs = {work.id: run for work, run in running}
        try:
            listing = await self.adapters.terminal.observe(runs, capture, self.on_screen)
        except UnavailableError as error:
            listing = Unknown(str(error))
        self.ledger.health.trouble("tmux", listing.reason if isinstance(listing, Unknown) else None)
        self._fan_out(running, {subject for subject, _ in due}, listing, clock)
        if isinstance(listing, Listing):
            self._transcripts.tick({subject: runs[subject] for subject in listing.panes}, clock)

    def _fan_out(self, running: Running, due: set[str], listing: Listing | Unknown, clock: float) -> None:
        now = self.ledger.now()
        for work, run in running:
            subject, key = work.id, (work.id, run.token)
            pane = listing if isinstance(listing, Unknown) else listing.panes.get(subject)
            screen = listing.screens.get(subject) if isinstance(listing, Listing) else None
            if screen is not None and screen != self.screens.get(subject):
                self.screens[subject] = screen
                self._transcripts.changed(subject)
                if subject == self.on_screen:
                    self.ledger.on_change()
            if self._is_stale(work, run) and subject in due and (screen is not None or not isinstance(pane, Pane)):
                self._captured_at[key] = clock
                self._woken.add(subject)
            has_changed = pane != (before := self._panes.get(key)) and _gist(pane) != _gist(before)
            if has_changed or (subject in due and self._is_pressing(work, run, now)):
                self._woken.add(subject)
            self._panes[key] = pane
            observe = partial(
                self._observe, subject, run, pane, 0 if isinstance(listing, Unknown) else listing.server_since
            )
            if (
                subject in self._woken
                and work.is_watched
                and self.workers.once(WorkerKey(WorkerKind.MONITOR, subject), DEADLINE, observe)
            ):
                self._woken.discard(subject)

    def _is_pressing(self, work: Assignment, run: Run, now: float) -> bool:
        """Whether a deadline has passed, so that it should be observed at once."""
        if work.alert:
            return seconds_left(work.alert, self.ledger.config, now) == 0
        is_due = stall.is_due(run, self.ledger.config.stall, now) and run.quiet.stopped_at is None
        return run.blind_since is None and work.is_watched and (is_due or bool(run.doubt))

    async def _observe(self, subject: str, run: Run, pane: Pane | Unknown | None, server_since: float | None) -> None:
        adapters, work = self.adapters, self.ledger.batch.assignment(subject)
        if pane is None and server_since is None and run.tagged and await adapters.runner.is_running(run.token):
            pane = Unknown("tmux's socket is gone, but the agent still runs")
        code = await adapters.runner.exit_code(run.token) if run.tagged else None
        has_exited = code is not None or pane is None or (isinstance(pane, Pane) and pane.dead)
        is_doubted = code is None and (has_exited or stall.is_due(run, self.ledger.config.stall, self.ledger.now()))
        placement = await self.runner.placement(run.token, afresh=is_doubted and not work.alert)
        if placement.lost and isinstance(pane, Pane):  # srun can hang on a node that is gone.
            pane, has_exited = pane.but(dead=True), True
        if has_exited and isinstance(pane, Pane) and run.state is not AgentState.EXITED:
            self.screens[subject] = await adapters.terminal.scrollback(run, 50)
        screen = self.screens.get(subject, "")
        screen = plain(screen) if "\x1b" in screen else screen
        status = AgentStatus()
        if isinstance(pane, Pane) or code == 0:  # Status 0 may hide an error, even if the pane is gone.
            agent, title = agent_of(self.ledger.batch, self.ledger.config, work), getattr(pane, "title", "")
            status = await adapters.agents.read(agent, run.token, screen, title, self.ledger.now(), run.silent.since)
        seen = Observation(None, await adapters.signals.pipeline(subject), pane, server_since, code, screen, status)
        if has_exited and run.state is not AgentState.EXITED and work.checkout.start:
            with contextlib.suppress(UnavailableError, RefusedError):  # It is for the alert. No verdict rests on it.
                seen = seen.but(worktree=await adapters.worktrees.state(work))
        seen = seen.but(placement=placement)
        if placement.unknown and is_doubted and (has_exited or status.state is not AgentState.ASKING):
            seen = seen.but(pane=Unknown(placement.unknown))
        try:
            worktree = seen.worktree if has_exited else await self._read_worktree(work, run)
        except (UnavailableError, RefusedError) as error:
            await self._conclude(subject, run, seen.but(worktree=Unknown(str(error))))
            raise
        await self._conclude(subject, run, seen.but(worktree=worktree))

    async def _conclude(self, subject: str, run: Run, seen: Observation) -> None:
        # GitHub cannot change the status of a completed issue, so a fix round or a review needs no update.
        if self.adapters.source.reports_on_issues and not self.ledger.batch.assignment(subject).is_final:
            update, update_at = self.poller.updates.get(subject, (NOT_YET, 0))
            seen = seen.but(update=update, update_at=update_at)
        # Read last: an agent that signals and then exits must not be taken for a crash.
        self._apply(subject, run, seen.but(signal=await self.adapters.signals.read(subject)))

    async def _read_worktree(self, work: Assignment, run: Run) -> WorktreeState | None:
        clock, last = asyncio.get_running_loop().time(), self._worktree_read_at
        is_shown = work.id == self.on_screen and (not last or clock - last >= WORKTREE_EVERY)
        now = self.ledger.now()
        is_needed = stall.is_due(run, self.ledger.config.stall, now) or supervision.may_nudge(work, now)
        if not work.checkout.start or not (is_shown or is_needed):
            return None
        if is_shown:
            self._worktree_read_at = clock
        return await self.adapters.worktrees.state(work)


def _gist(pane: Pane | Unknown | None) -> object:
    """What of a pane is worth waking for. Its title is left out, since agents animate that."""
    return pane.but(title="") if isinstance(pane, Pane) else type(pane)
