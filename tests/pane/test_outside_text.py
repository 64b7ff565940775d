"""Text from issues, agents and GitHub stays text."""

import pytest
from rich.cells import cell_len
from textual import events

from paneward.core.model.commands import Reply
from paneward.core.model.event import Event, EventKind
from paneward.core.snapshot import Detail, Health
from paneward.tui.text.ansi import screen_end, screen_lines
from paneward.tui.text.lines import bar, fit, line, rule, width_of, wrap
from tests.builders import changed
from tests.pane import samples
from tests.pane.driving import in_loop, pane

TOKEN = "ghp_" + "a" * 36
HOSTILE = f"[/] [@click=app.quit]x 漢字 \x1b]0;title\x07\x1b[2J\x9b\u202e{TOKEN}"
SHOWN = "[/] [@click=app.quit]x 漢字 ***"


def text(rows) -> list[str]:
    return ["".join(part.text for part in row) for row in rows]


@in_loop
async def test_it_is_shown_as_it_is_on_every_screen():
    task = samples.running(
        1, HOSTILE, commit=HOSTILE, step=HOSTILE, alert=samples.alert(reason=HOSTILE, detail=HOSTILE)
    )
    task = changed(task, id="[/]", remark=HOSTILE, branch=HOSTILE)
    client = samples.client_of([task], events=(Event(0, EventKind.INFO, HOSTILE, "[/]"),), paused=HOSTILE)
    client.publish(screens={"[/]": HOSTILE}, health=Health(None, {HOSTILE: HOSTILE}))
    client.details = Detail(HOSTILE, HOSTILE, HOSTILE, HOSTILE, HOSTILE)
    async with pane(client, (140, 26)) as person:
        await person.meets_alert()
        for key in ["x", "escape", "s", "n", "t", "escape", "3", "e", "q", "R", "q", "space", *"234567"]:
            await person.press(key)
            await person.sees(SHOWN)
            rows = person.text.splitlines()
            assert all(row.isprintable() and cell_len(row) == 140 and "ghp_" not in row for row in rows), key
        person.app.say(f"toast {HOSTILE}")
        await person.sees(f"toast {SHOWN}")


@in_loop
async def test_a_pasted_reply_keeps_all_its_lines():
    async with pane(samples.evening()) as person:
        await person.press("t")
        person.app.post_message(events.Paste("one\r\ntwo\x1b[2J"))
        await person.sees("one two")
        await person.press("enter")
        await person.has_sent(Reply(subject="107", text="one two"))


def test_only_colours_get_through_from_a_screen():
    rows = screen_lines("\x1b]8;;http://x\x1b\\\x1b[31mred\x1b]8;;\x1b\\\x1b[5A\nstill\x1b[m plain\x1b]52;c;eA==\x07")
    parts = [part for row in rows for part in row if part.text]
    assert [(p.text, p.style.color and p.style.color.number) for p in parts] == [
        ("red", 1),
        ("still", 1),
        (" plain", None),
    ]
    assert not any(part.style.link for part in parts)


def test_the_end_of_a_screen_is_its_last_words():
    screen = "a\nb\n\n\n\nc\n\x1b[0m  \n\n"
    assert text(screen_end(screen, 4)) == ["a", "b", "", "c"]
    assert text(screen_end(screen, 2)) == ["b", "c"]


@pytest.mark.parametrize("width", [7, 8, 9, 30])
def test_lines_have_the_width_asked_for(width):
    wide = line("漢字" * 6)
    assert width_of(fit(wide, width)) == width
    assert width_of(rule(wide, line("1/2"), width)) == width
    assert width_of(bar([(1000, "a", ""), (1, "b", ""), (0, "c", "")], width)) == width
    rows = text(wrap("a " + "漢字" * 20 + " b", width))
    assert max(map(cell_len, rows)) <= width
    assert "".join(rows).replace(" ", "") == "a" + "漢字" * 20 + "b"
