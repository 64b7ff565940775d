import pytest

from paneward.core.model.alert import AlertKind
from paneward.core.model.commands import Done, Retry, Skip
from paneward.core.model.issue import TextVersion
from paneward.core.model.observation import AgentState, AgentStatus
from paneward.core.model.phone import Pairing, Sent, Verb
from paneward.core.model.pull_request import PullRequest
from paneward.core.rules import phone
from paneward.core.rules.lifecycle import alerts, limits, transitions
from paneward.core.rules.scheduling.liveness import is_live
from tests.rules.scene import START, Scene

PAIRING = Pairing("http://127.0.0.1:1", "topic", "key")
CHANNEL = phone.channel_of(PAIRING, "/home/pat/shop", "main")
BOTH, HOUR = (Verb.RETRY, Verb.SKIP), 3600


class Night(Scene):
    """With a phone that gets all that is due."""

    def __init__(self, *args, **options):
        super().__init__(*args, **options)
        self.sent = Sent()

    def alert(self, kind=AlertKind.CRASH, name="1", **changes):
        def rule(tx):
            issue = tx.batch.issues[name]
            issue = issue if issue.is_final else transitions.park(tx, issue)
            alerts.raise_alert(tx, issue.but(**changes), kind, "the agent's words", "its screen")

        self.apply(rule)

    def _due(self):
        yield from phone.closed_alerts(CHANNEL, self.batch, self.sent)
        yield from phone.new_alerts(CHANNEL, self.batch, self.config, [40], self.sent, self.now)
        yield from phone.results(CHANNEL, self.batch, self.config, [], self.sent, self.now)

    def news(self):
        found = []
        while due := next(self._due(), None):
            found.append(due[0])
            self.sent = due[1]
        return found

    def tap(self, code, channel=CHANNEL):
        return phone.command_for(channel, self.batch, self.config, self.sent, code, self.now)


BUTTONS = {
    AlertKind.STALL: BOTH,
    AlertKind.CRASH: BOTH,
    AlertKind.QUESTION: BOTH,
    AlertKind.VERIFICATION: BOTH,
    AlertKind.ERROR: BOTH,
    AlertKind.CHANGED: (Verb.SKIP,),
    AlertKind.CONFLICT: (Verb.SKIP,),
    AlertKind.PULL_REQUEST: (Verb.SKIP,),
    AlertKind.BASE: (Verb.SKIP,),
    AlertKind.BUDGET: (Verb.SKIP,),
}


@pytest.mark.parametrize("kind", AlertKind)
def test_the_buttons_of_each_kind_and_none_on_finished_work(kind):
    night = Night()
    night.alert(kind)
    shown = night.news()[0]
    assert tuple(shown.codes) == BUTTONS[kind] and "words" not in repr(shown) and "screen" not in repr(shown)
    assert ("Read it at the computer" in shown.text) == (BUTTONS[kind] != BOTH)
    night = Night()
    night.ask(Done(subject="1"))
    night.alert(kind)
    assert night.news()[0].codes == {}


@pytest.mark.parametrize("kind", AlertKind)
def test_no_tap_accepts_a_stranger_s_text(kind):
    night = Night()
    night.alert(kind, unaccepted=TextVersion("digest", START))
    assert night.tap(CHANNEL.code(night.batch.issues["1"].alert, Verb.RETRY)) is None
    assert Verb.RETRY not in night.news()[0].codes


def test_a_pull_request_s_alert_has_no_buttons_and_is_sent_only_by_its_engine():
    night = Night()
    for pull in (PullRequest(40), PullRequest(41)):
        night.apply(lambda tx, p=pull: tx.put_pull(p.but(alert=alerts.new_alert(tx, p, AlertKind.ERROR, "why"))))
    assert [(each.title, each.codes) for each in night.news()] == [("shop: PR #40 error", {})]


def test_a_question_s_retry_starts_again_and_answers_nothing():
    night = Night()
    for _ in range(3):
        night.see(30, agent=AgentStatus(AgentState.ASKING, "Run this command?"))
    assert night.state() == "working question!"
    night.ask(night.tap(night.news()[0].codes[Verb.RETRY]))
    assert night.state() == "working x2" and not night.last_launch.resumes


@pytest.mark.parametrize(("verb", "command"), [(Verb.RETRY, Retry), (Verb.SKIP, Skip)])
def test_a_code_is_for_one_alert_and_one_verb(verb, command):
    night = Night(graph={"1": "", "2": ""})
    night.alert(), night.alert(name="2")
    assert night.tap(night.news()[1].codes[verb]) == command(subject="2", alert_id=night.batch.issues["2"].alert.id)


SPOILERS = {
    "it was tapped": lambda night: setattr(night, "sent", night.sent.but(tapped=frozenset(night.sent.alerts))),
    "it was answered elsewhere": lambda night: night.ask(Retry(subject="1")),
    "a like alert followed": lambda night: (night.ask(Retry(subject="1")), night.alert()),
    "a day has passed": lambda night: setattr(night, "now", START + 24 * HOUR),
}


@pytest.mark.parametrize("spoil", SPOILERS.values(), ids=SPOILERS)
def test_a_spent_button_does_nothing_and_is_taken_away(spoil):
    night = Night()
    night.alert()
    shown = night.news()[0]
    spoil(night)
    assert [night.tap(code) for code in shown.codes.values()] == [None, None]
    update = night.news()[0]
    assert (update.id, update.codes) == (shown.id, {})


@pytest.mark.parametrize(
    "other",
    [
        phone.channel_of(PAIRING.but(key="new"), "/home/pat/shop", "main"),
        phone.channel_of(PAIRING, "/home/pat/other/shop", "main"),
        phone.channel_of(PAIRING, "/home/pat/shop", "docs"),
    ],
)
def test_a_code_is_for_one_pairing_repo_and_area(other):
    night = Night()
    night.alert()
    assert night.tap(night.news()[0].codes[Verb.SKIP], other) is None


@pytest.mark.parametrize(
    ("steps", "title", "text"),
    [
        ((Done, Done), "has finished", "2 completed (2 unchecked)"),
        ((Done, Skip), "has finished", "1 completed (1 unchecked), 1 failed"),
        ((Skip, None), "waits", "0 completed, 1 failed, 1 unfinished, 1 open alert"),
    ],
)
def test_the_results_come_once_when_nothing_moves(steps, title, text):
    night = Night('[verify]\ncommands = ["make test"]', graph={"1": "", "2": ""})
    for name, step in zip("12", steps, strict=True):
        assert night.news() == []
        if step:
            night.ask(step(subject=name))
            night.apply(lambda tx, name=name: transitions.rest(tx, tx.batch.issues[name]))
        else:
            night.alert(name=name)
    results = night.news()[-1]
    assert (results.title, results.text) == (f"shop: the batch {title}", text) and night.news() == []


@pytest.mark.parametrize(
    ("renewed_ago", "is_live", "delays"),
    [
        (None, True, [HOUR]),
        (HOUR / 2 - 1, True, []),
        (HOUR / 2, True, [HOUR]),
        (-60, True, [HOUR]),  # The clock was put back.
        (60, False, [0]),
        (None, False, []),
    ],
)
def test_the_notice_of_death_is_put_off_and_withdrawn(renewed_ago, is_live, delays):
    sent = Sent(renewed_at=renewed_ago and START - renewed_ago)
    due = phone.sign_of_life(CHANNEL, Scene().batch, sent, START if is_live else None, START)
    assert [(each.delay, bool(each.text)) for each, _ in due] == [(delay, bool(delay)) for delay in delays]


def test_a_wait_for_a_limit_is_live_and_one_for_a_person_only_while_a_button_is_fresh():
    night = Night()
    night.apply(lambda tx: limits.hit(tx, tx.batch.issues["1"], AgentStatus(AgentState.LIMITED, "Limit reached")))
    assert night.batch.limits and is_live(night.batch, night.config, [])
    night = Night()
    night.alert()
    assert not is_live(night.batch, night.config, []) and not phone.awaits_tap(night.sent, START)
    night.news()
    assert [phone.awaits_tap(night.sent, START + hours * HOUR) for hours in (11, 12)] == [True, False]


def test_twelve_hours_of_twenty_tasks_that_each_need_an_answer_take_66_messages():
    night, messages = Night(graph={str(n): "" for n in range(20)}, parallel=20), 0
    for minute in range(720):
        night.now = START + 60 * minute
        name, since = str(minute // 36), minute % 36
        if since == 10:
            night.alert(name=name)
        elif since == 35:
            night.ask(Skip(subject=name))
        messages += len(night.news())
        for _, sent in phone.sign_of_life(CHANNEL, night.batch, night.sent, START, night.now):
            night.sent, messages = sent, messages + 1
    assert messages == 20 * 2 + 24 + 2  # Each alert and its end, the renewals, "waits" and "has finished".


def test_a_flood_of_alerts_is_shown_twenty_at_a_time():
    night = Night(graph={str(n): "" for n in range(30)}, parallel=30)
    for name in night.batch.issues:
        night.alert(name=name)
    *shown, results = night.news()
    assert len(shown) == 20 and "30 open alerts" in results.text
