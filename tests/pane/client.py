"""A stand-in for the engine, with a clock that moves only when told."""

import asyncio
from collections.abc import Callable

from paneward.core.model.commands import Annotate, Answer, Command
from paneward.core.model.event import Event
from paneward.core.rules import commands
from paneward.core.rules.transaction import Transaction
from paneward.core.snapshot import Changes, Detail, Snapshot
from tests.builders import changed

NOW = 1_772_496_000.0 + 23 * 3600 + 40 * 60  # 3 March 2026, 23:40 UTC


class ScriptedClient:
    def __init__(self, snapshot: Snapshot, log: list[Event] | None = None, detail: Detail | None = None) -> None:
        self.snapshot = snapshot
        self.time = NOW
        self.log = list(snapshot.events) if log is None else log
        self.details = detail or Detail()
        self.work: dict[str, Changes | Exception] = {}
        self.summaries: dict[str, str] = {}
        self.texts: dict[str, str] = {}
        self.answer = Answer(True, "")
        self.answering = asyncio.Event()
        """Clear it to have commands hang."""
        self.answering.set()
        self.sent: list[Command] = []
        self.watched: list[str | None] = []
        self.contained: list[tuple[str, BaseException]] = []
        self.listeners: list[Callable[[], None]] = []

    def now(self) -> float:
        return self.time

    def subscribe(self, listener):
        self.listeners.append(listener)
        return lambda: self.listeners.remove(listener)

    def watch(self, issue_id):
        self.watched.append(issue_id)

    async def send(self, command):
        if isinstance(command, Annotate):
            return self.obey(command)
        self.sent.append(command)
        await self.answering.wait()
        return self.answer

    def obey(self, command):
        """Carry out a command by the real rules."""
        tx = Transaction(self.snapshot.batch, self.snapshot.config, self.time)
        answer = commands.on_issue(tx, command)
        self.publish(batch=tx.batch)
        return answer

    async def detail(self, issue_id):
        return self.details.but(history=tuple(event for event in self.log if event.subject == issue_id))

    async def changes(self, issue_id):
        found = self.work.get(issue_id)
        if isinstance(found, Exception):
            raise found
        return found or Changes(self.snapshot.batch.issues[issue_id].branch.head, self.details.diff)

    def summary(self, issue_id):
        return self.summaries.get(issue_id, "")

    def task_text(self, issue_id):
        return self.texts.get(issue_id, "")

    async def history(self):
        return self.log

    def contain(self, part, error):
        self.contained.append((part, error))

    def publish(self, **changes) -> None:
        self.snapshot = self.snapshot.but(**changes)
        for listener in self.listeners:
            listener()

    def change_batch(self, **changes) -> None:
        self.publish(batch=self.snapshot.batch.but(**changes))

    def change(self, issue_id: str, **changes) -> None:
        issues = self.snapshot.batch.issues
        self.change_batch(issues=issues | {issue_id: changed(issues[issue_id], **changes)})

    def advance(self, seconds: float) -> None:
        self.time += seconds
        self.publish()
