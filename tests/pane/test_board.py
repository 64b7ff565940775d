"""Moving about the main screen, and what it shows."""

import pytest

from paneward.core.model.activity import Idle
from paneward.core.model.batch import Notice
from paneward.core.model.commands import Inspect, Pause
from paneward.core.model.delivery import Destination, Merged
from paneward.core.model.issue import Status
from paneward.core.model.pull_request import PullState, Situation
from paneward.core.model.selection import Selection
from paneward.tui.control.view import PaneSession
from paneward.tui.widgets import issue_list
from paneward.tui.widgets.canvas import Canvas
from tests.pane import samples
from tests.pane.driving import in_loop, pane, until


@in_loop
async def test_it_opens_on_a_running_agent_and_watches_each_selected_issue():
    client = samples.evening()
    async with pane(client) as person:
        await person.sees("Writing tests")
        await person.press("j", "G", "k", "g", "k")
    assert client.watched == ["107", "108", "112", "111", "101", None]
    assert client.listeners == []


@in_loop
async def test_the_selection_stays_put_as_rows_come_and_go():
    client = samples.evening()
    async with pane(client) as person:
        client.change_batch(issues={"99": samples.issue(99, "Newcomer")} | client.snapshot.batch.issues)
        await person.sees("6/13")
        assert "#107" in person.row("▌")
        await person.press("slash", *"working", "enter")
        client.change("107", status=Status.COMPLETED, activity=Idle())
        await person.no_longer_sees("#107 Rate")
        assert "#108" in person.row("▌")


@in_loop
async def test_the_filter_follows_each_key_and_runs_no_command():
    client = samples.evening()
    async with pane(client) as person:
        await person.press("slash", *"pass")
        await person.sees("#102 Sign", "#106 Reset", "2/2")
        await person.press("q", "enter")
        await person.sees("Nothing matches “passq”")
        await person.press("s")
        await person.sees("Nothing is selected")
        await person.press("escape")
        await person.sees("#101 Add")
    assert client.sent == []


@in_loop
async def test_the_mouse_selects_goes_there_switches_tabs_and_presses_keys():
    async with pane(samples.evening(), (120, 28)) as person:
        await person.click("#issues", offset=(20, 10))
        await person.sees("── #109 Refund")
        await person.click("#issues", offset=(20, 10), times=2)
        await person.has_sent(Inspect(subject="109"))
        await person.click("#issues", offset=(18, 0))
        await person.sees("REASON")
        await person.click("#keys", offset=(person.row("p pause").index("pause"), 0))
        await person.has_sent(Inspect(subject="109"), Pause())


@in_loop
async def test_only_this_engines_pull_requests_are_listed():
    client = samples.evening()
    client.publish(pulls=frozenset({203}))
    async with pane(client, memory=PaneSession(tab="pulls")) as person:
        await person.sees("#203 Cache", "1/1")
        assert "#204" not in person.text


@in_loop
async def test_a_fault_shows_on_its_row_and_its_traceback_in_the_detail():
    client = samples.evening()
    async with pane(client, (140, 24)) as person:
        client.change("107", fault=samples.FAULT)
        await until(lambda: "! reading the worktree: TimeoutError" in person.row("▌"))
        await person.press("space")
        await person.sees('worktrees.py", line 88')


@in_loop
async def test_the_clocks_move_without_a_snapshot():
    client = samples.evening()
    async with pane(client) as person:
        client.time += 120
        await person.sees("GitHub 2m ago", " 45m ")


@in_loop
async def test_only_changed_lines_are_repainted(monkeypatch):
    client, repainted = samples.crowd(50), []
    async with pane(client, (200, 50)) as person:
        await person.waits_a_turn()
        refresh = Canvas.refresh

        def record(self, *regions, **options):
            repainted.append((self.id, len(regions) or "all"))
            return refresh(self, *regions, **options)

        monkeypatch.setattr(Canvas, "refresh", record)
        client.publish(screens={"1": client.snapshot.screens["1"].replace("2m 14s", "2m 15s")})
        await person.sees("2m 15s")
        client.change("20", remark="a remark")
        await person.sees("a remark")
        assert repainted == [("preview", 1), ("issues", 1)]


@in_loop
async def test_only_the_rows_in_sight_are_laid_out(monkeypatch):
    seen, notes = set(), issue_list._notes
    monkeypatch.setattr(issue_list, "_notes", lambda view, issue: seen.add(issue.id) or notes(view, issue))
    async with pane(samples.crowd(2000)) as person:
        await person.press("G")
        await person.sees("waits on #1999")
        await person.press("3")
        await person.sees("└ #2000")
    assert len(seen) < 30


@in_loop
async def test_the_report_opens_once_when_the_batch_ends_and_no_alert_waits():
    alert = samples.alert(inspected_at=samples.NOW)
    client = samples.client_of([samples.running(108, "Split the address fields", alert=alert)])
    async with pane(client) as person:
        client.change_batch(finished_at=samples.NOW)
        await person.waits_a_turn()
        assert "Needs you" not in person.text
        assert "Finished" not in person.text
        client.change("108", alert=None, activity=Idle())
        await person.sees("Needs you")
        await person.press("escape")
        await person.sees("Finished at 23:40")
        await person.waits_a_turn()
        assert "Needs you" not in person.text


@in_loop
async def test_no_size_breaks_a_screen():
    async with pane(samples.troubled()) as person:
        for size in [(8, 3), (30, 8), (160, 21)]:
            await person.pilot.resize_terminal(*size)
            for key in "231R":
                await person.press(key)
                assert len(person.text.splitlines()) == size[1]
            await person.press("escape")


@in_loop
async def test_a_pull_request_keeps_its_place_when_it_is_merged():
    client = samples.evening()
    async with pane(client) as person:
        await person.press("2")
        pulls = client.snapshot.batch.pulls
        first = next(pull for pull in pulls.values() if f"#{pull.number}" in person.row("▌"))
        done = first.standing.but(situation=Situation.MERGED, state=PullState.DONE, reason="just merged")
        client.change_batch(pulls={**pulls, first.number: first.but(standing=done)})
        await person.sees("just merged")
        await person.sees(f" 1/{len(pulls)}")


@in_loop
async def test_changes_to_the_users_repo_stay_in_the_header_until_they_are_dealt_with():
    client = samples.evening()
    hooks = Notice("git's core.hooksPath was added", "git config --local --unset-all core.hooksPath")
    async with pane(client, (120, 24)) as person:
        client.change_batch(notices=(hooks,))
        await person.sees(f"! Your repo: {hooks.text}: {hooks.command}")
        client.change_batch(notices=(hooks, Notice("a stash was dropped", "git stash store 4be91d7")))
        await person.sees("! 2 changes to your repo")
        await person.press("R")
        await person.sees("git stash store 4be91d7")
        await person.press("escape")
        client.change_batch(notices=())
        await person.no_longer_sees("your repo")


@in_loop
async def test_earlier_work_is_listed_under_todays_and_folded_away_once_it_is_over():
    client = samples.second_night()
    async with pane(client, (100, 30)) as person:
        await person.sees("▸ 4 earlier tasks, 3 merged  z show", "0/2")
        assert person.app.board.rows.ids == ["107", "108", "4"] and "from an earlier batch" in person.row("#4 ")
        await person.press("z")
        await person.sees("Merged yesterday 3", "z fold away")
        assert person.app.board.rows.ids == ["107", "108", "4", "1", "2", "3", "5"]
        await person.press("z", "slash", *"SDK", "enter")
        await person.sees("#5 ", "1/1")
        await person.press("escape")
        client.change("4", merged=Merged(samples.HEAD))
        client.change("2", fault=samples.FAULT)
        await person.sees("4 earlier tasks")
        await until(lambda: person.app.board.rows.ids == ["107", "108", "2"])


@in_loop
async def test_a_watching_batch_folds_away_what_was_merged_over_a_day_ago():
    merged = samples.task(1, "Old", merged=Merged(samples.HEAD, at=samples.ago(60)))
    client = samples.tasks(merged, samples.task(2, "Unmerged"), watch=Selection())
    async with pane(client) as person:
        await person.press("z")
        await person.sees("There is no earlier work to show")
        client.advance(24 * 3600)
        await person.sees("▸ 1 earlier task, merged")
        assert person.app.board.rows.ids == ["2"]


@pytest.mark.parametrize(
    ("tasks_dir", "deliver", "tabs", "second"),
    [
        ("tasks", None, "[1 Tasks] 3 Dependencies", "dependencies"),
        ("tasks", Destination.PULL_REQUEST, "[1 Tasks] 2 Pull requests  3 Dependencies", "pulls"),
        (None, Destination.LOCAL, "[1 Issues] 3 Dependencies", "dependencies"),
        (None, None, "[1 Issues] 2 Pull requests  3 Dependencies", "pulls"),
    ],
)
@in_loop
async def test_the_source_names_the_first_tab_and_the_destination_decides_on_the_second(
    tasks_dir, deliver, tabs, second
):
    async with pane(samples.client_of([samples.issue(1, "One")], tasks_dir=tasks_dir, deliver=deliver)) as person:
        await person.sees(tabs)
        await person.press("tab")
        assert person.app.memory.tab == second
        await person.press("2")
        await person.sees("No pull requests yet" if second == "pulls" else "This batch opens no pull requests")
