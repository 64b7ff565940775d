"""Which command each key sends, and when it asks first."""

import pytest

from paneward.core.model.batch import StartHold
from paneward.core.model.commands import (
    Add,
    Answer,
    Done,
    Inspect,
    Merge,
    MoveUp,
    Pause,
    Reply,
    Resume,
    Retry,
    SetParallel,
    Skip,
    Stop,
)
from paneward.core.model.spending import Spending
from paneward.core.model.usage import Usage
from tests.pane import samples
from tests.pane.driving import in_loop, pane


@in_loop
async def test_what_is_easy_to_undo_is_sent_at_once():
    client = samples.evening()
    async with pane(client) as person:
        await person.press("enter", "p")
        client.change_batch(paused="paused by a person")
        await person.selects("104")
        await person.press("p", "r", "minus", "n", *"7 9-11", "enter")
        await person.has_sent(
            Inspect(subject="107"), Pause(), Resume(), Retry(subject="104"), SetParallel(2), Add(("7", "9-11"))
        )


@in_loop
async def test_free_text_another_agent_and_moving_up():
    async with pane(samples.evening()) as person:
        await person.press("n", *"Fix it", "enter", "n", *"12x", "enter")
        await person.selects("104")
        await person.press("w", "ctrl+u", *"codex big", "enter")
        await person.selects("111")
        await person.press("u")
        await person.has_sent(
            Add(("Fix", "it"), "Fix it"),
            Add(("12x",)),
            Retry(subject="104", agent="codex", model="big"),
            MoveUp(subject="111"),
        )


@in_loop
async def test_cost_and_a_spent_budget_are_shown():
    client = samples.evening()
    client.change("101", spending=Spending({"session": Usage(cost_usd=1.5)}))
    client.change_batch(held=StartHold.BUDGET, allowances={"codex": "40% of the week left"})
    async with pane(client, size=(160, 45)) as person:
        await person.sees("cost ~$1.50", "Nothing more starts: the batch has", "codex: 40% of the week left")


@pytest.mark.parametrize(
    ("subject", "keys", "question", "command"),
    [
        ("107", "r", "Retry #107?", Retry(subject="107")),
        ("108", "s", "(#111) go ahead without it", Skip(subject="108")),
        ("107", "c", "Mark #107 done?", Done(subject="107")),
        ("102", "m", "PR #202 is merged into main", Merge(subject="102", seen=samples.HEAD)),
        ("102", "2m", "Merge PR #202?", Merge(subject="pr-202")),
        ("107", "S", "This ends 3 agents", Stop()),
    ],
)
@in_loop
async def test_what_is_hard_to_undo_asks_first(subject, keys, question, command):
    client = samples.evening()
    async with pane(client) as person:
        await person.selects(subject)
        await person.press(*keys)
        await person.sees(question)
        await person.press("n")
        assert client.sent == []
        await person.press(keys[-1], "y")
        await person.has_sent(command)


@in_loop
async def test_a_key_that_cannot_act_says_why():
    client = samples.evening()
    async with pane(client, (120, 30)) as person:
        for subject, key, reason in [
            ("111", "r", "#111 has not started: it waits on #108"),
            ("101", "s", "#101 has already completed"),
            ("104", "t", "#104 has failed; retry it first"),
            ("107", "m", "only completed work is merged"),
            ("110", "i", "#110 has no pane now"),
            ("110", "a", "No alerts"),
        ]:
            await person.selects(subject)
            await person.press(key)
            await person.sees(reason)
    assert client.sent == []


@in_loop
async def test_a_foreign_pane_is_killed_only_on_a_confirmed_word():
    client = samples.evening()
    client.change("107", run=samples.ISSUES[6].run.but(tagged=False))
    async with pane(client) as person:
        await person.press("t", "x", "enter")
        await person.sees("kills pane %7")
        assert client.sent == []
        await person.press("y")
        await person.has_sent(Reply(subject="107", text="x", kill=True))
        await person.press("S")
        await person.sees("kills the panes of #107")
        await person.press("y")
        await person.has_sent(Reply(subject="107", text="x", kill=True), Stop(kill=True))


@in_loop
async def test_a_slow_answer_holds_up_no_key_and_is_shown_when_it_comes():
    client = samples.evening()
    client.answering.clear()
    client.answer = Answer(True, "up to [b]5[/] agents")
    async with pane(client) as person:
        await person.press("plus", "plus", "j")
        await person.has_sent(SetParallel(4), SetParallel(5))
        await person.sees("sending…", "── #108")
        client.answering.set()
        await person.sees("up to [b]5[/] agents")
        await person.no_longer_sees("sending…")


@in_loop
async def test_a_reply_that_did_not_arrive_need_not_be_typed_again():
    client = samples.evening()
    client.answer = Answer(False, "tmux does not answer")
    async with pane(client) as person:
        await person.press("t", *"go on", "enter")
        await person.sees("tmux does not answer")
        await person.press("t", "enter")
        await person.has_sent(*[Reply(subject="107", text="go on")] * 2)


@in_loop
async def test_the_palette_runs_the_keys_of_the_screen():
    async with pane(samples.evening()) as person:
        await person.press("colon", *"pause")
        await person.sees("Pause (p)")
        await person.no_longer_sees("Add (n)")
        await person.press("enter")
        await person.has_sent(Pause())
