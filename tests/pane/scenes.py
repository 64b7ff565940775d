"""Each screen in a known state, for the snapshot tests and for the screenshots."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from textual.app import App
from textual.widgets import Input

from paneward.core.model.alert import AlertKind
from paneward.core.model.batch import Outside, Plan
from paneward.core.model.errors import UserError
from paneward.core.model.forge import IssueState
from paneward.core.model.issue import Dependency
from paneward.tui.app import PaneApp
from paneward.tui.control.view import PaneSession
from paneward.tui.review.diff_view import DiffView
from paneward.tui.screens.picker import PickerApp
from tests.builders import changed
from tests.pane import samples
from tests.pane.driving import Person, until


@dataclass(frozen=True)
class Scene:
    make: Callable[[], App]
    shows: str
    """The text that says that it is ready."""
    keys: str = ""

    async def stage(self, pilot) -> None:
        person = Person(pilot)
        await person.press(*self.keys.split())
        await person.sees(self.shows)
        for field in pilot.app.screen.query(Input):
            field.cursor_blink = False
        await pilot.pause()
        await until(lambda: not any(diff.is_colouring for diff in pilot.app.screen.query(DiffView)))
        await pilot.pause()
        assert pilot.app.crash is None
        assert not isinstance(pilot.app, PaneApp) or not pilot.app.client.contained


def on(make_desk, selected="107", **memory) -> Callable[[], App]:
    return lambda: PaneApp(make_desk(), "example/shop", PaneSession(selected={"issues": selected}, **memory))


def queued() -> App:
    """With an alert that was left for later."""
    return on(samples.alerted, shown={samples.ALERTS[AlertKind.STALL].id})()


async def plan(ids: list[str]) -> Plan:
    if ids == ["101"]:
        raise UserError("dependency cycle: #101 → #102 → #101; remove one of these dependencies")
    *issues, last = [issue for issue in samples.ISSUES if issue.id in ids]
    last = changed(last, depends_on=(*last.task.depends_on, Dependency("90", "blocked-by link")))
    return Plan(
        (*issues, last), {}, {"90": Outside(IssueState.OPEN)}, ("#99 is left out: it has an open pull request",)
    )


def picker(candidates=samples.CANDIDATES) -> App:
    return PickerApp(candidates, plan, "example/shop")


SCENES = {
    "pane": Scene(queued, "stalled"),
    "alert": Scene(on(samples.alerted), "Later"),
    "pull-requests": Scene(on(samples.evening), "merge it", "2"),
    "report": Scene(on(samples.finished, reported=samples.ago(44)), "Needs you", "R"),
    "review": Scene(on(samples.morning), "── 3 files"),
    "review-note": Scene(on(samples.morning, reported=samples.ago(30)), "✎", "v ] j j j j c W h y ? enter"),
    "review-end": Scene(on(samples.morning, reported=samples.ago(30)), "been through", "v m m m m m m"),
    "morning": Scene(on(samples.morning, "7", reported=samples.ago(30)), "to review"),
    "morning-report": Scene(on(samples.morning, reported=samples.ago(30)), "Ready to review", "R"),
    "second-night": Scene(on(samples.second_night), "earlier tasks"),
    "dependencies": Scene(queued, "└", "3"),
    "troubles": Scene(on(samples.troubled), "Paused"),
    "empty": Scene(on(partial(samples.client_of, [])), "no issues"),
    "no-pull-requests": Scene(on(partial(samples.client_of, []), tab="pulls"), "No pull requests"),
    "finished": Scene(on(samples.finished, "102", reported=samples.ago(44)), "Finished"),
    "filter": Scene(on(samples.evening), "/pass", "slash p a s s"),
    "confirm": Scene(on(samples.evening, "108"), "Skip #108?", "s"),
    "reply": Scene(on(samples.evening), "Reply to #107", "t"),
    "help": Scene(on(samples.evening), "Go to the agent", "question_mark"),
    "palette": Scene(on(samples.evening), "Add to the batch", "colon"),
    "events": Scene(on(samples.evening), "Tue Mar 03", "e"),
    "summary": Scene(on(samples.troubled), "Traceback", "space"),
    "screen": Scene(on(samples.evening), "Writing tests", "space 2"),
    "issue": Scene(on(samples.evening), "per_minute", "space 3"),
    "diff": Scene(on(samples.evening), "@@", "d"),
    "checks": Scene(on(samples.evening), "1 failed", "space 5"),
    "history": Scene(on(samples.evening), "reminder 1 of 2", "space 6"),
    "logs": Scene(on(samples.evening), "38 passed", "l"),
    "picker": Scene(picker, "2 ticked", "space space"),
    "nothing-to-pick": Scene(partial(picker, []), "no open issue"),
    "plan": Scene(picker, "Wave 2", "a enter"),
    "no-plan": Scene(picker, "cycle", "enter"),
} | {
    f"alert-{kind}": Scene(on(partial(samples.alerted, kind)), "Later")
    for kind in AlertKind
    if kind is not AlertKind.STALL
}
