"""What the pane is given, and all that it may ask of the engine."""

from collections.abc import Callable
from typing import Protocol

from paneward.core.config import Config
from paneward.core.model.batch import Batch
from paneward.core.model.commands import Answer, Command
from paneward.core.model.event import Event
from paneward.core.model.record import Record


class Health(Record, frozen=True):
    github_at: float | None = None
    """When GitHub last answered a poll in full."""
    troubles: dict[str, str] = {}
    """What is wrong now, by part: "GitHub", "tmux", "state file", "watcher" and so on."""


class Snapshot(Record, frozen=True):
    """An issue or pull request that did not change is the same object as in the snapshot before."""

    batch: Batch
    config: Config
    health: Health = Health()
    events: tuple[Event, ...] = ()
    """The latest few hundred, oldest first, without STAGE events."""
    screens: dict[str, str] = {}
    """Each agent's last screen, by issue. That of the watched issue has colour codes."""
    pulls: frozenset[int] = frozenset()
    """The pull requests of `batch.pulls` that this engine shows."""
    stopped: bool = False
    """`stop` has ended the agents, and the pane should close."""


class Detail(Record, frozen=True):
    """What is read only when a person asks. A part that could not be read says so in place of its text."""

    text: str = ""
    commits: str = ""
    diff: str = ""
    verification: str = ""
    transcript: str = ""
    history: tuple[Event, ...] = ()


class EngineClient(Protocol):
    """The engine, as the pane sees it. All calls are made on the engine's event loop."""

    @property
    def snapshot(self) -> Snapshot: ...

    def now(self) -> float: ...

    def subscribe(self, listener: Callable[[], None]) -> Callable[[], None]:
        """Call `listener` when there is a new snapshot. Returns the way to unsubscribe."""

    def watch(self, issue_id: str | None) -> None:
        """Name the issue on screen: its pane is captured each second, and its worktree is read."""

    async def send(self, command: Command) -> Answer: ...

    async def detail(self, issue_id: str) -> Detail: ...

    async def history(self) -> list[Event]:
        """The batch's whole event log."""

    def contain(self, part: str, error: BaseException) -> None:
        """Log an exception of the pane's own, with its traceback."""
