"""What a phone is told of long waits that raise no alert."""

from paneward.core.model.assignment import Lack, Wait
from paneward.core.model.memory import Disk
from paneward.core.model.observation import AgentState, AgentStatus
from paneward.core.model.phone import Pairing, Sent
from paneward.core.model.usage import Usage, UsageReport
from paneward.core.parsing.config_file import parse_config
from paneward.core.rules import holds, phone
from paneward.core.rules.lifecycle import budget, limits, transitions
from paneward.core.rules.scheduling import schedule
from paneward.core.rules.transaction import Transaction
from tests.rules.scene import Scene

CHANNEL = phone.channel_of(Pairing("http://127.0.0.1:1", "topic", "key"), "/home/pat/shop", "main")
HOUR = 3600


class Night(Scene):
    def __init__(self, *args, **options):
        super().__init__(*args, **options)
        self.sent, self.since = Sent(), {}

    def told(self, after=0, silent=(), is_unsaved=False):
        self.now += after
        found = [
            *holds.with_known_end(self.batch, self.config, self.now),
            *holds.with_no_known_end(self.batch, silent, is_unsaved=is_unsaved),
        ]
        self.since, texts = {hold: self.since.get(hold, self.now) for hold in found}, []
        while due := next(phone.long_holds(CHANNEL, self.since, self.sent, self.now), None):
            texts.append(due[0].text)
            self.sent = due[1]
        return texts

    def spend(self, total):
        report = UsageReport("s", Usage(cost_usd=total))
        self.apply(lambda tx: budget.record(tx, tx.batch.issues["1"], "claude", report))

    def limit(self, seconds):
        status = AgentStatus(AgentState.LIMITED, "the agent's words", resets_at=self.now + seconds)
        self.apply(lambda tx: limits.hit(tx, tx.batch.issues["1"], status))


def test_the_days_budget_is_told_once_and_again_only_if_a_raised_one_is_reached():
    night = Night("[budget]\nday = 2")
    night.spend(5)
    (text,) = night.told()
    assert "budget.day is used up" in text and "(in 24 hours)" in text
    assert not any(night.told(HOUR) for _ in range(20))
    night.config = parse_config("[budget]\nday = 8")
    night.apply(budget.enforce)
    assert night.told() == []
    night.spend(9)
    assert len(night.told()) == 1


def test_a_usage_limit_is_told_if_it_is_long_and_no_other_agent_takes_over():
    short, long, covered = Night(), Night(), Night('[agent]\nfallback = ["codex"]')
    short.limit(HOUR - 1), long.limit(72 * HOUR), covered.limit(72 * HOUR)
    (text,) = long.told()
    assert "claude has reached a usage limit" in text and "(in 3 days)" in text and "words" not in text
    assert short.told() == covered.told() == long.told(48 * HOUR) == []


def test_a_limit_that_returns_every_two_hours_takes_six_messages_a_day():
    night, messages = Night(), 0
    for _ in range(12):
        night.limit(2 * HOUR)
        messages += len(night.told() + night.told(2 * HOUR))
        night.apply(limits.lift)
    assert messages == 6


def test_an_outage_is_told_once_it_has_lasted_and_then_twice_a_day():
    night = Night()
    assert night.told(silent=["GitHub"]) == night.told(1700) == night.told(200, silent=["GitHub"]) == []
    counts = [len(night.told(HOUR, silent=["GitHub"])) for _ in range(24)]
    assert counts[0] == 1 and sum(counts) == 2


def test_a_state_that_cannot_be_saved_is_told_after_a_minute():
    night = Night()
    assert night.told(is_unsaved=True) == [] and "disk may be full" in night.told(60, is_unsaved=True)[0]


def test_a_wait_for_a_node_is_told_only_while_nothing_runs():
    night = Night(graph={"1": "", "2": ""})
    for name, count in (("1", 0), ("2", 1)):
        waiting = night.batch.issues[name].but(waits_for=Wait(Lack.PLACE, "a node"))
        night.batch = night.batch.but(issues=night.batch.issues | {name: waiting})
        assert len(night.told() + night.told(HOUR)) == count


def test_a_full_disk_that_stops_the_batch_is_named_in_the_results_and_not_again():
    night = Night(graph={"1": "", "2": ""}, parallel=1)
    tx = Transaction(night.batch, night.config, night.now)
    tx.put(transitions.fail(tx, tx.batch.issues["1"], "no").with_session(terminations=()))
    schedule.advance(tx, space=Disk(free=0, need=1000))
    night.batch = tx.batch
    ((results, night.sent),) = phone.results(CHANNEL, night.batch, night.config, [], night.sent, night.now)
    assert results.text.endswith("there is no room on the disk") and night.told() + night.told(HOUR) == []
