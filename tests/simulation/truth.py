"""What really goes on in a simulated night, whatever the engine believes."""

import asyncio
import itertools
from collections import Counter
from dataclasses import dataclass

from paneward.core.model.errors import UnavailableError
from paneward.core.model.observation import AgentState, AgentStatus, Signal
from tests.simulation.repository import Change, Repository, breakages, hollows

WORKING = AgentStatus(AgentState.WORKING)
CONDUCT = {
    "good": 12,
    "early": 3,
    "late": 3,
    "fail": 1,
    "crash": 2,
    "hang": 2,
    "ask": 1,
    "idle": 1,
    "limit": 1,
    "empty": 0.5,
}
CLAIMS = ("good", "early", "late")


@dataclass
class Agent:
    issue: str
    token: str
    pane: str
    active_at: float
    alive: bool = True
    has_pane: bool = True
    finished: bool = False
    exit_code: int | None = None
    reading: AgentStatus = WORKING


class Truth:
    def __init__(self, rng, fault_rate):
        self.rng = rng
        self.fault_rate = fault_rate
        self.loop = asyncio.get_running_loop()
        self.offset = 1_800_000_000.0
        self.agents = []
        self.claims = set()
        self.signals = {}
        self.edits = {}
        self.repo = Repository()
        self.results = {}
        self.verdicts = {}
        self.tally = Counter()
        self.cost = Counter()
        self.told = Counter()
        """Each issue's cost, and as much of it as this engine has read."""
        self.gave_up = set()
        self.closed = set()
        self.pulls = {}
        self.down_until = {}
        self.saved = None
        self.checkouts = set()
        self.approved = set()
        """The changes that a person had before them when they approved."""
        self.on_landing = lambda commit: None
        self.on_start = lambda agent: None
        self.on_signal = lambda: None
        self.serial = itertools.count(1)
        self.violations = []

    def now(self):
        return self.loop.time() + self.offset

    def expect(self, holds, what):
        """Collected, not raised: the engine would contain an exception."""
        if not holds:
            self.violations.append(f"{self.loop.time():.0f} s: {what}")

    def is_down(self, part):
        return self.down_until.get(part, 0) > self.loop.time()

    async def call(self, part):
        """Every adapter call passes here: it takes time, and may fail or hang."""
        await asyncio.sleep(self.rng.uniform(0, 0.05))
        if self.is_down(part):
            raise UnavailableError(f"{part} is down")
        if self.rng.random() < self.fault_rate:
            if self.rng.random() < 0.2:
                await asyncio.sleep(self.rng.choice([5, 40]))
            raise self.rng.choice([UnavailableError(f"{part} did not answer"), RuntimeError(f"a bug in {part}")])

    def start(self, issue, token):
        """What the wrapper does in a new window."""
        if token in self.claims:
            return None
        self.claims.add(token)
        agent = Agent(issue, token, f"%{next(self.serial)}", self.loop.time())
        self.on_start(agent)
        self.agents.append(agent)
        self.cost[issue] += 1
        (conduct,) = self.rng.choices(list(CONDUCT), list(CONDUCT.values()))
        if issue in self.saved.reviews:
            conduct = "reviews" if conduct in (*CLAIMS, "fail") else conduct
        elif self.saved.issues[issue].is_final and self.rng.random() < 0.4:
            conduct = "resolves"
        self._go_on(
            agent, conduct, 0 if conduct == "resolves" or issue in self.saved.reviews else self.rng.randrange(4)
        )
        return agent

    def _go_on(self, agent, conduct, edits_left):
        def step():
            if agent.alive and edits_left:
                self.edit(agent.issue, "edit")
                agent.active_at = self.loop.time()
                self._go_on(agent, conduct, edits_left - 1)
            elif agent.alive:
                self._finish(agent, conduct)

        self.loop.call_later(self.rng.choice([0.001, 2, 6]), step)

    def _finish(self, agent, conduct):
        if conduct in CLAIMS:
            self._work(agent, conduct)
        if conduct in (*CLAIMS, "resolves", "reviews", "fail", "empty"):
            if conduct in ("fail", "empty"):
                self.gave_up.add(agent.issue)
            text = {"fail": "cannot", "empty": ""}.get(conduct, " OK\n")
            if conduct == "reviews" and any(change.kind == "half" for change in hollows(self.repo.files[agent.issue])):
                text = "half of it is missing"
            self.signals[agent.issue] = Signal(text, str(next(self.serial)))
            agent.finished = True
            self.on_signal()
        if conduct == "crash" or (agent.finished and conduct != "late" and self.rng.random() < 0.5):
            agent.alive, agent.exit_code = False, int(conduct == "crash")
        agent.reading = {
            "ask": AgentStatus(AgentState.ASKING, self.rng.choice(["Trust?", "Proceed?", "Which?"])),
            "idle": AgentStatus(AgentState.IDLE),
            "limit": AgentStatus(AgentState.LIMITED, "limit", self.rng.choice([None, self.now() + 25])),
        }.get(conduct, agent.reading)

    def edit(self, issue, kind, number=None):
        self.edits[issue] = (next(self.serial), self.now())
        change = Change(kind, number or next(self.serial))
        if change not in self.repo.files[issue]:
            self.repo.files[issue] |= {change}
            self.repo.authors.setdefault(change, set()).add(issue)

    def _work(self, agent, conduct):
        def edit_after_signal():
            if agent.alive:
                self.tally["edits after a signal"] += 1
                self.edit(agent.issue, self.rng.choice(["edit", "bug"]))
                if self.rng.random() < 0.5:
                    self.repo.commit_worktree(agent.issue)

        for number in breakages(self.repo.files[agent.issue], is_fresh=self.rng.random() < 0.5):
            self.edit(agent.issue, "fix", number)
        for number in breakages(self.repo.files[agent.issue], is_fresh=False, command="lint"):
            self.edit(agent.issue, "fix", number)
        kinds = ["edit", "edit", "left", "right", "left", "right", "hidden", "cheat", "sloppy", "mask", "half"]
        for change in sorted(hollows(self.repo.files[agent.issue])):
            if change.kind == "half" and self.rng.random() < 0.6:
                self.edit(agent.issue, "fix", change.number)
        kind = "bug" if conduct == "early" else self.rng.choice(kinds)
        number = -1 if kind in ("left", "right") else next(self.serial)
        self.edit(agent.issue, kind, number)
        if kind == "mask":
            self.edit(agent.issue, "bug", number)
        if conduct == "good" and kind in ("left", "right") and breakages(self.repo.files[agent.issue], is_fresh=False):
            self.edit(agent.issue, "fix", -1)
        if conduct == "late":
            self.loop.call_later(self.rng.uniform(0, 6), edit_after_signal)

    def living(self, issue=None):
        return [agent for agent in self.agents if agent.alive and issue in (None, agent.issue)]

    def by_token(self, token):
        return next((agent for agent in self.agents if agent.token == token), None)
