"""The detail, and the other screens of long text."""

from paneward.core.model.commands import Retry
from paneward.core.model.event import Event, EventKind
from paneward.core.snapshot import Detail
from paneward.tui.control.view import PaneSession
from tests.pane import samples
from tests.pane.driving import in_loop, pane


def transcript(lines: int) -> Detail:
    return Detail(transcript="\n".join(f"line {number}." for number in range(lines)))


@in_loop
async def test_logs_follow_their_end_until_scrolled_and_can_be_searched():
    client = samples.evening()
    client.details = transcript(200)
    async with pane(client) as person:
        await person.press("l")
        await person.sees("line 199.")
        client.details = transcript(300)
        client.advance(10)
        await person.sees("line 299.")
        await person.press("slash", *"E 42.", "enter")
        await person.sees("line 42.")
        client.details = transcript(400)
        client.advance(10)
        await person.sees("/400", "line 42.")


@in_loop
async def test_enter_shows_the_detail_of_an_issue_with_no_pane_and_commands_work_there():
    async with pane(samples.evening()) as person:
        await person.selects("104")
        await person.press("enter")
        await person.sees("[1 Summary]", "the sandbox key expired")
        await person.click("#text", offset=(17, 0))
        await person.sees("No agent is running")
        await person.press("r")
        await person.has_sent(Retry(subject="104"))


@in_loop
async def test_a_pull_request_without_an_issue_has_a_detail_too():
    client = samples.client_of([], samples.PULLS, samples.EVENTS)
    async with pane(client, memory=PaneSession(tab="pulls")) as person:
        await person.press("enter", "6")
        await person.sees("PR #202 Sign in", "ready to merge: approved")
        assert "CI failed" not in person.text


@in_loop
async def test_the_event_log_takes_in_new_events_and_the_report_is_copied_as_markdown():
    client = samples.evening()
    async with pane(client) as person:
        await person.press("e")
        await person.sees("Tue Mar 03")
        client.log = [*client.log, Event(samples.NOW, EventKind.INFO, "just in")]
        client.publish(events=tuple(client.log[-1:]))
        client.advance(3)
        await person.sees("just in")
        await person.press("q", "R", "y")
        assert person.app.clipboard.startswith("# Batch report: main")


@in_loop
async def test_a_text_or_a_diff_too_long_to_show_says_all_that_is_cut():
    client = samples.evening()
    client.details = Detail(text="a\n" * 20_007, diff="+a\n" * 21_000 + "… 9 more bytes")
    async with pane(client) as person:
        await person.press("d")
        await person.sees("+a")
        await person.press("G")
        await person.sees("… 1,000 more lines are not shown, and after them:", "… 9 more bytes")
        await person.press("3", "G")
        await person.sees("… 7 more lines are not shown")
