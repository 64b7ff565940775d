"""What the pane says of flags, evidence and the merge queue."""

import pytest

from paneward.core.model.alert import AlertKind
from paneward.core.model.delivery import Approval, Approved, HoldsDropped, InQueue, Unpushed
from paneward.core.model.evidence import CheckHistory
from paneward.core.model.merge_queue import Candidate, Check, MergeQueue, QueueEntry, RedBase, Step
from tests.builders import approved
from tests.pane import samples
from tests.pane.driving import in_loop, pane
from tests.pane.samples import FLAG, HEAD, task, tasks


@in_loop
async def test_a_flag_shows_on_the_row_in_the_detail_and_before_a_merge():
    flagged = task(1, "Refunds", flags=(FLAG,), fault=samples.FAULT, failed_dependencies=("9",))
    async with pane(tasks(flagged, task(2, "Clean"))) as person:
        await person.sees("⚑ Refunds")
        assert "⚑" not in person.row("Clean")
        await person.press("space")
        await person.sees("[1 Summary]", FLAG.text)
        await person.press("m")
        await person.sees("Merge #1?", f"Flagged: {FLAG.text}", "made without #9, which failed")


@in_loop
async def test_evidence_is_shown_only_for_the_commit_that_passed():
    client = tasks(task(1, "One", history=CheckHistory(1, flaky=("make test",))))
    async with pane(client) as person:
        await person.press("space")
        await person.sees("`make lint` passed, on commit 4be91d7", "1 time before it passed", "is flaky")
        client.change("1", head="newer")
        await person.sees("none: it has changed since its checks")
        assert "make lint" not in person.text
        await person.press("m")
        await person.sees("It has changed since its checks.")


@in_loop
async def test_the_queue_a_red_base_and_a_waiting_merge_are_shown():
    queue = MergeQueue(Check("t", 1), Candidate("b", (Step(QueueEntry("1", HEAD), "c", "t"),)))
    client = tasks(task(1, "One", delivery=InQueue(Approval(HEAD))), approved(task(2, "Two", 1)), queue=queue)
    async with pane(client) as person:
        await person.sees("Merge queue checking main + #1; 1 more waiting")
        assert "in the merge queue" in person.row("▌")
        client.change("1", delivery=Approved(Approval(HEAD)))
        client.change_batch(queue=MergeQueue(red_base=RedBase("7d03e5a0", "`make test` failed", (HEAD,))))
        await person.sees("✗ main fails by itself at 7d03e5a: `make test` failed")
        assert "main fails by itself" in person.row("▌")
        assert "it waits for #1" in person.row("Two")


@pytest.mark.parametrize(
    ("kind", "fields", "effect"),
    [
        (AlertKind.BASE, {}, "Retry checks main afresh"),
        (AlertKind.CONFLICT, {"delivery": HoldsDropped(("abc",))}, "Retry carries only this task's own commits"),
        (AlertKind.PULL_REQUEST, {"delivery": Unpushed()}, "Retry pushes the same work again"),
    ],
)
@in_loop
async def test_an_alert_on_finished_work_says_what_retry_does(kind, fields, effect):
    alert = samples.alert(kind, "a long reason " * 20, countdown=None)
    async with pane(tasks(task(1, "One", alert=alert, **fields)), (60, 15)) as person:
        await person.sees(effect, "Later")
