"""What screens may ask of the app that shows them. They know it only by this, so no import goes in a circle."""

from collections.abc import Awaitable, Callable, Sequence
from typing import Protocol

from textual.dom import DOMNode
from textual.notifications import SeverityLevel

from paneward.core.client import EngineClient
from paneward.tui.control.keys import Key
from paneward.tui.control.view import PaneSession, View


class Host(Protocol):
    client: EngineClient
    view: View
    memory: PaneSession

    @property
    def is_reviewing(self) -> bool: ...

    def say(self, text: str, severity: SeverityLevel = "information") -> None: ...

    def spawn(self, part: str, work: Callable[[], Awaitable[None]], owner: DOMNode | None = None) -> None: ...

    def wake(self) -> None: ...

    def watch_issue(self, issue_id: str | None) -> None: ...

    def copy_to_clipboard(self, text: str) -> None: ...

    def show_alert(self, alert_id: str) -> Awaitable[object]: ...

    async def show_detail(self, subject: str, tab: str = "summary") -> None: ...

    async def show_help(self, keys: Sequence[Key]) -> None: ...

    async def confirm(self, question: str, about: str, warning: str, go: Callable[[], None]) -> None: ...

    async def prompt(
        self, title: str, hint: str, text: str, typed: Callable[[str | None], Awaitable[None]]
    ) -> None: ...
