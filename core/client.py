"""What the pane and the CLI may ask of the engine."""

from collections.abc import Callable
from contextlib import AbstractAsyncContextManager
from typing import Protocol

from paneward.core.model.commands import Answer, Command
from paneward.core.model.event import Event
from paneward.core.snapshot import Changes, Detail, Snapshot


class EngineClient(Protocol):
    """The engine, as the pane and the CLI see it. All calls are made on the engine's event loop."""

    @property
    def snapshot(self) -> Snapshot: ...

    def now(self) -> float: ...

    def subscribe(self, listener: Callable[[], None]) -> Callable[[], None]:
        """Call `listener` when there is a new snapshot. Returns the way to unsubscribe."""

    def watch(self, issue_id: str | None) -> None:
        """Name the issue on screen: its pane is captured each second, and its worktree is read."""

    async def send(self, command: Command) -> Answer: ...

    async def detail(self, issue_id: str) -> Detail: ...

    async def changes(self, issue_id: str) -> Changes:
        """The committed work of an issue that has a head. Raises RefusedError or UnavailableError if git does."""

    def summary(self, issue_id: str) -> str:
        """The agent's own account; "" if it gave none."""

    def task_text(self, issue_id: str) -> str:
        """The text that its agent was given."""

    async def history(self) -> list[Event]:
        """The batch's whole event log."""

    def contain(self, part: str, error: BaseException) -> None:
        """Log an exception of the pane's own, with its traceback."""


class EngineHost(EngineClient, Protocol):
    """The engine, as the command that runs it sees it."""

    @property
    def is_finished(self) -> bool:
        """Whether a run with no pane has nothing left to do."""

    def running(self, *, head_start: float = 0) -> AbstractAsyncContextManager[object]:
        """Keep the engine going. On the way out the agents are left running."""

    def follow_events(self, listener: Callable[[Event], None]) -> None: ...

    def stop_waiting(self) -> None:
        """Nobody will answer: if nothing else goes on, decide the alerts of agents that have ended."""

    def save_at_once(self) -> None: ...
