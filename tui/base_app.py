"""What the pane and the picker share: colours, toasts, and the boundary that exceptions stop at."""

import asyncio
import os
from collections.abc import Awaitable, Callable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import TypeVar

from textual.actions import ActionParseResult
from textual.app import App
from textual.dom import DOMNode
from textual.notifications import SeverityLevel
from textual.worker import WorkerFailed

from paneward.tui.text.lines import clean
from paneward.tui.themes import DARK, DARK_PALETTE, LIGHT, LIGHT_PALETTE, first_theme

Result = TypeVar("Result")


class BaseApp(App[Result], inherit_bindings=False):
    TITLE = "paneward"
    CSS_PATH = Path(__file__).with_name("pane.tcss")
    ALLOW_SELECT = False

    def __init__(self, theme: str | None = None) -> None:
        super().__init__(ansi_color=True if "NO_COLOR" in os.environ else None)
        self.register_theme(DARK)
        self.register_theme(LIGHT)
        self.set_reactive(App.ansi_theme_dark, DARK_PALETTE)
        self.set_reactive(App.ansi_theme_light, LIGHT_PALETTE)
        self.theme = theme or first_theme()
        self.stylesheet.set_variables(self.get_css_variables())
        self.animation_level = "none"
        # While the app runs this stands in for sys.stdout, whose encoding libtmux reads when it is first imported.
        self._capture_stdout.encoding = "utf-8"  # type: ignore[attr-defined]
        self._said = ""
        self.crash: BaseException | None = None
        """What ended the app, if the person did not."""

    def on_load(self) -> None:
        # From Python 3.12 on, Textual makes all tasks of the loop start eagerly. The engine shares this loop.
        asyncio.get_running_loop().set_task_factory(None)

    def say(self, text: str, severity: SeverityLevel = "information") -> None:
        if text == self._said:  # A key that is pressed again and again must not fill the screen.
            self.clear_notifications()
        self._said = text
        self.notify(clean(text), severity=severity, markup=False, timeout=min(3 + len(text) / 20, 12))

    def contain(self, part: str, error: Exception) -> None:
        """One part raised, and the rest could go on."""
        self._handle_exception(error)

    @contextmanager
    def containing(self, part: str) -> Iterator[None]:
        try:
            yield
        except Exception as error:  # noqa: BLE001 - the isolation boundary
            self.contain(part, error)

    def spawn(self, part: str, work: Callable[[], Awaitable[None]], owner: DOMNode | None = None) -> None:
        """Wait for something slow without holding up keys. It is cancelled when its owner goes."""

        async def contained() -> None:
            with self.containing(part):
                await work()

        (owner or self).run_worker(contained(), name=part)

    async def run_action(
        self,
        action: "str | ActionParseResult",
        default_namespace: DOMNode | None = None,
        namespaces: Mapping[str, DOMNode] | None = None,
    ) -> bool:
        with self.containing(f"the action {action}"):
            return await super().run_action(action, default_namespace, namespaces)
        return True

    def _handle_exception(self, error: Exception) -> None:
        """Textual has no public hook here. Its own way prints a traceback with locals, which may hold a token."""
        cause = error.error if isinstance(error, WorkerFailed) else error
        self.crash = self.crash or cause
        self._close_messages_no_wait()
