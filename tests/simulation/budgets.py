"""The limits of a simulated night, and the promises about them. Each start of an agent costs a dollar."""

import math
from collections import Counter

from paneward.core.config import BudgetConfig, Duration
from paneward.core.model.activity import Phase
from paneward.core.model.alert import AlertKind
from paneward.core.model.day import DAY, STEP
from paneward.core.model.issue import Status
from paneward.core.model.observation import AgentState


class Budgets:
    def __init__(self, truth):
        rng = truth.rng
        self.truth = truth
        self.kind = rng.choice([None] * 5 + ["day", "issue", "batch", "time", "until"])
        self.limits = {
            "issue": BudgetConfig(issue=2),
            "batch": BudgetConfig(batch=3),
            "day": BudgetConfig(day=3),
            "time": BudgetConfig(time=Duration(7)),
        }.get(self.kind, BudgetConfig())
        self.until = truth.now() + rng.choice([5, 20]) if self.kind == "until" else None
        self.working_since = {}
        self.runs = {}
        self.known = Counter()
        self.before_today = 0
        self.used_up_at = None

    def lift(self):
        self.limits = BudgetConfig()

    def engine_started(self):
        self.truth.told.clear()
        self.working_since.clear()
        self.used_up_at = None

    def check_start(self, agent):
        told = self.truth.told[agent.issue]
        self.truth.expect(told < (self.limits.issue or math.inf), f"{agent.issue} started over its budget")

    def check_change(self, old, new):
        truth = self.truth
        if new.status is Status.DISPATCHED and old.status is not Status.DISPATCHED:
            truth.expect(truth.told.total() < (self.limits.batch or math.inf), "dispatched over the batch's budget")
            truth.expect(truth.now() < (self.until or math.inf), "dispatched after --until")
        if new.phase is Phase.WORKING and not new.alert:
            self.runs[new.id] = new.run
            self.working_since.setdefault(new.id, truth.loop.time())
        else:
            self.working_since.pop(new.id, None)

    def check_day(self):
        """Soon after the day's budget is used up no agent works. Then a day goes by."""
        truth, now = self.truth, self.truth.loop.time()
        self.known |= truth.told
        if self.known.total() - self.before_today < (self.limits.day or math.inf) and not truth.saved.day.reached:
            self.used_up_at = None
            return
        self.used_up_at = self.used_up_at or now
        if now - self.used_up_at > 15:
            for name in self.working_since:
                run = self.runs[name]
                truth.expect(run.state in (AgentState.ASKING, AgentState.EXITED), f"{name} outran the day's budget")
            truth.tally["days used up"] += 1
            truth.offset += DAY + STEP
            self.before_today, self.used_up_at = self.known.total(), None

    def check_time(self):
        self.check_day()
        for name, since in self.working_since.items():
            self.truth.expect(self.truth.loop.time() - since < self.limits.time + 3, f"{name} outran its time")

    def check_end(self, batch, config):
        truth = self.truth
        truth.tally["held"] += bool(batch.held)
        is_lifted = config.budget == BudgetConfig()
        truth.expect(not (is_lifted and batch.held and not self.until), "held although its limit was raised")
        for issue in batch.issues.values():
            is_stopped = issue.alert and issue.alert.kind is AlertKind.BUDGET and not issue.alert.dismissed
            truth.expect(not (is_stopped and is_lifted), f"{issue.id} is parked although its limit was raised")
