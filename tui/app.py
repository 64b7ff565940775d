"""The pane: it follows the engine's snapshots, and decides when to interrupt."""

import asyncio
from collections.abc import Awaitable, Callable, Iterable, Sequence
from contextlib import suppress
from functools import partial

from textual.app import SystemCommand
from textual.binding import Binding
from textual.screen import Screen
from textual.widget import AwaitMount

from paneward.core.client import EngineClient
from paneward.tui.base_app import BaseApp
from paneward.tui.control.command_sender import CommandSender
from paneward.tui.control.keys import Key, key
from paneward.tui.control.view import PaneSession, View
from paneward.tui.screens.board import Board
from paneward.tui.screens.page import Page
from paneward.tui.themes import CYCLE

BREATH = 0.025
"""Snapshots that arrive within this many seconds of a redraw are drawn as one."""


class PaneApp(BaseApp[None]):
    BINDINGS = [
        Binding("ctrl+p", "command_palette", "commands", tooltip="Search all commands by name", id="commands"),
        key("ctrl+c", "quit", "quit now", "Quit from anywhere; the batch goes on in the background"),
    ]

    def __init__(
        self, client: EngineClient, title: str = "", memory: PaneSession | None = None, greeting: str = ""
    ) -> None:
        self.memory = memory or PaneSession()
        super().__init__(self.memory.theme)
        self.client = client
        self.view = View(client)
        self.sender = CommandSender(self)
        self._note = title
        self._greeting = greeting
        self._watched: str | None = None
        self._changed = asyncio.Event()
        self._contained: dict[tuple[str, type], float] = {}

    def get_default_screen(self) -> Board:
        self.board = Board(self._note)
        return self.board

    def on_ready(self) -> None:
        self.run_worker(self._follow())
        if self._greeting:
            self.say(self._greeting, "error")

    @property
    def is_reviewing(self) -> bool:
        return any(isinstance(screen, Page) and screen.SHOWS_FATES for screen in self.screen_stack)

    def wake(self) -> None:
        self._changed.set()

    async def _follow(self) -> None:
        """Draw each new snapshot, and at least once a second for the clocks."""
        unsubscribe = self.client.subscribe(self.wake)
        try:
            while not self.client.snapshot.stopped:
                self._changed.clear()
                with self.containing("the display"):
                    self.catch_up()
                with self.containing("the alert queue"):
                    self._interrupt()
                await asyncio.sleep(BREATH)
                with suppress(TimeoutError):
                    async with asyncio.timeout(1):
                        await self._changed.wait()
            self.exit()
        finally:
            unsubscribe()
            self.watch_issue(None)

    def watch_issue(self, issue_id: str | None) -> None:
        if issue_id != self._watched:
            self._watched = issue_id
            self.client.watch(issue_id)

    def catch_up(self) -> None:
        self.view.catch_up()
        for screen in reversed(self.screen_stack):
            if isinstance(screen, Page) and screen.is_mounted:
                screen.catch_up()
            if not screen.is_modal:
                break

    def _interrupt(self) -> None:
        queue, memory = self.view.outline.queue, self.memory
        waiting = {entry.alert.id for entry in queue}
        if waiting - memory.rung:
            self.bell()
        memory.rung = waiting
        memory.shown &= waiting
        if any(
            screen.is_modal for screen in self.screen_stack
        ):  # Text is being typed, or a question is being answered.
            return
        fresh = (entry for entry in queue if entry.alert.id not in memory.shown and entry.alert.inspected_at is None)
        finished_at = self.view.batch.finished_at
        if self.is_reviewing:  # Leaving the review must not open it again.
            memory.reported = finished_at
        if entry := next(fresh, None):
            self.show_alert(entry.alert.id)
        elif finished_at not in (None, memory.reported) and self.view.outline.is_finished and self.screen is self.board:
            memory.reported = finished_at
            if self.view.outline.tasks:
                self.call_later(self.run_action, "conclude", self.board)

    def show_alert(self, alert_id: str) -> AwaitMount:
        from paneward.tui.screens.alert import AlertDialog

        self.memory.shown.add(alert_id)
        return self.push_screen(AlertDialog(self.view, alert_id))

    # These screens are imported when they are first shown, which keeps the first frame quick.

    async def show_detail(self, subject: str, tab: str = "summary") -> None:
        from paneward.tui.screens.detail import DetailPage

        if isinstance(self.screen, DetailPage):
            self.say("A task file has no page to open; its text is under Task", "warning")
        else:
            await self.push_screen(DetailPage(subject, tab))

    async def show_help(self, keys: Sequence[Key]) -> None:
        from paneward.tui.screens.help import Help

        await self.push_screen(Help(keys))

    async def confirm(self, question: str, about: str, warning: str, go: Callable[[], None]) -> None:
        from paneward.tui.screens.confirm import Confirmation

        await self.push_screen(Confirmation(question, about, warning), lambda yes: go() if yes else None)

    async def prompt(self, title: str, hint: str, text: str, typed: Callable[[str | None], Awaitable[None]]) -> None:
        from paneward.tui.screens.prompt import Prompt

        await self.push_screen(Prompt(title, hint, text), typed)

    def contain(self, part: str, error: Exception) -> None:
        # A part that cannot be drawn fails again each second.
        now, last = self.client.now(), self._contained.get((part, type(error)))
        if last is None or not 0 <= now - last < 60:
            self._contained[part, type(error)] = now
            self.client.contain(part, error)
            self.say(f"An error in {part} is in the log: {type(error).__name__}: {error}", "error")

    def action_next_theme(self) -> None:
        following = CYCLE[(CYCLE.index(self.theme) + 1) % len(CYCLE)] if self.theme in CYCLE else CYCLE[0]
        self.theme = self.memory.theme = following

    def get_system_commands(self, screen: Screen[object]) -> Iterable[SystemCommand]:
        if isinstance(screen, Page):
            for entry in screen.keys.values():
                if not entry.action.startswith(("move", "page", "app.command_palette", "quit")):
                    title = f"{entry.name.capitalize()} ({entry.keys[0]})"
                    yield SystemCommand(title, entry.tooltip, partial(self.run_action, entry.action, screen))
