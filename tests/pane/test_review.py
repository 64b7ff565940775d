"""The review screen."""

from rich.cells import cell_len

from paneward.core.model import examination
from paneward.core.model.activity import Idle
from paneward.core.model.alert import AlertKind
from paneward.core.model.commands import Answer, Approve, Reject, Reply, Retry
from paneward.core.model.delivery import AwaitingReview, Merged, Rejected, SentBack
from paneward.core.model.errors import UnavailableError
from paneward.core.model.examination import AgentReview, Comparison, ReviewVerdict
from paneward.core.model.feedback import Feedback
from paneward.core.model.flag import Flag, FlagKind
from paneward.core.model.issue import Status
from paneward.core.snapshot import Changes, Detail
from paneward.tui.control.view import PaneSession
from paneward.tui.screens.alert import GUARD
from tests.pane import samples, texts
from tests.pane.driving import in_loop, pane, until
from tests.pane.samples import FLAG, HEAD, task, tasks
from tests.pane.test_outside_text import HOSTILE, SHOWN

RUN = samples.ISSUES[6].run


def accepted(*numbers):
    return [Approve(subject=str(number), seen=HEAD) for number in numbers]


def slow(*issues):
    client = tasks(*issues)
    client.answering.clear()
    return client


def morning(size=(80, 24)):
    return pane(samples.morning(), size, memory=PaneSession(reported=samples.ago(30)))


@in_loop
async def test_twelve_tasks_take_thirteen_keys_and_each_fate_shows_as_it_comes():
    client = slow(*(task(n, f"Task {n}") for n in range(1, 12)), task(12, "Task 12", flags=(FLAG,)))
    async with pane(client) as person:
        await person.sees("12 to review", "v review")
        await person.press("v", *"m" * 12)
        await person.has_sent(*accepted(12, *range(1, 12)))
        client.change("1", merged=Merged(HEAD))
        client.change("2", run=RUN, delivery=SentBack("conflicts with main in a.py"))
        await person.sees("✓ #1  Task 1  merged", "Task 2  sent back: conflicts with main", "Task 3  approved")
        await person.press("q")
        await person.sees("slots")
        assert "sending" not in person.text


@in_loop
async def test_a_child_that_is_approved_first_is_held_until_its_parent_is_and_quitting_asks_nothing():
    client = tasks(task(1, "Parent"), task(2, "Child", 1, flags=(FLAG,)))
    async with pane(client) as person:
        await person.press("v", "m")
        await person.has_sent(*accepted(2))
        client.obey(client.sent[0])
        await person.press("left")
        await person.sees("◌ approved; it waits for you to approve #1")
        await person.press("q", "q")
        await until(lambda: not person.app.is_running)


@in_loop
async def test_work_that_changed_after_its_approval_shows_what_changed():
    client = tasks(task(1, "One", delivery=AwaitingReview(was_approved=True), feedback=Feedback(seen="older")))
    client.work["1"] = Changes(HEAD, texts.REFUNDS, texts.DETAIL.diff)
    async with pane(client) as person:
        await person.press("v")
        await person.sees("it has changed since you approved it", "1 file changed since you approved it")


@in_loop
async def test_an_edit_or_a_cancellation_of_the_task_is_shown():
    client = tasks(task(1, "One", cancelled="its status is wontfix", unseen_edit="+Also handle None."))
    async with pane(client) as person:
        await person.press("v")
        await person.sees("its status is wontfix", "its task was edited", "+Also handle None.")


@in_loop
async def test_an_approval_that_is_refused_comes_back_with_the_reason():
    client = tasks(task(1, "One"))
    client.answer = Answer(False, "#1: git did not answer")
    async with pane(client) as person:
        await person.press("v", "m")
        await person.sees("1 of 1 left", "#1: git did not answer")


@in_loop
async def test_nothing_is_accepted_unseen():
    client = slow(task(1, "One"), task(2, "Two"))
    client.work["1"] = UnavailableError("git did not answer")
    async with pane(client) as person:
        client.change_batch(finished_at=samples.NOW)
        await person.sees("could not be read: git did not answer")
        client.advance(GUARD + 0.01)
        await person.press("m")
        await person.sees("#1 is not accepted")
        await person.press("tab")
        await person.sees("1 file")
        client.change("2", head="newer")
        await person.sees("#2 has changed")
        await person.press("m")
        assert client.sent == []
        client.advance(GUARD + 0.01)
        await person.press("m")
        await person.has_sent(Approve(subject="2", seen="newer"))


@in_loop
async def test_a_pull_request_with_commits_that_the_diff_lacks_is_not_accepted():
    made = samples.PULLS[1]
    client = samples.client_of(samples.ISSUES[:2], [made.but(facts=made.facts.but(head="pushed by a colleague"))])
    async with pane(client) as person:
        await person.press("v", "m")
        await person.sees("PR #202 has commits that this diff lacks")
    assert client.sent == []


@in_loop
async def test_a_finished_batch_opens_the_review_which_names_the_failures_and_ignores_a_stray_key():
    client = samples.morning()
    async with pane(client) as person:
        await person.sees("3 files", "#4 failed: the sandbox key expired", "I removed the rounding test", FLAG.text)
        await person.press("m", "R")
        await person.sees("Needs you", "Ready to review")
    assert client.sent == []


@in_loop
async def test_notes_go_as_one_message_and_the_next_round_shows_what_changed():
    async with morning() as person:
        client = person.app.client
        await person.press("v", "}", "j", "c", *"Keep", "enter", "}", "j", "j", "j", "c", *"More", "enter")
        await person.press("j", "c", "x", "enter", "c", "backspace", "enter", "m")
        await person.sees("This drops 2 notes")
        await person.press("n", "t", *"Bye", "enter")
        text = (
            "Notes from a review of your work. Deal with each.\n\n"
            "src/orders/refunds.py, removed line 12\n> def refund(self, order: Order) -> Receipt:\nKeep\n\n"
            "tests/test_refunds.py:8\n> def test_partial_refund(shop):\nMore\n\nBye"
        )
        await person.has_sent(Reply(subject="7", text="Bye", seen=HEAD))
        await person.sees("↺#7 [○#3]")
        client.change("7", session="one")
        client.obey(client.sent[0])
        assert client.snapshot.batch.issues["7"].session.note.endswith(text)
        client.answering.set()
        client.work["7"] = Changes("newer", texts.REFUNDS, texts.DETAIL.diff)
        client.change("7", head="newer", delivery=AwaitingReview(), activity=Idle())
        await person.press("left")
        await person.sees("You sent  ✎ src/orders/refunds.py, removed line 12: Keep", "The work as a whole: Bye")
        await person.press("]")
        await person.sees("middleware.py")
        await person.press("k", "k", "k")
        await person.sees("1 file changed since your notes")
        await person.press("w")
        await person.sees("── 3 files", "tests/test_refunds.py  ")


@in_loop
async def test_one_key_rejects_in_the_review_and_on_the_board():
    async with morning() as person:
        await person.selects("2")
        await person.press("x")
        await person.sees("Reject #2?", "held: #6")
        await person.press("escape", "x", "enter", "v", "x", *"no", "enter")
        await person.has_sent(Reject(subject="2"), Reject(subject="7", reason="no"))
        person.app.client.answer = Answer(True, "an answer")
        person.app.client.change("7", status=Status.FAILED, delivery=Rejected())
        person.app.client.answering.set()
        await until(lambda: not person.app.sender.in_flight)
        await person.waits_a_turn()
        await person.sees("✗#7 [○#3]")
        assert "an answer" not in person.text


@in_loop
async def test_jumps_folds_and_search():
    async with morning((80, 15)) as person:
        await person.press("v", "]", "]", "]")
        assert "uv.lock  folded" in person.row("▌")
        assert "2.4.1" not in person.text
        await person.press("enter")
        await person.sees("2.4.1")
        await person.press("{")
        assert "@@ -30,2" in person.row("▌")
        await person.press("slash", *"GATEWAY.PAY", "enter")
        assert "18" in person.row("▌")
        await person.press("G")
        assert "sdist" in person.row("▌")
        await person.press("g")
        assert "checks pass" in person.row("▌")


@in_loop
async def test_outside_text_stays_text_at_any_size_and_a_cut_diff_says_so():
    client = tasks(task(1, HOSTILE, flags=(FLAG.but(text=HOSTILE),)))
    diff = f"diff --git a/{HOSTILE} b/{HOSTILE}\n@@ -0,0 +1,2 @@ {HOSTILE}\n+{HOSTILE}\n+x{'漢' * 9000}\n… 9 more bytes"
    client.work["1"], client.summaries["1"] = Changes(HEAD, diff), HOSTILE
    async with pane(client, (140, 26)) as person:
        await person.press("v")
        await person.sees(f"▏ {SHOWN}", "… 9 more bytes", "<U+202E>")
        for width, height in [(140, 26), (61, 15), (20, 6), (3, 2)]:
            await person.pilot.resize_terminal(width, height)
            for key in ["G", "ctrl+u"]:
                await person.press(key)
                rows = person.text.splitlines()
                assert all(row.isprintable() and cell_len(row) == width and "ghp_" not in row for row in rows)


@in_loop
async def test_the_detail_has_the_summary_the_forecast_and_the_newest_check_first():
    async with morning((80, 30)) as person:
        runs = [("verdict", "it passed"), ("`make test` failed", "x\n" * 50 + "the cause"), ("verdict", "it failed")]
        entries = [f"── Mar 03 22:00:00 {heading} ──\n{text}\n" for heading, text in runs]
        person.app.client.details = Detail(verification="\n".join(entries))
        assert "will conflict: #7" in person.row("Export orders")
        await person.selects("7")
        await person.press("space")
        await person.sees("The agent's own words", "▏ Doubtful", "will conflict with #5 in src/orders/refunds.py")
        await person.press("5")
        await person.sees("it failed", "the cause")
        assert "it passed" not in person.text


@in_loop
async def test_a_verification_alert_on_completed_work_offers_reply():
    alert = samples.ALERTS[AlertKind.VERIFICATION]
    async with pane(tasks(task(1, "One", alert=alert))) as person:
        await person.meets_alert()
        await person.click("#reply")
        await person.sees("Reply to #1")
        await person.press("x", "enter")
        await person.has_sent(Reply(subject="1", alert_id=alert.id, text="x"))


@in_loop
async def test_a_batch_that_ends_during_the_review_does_not_open_it_again():
    client = tasks(task(1, "One"))
    async with pane(client) as person:
        await person.press("v")
        client.change_batch(finished_at=samples.NOW)
        await person.waits_a_turn()
        await person.press("q")
        await person.waits_a_turn()
        assert "Finished at" in person.text


@in_loop
async def test_the_task_stands_above_the_diff_with_a_finding_beside_each_box():
    text = "met: [1] refunds in part (refunds.py:16)\nnot met: [2] a receipt (refunds.py:20): none is sent"
    text += "\nmet: no API change"
    verdict = AgentReview(HEAD, ReviewVerdict.NOT_DONE, text, 2)
    flag = Flag(FlagKind.OLD_TESTS, "they fail", "t.py:3\n-assert tax == 8\n+assert tax == 7\n\nAssertionError: 7 != 8")
    client = tasks(
        task(1, "Refunds", review=verdict, comparison=Comparison(HEAD, examination.Tested.NO), flags=(flag,))
    )
    client.texts["1"] = "# Refunds\n\nCustomers want them.\n\n- [ ] Refund in part\n- [ ] Send a receipt\n- [ ] Log it"
    async with pane(client, (119, 40)) as person:
        await person.press("v")
        await person.sees(
            "checks pass on 4be91d7  ▲ tests: none notices the change  ✗ reviewer: finds it not done, after 2"
        )
        shown = ["want them", "in part", "✓ met: refunds", "Send a receipt", "✗ not met: a receipt"]
        shown += ["Log it", "says nothing of this", "no API change", "-assert tax == 8", "7 != 8", "1 file"]
        await person.sees(*shown)
        assert [person.text.index(each) for each in shown[:-1]] == sorted(
            person.text.index(each) for each in shown[:-1]
        )


@in_loop
async def test_r_retries_and_m_confirms_no_change():
    client = slow(task(1, "Nothing", unchanged=True), task(2, "Two", session="s"))
    async with pane(client) as person:
        await person.press("v")
        await person.sees("done, with no change; confirm that none was needed")
        await person.press("m", "r")
        await person.sees("A new session gets the task again")
        await person.press("y")
        await person.has_sent(*accepted(1), Retry(subject="2", seen=HEAD))
        assert all(client.obey(command).ok for command in client.sent)


@in_loop
async def test_accepting_work_that_is_not_all_shown_asks_first_unless_a_tool_made_the_rest():
    client = slow(task(1, "Cut"), task(2, "Locked"))
    long_line = "diff --git a/{0} b/{0}\n@@ -0,0 +1 @@\n+" + "漢" * 400_000 + "\n"
    client.work |= {"1": Changes(HEAD, long_line.format("a.txt")), "2": Changes(HEAD, long_line.format("uv.lock"))}
    async with pane(client, (110, 50)) as person:
        await person.press("v")
        await person.sees("… not shown in full: a.txt; `paneward diff 1` prints it all", "cut +1 -0")
        await person.press("G")
        await person.sees("… and 398,000 more characters")
        await person.press("m")
        await person.sees("Accept #1?", "You have not seen all of it")
        assert client.sent == []
        await person.press("y")
        await person.sees("… not shown in full: uv.lock")
        await person.press("m")
        await person.has_sent(*accepted(1, 2))
