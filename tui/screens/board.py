"""The main screen."""

from collections.abc import Sequence

from textual.app import ComposeResult
from textual.containers import Container

from paneward.core.model.commands import Add, MoveUp, Pause, Resume
from paneward.tui.control.keys import MOVES, WAYS_IN, Key, key
from paneward.tui.control.links import copy, url_of
from paneward.tui.screens.hints import suggested_keys
from paneward.tui.screens.subject import SUBJECT_KEYS, SubjectPage
from paneward.tui.text.lines import Line, clean
from paneward.tui.widgets.canvas import Canvas
from paneward.tui.widgets.dependency_list import DependencyList
from paneward.tui.widgets.event_log import latest_events
from paneward.tui.widgets.frame import ROOMY, Frame
from paneward.tui.widgets.header import header
from paneward.tui.widgets.issue_list import IssueList
from paneward.tui.widgets.key_bar import KeyBar
from paneward.tui.widgets.preview import preview
from paneward.tui.widgets.pull_list import PullList
from paneward.tui.widgets.row_list import RowList
from paneward.tui.widgets.tabs import tab_at, tabs

TABS = ("issues", "pulls", "dependencies")
WIDE = 150
"""From this width on, the preview stands beside the list."""


class Board(SubjectPage):
    BINDINGS = [
        key("enter", "go", "go there", "Go to the agent's pane; with no agent, show the detail"),
        key("space", "detail('summary')", "detail", "Show all about it: screen, text, diff, checks and history"),
        key("l", "detail('logs')", "logs", "Show the agent's transcript"),
        key("d", "detail('diff')", "diff", "Show its commits and its diff"),
        key("v", "review", "review", "Go through the finished work: accept it, reject it or send notes"),
        *SUBJECT_KEYS,
        key("y", "copy", "copy", "Copy its link, or a task's branch"),
        key("slash", "filter", "filter", "Show only the rows that hold some words"),
        key("escape", "clear_filter", "clear filter", "Show all rows again"),
        key("1", "tab('issues')", "list", "List the issues or tasks"),
        key("2", "tab('pulls')", "pull requests", "List the pull requests"),
        key("3", "tab('dependencies')", "dependencies", "Show what depends on what"),
        key("tab", "next_tab", "next list", "Go to the next of these lists"),
        key("z", "fold", "earlier work", "Show or fold away what was merged or given up before today's work"),
        key("e", "events", "events", "Show the whole event log"),
        key("R", "report", "report", "Show the report: outcomes, what needs you, where the hours went"),
        key("n", "add", "add", "Add to the batch by id, or make a task of free text"),
        key("u", "move_up", "move up", "Have it go next, if it has not started"),
        key("p", "pause", "pause", "Pause or resume dispatch; running agents go on"),
        key("plus,equals_sign", "parallel(1)", "more slots", "Run one more agent at a time"),
        key("minus", "parallel(-1)", "fewer slots", "Run one agent fewer at a time"),
        key("S", "stop", "stop", "End all agents, keep their work and close the pane"),
        key("T", "app.next_theme", "theme", "Switch between dark, light and the terminal's own colours"),
        *MOVES,
        *WAYS_IN,
        key("q", "quit", "quit", "Close the pane; the batch goes on in the background"),
    ]

    def __init__(self, note: str) -> None:
        super().__init__()
        self._note = note
        self._drawn: tuple[object, ...] = ()
        self._drawn_at = 0.0
        self._drawn_screen: str | None = None
        self._shape: tuple[object, ...] = ()
        self._began_on_pulls = self.pane.memory.tab == "pulls"
        view = self.pane.view
        self._issues = IssueList(view, self._tabs)
        self._issues.is_folded = self.pane.memory.is_folded
        self._lists: dict[str, IssueList | PullList] = {
            "issues": self._issues,
            "pulls": PullList(view, self._tabs),
            "dependencies": DependencyList(view, self._tabs),
        }
        self._header = Canvas(self._paint_header, id="header")
        self._preview = Canvas(lambda *size: preview(view, self.subject, self._frame(*size)), id="preview")
        self._events = Canvas(lambda *size: latest_events(view.snapshot.events, self._frame(*size)), id="events")
        self._key_bar = KeyBar(self.hints)

    def compose(self) -> ComposeResult:
        running = (issue.id for issue in self.pane.view.outline.tasks.values() if issue.run)
        self.pane.memory.selected.setdefault("issues", next(running, ""))
        self._show_tab(self.pane.memory.tab)
        yield self._header
        yield Container(*self._lists.values(), self._preview, self._events, id="body")
        yield self._key_bar

    def on_resize(self) -> None:
        self._arrange()

    def on_screen_resume(self) -> None:
        self.pane.wake()

    @property
    def rows(self) -> IssueList | PullList:
        return self._lists[self.pane.memory.tab]

    @property
    def subject(self) -> str | None:
        return self.rows.selected

    def catch_up(self) -> None:
        pane, rows = self.pane, self.rows
        view, snapshot = pane.view, pane.view.snapshot
        rows.catch_up()
        issue, _ = view.behind(self.subject)
        pane.watch_issue(issue.id if issue else None)
        # Most snapshots bring only a new live screen. The clocks show minutes, so they can be a little late,
        # and more so behind a dialog, where any change has the whole screen painted again.
        is_on_top = self.app.screen is self
        are_clocks_late = abs(view.now - self._drawn_at) >= (6 if is_on_top else 60)
        news = (view.outline, snapshot.config, snapshot.health, snapshot.events[-1:], snapshot.forecast, is_on_top)
        state = (news, rows, rows.filter, self._issues.is_folded, self.subject, pane.sender.is_sending)
        screen = snapshot.screens.get(issue.id) if issue else None
        if state != self._drawn or are_clocks_late:
            self._drawn_at = view.now
            self._arrange()
            if self.subject:
                pane.memory.selected[pane.memory.tab] = self.subject
            for canvas in (self._header, rows, self._preview, self._events, self._key_bar):
                canvas.redraw()
        elif screen != self._drawn_screen and is_on_top:
            self._preview.redraw()
        else:
            return
        self._drawn, self._drawn_screen = state, screen

    def _arrange(self) -> None:
        """Give the list the height that it needs, up to its share. Filtering moves nothing."""
        width, height = self.app.size
        is_pulls = self.pane.memory.tab == "pulls"
        count = self.rows.count
        needed = max(count, 3) + self.rows.overhead if count else height
        shape = (width, height, min(needed, height), bool(count), self.pane.memory.tab)
        if shape == self._shape:
            return
        self._shape = shape
        is_wide = width >= WIDE and height >= 20 and count > 0 and not is_pulls
        is_alone = not count or (height < 20 and needed > height - 8)
        self.update_classes({"-wide": is_wide, "-short": height < 20, "-roomy": height >= ROOMY})
        self._preview.display = not is_alone
        share = max(height - 13, height // 2 + 2) if is_wide else height - 8 if height < 20 else (height - 4) * 11 // 20
        self.rows.styles.height = "1fr" if is_alone else min(needed, share)

    def _frame(self, width: int, height: int) -> Frame:
        return Frame(width, height, self.app.size.height >= ROOMY)

    def _paint_header(self, width: int, height: int) -> Sequence[Line]:
        return header(self.pane.view, self._note, self.pane.sender.is_sending, width, height)

    @property
    def _has_pulls(self) -> bool:
        view, is_asked_for = self.pane.view, self._began_on_pulls or self.pane.memory.tab == "pulls"
        return view.batch.opens_pulls or bool(view.outline.pulls) or is_asked_for

    def _titles(self) -> dict[int, str]:
        """By the number of its key, which is the same in every batch."""
        view, is_narrow = self.pane.view, self.app.size.width < 72
        titles = {1: f"{view.batch.noun.capitalize()}s"}
        if self._has_pulls:
            pulls = sum(pull.is_open for pull in view.outline.pulls.values())
            titles[2] = ("PRs" if is_narrow else "Pull requests") + (f" ({pulls})" if pulls else "")
        return titles | {3: "Deps" if is_narrow else "Dependencies"}

    def _tabs(self) -> Line:
        return tabs(self._titles(), TABS.index(self.pane.memory.tab) + 1)

    def hints(self) -> list[Key]:
        wanted = (["clear filter"] if self.rows.filter else []) + suggested_keys(self.pane.view, self.subject)
        return [self.keys[name] for name in wanted]

    def _show_tab(self, tab: str) -> None:
        memory = self.pane.memory
        shares_rows = "pulls" not in (tab, memory.tab)
        selected = memory.selected.get(memory.tab if shares_rows else tab)
        memory.tab = tab
        for name, rows in self._lists.items():
            rows.display = name == tab
        self.rows.filter = memory.filter
        self.rows.catch_up()
        self.rows.select(selected)
        self._arrange()

    def on_row_list_moved(self) -> None:
        self.catch_up()

    def on_row_list_chosen(self) -> None:
        self.app.call_later(self.app.run_action, "go", self)

    def on_row_list_title_clicked(self, event: RowList.TitleClicked) -> None:
        if (number := tab_at(self._titles(), event.x)) is not None:
            self.action_tab(TABS[number - 1])

    def action_move(self, rows: int) -> None:
        self.rows.move(rows)
        self.catch_up()

    def action_page(self, pages: int) -> None:
        self.action_move(pages * self.rows.page)

    def action_tab(self, tab: str) -> None:
        if tab == "pulls" and not self._has_pulls:
            self.pane.say(f"This batch opens no pull requests: its work is merged into {self.pane.view.batch.base}")
            return
        self._show_tab(tab)
        self.catch_up()

    def action_next_tab(self) -> None:
        shown = [TABS[number - 1] for number in self._titles()]
        self.action_tab(shown[(shown.index(self.pane.memory.tab) + 1) % len(shown)])

    def action_fold(self) -> None:
        if not self._issues.earlier:
            self.pane.say("There is no earlier work to show")
            return
        self._issues.is_folded = self.pane.memory.is_folded = not self._issues.is_folded
        self.action_tab("issues")

    async def action_go(self) -> None:
        issue, _ = self.pane.view.behind(self.subject)
        await (self.action_order("inspect") if issue and issue.pane else self.action_detail("summary"))

    async def action_detail(self, tab: str) -> None:
        if subject := self.chosen():
            await self.pane.show_detail(subject, tab)

    def action_copy(self) -> None:
        if subject := self.chosen():
            issue, _ = self.pane.view.behind(subject)
            text = clean(url_of(self.pane.view, subject) or (issue and issue.branch.name) or subject)
            copy(self.pane, text, f"Copied {text}")

    async def action_filter(self) -> None:
        from paneward.tui.screens.prompt import FilterPrompt

        await self.app.push_screen(FilterPrompt(self.rows.filter, self._filter))

    def action_clear_filter(self) -> None:
        self.app.clear_notifications()
        self._filter("")

    def _filter(self, text: str) -> None:
        self.rows.filter = self.pane.memory.filter = text.strip()
        self.catch_up()

    async def action_events(self) -> None:
        from paneward.tui.screens.history import EventsPage

        await self.app.push_screen(EventsPage())

    async def action_report(self) -> None:
        from paneward.tui.screens.history import ReportPage

        await self.app.push_screen(ReportPage())

    async def action_review(self) -> None:
        await self.show_review(is_unasked=False)

    async def action_conclude(self) -> None:
        """Show the end of the batch: the review if work waits for it, and else the report."""
        await (self.show_review(is_unasked=True) if self.pane.view.outline.to_review else self.action_report())

    async def show_review(self, *, is_unasked: bool) -> None:
        from paneward.tui.screens.review import ReviewPage

        if self.pane.view.outline.to_review:
            await self.app.push_screen(ReviewPage(is_unasked=is_unasked))
        else:
            self.pane.say("No finished work waits for your approval")

    async def action_quit(self) -> None:
        await self.app.action_quit()

    async def action_add(self) -> None:
        from paneward.tui.screens.prompt import Prompt

        def typed(text: str | None) -> None:
            if text:
                self.pane.sender.send(Add(tuple(text.split()), text if is_prose(text) else ""))

        tasks_dir = self.pane.view.batch.tasks_dir
        if tasks_dir is None:
            made = f"issue on {self.pane.view.batch.forge.name}"
            hint = f"Such as 12, 12-20, 12,13 or a URL. Any other text becomes a new {made}."
        elif isinstance(tasks_dir, str):
            hint = f"Ids of task files in {tasks_dir}. Any other text becomes a new task."
        else:
            hint = "Ids of tasks in your tracker."
        await self.app.push_screen(Prompt(f"Add {self.pane.view.batch.noun}s", hint), typed)

    async def action_move_up(self) -> None:
        if subject := self.chosen():
            await self.pane.sender.give(MoveUp(subject=subject))

    def action_pause(self) -> None:
        self.pane.sender.send(Resume() if self.pane.client.snapshot.batch.paused else Pause())

    def action_parallel(self, step: int) -> None:
        self.pane.sender.change_parallel(step)

    async def action_stop(self) -> None:
        await self.pane.sender.stop()


def is_prose(text: str) -> bool:
    """Whether it could be a task's text. A mistyped id or number must not become a new task."""
    return sum(word.strip(".,:;!?").isalpha() for word in text.split()) >= 2
