"""Runs the real app without a terminal."""

import asyncio
import functools
import time
from collections.abc import Callable
from contextlib import asynccontextmanager

from textual.app import App

from paneward.tui.app import PaneApp
from paneward.tui.screens.alert import GUARD, AlertDialog
from tests.pane.client import ScriptedClient

OUTSIDE_SETTINGS = ("NO_COLOR", "COLORFGBG", "PANEWARD_THEME", "TMUX", "BROWSER", "DISPLAY", "WAYLAND_DISPLAY")


def in_loop(test):
    """Lets pytest call an async test."""

    @functools.wraps(test)
    def run(*args, **kwargs):
        asyncio.run(test(*args, **kwargs))

    return run


def text_of(app: App) -> str:
    """All that is on screen, also behind a dialog."""
    update = app.screen._compositor.render_update(full=True, screen_stack=app._background_screens)
    return "\n".join("".join(strip.text for strip in row) for row in update.strips)


async def until(condition: Callable[[], object], explain: Callable[[], str] = str) -> None:
    deadline = time.monotonic() + 20
    while not condition():
        assert time.monotonic() < deadline, f"waited in vain\n{explain()}"
        await asyncio.sleep(0.01)


class Person:
    def __init__(self, pilot) -> None:
        self.pilot = pilot
        self.app = pilot.app
        self.click = pilot.click

    @property
    def text(self) -> str:
        with self.app._context():
            return text_of(self.app)

    def row(self, words: str) -> str:
        return next(row for row in self.text.splitlines() if words in row)

    async def press(self, *keys: str) -> None:
        await self.pilot.press(*keys)

    async def sees(self, *texts: str) -> None:
        await until(lambda: all(text in self.text for text in texts), lambda: f"for {texts} in\n{self.text}")

    async def no_longer_sees(self, text: str) -> None:
        await until(lambda: text not in self.text, lambda: self.text)

    async def selects(self, subject: str) -> None:
        self.app.board.rows.select(subject)
        self.app.board.catch_up()
        assert self.app.board.subject == subject

    async def meets_alert(self) -> None:
        """Waits for the dialog, and lets its guard pass."""
        await until(lambda: isinstance(self.app.screen, AlertDialog) and "Later" in self.text, lambda: self.text)
        self.app.client.advance(GUARD + 0.01)

    async def waits_a_turn(self) -> None:
        """Returns once the pane has dealt with the present snapshot."""
        self.app.client.advance(0.001)
        await until(lambda: self.app.view.now == self.app.client.time)
        await self.pilot.pause()

    async def has_sent(self, *commands) -> None:
        await until(lambda: len(self.app.client.sent) >= len(commands), lambda: self.text)
        assert self.app.client.sent == list(commands)


@asynccontextmanager
async def using(app: App, size=(80, 24)):
    async with app.run_test(size=size, notifications=True) as pilot:
        yield Person(pilot)
    assert app.crash is None, repr(app.crash)


@asynccontextmanager
async def pane(client: ScriptedClient, size=(80, 24), *, errors=False, **options):
    """Since the pane contains its exceptions, a test fails on any that it does not expect."""
    async with using(PaneApp(client, "example/shop", **options), size) as person:
        await until(lambda: client.listeners)
        yield person
    if client.contained and not errors:
        raise client.contained[0][1]
