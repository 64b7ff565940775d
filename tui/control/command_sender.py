"""Gets a command from a key to the engine: refuse it, confirm it, send it, and show the answer."""

import asyncio
from collections.abc import Callable, Iterator
from functools import partial

from paneward.core.model.commands import (
    Answer,
    Approve,
    Command,
    Done,
    IssueCommand,
    Merge,
    Reject,
    Reply,
    Retry,
    SetParallel,
    Skip,
    Stop,
)
from paneward.core.model.delivery import AwaitingReview
from paneward.core.model.durations import counted
from paneward.core.model.issue import Issue, Status
from paneward.core.rules.preconditions import has_foreign_pane, refusal
from paneward.core.rules.scheduling.agent_choice import agent_of
from paneward.core.rules.scheduling.graph import descendants
from paneward.core.snapshot import Snapshot
from paneward.core.views.overview import why_unchecked
from paneward.tui.control.host import Host
from paneward.tui.control.view import View
from paneward.tui.text.marks import FLAG, names


class CommandSender:
    def __init__(self, app: Host) -> None:
        self._app = app
        self.in_flight: list[Command] = []

    @property
    def is_sending(self) -> bool:
        """A merge does not count: its row says where it is, and its answer may take until the queue has finished."""
        return any(not isinstance(command, Approve | Merge) for command in self.in_flight)

    def decision(self, subject: str) -> Approve | Reject | Reply | None:
        """What the person has decided about finished work, while the engine has not answered it."""
        sent = (command for command in reversed(self.in_flight) if isinstance(command, Approve | Reject | Reply))
        return next((each for each in sent if each.subject == subject), None)

    def is_refused(self, command: IssueCommand) -> bool:
        """Whether the command cannot act. If so, the person is told why."""
        snapshot = self._app.client.snapshot
        reason = refusal(snapshot.batch, snapshot.config, command.but(kill=True))
        if reason:
            self._app.say(reason, "warning")
        return reason is not None

    async def give(self, command: IssueCommand, on_sent: Callable[[], None] = lambda: None) -> None:
        """Confirm and send a command. An answer to an alert is sent at once, unless it kills a foreign pane."""
        if self.is_refused(command):
            return
        issue = self._app.client.snapshot.batch.issues.get(command.subject)
        if issue and isinstance(command, Merge):  # The question names the flags of this head, and of no later one.
            pull = self._app.client.snapshot.batch.pull_of(issue)
            command = command.but(
                seen=pull.facts.head if pull and pull.facts and not pull.pushed_at else issue.branch.head
            )
        warning = "" if command.alert_id else self._warning(command, issue)
        if issue and has_foreign_pane(issue) and isinstance(command, Retry | Skip | Done | Reply):
            command = command.but(kill=True)
            warning = f"{warning} This kills pane {issue.pane}, which paneward did not open.".lstrip()

        def go() -> None:
            self.send(command)
            on_sent()

        if warning:
            name = self._app.view.batch.name_of(command.subject)
            verb = type(command).__name__
            question = {"Done": f"Mark {name} done?", "Reply": f"Reply to {name}?"}.get(verb, f"{verb} {name}?")
            await self._app.confirm(question, issue.title if issue else "", warning, go)
        else:
            go()

    async def reply(
        self, subject: str, alert_id: str | None = None, on_sent: Callable[[], None] = lambda: None
    ) -> None:
        if self.is_refused(Reply(subject=subject, alert_id=alert_id, text="…")):
            return
        drafts = self._app.memory.drafts

        async def typed(text: str | None) -> None:
            if text:
                drafts[subject] = text
                await self.give(Reply(subject=subject, alert_id=alert_id, text=text), on_sent)

        hint = "The agent is ended, and its session resumed with this. It approves no command."
        await self._app.prompt(
            f"Reply to {self._app.view.batch.name_of(subject)}", hint, drafts.get(subject, ""), typed
        )

    async def retry_with(
        self, subject: str, alert_id: str | None = None, on_sent: Callable[[], None] = lambda: None
    ) -> None:
        view = self._app.view
        if self.is_refused(Retry(subject=subject, alert_id=alert_id, agent=view.batch.agent)):
            return

        async def typed(text: str | None) -> None:
            if text:
                agent, _, model = text.partition(" ")
                command = Retry(subject=subject, alert_id=alert_id, agent=agent, model=model.strip() or None)
                await self.give(command, on_sent)

        agent = agent_of(view.batch, view.config, view.batch.assignment(subject))
        hint = f"An agent, and a model after it if you like. The agents: {', '.join(view.config.agent_names)}."
        await self._app.prompt(f"Retry {view.batch.name_of(subject)} with", hint, f"{agent} ", typed)

    async def reject(self, subject: str, on_sent: Callable[[], None] = lambda: None) -> None:
        if self.is_refused(Reject(subject=subject)):
            return

        async def typed(reason: str | None) -> None:
            if reason is not None:
                await self.give(Reject(subject=subject, reason=reason), on_sent)

        view = self._app.view
        issue, pull = view.behind(subject)
        hint = f"{issue.title}\n" if issue else ""
        hint += "It is marked failed, and its branch stays."
        hint += f" PR #{pull.number} is closed." if pull and pull.is_open else ""
        if built := descendants(view.outline.children, subject):
            hint += f" What builds on it is held: {names(list(built))}."
        await self._app.prompt(f"Reject {view.batch.name_of(subject)}?", f"{hint} Say why, if you like.", "", typed)

    async def stop(self) -> None:
        running = [issue for issue in self._app.client.snapshot.batch.issues.values() if issue.run]
        warning = f"This ends {counted(len(running), 'agent')} and closes the pane. "
        warning += f"Their work stays, and their {self._app.view.batch.noun}s return to pending."
        if foreign := [issue.id for issue in running if has_foreign_pane(issue)]:
            warning += f" It kills the panes of {names(foreign)}, which paneward did not open."
        await self._app.confirm("Stop the batch?", "", warning, partial(self.send, Stop(kill=bool(foreign))))

    def change_parallel(self, step: int) -> None:
        # Presses in quick succession count from what was last asked for, which the snapshot may not show yet.
        asked = [command.parallel for command in self.in_flight if isinstance(command, SetParallel)]
        parallel = (asked[-1] if asked else self._app.client.snapshot.batch.parallel) + step
        if parallel < 1:
            self._app.say("One agent at a time is the least; p pauses dispatch", "warning")
        else:
            self.send(SetParallel(parallel))

    def send(self, command: Command) -> None:
        async def deliver() -> None:
            try:
                # Quitting the pane must not cut a command short.
                answer = await asyncio.shield(self._app.client.send(command))
            finally:
                self.in_flight.remove(command)
                self._app.wake()
            self._answered(command, answer)

        self.in_flight.append(command)
        self._app.wake()
        self._app.spawn(f"the command {type(command).__name__.lower()}", deliver)

    def _answered(self, command: Command, answer: Answer) -> None:
        memory = self._app.memory
        if answer.ok and isinstance(command, Reply):
            memory.drafts.pop(command.subject, None)
        if answer.text and not self._is_on_screen(command, answer):
            self._app.say(answer.text, "information" if answer.ok else "warning")

    def _is_on_screen(self, command: Command, answer: Answer) -> bool:
        """Whether the review shows this answer as the task's fate. A toast for each would cover the next diff."""
        return answer.ok and self._app.is_reviewing and isinstance(command, Approve | Reject | Reply)

    def _warning(self, command: IssueCommand, issue: Issue | None) -> str:
        """What a command does that is hard to undo; "" if nothing."""
        snapshot = self._app.client.snapshot
        ends = "Its agent is ended. " if issue and issue.run else ""
        match command:
            case Retry() if ends:
                return ends + "A new one starts in the same worktree."
            case Retry(seen=str()) if (
                issue and issue.status is Status.COMPLETED and not _has_step_to_retry(snapshot, issue)
            ):
                return "A new session gets the task again, in the same worktree. The work so far stays."
            case Skip():
                fate = "stay blocked" if snapshot.config.on_dependency_failure == "hold" else "go ahead without it"
                children = self._app.view.outline.children.get(command.subject)
                return f"{ends}It is marked failed; its work stays." + (
                    f" Its dependents ({names(children)}) {fate}." if children else ""
                )
            case Done():
                return ends + "It is completed because you say so: nothing is checked or pushed."
            case Merge():
                issue, pull = self._app.view.behind(command.subject)
                what = f"PR #{pull.number}" if pull else issue.branch.name if issue else command.subject
                base = pull.facts.base_branch if pull and pull.facts else snapshot.batch.base
                return "\n".join([f"{what} is merged into {base}.", *(_doubts(self._app.view, issue) if issue else ())])
        return ""


def _has_step_to_retry(snapshot: Snapshot, issue: Issue) -> bool:
    return refusal(snapshot.batch, snapshot.config, Retry(subject=issue.id)) is None


def _doubts(view: View, issue: Issue) -> Iterator[str]:
    """All that speaks against its merge."""
    if issue.cancelled:
        yield f"Its task was cancelled: {issue.cancelled}."
    if issue.unseen_edit:
        yield "Its task was edited, so it goes back to its agent first."
    yield from (f"{FLAG.symbol} Flagged: {flag.text}" for flag in issue.branch.flags)
    if not issue.evidence.checks:
        yield "It passed none of paneward's checks."
    elif not view.is_checked(issue):
        yield f"It {why_unchecked(view.batch, issue)}."
    if isinstance(issue.delivery, AwaitingReview) and issue.delivery.was_approved:
        yield "It has changed since you approved it."
    if issue.branch.failed_dependencies:
        yield f"It was made without {names(issue.branch.failed_dependencies)}, which failed."
