"""The base of every screen and dialog."""

from collections.abc import Sequence
from functools import cached_property
from typing import Protocol, TypeVar, cast

from textual.screen import Screen

from paneward.tui.control.command_sender import CommandSender
from paneward.tui.control.host import Host
from paneward.tui.control.keys import Key, described
from paneward.tui.widgets.canvas import Canvas

Result = TypeVar("Result")


class PaneHost(Host, Protocol):
    sender: CommandSender


class Page(Screen[Result], inherit_bindings=False):
    AUTO_FOCUS = ""
    HINTS: Sequence[str] = ()
    """The ids of the bindings for the key bar."""
    SHOWS_FATES = False
    """Whether it shows what becomes of each accepted, rejected or answered task."""

    @property
    def pane(self) -> PaneHost:
        return cast("PaneHost", self.app)

    @cached_property
    def keys(self) -> dict[str, Key]:
        return described(active.binding for active in self.active_bindings.values())

    def hints(self) -> list[Key]:
        return [self.keys[name] for name in self.HINTS]

    def catch_up(self) -> None:
        """Show the present state."""
        for canvas in self.walk_children(Canvas):
            canvas.redraw()

    def close(self, result: Result | None = None) -> None:
        # `dismiss` pops whichever screen is on top, and a second key may arrive before the first has closed this one.
        if self.app.screen is self:
            self.dismiss(result)

    def action_close(self) -> None:
        self.close()

    async def action_help(self) -> None:
        await self.pane.show_help(list(self.keys.values()))
