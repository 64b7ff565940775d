import pytest

from paneward.core.model.alert import AlertKind
from paneward.core.model.commands import Dismiss, Inspect, Reply, Retry, Skip
from paneward.core.model.stopwatch import Stopwatch
from tests.pane import samples
from tests.pane.driving import in_loop, pane

STALL = {"subject": "108", "alert_id": "a-stall"}


@pytest.mark.parametrize("by_mouse", [False, True], ids=["key", "mouse"])
@pytest.mark.parametrize("command", [Retry, Skip, Inspect])
@in_loop
async def test_each_choice_answers_that_alert(command, by_mouse):
    name = command.__name__.lower()
    async with pane(samples.alerted()) as person:
        await person.meets_alert()
        await (person.click(f"#{name}") if by_mouse else person.press(name[0]))
        await person.has_sent(command(**STALL))
        await person.no_longer_sees("Later")


@in_loop
async def test_keys_and_clicks_are_ignored_for_the_first_400_ms():
    client = samples.alerted()
    async with pane(client) as person:
        await person.sees("Later")
        client.advance(0.39)
        await person.press("s", "escape", "q")
        await person.click("#skip")
        client.advance(0.02)
        await person.press("r")
        await person.has_sent(Retry(**STALL))


@in_loop
async def test_enter_presses_no_button_until_one_is_chosen():
    async with pane(samples.alerted()) as person:
        await person.meets_alert()
        await person.press("enter", "tab", "tab", "enter")
        await person.has_sent(Skip(**STALL))


@in_loop
async def test_escape_leaves_it_queued_and_only_a_key_brings_it_back():
    client = samples.alerted()
    async with pane(client) as person:
        await person.meets_alert()
        await person.press("escape")
        await person.waits_a_turn()
        assert "Later" not in person.text
        await person.sees("a 1 alert")
        await person.press("a")
        await person.sees("Later")
    assert client.sent == []


@in_loop
async def test_it_rings_once_but_does_not_open_over_text_being_typed():
    client, rings = samples.evening(), []
    async with pane(client) as person:
        person.app.bell = lambda: rings.append(1)
        await person.press("t", "o")
        client.change("108", alert=samples.alert())
        await person.sees("#108 stalled")
        await person.press("k", "enter")
        await person.has_sent(Reply(subject="107", text="ok"))
        await person.sees("Later")
    assert rings == [1]


@in_loop
async def test_it_closes_when_its_cause_has_gone_and_the_next_has_its_own_guard():
    client = samples.alerted()
    client.change("107", alert=samples.ALERTS[AlertKind.CRASH].but(raised_at=0))
    async with pane(client) as person:
        await person.meets_alert()
        await person.sees("▲ Stall", "1 of 2")
        client.change("108", alert=None)
        await person.sees("▲ Crash")
        await person.press("s")
        client.change("107", alert=None)
        await person.no_longer_sees("Later")
    assert client.sent == []


@in_loop
async def test_the_queue_can_be_stepped_through():
    client = samples.alerted()
    client.change("102", alert=samples.ALERTS[AlertKind.CONFLICT])
    async with pane(client) as person:
        await person.meets_alert()
        await person.press("n")
        await person.sees("2 of 2", "Dismiss")
        await person.press("s")
        await person.sees("This alert offers")
        await person.press("d")
        await person.has_sent(Dismiss(subject="102", alert_id="a-conflict"))


@in_loop
async def test_the_countdown_says_what_will_happen():
    client = samples.alerted()
    async with pane(client) as person:
        await person.sees("retried in 12:30")
        client.advance(31)
        client.change("108", auto_retries=1)
        await person.sees("skipped in 11:59")
        client.change("108", alert=samples.alert(countdown=Stopwatch(0, 60)))
        await person.sees("countdown is stopped, with 14:00 left")


@in_loop
async def test_an_inspected_alert_stays_in_the_queue_without_opening():
    async with pane(samples.alerted(inspected_at=samples.NOW)) as person:
        await person.waits_a_turn()
        assert "a 1 alert" in person.text
        assert "Later" not in person.text


@in_loop
async def test_a_question_can_be_replied_to():
    async with pane(samples.alerted(AlertKind.QUESTION)) as person:
        await person.meets_alert()
        await person.press("t", "escape")
        await person.sees("Do you want to proceed?")
        await person.press("t", *"sir", "enter")
        await person.has_sent(Reply(subject="108", alert_id="a-question", text="sir"))
        await person.no_longer_sees("Later")


@in_loop
async def test_an_answer_that_kills_a_foreign_pane_is_confirmed():
    client = samples.alerted()
    client.change("108", run=samples.ISSUES[7].run.but(tagged=False))
    async with pane(client) as person:
        await person.meets_alert()
        await person.press("r")
        await person.sees("kills pane %8")
        assert client.sent == []
        await person.press("y")
        await person.has_sent(Retry(**STALL, kill=True))
        await person.no_longer_sees("Later")


@in_loop
async def test_a_pull_requests_alert_is_answered_in_its_name():
    async with pane(samples.alerted(AlertKind.PULL_REQUEST)) as person:
        await person.meets_alert()
        await person.press("r")
        await person.has_sent(Retry(subject="pr-203", alert_id="a-pull_request"))


@in_loop
async def test_a_stall_offers_reply_since_it_may_be_a_question_in_prose():
    async with pane(samples.alerted()) as person:
        await person.meets_alert()
        await person.click("#reply")
        await person.press(*"yes", "enter")
        await person.has_sent(Reply(text="yes", **STALL))
