"""The two screens that are made from the whole event log."""

from collections.abc import Sequence

from paneward.core.model.event import Event
from paneward.core.views.report import Report, build_report
from paneward.tui.control.links import copy
from paneward.tui.report.forms import as_markdown
from paneward.tui.report.page import report_page
from paneward.tui.screens.reader import Reader
from paneward.tui.text.lines import Line, line
from paneward.tui.widgets.event_log import all_events

REREAD = 2
"""The log is read again when there is a new event, but at most once in this many seconds."""


class HistoryPage(Reader):
    FROM_END = False

    def __init__(self) -> None:
        super().__init__()
        self._events: Sequence[Event] | None = None
        self._read_for: tuple[Event, ...] | None = None
        self._read_at = 0.0

    def text(self, events: Sequence[Event], width: int) -> list[Line]:
        raise NotImplementedError

    def on_mount(self) -> None:
        self.pager.load(self._source, from_end=self.FROM_END)
        self.catch_up()

    def _source(self, width: int) -> list[Line]:
        return [line("Reading the log…", "dim")] if self._events is None else self.text(self._events, width)

    def catch_up(self) -> None:
        view = self.pane.view
        if view.snapshot.events[-1:] != self._read_for and not 0 <= view.now - self._read_at < REREAD:
            self._read_for, self._read_at = view.snapshot.events[-1:], view.now
            self.pane.spawn("reading the log", self._read, self)

    async def _read(self) -> None:
        self._events = await self.pane.client.history()
        self.pager.reload()


class EventsPage(HistoryPage):
    FROM_END = True

    def heading(self) -> Line:
        return line("Events", "bold")

    def text(self, events: Sequence[Event], width: int) -> list[Line]:
        return all_events(events, width) or [line("Nothing has happened yet.", "dim")]


class ReportPage(HistoryPage):
    def heading(self) -> Line:
        return line("Report", "bold")

    def _report(self) -> Report:
        view = self.pane.view
        return build_report(view.batch, view.config, self._events or (), view.now, self.pane.client.summary)

    def text(self, events: Sequence[Event], width: int) -> list[Line]:
        return report_page(self._report(), min(width, 120))

    def action_copy(self) -> None:
        copy(self.pane, as_markdown(self._report()), "Copied the report as Markdown")
