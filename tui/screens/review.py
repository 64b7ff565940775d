"""The review screen: a walk through finished work, to accept it, reject it or send notes on it."""

from functools import partial

from paneward.core.model.commands import Annotate, Approve, Reply, Retry
from paneward.core.model.durations import counted
from paneward.core.model.feedback import Note
from paneward.core.model.issue import Issue
from paneward.core.model.text import joined
from paneward.tui.control.keys import WAYS_IN, Key, key
from paneward.tui.control.links import open_shell, open_subject
from paneward.tui.screens.alert import GUARD
from paneward.tui.screens.history import ReportPage
from paneward.tui.screens.prompt import Prompt
from paneward.tui.screens.review_reading import READING_KEYS, ReviewReading


class ReviewPage(ReviewReading):
    BINDINGS = [
        key("m", "accept", "accept", "Accept it and move on, with no question; it goes through the merge queue"),
        key("x", "reject", "reject", "Reject it and move on: it is marked failed, and its branch stays"),
        key("r", "retry", "retry", "Try again what failed; or, if nothing did, have a new session redo the task"),
        key("c", "note", "note", "Leave a note on the line under the cursor, or change the one that is there"),
        key("t", "send", "send notes", "Send all its notes to the agent's session as one message, and move on"),
        key("exclamation_mark", "shell", "shell", "Open a shell in its worktree, in a new tmux window"),
        key("space", "detail", "detail", "Show all about it: text, checks, history and transcript"),
        key("o", "open", "open", "Open its pull request in the browser"),
        key("R", "report", "report", "Show the report: outcomes, what needs you, where the hours went"),
        key("a", "alerts", "alerts", "Open the alert queue"),
        *READING_KEYS,
        *WAYS_IN,
        key("escape,q", "close", "back", "Go back; what is accepted goes on"),
    ]
    SHOWS_FATES = True

    def __init__(self, *, is_unasked: bool) -> None:
        super().__init__()
        self.surprised_at = self.pane.client.now() if is_unasked else None

    def hints(self) -> list[Key]:
        if self.issue is None:
            return [self.keys[name] for name in ("report", "previous task", "help", "back")]
        names = ["accept", "reject", "note"]
        if self.issue.feedback.unsent:
            names.append("send notes")
        if self.work and self.work.since_notes:
            names.append("whole diff")
        names += ["next task", "retry", "file", "report", "hunk", "shell", "fold", "detail", "help", "back"]
        return [self.keys[name] for name in names]

    def _chosen(self) -> Issue | None:
        if self.issue is None:
            self.pane.say("Nothing waits for your approval")
        return self.issue

    def _move_on(self) -> None:
        self.walk.move_on()
        self.turned()

    async def action_accept(self) -> None:
        if (issue := self._chosen()) is None:
            return
        # The key may have been meant for what was on screen before.
        if self.surprised_at is not None and 0 <= self.pane.client.now() - self.surprised_at < GUARD:
            return
        if self.work is None:
            self.pane.say(f"{issue.label} is not accepted, since its diff is not on screen yet", "warning")
            return
        command, notes = Approve(subject=issue.id, seen=self.work.head), issue.feedback.unsent
        if self.pane.sender.is_refused(command):
            return
        warning = joined(
            [
                self.unseen and f"You have not seen all of it {self.unseen}. `paneward diff {issue.id}` prints it.",
                notes and f"This drops {counted(len(notes), 'note')} that you have not sent.",
            ],
            " ",
        )
        if warning:
            await self.pane.confirm(f"Accept {issue.label}?", issue.title, warning, partial(self._accept, command))
        else:
            self._accept(command)

    def _accept(self, command: Approve) -> None:
        self.pane.sender.send(command)
        self._move_on()

    async def action_reject(self) -> None:
        if issue := self._chosen():
            await self.pane.sender.reject(issue.id, self._move_on)

    async def action_retry(self) -> None:
        if issue := self._chosen():
            await self.pane.sender.give(Retry(subject=issue.id, seen=issue.branch.head), self._move_on)

    async def action_note(self) -> None:
        if (issue := self._chosen()) is None:
            return
        place, notes = self.diff.place, self.diff.notes

        def typed(text: str | None) -> None:
            if text is not None:
                self.pane.sender.send(Annotate(subject=issue.id, note=Note(place, text)))

        hint = "\n".join(filter(None, [str(place), place.code.strip()[:200]]))
        await self.app.push_screen(Prompt("Note", hint, notes.get(place, ""), enter="keeps"), typed)

    async def action_send(self) -> None:
        issue, sender = self._chosen(), self.pane.sender
        if issue is None or sender.is_refused(Reply(subject=issue.id, text="…")):
            return
        notes = issue.feedback.unsent
        seen = self.work.head if self.work else issue.branch.head

        async def typed(text: str | None) -> None:
            if text is not None and (text or notes):
                await sender.give(Reply(subject=issue.id, text=text, seen=seen), self._move_on)

        hint = "Add anything else, or just press enter." if notes else "It has no notes, so this is the whole message."
        title = f"Send {counted(len(notes), 'note')} to {issue.label}" if notes else f"Reply to {issue.label}"
        await self.pane.prompt(title, hint, "", typed)

    def action_shell(self) -> None:
        if issue := self._chosen():
            open_shell(self.pane, issue)

    async def action_detail(self) -> None:
        if issue := self._chosen():
            await self.pane.show_detail(issue.id)

    async def action_open(self) -> None:
        if issue := self._chosen():
            await open_subject(self.pane, issue.subjects[-1])

    async def action_report(self) -> None:
        await self.app.push_screen(ReportPage())

    async def action_alerts(self) -> None:
        if queue := self.pane.view.outline.queue:
            await self.pane.show_alert(queue[0].alert.id)
        else:
            self.pane.say("No alerts")
