"""What the pane is given."""

from paneward.core.config import Config
from paneward.core.model.batch import Batch
from paneward.core.model.event import Event
from paneward.core.model.forecast import Clash
from paneward.core.model.record import Record


class Health(Record, frozen=True):
    forge_at: float | None = None
    """When the forge last answered a poll in full."""
    troubles: dict[str, str] = {}
    """What is wrong now, by part: the forge's name, "tmux", "state file", "watcher" and so on."""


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
    forecast: tuple[Clash, ...] = ()


class Detail(Record, frozen=True):
    """What is read only when a person asks. A part that could not be read says so in place of its text."""

    text: str = ""
    commits: str = ""
    diff: str = ""
    verification: str = ""
    transcript: str = ""
    history: tuple[Event, ...] = ()


class Changes(Record, frozen=True):
    """An issue's own work, in git's format. A line that begins with "…" says what is left out there."""

    head: str
    diff: str
    since_reviewed: str | None = None
    """What changed after the head that the person last approved or sent notes on; None if there is none."""
