"""`budget.day`, and totals that leave something out."""

import pytest

from paneward.core.model.alert import AlertKind
from paneward.core.model.batch import StartHold
from paneward.core.model.commands import Reply, Retry
from paneward.core.model.day import DAY, STEP, Day
from paneward.core.model.observation import AgentState, AgentStatus
from paneward.core.model.usage import Usage, UsageReport
from paneward.core.parsing.config_file import parse_config
from paneward.core.rules.lifecycle import alerts, budget, prompts, transitions
from paneward.core.rules.scheduling import schedule
from paneward.core.rules.scheduling.carry_over import successor
from paneward.core.views import usage
from paneward.core.views.needs import needs, without_engine
from tests.rules.scene import Scene

HOUR = 3600


class Night(Scene):
    def __init__(self, config="[budget]\nday = 10"):
        super().__init__(config, {"1": "", "2": "", "3": ""}, parallel=2)

    def spend(self, name, total, **figures):
        report = UsageReport("s", Usage(cost_usd=total, **figures))
        self.apply(lambda tx: budget.record(tx, tx.batch.issues[name], "claude", report))

    def wait(self, seconds=0):
        self.now += seconds
        self.apply(budget.enforce)
        return [self.state(name) for name in self.batch.issues]


RUNNING, PARKED = ["working", "working", "pending"], ["queued", "queued", "pending"]


def test_running_agents_are_parked_at_the_limit_and_resumed_when_a_tenth_is_free():
    night = Night()
    night.spend("1", 0.5), night.wait(HOUR), night.spend("1", 4), night.wait(HOUR), night.spend("2", 5.9)
    assert night.wait() == RUNNING
    night.spend("2", 6)
    assert night.wait() == PARKED
    assert {str(issue.waits_for) for issue in night.batch.tasks} == {"room in budget.day"}
    assert schedule.can_move(night.batch, night.config) and without_engine(night.batch)
    assert "budget.day, $10.00, is used up; agents are parked until" in needs(night.batch, night.config)[0].what
    assert night.wait(22 * HOUR + STEP) == PARKED and night.batch.day.spent == 9.5
    assert night.wait(HOUR) == RUNNING
    assert night.last_launch.resumes and night.last_launch.message == prompts.AFTER_DAY
    assert not any(issue.waits_for for issue in night.batch.tasks) and not needs(night.batch, night.config)


@pytest.mark.parametrize(("setting", "states"), [("day = 10.5", RUNNING), ("", RUNNING), ("day = 9", PARKED)])
def test_a_changed_limit_is_judged_afresh(setting, states):
    night = Night()
    night.spend("1", 10)
    night.config = parse_config(f"[budget]\n{setting}")
    assert night.wait() == states


def test_what_was_spent_before_the_limit_was_set_counts():
    night = Night("")
    night.spend("1", 10)
    night.config = parse_config("[budget]\nday = 10")
    assert night.wait() == PARKED
    assert successor(night.batch, night.now).day.spent == 10


def test_no_command_starts_an_agent_while_it_is_used_up():
    night = Night()
    night.spend("1", 10)
    assert "waits for room in budget.day" in night.ask(Reply(subject="1", text="use tabs")).text
    assert night.ask(Retry(subject="1")).ok and night.state("1") == "queued x2"


@pytest.mark.parametrize(
    ("before", "state", "has_agent"),
    [
        (lambda tx, issue: transitions.verify(tx, issue), "verifying", False),
        (lambda tx, issue: alerts.raise_alert(tx, issue, AlertKind.STALL, "quiet"), "queued", False),
        (lambda tx, issue: alerts.raise_alert(tx, issue, AlertKind.VERIFICATION, "red"), "parked verification!", False),
    ],
)
def test_checks_go_on_and_an_alert_that_needs_an_answer_stays(before, state, has_agent):
    night = Night()
    night.apply(lambda tx: before(tx, tx.batch.issues["1"])), night.spend("2", 10)
    assert (night.state("1"), bool(night.batch.issues["1"].run)) == (state, has_agent)


def test_an_agent_that_asks_keeps_its_pane_until_it_is_answered():
    night = Night()
    night.see(agent=AgentStatus(AgentState.ASKING, "Allow?")), night.spend("2", 10)
    assert night.state("1") == "working question!"
    assert night.see(agent=AgentStatus(AgentState.WORKING)) == "queued"


def test_agents_are_parked_also_while_another_hold_lets_them_finish():
    night = Night("[budget]\nday = 10\nbatch = 5")
    night.spend("1", 5)
    assert night.wait() == RUNNING
    night.spend("1", 10)
    assert night.wait() == PARKED and night.batch.held is StartHold.BUDGET
    assert not schedule.can_move(night.batch, night.config)


def test_a_day_holds_few_charges_and_none_expires_early():
    day = Day()
    for minute in range(3000):
        day = day.charged(Usage(cost_usd=1), minute * 60)
    assert len(day.charges) <= DAY // STEP + 1 and 1440 <= day.spent <= 1445
    assert day.charged(Usage(cost_usd=1), 0).charges[-1].expires_at == day.charges[-1].expires_at


PRICED, UNPRICED = Usage(output_tokens=5, cost_usd=2), Usage(output_tokens=5)


@pytest.mark.parametrize(
    ("total", "words"),
    [
        (PRICED + PRICED + Usage() + Usage(output_tokens=0), "$4.00"),
        (UNPRICED + UNPRICED, "unknown"),
        (PRICED + UNPRICED, "at least $2.00"),
        (UNPRICED + PRICED + PRICED, "at least $4.00"),
        (Usage(is_partial=True) + Usage() + PRICED, "at least $2.00"),
        (Usage(is_partial=True) + UNPRICED + PRICED, "at least $2.00"),
        ((PRICED + UNPRICED) - PRICED, "at least $0.00"),
        ((PRICED + UNPRICED) - (PRICED + UNPRICED), "$0.00"),
    ],
)
def test_a_sum_that_leaves_something_out_says_so(total, words):
    assert usage.cost(total) == words


def test_a_total_says_at_least_until_each_agent_has_told_its_cost():
    night = Night()

    def totals():
        return usage.against(night.batch.usage, 20), usage.of_day(night.batch, night.config, night.now)

    night.spend("1", 1)
    assert totals() == ("at least $1.00/$20.00", "at least $1.00 of $10.00")
    night.spend("2", 2)
    assert totals() == ("~$3.00/$20.00", "$3.00 of $10.00")


def test_a_day_with_no_known_cost_says_what_that_means():
    night = Night()
    night.spend("1", None, output_tokens=5)
    assert usage.of_day(night.batch, night.config, night.now).startswith("no cost is known, so nothing counts")
