"""docs/keys.md, from the bindings of the running app."""

from pathlib import Path

from paneward.core.model.alert import AlertKind
from paneward.tui.control.keys import Key
from tests.pane import samples
from tests.pane.driving import pane, using
from tests.pane.scenes import picker

PAGE = Path(__file__).parents[2] / "docs" / "keys.md"

INTRODUCTION = """\
# Keys

<!-- `make screenshots` writes this page from the pane's bindings. -->

`?` shows the keys of the screen that you are on, and `:` searches them by name. A key that cannot act says why.
On the main screen and in the detail, skip, mark done, merge, stop and the retry of a running agent ask first; `y` or
Enter agrees. Reject asks for a reason. An answer in the alert dialog, Skip included, and accept in the
[review](review.md) act at once.

The mouse works too: click a row, a tab, a button or a key in the bottom line; double-click a row to go there.
Hold Shift to select text with it.

`PANEWARD_THEME` sets the colours at the start: `dark`, `light`, or `terminal` for the terminal's own. Without it the
pane is dark, unless `COLORFGBG` names a light background. `NO_COLOR` turns colour off.
"""


async def key_page() -> str:
    screens: dict[str, list[Key]] = {}

    def read(title: str, person, without: str | None = None) -> None:
        screens[title] = [key for key in person.app.screen.keys.values() if key not in screens.get(without, ())]

    async with pane(samples.alerted(AlertKind.QUESTION)) as person:
        await person.meets_alert()
        alert_keys = list(person.app.screen.keys.values())
        await person.press("escape")
        read("Main screen", person)
        screens["Alert dialog\n\nIt ignores keys and clicks for its first 400 ms."] = alert_keys
        await person.press("v")
        read("Review", person)
        await person.press("escape", "R")
        read("Report, events and help", person)
        await person.press("escape", "space")
        read("Detail\n\nThe keys of the report work here too.", person, without="Report, events and help")
    async with using(picker()) as person:
        read("Choosing issues", person)
        await person.press("enter")
        read("Plan", person)
    return "\n".join([INTRODUCTION, *(_table(title, keys) for title, keys in screens.items())])


def _table(title: str, keys: list[Key]) -> str:
    rows = (f"| {' '.join(f'`{name}`' for name in key.keys)} | {key.name} | {key.tooltip} |\n" for key in keys)
    return f"## {title}\n\n| Keys | Name | What it does |\n|---|---|---|\n" + "".join(rows)
