"""The keys that act on one issue or pull request, wherever it is shown."""

from paneward.core.model.commands import Done, Inspect, Merge, Retry, Skip
from paneward.tui.control.keys import key
from paneward.tui.control.links import open_subject
from paneward.tui.screens.page import Page

SUBJECT_KEYS = [
    key("i", "order('inspect')", "inspect", "Go to the agent's tmux pane"),
    key("r", "order('retry')", "retry", "End the agent and start it again in the same worktree"),
    key("w", "retry_with", "retry with", "Choose another agent or model for it, and retry it if it has started"),
    key("s", "order('skip')", "skip", "End its agent, mark it failed and release its dependents"),
    key("t", "reply", "reply", "Tell the agent something: its session is resumed with your message"),
    key("c", "order('done')", "mark done", "Complete it yourself, with no check and no push"),
    key("m", "order('merge')", "merge", "Merge its pull request, or a task's branch"),
    key("x", "reject", "reject", "Turn finished work down: it is marked failed, and its branch stays"),
    key("o", "open", "open", "Open it in the browser; for a task file, show the detail"),
    key("a", "alerts", "alerts", "Open the alert queue"),
]
_COMMANDS: dict[str, type[Inspect | Retry | Skip | Done | Merge]] = {
    "inspect": Inspect,
    "retry": Retry,
    "skip": Skip,
    "done": Done,
    "merge": Merge,
}


class SubjectPage(Page[None]):
    @property
    def subject(self) -> str | None:
        """An issue's id, or `pr-40`."""
        raise NotImplementedError

    def chosen(self) -> str | None:
        if self.subject is None:
            self.pane.say("Nothing is selected", "warning")
        return self.subject

    async def action_order(self, name: str) -> None:
        if subject := self.chosen():
            issue, pull = self.pane.view.behind(subject)
            # On a pull request's row, what only an agent can do is asked of the agent behind it.
            if issue and name != "merge" and not (name == "retry" and pull and pull.alert):
                subject = issue.id
            await self.pane.sender.give(_COMMANDS[name](subject=subject))

    async def action_reply(self) -> None:
        if subject := self.chosen():
            issue, _ = self.pane.view.behind(subject)
            await self.pane.sender.reply(issue.id if issue else subject)

    async def action_retry_with(self) -> None:
        if subject := self.chosen():
            issue, _ = self.pane.view.behind(subject)
            await self.pane.sender.retry_with(issue.id if issue else subject)

    async def action_reject(self) -> None:
        if subject := self.chosen():
            issue, _ = self.pane.view.behind(subject)
            await self.pane.sender.reject(issue.id if issue else subject)

    async def action_open(self) -> None:
        if subject := self.chosen():
            await open_subject(self.pane, subject)

    async def action_alerts(self) -> None:
        queue = self.pane.view.outline.queue
        if not queue:
            self.pane.say("No alerts; the report (R) has all that needs you")
            return
        own = (e for e in queue if self.subject in (e.subject, e.issue and e.issue.id) and self.subject)
        await self.pane.show_alert(next(own, queue[0]).alert.id)
