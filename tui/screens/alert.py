"""The dialog for the alert queue."""

from textual.app import ComposeResult
from textual.containers import Horizontal, Vertical
from textual.content import Content
from textual.widgets import Button

from paneward.core.model.activity import Phase
from paneward.core.model.alert import AlertKind
from paneward.core.model.commands import Dismiss, Inspect, Retry, Skip
from paneward.core.views.overview import Choice
from paneward.tui.control.keys import key
from paneward.tui.control.links import open_subject
from paneward.tui.control.view import View
from paneward.tui.screens.dialog import Dialog, button
from paneward.tui.widgets.alert_text import alert_text
from paneward.tui.widgets.canvas import Canvas

GUARD = 0.4
"""Seconds for which keys and clicks are ignored, since they were meant for what was there before."""

_KEYS = {Choice.RETRY: "r", Choice.SKIP: "s", Choice.INSPECT: "i", Choice.DISMISS: "d", Choice.OPEN: "o"}
_COMMANDS: dict[Choice, type[Retry | Skip | Inspect | Dismiss]] = {
    Choice.RETRY: Retry,
    Choice.SKIP: Skip,
    Choice.INSPECT: Inspect,
    Choice.DISMISS: Dismiss,
}
_INVITE_A_REPLY = (AlertKind.QUESTION, AlertKind.VERIFICATION, AlertKind.STALL)
"""A question in plain prose looks like a stall."""


class AlertDialog(Dialog[None]):
    BINDINGS = [
        key("r", "choose('Retry')", "retry", "End the agent, keep its worktree and dispatch it again"),
        key("w", "retry_with", "retry with", "Retry it with another agent or model"),
        key("s", "choose('Skip')", "skip", "End its agent, mark it failed and release its dependents"),
        key("i", "choose('Inspect')", "inspect", "Go to the agent's pane; the countdown stops"),
        key("t", "reply", "reply", "Answer the agent: its session is resumed with your message"),
        key("d", "choose('Dismiss')", "dismiss", "Take an alert on finished work out of the queue"),
        key("o", "choose('Open')", "open", "Open it in the browser; for a task file, show the detail"),
        key("space", "detail", "detail", "Leave it in the queue and show the detail"),
        key("n,j,down", "step(1)", "next", "Show the next alert"),
        key("p,k,up", "step(-1)", "previous", "Show the previous alert"),
        key("tab,right", "app.focus_next", "next button", "Go to the next button; Enter presses it"),
        key("shift+tab,left", "app.focus_previous", "previous button", "Go to the previous button"),
        key("question_mark", "help", "help", "Show the keys"),
        key("escape,q", "close", "later", "Leave it in the queue"),
    ]

    def __init__(self, view: View, alert_id: str) -> None:
        super().__init__()
        self._view = view
        self._waiting = next(entry for entry in view.outline.queue if entry.alert.id == alert_id)
        self._opened_at: float | None = None
        self._is_answered = False
        self._box = Vertical(classes="box")
        self._text = Canvas(lambda *size: alert_text(view, self._waiting, *size), id="alert")
        self._labelled: tuple[object, ...] = ()

    def compose(self) -> ComposeResult:
        with self._box:
            yield self._text
            with Horizontal(classes="buttons"):
                yield from (button(choice.value, _KEYS[choice], f"choose('{choice}')") for choice in Choice)
                yield button("Reply", "t", "reply")
                yield button("Later", "esc", "close")

    def on_mount(self) -> None:
        self._opened_at = self.pane.client.now()
        self._label()

    def on_screen_resume(self) -> None:
        self.pane.wake()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool | None:
        is_guarded = self._opened_at is None or 0 <= self.pane.client.now() - self._opened_at < GUARD
        return None if is_guarded else True

    def catch_up(self) -> None:
        queue = self._view.outline.queue
        waiting = next((entry for entry in queue if entry.alert.id == self._waiting.alert.id), None)
        if waiting is None or self._is_answered:
            self.close()
            return
        self._waiting = waiting
        self._label()
        self._text.redraw()

    def _label(self) -> None:
        waiting, ids = self._waiting, [entry.alert.id for entry in self._view.outline.queue]
        place = ids.index(waiting.alert.id) + 1 if waiting.alert.id in ids else 1
        labelled = (waiting.alert.id, waiting.choices, place, len(ids))
        if labelled == self._labelled:
            return
        self._labelled = labelled
        self._box.border_title = Content(f"▲ {waiting.alert.kind.replace('_', ' ').capitalize()}")
        hints = ["w retry with another agent"] if Choice.SKIP in waiting.choices else []
        self._box.border_subtitle = Content(
            " · ".join(hints + ([f"{place} of {len(ids)} · n next"] if len(ids) > 1 else []))
        )
        offered = {choice.lower() for choice in waiting.choices} | {"later"}
        gave_up = waiting.issue and waiting.issue.is_final and waiting.issue.phase is Phase.PARKED
        if gave_up or waiting.alert.kind in _INVITE_A_REPLY:
            offered.add("reply")
        for made in self.query(Button):
            made.display = made.id in offered

    def _answered(self) -> None:
        """A confirmation or a prompt may still be on top; then the dialog closes as soon as that has gone."""
        self._is_answered = True
        self.close()

    async def action_choose(self, name: str) -> None:
        choice, waiting = Choice(name), self._waiting
        if choice is Choice.OPEN:
            self.close()
            await open_subject(self.pane, waiting.subject)
        elif choice in waiting.choices:
            command = _COMMANDS[choice](subject=waiting.subject, alert_id=waiting.alert.id)
            await self.pane.sender.give(command, self._answered)
        else:
            offered = [f"{offer} ({_KEYS[offer]})" for offer in waiting.choices]
            self.pane.say(f"This alert offers {offered[0]}, {offered[1]} and {offered[2]}", "warning")

    async def action_reply(self) -> None:
        await self.pane.sender.reply(self._waiting.subject, self._waiting.alert.id, self._answered)

    async def action_retry_with(self) -> None:
        await self.pane.sender.retry_with(self._waiting.subject, self._waiting.alert.id, self._answered)

    async def action_detail(self) -> None:
        self.close()
        await self.pane.show_detail(self._waiting.subject)

    def action_step(self, step: int) -> None:
        queue = self._view.outline.queue
        ids = [entry.alert.id for entry in queue]
        if self._waiting.alert.id in ids:
            self._waiting = queue[(ids.index(self._waiting.alert.id) + step) % len(queue)]
            self.pane.memory.shown.add(self._waiting.alert.id)
            self.catch_up()
