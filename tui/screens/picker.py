"""Starts a batch: tick some open issues, look at the plan, and go."""

from collections.abc import Awaitable, Callable, Sequence
from functools import partial

from textual.app import ComposeResult

from paneward.core.model.batch import Plan
from paneward.core.model.forge import IssueText
from paneward.tui.base_app import BaseApp
from paneward.tui.control.keys import MOVES, Key, key
from paneward.tui.screens.page import Page
from paneward.tui.screens.plan import PlanPage
from paneward.tui.screens.prompt import FilterPrompt
from paneward.tui.text.lines import Line, gap, joined, line, spread, wrap
from paneward.tui.widgets.candidate_list import CandidateList
from paneward.tui.widgets.canvas import Canvas
from paneward.tui.widgets.frame import ROOMY, Frame
from paneward.tui.widgets.key_bar import KeyBar

Planner = Callable[[list[str]], Awaitable[Plan]]


async def pick(candidates: Sequence[IssueText], plan: Planner, title: str) -> Plan | None:
    """None if the person quits."""
    app = PickerApp(candidates, plan, title)
    chosen = await app.run_async()
    if app.crash:
        raise app.crash
    return chosen


class PickerApp(BaseApp[Plan]):
    ENABLE_COMMAND_PALETTE = False
    BINDINGS = [key("ctrl+c", "quit", "quit now", "Quit from anywhere, and start nothing")]

    def __init__(self, candidates: Sequence[IssueText], plan: Planner, title: str) -> None:
        super().__init__()
        self._picker = partial(Picker, candidates, plan, title)

    def get_default_screen(self) -> "Picker":
        return self._picker()


class Picker(Page[None]):
    BINDINGS = [
        *MOVES,
        key("space,x", "tick", "tick", "Tick or untick the issue"),
        key("a", "tick_all", "all/none", "Tick all issues that are shown, or untick them if they all are"),
        key("slash", "filter", "filter", "Show only the issues whose number, title or labels hold some words"),
        key("escape", "clear_filter", "clear filter", "Show all issues again"),
        key("enter", "plan", "plan", "Show the plan for the ticked issues, or else for the selected one"),
        key("q", "app.quit", "quit", "Quit, and start nothing"),
    ]

    def __init__(self, candidates: Sequence[IssueText], plan: Planner, title: str) -> None:
        super().__init__()
        self._rows = CandidateList(candidates)
        self._plan = plan
        self._note = title

    def compose(self) -> ComposeResult:
        yield Canvas(self._paint_header, id="header")
        yield self._rows
        if self._rows.candidates:
            yield Canvas(self._paint_body, id="excerpt")
        yield KeyBar(self.hints)

    def hints(self) -> list[Key]:
        names = ["tick", "all/none", "filter", "plan"] if self._rows.candidates else []
        return [self.keys[name] for name in [*names, "quit"]]

    def _paint_header(self, width: int, _height: int) -> list[Line]:
        left, ticked = joined([line("paneward", "bold blue"), line(self._note)]), len(self._rows.ticked)
        right = line(f"{ticked} ticked", "bold green") if ticked else line("Tick the issues to run", "dim")
        return [(gap(1), *spread(left, right if self._rows.candidates else (), width - 2))]

    def _paint_body(self, width: int, height: int) -> list[Line]:
        frame = Frame(width, height, self.app.size.height >= ROOMY)
        issue = self._rows.candidates.get(self._rows.selected or "")
        if issue is None:
            return frame.around([], ())
        body = [row for row in wrap(issue.body[:4000], frame.columns, "dim") if row[0].text]
        return frame.around(body, line(f"#{issue.number} {issue.title}"))

    def on_row_list_moved(self) -> None:
        self.catch_up()

    def on_row_list_chosen(self) -> None:
        self._rows.ticked ^= {self._rows.selected} if self._rows.selected else set()
        self.catch_up()

    def action_move(self, rows: int) -> None:
        self._rows.move(rows)
        self.catch_up()

    def action_page(self, pages: int) -> None:
        self.action_move(pages * self._rows.page)

    def action_tick(self) -> None:
        if selected := self._rows.selected:
            self._rows.ticked ^= {selected}
            self.action_move(1)

    def action_tick_all(self) -> None:
        shown, ticked = set(self._rows.ids), self._rows.ticked
        self._rows.ticked = ticked - shown if shown <= ticked else ticked | shown
        self.catch_up()

    async def action_filter(self) -> None:
        await self.app.push_screen(FilterPrompt(self._rows.filter, self._filter))

    def action_clear_filter(self) -> None:
        self._filter("")

    def _filter(self, text: str) -> None:
        self._rows.narrow_to(text)
        self.catch_up()

    async def action_plan(self) -> None:
        rows = self._rows
        ids = [i for i in rows.candidates if i in rows.ticked] or ([rows.selected] if rows.selected else [])
        if ids:
            await self.app.push_screen(PlanPage(partial(self._plan, ids)))
        else:
            self.pane.say("There is no issue to plan", "warning")
