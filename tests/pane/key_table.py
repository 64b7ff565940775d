"""The reference's tables of keys, from the bindings of the running app."""

from paneward.core.model.alert import AlertKind
from paneward.tui.control.keys import Key
from tests.manual.tables import table
from tests.pane import samples
from tests.pane.driving import pane, using
from tests.pane.scenes import picker


async def key_tables() -> str:
    def keys(person) -> list[Key]:
        return list(person.app.screen.keys.values())

    async with pane(samples.alerted(AlertKind.QUESTION)) as person:
        await person.meets_alert()
        alert = keys(person)
        await person.press("escape")
        main = keys(person)
        await person.press("v")
        review = keys(person)
        await person.press("escape", "R")
        report = keys(person)
        await person.press("escape", "space")
        detail = keys(person)
    async with using(picker()) as person:
        choosing = keys(person)
        await person.press("enter")
        plan = keys(person)
    moving = [key for key in main if all(key in screen for screen in (review, report, detail, choosing, plan))]
    shared = " ".join(f"`{key.keys[0]}`" for key in detail if key in main and key not in report)
    return "\n".join(
        [
            _table("Every list and page", moving, []),
            _table("Main screen", main, moving),
            _table("Alert dialog", alert, [], "It ignores keys and clicks for its first 400 ms."),
            _table("Review", review, moving),
            _table("Report, events and help", report, moving),
            _table(
                "Detail", detail, main + report, f"The report's keys work here too, and the main screen's {shared}."
            ),
            _table("Choosing issues", choosing, moving),
            _table("Plan", plan, moving),
        ]
    )


def _table(title: str, keys: list[Key], without: list[Key], introduction: str = "") -> str:
    rows = ((" ".join(f"`{name}`" for name in key.keys), key.tooltip) for key in keys if key not in without)
    return table(title, ("Keys", "What it does"), rows, introduction)
