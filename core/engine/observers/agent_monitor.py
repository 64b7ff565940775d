"""The shared read of tmux, fanned out to one check for each running agent."""

import asyncio
from functools import partial

from paneward.core.adapters.tmux import MOST_CAPTURES, Listing
from paneward.core.engine.observers.poller import NOT_YET, Poller
from paneward.core.engine.workers import Workers
from paneward.core.model.errors import RefusedError, UnavailableError
from paneward.core.model.issue import Issue, Run
from paneward.core.model.observation import AgentState, AgentStatus, Observation, Pane, WorktreeState
from paneward.core.model.record import Unknown
from paneward.core.model.text import plain
from paneward.core.rules.lifecycle import completion, stall, supervision
from paneward.core.rules.lifecycle.limits import agent_of
from paneward.core.rules.transaction import Transaction
from paneward.core.views.overview import seconds_left

TICK = 1.0
CAPTURE_EVERY = 5.0
LOOK_EVERY = 15.0
"""At the worktree of the issue on screen."""
DEADLINE = 15.0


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
        self._panes: dict[str, Pane | Unknown | None] = {}
        self._captured_at: dict[str, float] = {}
        self._looked_at = 0.0
        self._pipelines: set[str] = set()
        poller.on_news = self._woken.add

    def show(self, issue_id: str | None) -> None:
        if issue_id != self.on_screen:
            self.on_screen, self._looked_at = issue_id, 0

    def scan_files(self) -> None:
        """On each of the watcher's events, and each second for what it misses."""
        issues = self.ledger.batch.issues
        for issue_id in self.adapters.signals.signalled():
            issue = issues.get(issue_id)
            if issue and (completion.listens(issue) or issue.signal_seen):
                self.workers.once(issue_id, "reading the signal", DEADLINE, partial(self.take_signal, issue_id))
        pipelines = self.adapters.signals.pipelines()
        self._woken.update(issues.keys() & (pipelines ^ self._pipelines))
        self._pipelines = pipelines

    async def take_signal(self, issue_id: str) -> None:
        """A worker of its own, so that a signal is seen even while the issue's check hangs."""
        while True:
            run = self.ledger.batch.issues[issue_id].run
            signal = await self.adapters.signals.read(issue_id)
            if signal is None:
                return
            self._observe(issue_id, run, Observation(signal=signal), only_signal=True)
            issue = self.ledger.batch.issues[issue_id]
            if issue.signal_seen != signal.stamp and (issue.phase or not issue.is_final):
                return
            await self.ledger.saved()
            await self.adapters.signals.clear(issue_id, only=signal.stamp)

    def _observe(self, issue_id: str, run: Run | None, seen: Observation, *, only_signal: bool = False) -> None:
        def rule(tx: Transaction) -> None:
            issue = tx.batch.issues[issue_id]
            is_same_launch = (issue.run and issue.run.token) == (run and run.token)
            if is_same_launch and not (only_signal and seen.signal and seen.signal.stamp == issue.signal_seen):
                supervision.observe(tx, issue, seen)

        self.ledger.apply(rule)

    async def run(self) -> None:
        while True:
            await self.tick()
            await asyncio.sleep(TICK)

    async def tick(self) -> None:
        # Only launches that were recorded before the listing began can be judged by it.
        running = [(issue, issue.run) for issue in self.ledger.batch.issues.values() if issue.run]
        tokens = {issue.id + run.token for issue, run in running}
        self._captured_at = {key: at for key, at in self._captured_at.items() if key in tokens}
        self._panes = {key: pane for key, pane in self._panes.items() if key in tokens}
        if running:
            await self._read_panes(running)
        else:
            self.ledger.trouble("tmux", None)
        self.ticks += 1

    async def _read_panes(self, running: list[tuple[Issue, Run]]) -> None:
        now, clock = self.ledger.now(), asyncio.get_running_loop().time()
        every = min(CAPTURE_EVERY, self.ledger.config.stall.after / 3)
        due = [
            (issue, run)
            for issue, run in running
            if issue.id == self.on_screen
            or clock - self._captured_at.get(issue.id + run.token, -every) >= every - TICK / 2
            or self._is_pressing(issue, run, now)
        ]
        due.sort(
            key=lambda entry: (entry[0].id != self.on_screen, self._captured_at.get(entry[0].id + entry[1].token, 0))
        )
        # A missing pane would abort the captures after it.
        there = [run.pane for issue, run in due if run.pane and self._panes.get(issue.id + run.token, True) is not None]
        coloured = next((run.pane for issue, run in due if issue.id == self.on_screen), None)
        listing: Listing | Unknown
        try:
            listing = await self.adapters.tmux.observe(there[:MOST_CAPTURES], coloured)
        except UnavailableError as error:
            listing = Unknown(str(error))
        self.ledger.trouble("tmux", listing.reason if isinstance(listing, Unknown) else None)
        self._fan_out(running, {issue.id for issue, _ in due}, listing, clock, every)

    def _fan_out(
        self, running: list[tuple[Issue, Run]], due: set[str], listing: Listing | Unknown, clock: float, every: float
    ) -> None:
        by_tag = (
            {}
            if isinstance(listing, Unknown)
            else {p.tag or p.id: p for p in sorted(listing.panes, key=lambda p: not p.dead)}
        )
        now = self.ledger.now()
        for issue, run in running:
            key = issue.id + run.token
            pane = listing if isinstance(listing, Unknown) else by_tag.get(run.token or run.pane or "")
            screen = listing.screens.get(pane.id) if isinstance(listing, Listing) and isinstance(pane, Pane) else None
            if screen is not None and screen != self.screens.get(issue.id):
                self.screens[issue.id] = screen
                if issue.id == self.on_screen:
                    self.ledger.on_change()
            is_stale = clock - self._captured_at.get(key, -every) >= every - TICK / 2
            if is_stale and issue.id in due and (screen is not None or not isinstance(pane, Pane)):
                self._captured_at[key] = clock
                self._woken.add(issue.id)
            if _gist(pane) != _gist(self._panes.get(key)) or (issue.id in due and self._is_pressing(issue, run, now)):
                self._woken.add(issue.id)
            self._panes[key] = pane
            has_server = isinstance(listing, Unknown) or listing.has_server
            check = partial(self._check, issue.id, run, pane, has_server)
            if issue.id in self._woken and issue.is_watched and self.workers.once(issue.id, "check", DEADLINE, check):
                self._woken.discard(issue.id)

    def _is_pressing(self, issue: Issue, run: Run, now: float) -> bool:
        """A deadline has passed, so its check should not wait for its turn."""
        if issue.alert:
            return seconds_left(issue.alert, self.ledger.config, now) == 0
        is_due = stall.is_due(run, self.ledger.config.stall, now) and run.quiet.stopped_at is None
        return run.blind_since is None and issue.is_watched and (is_due or bool(run.doubt))

    async def _check(self, issue_id: str, run: Run, pane: Pane | Unknown | None, has_server: bool) -> None:
        adapters, issue = self.adapters, self.ledger.batch.issues[issue_id]
        if pane is None and not has_server and run.tagged and await adapters.launches.is_running(run.token):
            pane = Unknown("tmux's socket is gone, but the agent still runs")
        code = await adapters.launches.exit_code(run.token) if run.tagged else None
        has_exited = code is not None or pane is None or (isinstance(pane, Pane) and pane.dead)
        if has_exited and isinstance(pane, Pane) and run.state is not AgentState.EXITED:
            self.screens[issue_id] = await adapters.tmux.scrollback(pane.id, 50)
        screen = self.screens.get(issue_id, "")
        screen = plain(screen) if "\x1b" in screen else screen
        reading = AgentStatus()
        if isinstance(pane, Pane):
            agent = agent_of(self.ledger.batch, self.ledger.config, issue)
            reading = await adapters.launches.read(
                agent, run.token, screen, pane.title, self.ledger.now(), run.silent.since
            )
        seen = Observation(None, await adapters.signals.pipeline(issue_id), pane, code, screen, reading)
        try:
            look = None if has_exited else await self._look(issue, run)
        except (UnavailableError, RefusedError) as error:
            await self._conclude(issue_id, run, seen.but(look=Unknown(str(error))))
            raise
        await self._conclude(issue_id, run, seen.but(look=look))

    async def _conclude(self, issue_id: str, run: Run, seen: Observation) -> None:
        # GitHub cannot change the status of a completed issue, so a fix round or a review needs no news of it.
        if self.ledger.batch.uses_github and not self.ledger.batch.issues[issue_id].is_final:
            news, news_at = self.poller.news.get(issue_id, (NOT_YET, 0))
            seen = seen.but(news=news, news_at=news_at)
        # Read last: an agent that signals and then exits must not be taken for a crash.
        self._observe(issue_id, run, seen.but(signal=await self.adapters.signals.read(issue_id)))

    async def _look(self, issue: Issue, run: Run) -> WorktreeState | None:
        clock = asyncio.get_running_loop().time()
        is_shown = issue.id == self.on_screen and (not self._looked_at or clock - self._looked_at >= LOOK_EVERY)
        if not issue.start or not (is_shown or stall.is_due(run, self.ledger.config.stall, self.ledger.now())):
            return None
        if is_shown:
            self._looked_at = clock
        return await self.adapters.worktrees.look(issue)


def _gist(pane: Pane | Unknown | None) -> object:
    """Its title is left out, since agents animate that."""
    return (pane.id, pane.dead, pane.attended) if isinstance(pane, Pane) else type(pane)
