import asyncio

import pytest
from textual.app import App

from paneward.core.model.batch import Plan
from paneward.core.model.errors import UserError
from paneward.tui.screens.picker import PickerApp, pick
from tests.pane import samples
from tests.pane.driving import in_loop, using


def picker(asked: list, answering: asyncio.Event | None = None) -> PickerApp:
    async def plan(ids):
        asked.append(ids)
        if answering:
            await answering.wait()
        if ids == ["101"]:
            raise UserError("no such issue: [/]")
        return Plan(tuple(issue for issue in samples.ISSUES if issue.id in ids), {}, {})

    return PickerApp(samples.CANDIDATES, plan, "example/shop")


@in_loop
async def test_the_ticked_issues_are_planned_and_enter_returns_the_plan():
    asked = []
    app = picker(asked)
    async with using(app) as person:
        await person.press("a", "a", "space", "slash", *"auth", "enter", "a", "enter")
        await person.sees("5 issues in 2 waves")
        await person.press("enter")
    assert asked == [["101", "102", "105", "108", "111"]]
    assert [issue.id for issue in app.return_value.issues] == asked[0]


@in_loop
async def test_a_refused_plan_is_shown_and_the_choice_can_be_changed():
    asked = []
    app = picker(asked)
    async with using(app) as person:
        await person.press("enter")
        await person.sees("no such issue: [/]")
        await person.press("enter", "escape", "j", "enter")
        await person.sees("Wave 1")
        await person.press("q")
    assert (asked, app.return_value) == ([["101"], ["102"]], None)


@in_loop
async def test_a_slow_plan_cannot_be_started_and_can_be_left():
    async with using(picker([], asyncio.Event())) as person:
        await person.press("j", "enter", "enter")
        await person.sees("There is no plan to start")
        await person.press("escape")
        await person.sees("Open issues")


@in_loop
async def test_a_bug_in_planning_reaches_the_caller_without_being_printed(monkeypatch, capfd):
    async def plan(_ids):
        raise KeyError("planted")

    async def press_enter(pilot):
        pilot.app.simulate_key("enter")

    monkeypatch.setattr(PickerApp, "run_async", lambda app: App.run_async(app, headless=True, auto_pilot=press_enter))
    with pytest.raises(KeyError):
        await pick(samples.CANDIDATES, plan, "")
    assert "planted" not in "".join(capfd.readouterr())
