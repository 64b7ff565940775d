"""The plan, wave by wave, before anything starts."""

from collections.abc import Awaitable, Callable

from textual.app import ComposeResult

from paneward.core.model.assignment import label
from paneward.core.model.batch import Plan
from paneward.core.model.durations import counted
from paneward.core.model.errors import UnavailableError, UserError
from paneward.core.model.issue import Dependency
from paneward.core.model.notes import note_lines
from paneward.core.rules.scheduling.graph import waves
from paneward.tui.control.keys import MOVES, Key, key
from paneward.tui.screens.page import Page
from paneward.tui.text.lines import Line, cell, fit, gap, hanging, line, span, wrap
from paneward.tui.widgets.key_bar import KeyBar
from paneward.tui.widgets.pager import Pager


class PlanPage(Page[None]):
    BINDINGS = [
        *MOVES,
        key("enter", "start", "start", "Start the batch"),
        key("escape", "close", "back", "Go back to the issues"),
        key("q", "app.quit", "quit", "Quit, and start nothing"),
    ]

    def __init__(self, make: Callable[[], Awaitable[Plan]]) -> None:
        super().__init__()
        self._make = make
        self._plan: Plan | None = None
        self._pager = Pager(lambda: line("Plan", "bold"))

    def compose(self) -> ComposeResult:
        yield self._pager
        yield KeyBar(self.hints)

    def hints(self) -> list[Key]:
        return [self.keys[name] for name in (["start"] if self._can_start else []) + ["back", "quit"]]

    @property
    def _can_start(self) -> bool:
        return bool(self._plan and self._plan.issues)

    def on_mount(self) -> None:
        self._pager.load(lambda _: [line("Reading the issues and their dependencies…", "dim")])
        self.pane.spawn("the plan", self._read, self)

    async def _read(self) -> None:
        try:
            plan = self._plan = await self._make()
        except (UserError, UnavailableError) as error:
            problem = str(error)
            self._pager.load(
                lambda width: [*hanging(line("✗ ", "red"), problem, width), (), line("Esc goes back.", "dim")]
            )
        else:
            self._pager.load(lambda width: _plan_lines(plan, width))
        self.catch_up()

    def action_move(self, rows: int) -> None:
        self._pager.move(rows)

    def action_page(self, pages: int) -> None:
        self._pager.move(pages * self._pager.page)

    def action_start(self) -> None:
        if self._can_start:
            self.app.exit(self._plan)
        else:
            self.pane.say("There is no plan to start", "warning")


def _plan_lines(plan: Plan, width: int) -> list[Line]:
    found = waves(plan.issues)
    summary = f"{counted(len(plan.issues), 'issue')} in {counted(len(found), 'wave')}. Nothing has started yet."
    rows = wrap(summary, width)
    for note in note_lines(plan.notes):
        rows += hanging(line("! ", "yellow"), note, width, "yellow")
    label_width = max((len(issue.label) for issue in plan.issues), default=0)
    for number, wave in enumerate(found, 1):
        rows += [(), line(f"Wave {number}", "bold blue")]
        for issue in wave:
            rows.append(fit((gap(2), *cell(issue.label, label_width, "bold"), span(issue.title)), width))
            if choice := ", ".join(filter(None, [issue.task.choice.agent, issue.task.choice.model])):
                rows += hanging([gap(label_width + 3)], f"with {choice}", width, "dim")
            if issue.task.depends_on:
                needs = ", ".join(_dependency(plan, dependency) for dependency in issue.task.depends_on)
                rows += hanging([gap(label_width + 3)], f"after {needs}", width, "dim")
    return rows


def _dependency(plan: Plan, dependency: Dependency) -> str:
    outside = plan.outside.get(dependency.id)
    where = "" if outside is None else "; closed" if outside.is_met else "; outside the batch, so it waits"
    return f"{label(dependency.id)} ({dependency.origin}{where})"
