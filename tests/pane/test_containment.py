"""The pane stays up."""

import asyncio
from contextlib import asynccontextmanager

import pytest
from textual.app import App

from paneward.tui import session
from paneward.tui.app import PaneApp
from paneward.tui.screens.board import Board
from paneward.tui.widgets.issue_list import IssueList
from tests.pane import samples
from tests.pane.driving import in_loop, pane, text_of, until


def broken(*_args, **_options):
    token = "held-in-a-local"
    raise ZeroDivisionError(f"planted [/] {len(token)}")


@in_loop
async def test_a_part_that_cannot_be_drawn_says_so_is_logged_once_and_comes_back(monkeypatch):
    client = samples.evening()
    async with pane(client, errors=True) as person:
        with monkeypatch.context() as patch:
            patch.setattr(IssueList, "row", broken)
            await person.press("j", "j")
            await person.sees("This could not be drawn: ZeroDivisionError: planted [/]", "── #109 Refund")
        await person.press("k")
        await person.sees("▌● working    #108")
    assert [part for part, _ in client.contained] == ["the issues"]


@pytest.mark.parametrize(
    ("method", "keys", "part"),
    [("send", "p", "the command pause"), ("detail", "l", "reading the detail"), ("watch", "j", "the action move(1)")],
)
@in_loop
async def test_an_error_behind_a_key_is_logged_and_shown(monkeypatch, method, keys, part):
    client = samples.evening()
    async with pane(client, (120, 24), errors=True) as person:
        with monkeypatch.context() as patch:
            patch.setattr(client, method, broken)
            await person.press(*keys)
            await person.sees(f"An error in {part} is in the log: ZeroDivisionError")
        await person.press("question_mark")
        await person.sees("── Keys")
    assert client.contained[0][0] == part


@pytest.fixture
def running(monkeypatch):
    """Runs `run_pane`, and gives the list of the apps that it made."""
    apps = []

    async def run_headless(app):
        apps.append(app)
        return await App.run_async(app, headless=True, size=(80, 24))

    monkeypatch.setattr(PaneApp, "run_async", run_headless)

    @asynccontextmanager
    async def run(client, **options):
        task = asyncio.create_task(session.run_pane(client, **options))
        yield apps, task
        client.publish(stopped=True)
        await until(task.done)
        assert task.cancelled() or task.result() is None

    return run


async def in_a_worker():
    broken()


@pytest.mark.parametrize(
    "plant",
    [
        lambda app: app.board.set_timer(0.01, broken),
        lambda app: app.board.rows.call_later(broken),
        lambda app: app.call_later(broken),
        lambda app: app.run_worker(in_a_worker()),
    ],
    ids=["timer", "widget", "app", "worker"],
)
@in_loop
async def test_any_other_error_restarts_the_pane_where_it_was(running, capfd, plant):
    client = samples.evening()
    async with running(client) as (apps, _):
        await until(lambda: client.watched)
        with apps[0]._context():
            apps[0].board.action_move(2)
            plant(apps[0])
        await until(lambda: client.watched == ["107", "109", None, "109"], lambda: str(client.watched))
        assert len(client.listeners) == 1
        await until(lambda: any("restarted" in toast.message for toast in apps[1]._notifications))
    assert [(part, type(error)) for part, error in client.contained] == [("pane", ZeroDivisionError)]
    assert "held-in-a-local" not in "".join(capfd.readouterr())


@in_loop
async def test_a_pane_that_cannot_start_is_tried_again(running, monkeypatch):
    client = samples.evening()
    async with running(client) as _:
        with monkeypatch.context() as patch:
            patch.setattr(Board, "compose", broken)
            await until(lambda: len(client.contained) == 2)
        await until(lambda: client.watched[-1:] == ["107"])


@in_loop
async def test_quitting_returns_and_sends_nothing(running):
    client = samples.client_of([], samples.PULLS, finished_at=samples.NOW)
    async with running(client, pulls_first=True) as (apps, task):
        await until(lambda: client.listeners)
        with apps[0]._context():
            await until(lambda: "#202 Sign in" in text_of(apps[0]))
            apps[0].simulate_key("q")
        await until(task.done)
    assert client.sent == client.contained == []


@in_loop
async def test_a_cancellation_reaches_the_caller(running):
    client = samples.evening()
    async with running(client) as (_, task):
        await until(lambda: client.listeners)
        task.cancel()
        await until(task.done)
        assert task.cancelled()
