"""All about one issue or pull request, in tabs."""

from textual import events
from textual.app import ComposeResult

from paneward.core.snapshot import Detail
from paneward.tui.control.keys import key
from paneward.tui.screens.reader import Reader
from paneward.tui.screens.subject import SUBJECT_KEYS, SubjectPage
from paneward.tui.text.lines import Line, gap, line, spread
from paneward.tui.text.marks import pull_mark
from paneward.tui.widgets.canvas import Canvas
from paneward.tui.widgets.detail_text import Tab, tab_text
from paneward.tui.widgets.issue_list import issue_mark
from paneward.tui.widgets.preview import subject_title
from paneward.tui.widgets.tabs import tab_at, tabs

REREAD = 5
"""Seconds between readings of a running issue's files."""

_TABS = list(Tab)
_TOOLTIPS = {
    Tab.SUMMARY: "Show its state, its flags, the agent's own words and any contained error",
    Tab.SCREEN: "Show the agent's live screen",
    Tab.ISSUE: "Show what its agent was asked",
    Tab.DIFF: "Show its commits and its diff",
    Tab.CHECKS: "Show the output of its checks, the newest first",
    Tab.HISTORY: "Show its events, attempt by attempt",
    Tab.LOGS: "Show the agent's transcript",
}
_LETTERS = {Tab.DIFF: ",d", Tab.LOGS: ",l"}


class DetailPage(Reader, SubjectPage):
    BINDINGS = [
        *(
            key(
                f"{n}{_LETTERS.get(tab, '')}",
                f"tab('{tab}')",
                "text" if tab is Tab.ISSUE else tab.value,
                _TOOLTIPS[tab],
            )
            for n, tab in enumerate(Tab, 1)
        ),
        key("tab,right", "step(1)", "next tab", "Go to the next tab"),
        key("shift+tab,left", "step(-1)", "previous tab", "Go to the previous tab"),
        *SUBJECT_KEYS,
    ]
    HINTS = ("next tab", "search", "inspect", "reply", "retry", "merge", "copy", "help", "back")

    def __init__(self, subject: str, tab: str = Tab.SUMMARY) -> None:
        super().__init__()
        self._subject = subject
        self._tab = Tab(tab)
        self._detail: Detail | None = None
        self._read_for: object = None
        self._read_at: float | None = None
        self._is_reading = False
        self._title = Canvas(self._paint_title, id="header")

    @property
    def subject(self) -> str:
        return self._subject

    def compose(self) -> ComposeResult:
        yield self._title
        yield from super().compose()

    def on_mount(self) -> None:
        self.action_tab(self._tab)

    def _paint_title(self, width: int, _height: int) -> list[Line]:
        view = self.pane.view
        issue, pull = view.behind(self._subject)
        mark = pull_mark(pull) if pull and pull.subject == self._subject else issue and issue_mark(view, issue)
        state = line(str(mark), mark.style) if mark else ()
        return [(gap(1), *spread(subject_title(view, self._subject), state, width - 2))]

    def _titles(self) -> dict[int, str]:
        is_narrow = self.app.size.width < 80
        names = {tab: tab.value for tab in Tab} | {Tab.ISSUE: self.pane.view.batch.noun}
        return {
            number: names[tab].capitalize()[: 3 if is_narrow and tab is not self._tab else None]
            for number, tab in enumerate(Tab, 1)
        }

    def heading(self) -> Line:
        return tabs(self._titles(), _TABS.index(self._tab) + 1)

    def on_click(self, event: events.Click) -> None:
        if event.screen_y == 1 and (number := tab_at(self._titles(), event.screen_x - 3)) is not None:
            self.action_tab(_TABS[number - 1])

    def catch_up(self) -> None:
        view = self.pane.view
        issue, _ = view.behind(self._subject)
        self.pane.watch_issue(issue.id if issue else None)
        self._title.redraw()
        if self._tab in (Tab.SUMMARY, Tab.SCREEN):
            self.pager.reload()
            return
        state = (issue and (issue.status, issue.phase), view.snapshot.events[-1:] if self._tab is Tab.HISTORY else ())
        is_due = self._read_at is None or not 0 <= view.now - self._read_at < REREAD
        if not self._is_reading and is_due and (state != self._read_for or (issue and issue.phase)):
            self._is_reading, self._read_for, self._read_at = True, state, view.now
            self.pane.spawn("reading the detail", self._read, self)

    async def _read(self) -> None:
        client, (issue, _) = self.pane.client, self.pane.view.behind(self._subject)
        try:
            if issue:
                detail = await client.detail(issue.id)
            else:
                detail = Detail(history=tuple(e for e in await client.history() if e.subject == self._subject))
        finally:
            self._is_reading = False
        if detail != self._detail:
            self._detail = detail
            self.pager.reload()

    def action_tab(self, name: str) -> None:
        tab = self._tab = Tab(name)
        self.pager.load(
            lambda width: tab_text(self.pane.view, self._subject, tab, self._detail, width),
            from_end=tab in (Tab.SCREEN, Tab.HISTORY, Tab.LOGS),
        )
        self.catch_up()

    def action_step(self, step: int) -> None:
        self.action_tab(_TABS[(_TABS.index(self._tab) + step) % len(_TABS)])
