"""A task stays the same task when its file is renamed, and one that is opened again is named."""

import asyncio
import shutil

import pytest

from paneward.core.adapters.storage.store import FileStore
from paneward.core.model.issue import Status
from tests.tasks.folders import Tasks

BODY = "Keep what was put in the basket over a restart."
BASKET, PAY = f"# Basket\n\nStatus: open\n\n{BODY}", "# Pay\n\nStatus: open\n\nTake a card, and send a receipt."


def replace_all(tasks, files):
    shutil.rmtree(tasks.top / "tasks")
    for name, text in files.items():
        tasks.write(name, text)


def finish(tasks, *, retire):
    store, issues = FileStore(tasks.area), tasks.begin()
    store.keep_texts({task_id: tasks.current(task_id).text for task_id in issues})
    for issue in issues.values() if retire else ():
        store.retire(issue)
    completed = {i.id: i.but(status=Status.COMPLETED) for i in issues.values() if not retire}
    tasks.batch = tasks.batch.but(issues=completed, retired=len(issues) - len(completed))


@pytest.mark.parametrize(
    ("before", "after", "now", "new"),
    [
        ({"basket.md": BASKET}, {"cart.md": BASKET}, "cart.md", ()),
        ({"basket.md": "Fix it"}, {"cart.md": "Fix it"}, "cart.md", ()),
        ({"1-a.md": BASKET}, {"7-b.md": BASKET.replace("# Basket", "# Cart")}, "7-b.md", ()),
        ({"1-a.md": BASKET}, {"7-a.md": f"{BASKET} And more."}, "7-a.md", ()),
        ({"1-a.md": BASKET, "2-b.md": PAY}, {"2-a.md": BASKET, "1-b.md": PAY}, "2-a.md", ()),
        ({"1.md": BASKET}, {"2.md": BASKET, "1.md": PAY}, "2.md", ("1-new",)),
        ({"a/GOAL.md": BASKET}, {"b/GOAL.md": BASKET}, "b/GOAL.md", ()),
        ({"a/tasks.md": f"- [ ] {BODY}"}, {"b/tasks.md": f"- [ ] {BODY}"}, "b/tasks.md", ()),
        ({"1-a.md": BASKET}, {"1-a.md": BASKET, "2-a.md": BASKET}, "1-a.md", ("2",)),
        ({"1-a.md": "# Fix A\nStatus: open"}, {"2-b.md": "# Fix B\nStatus: open"}, "1-a.md", ("2",)),
        ({"a.md": BASKET}, {"done/a.md": BASKET, "b.md": f"{BASKET} Again."}, "a.md", ("b",)),
    ],
)
def test_a_renamed_task_is_not_new_and_is_marked_where_it_is(tmp_path, before, after, now, new):
    tasks = Tasks(tmp_path, before)
    first = next(iter(tasks.begin().values()))
    replace_all(tasks, after)
    assert tasks.scan().new == new == tuple(tasks.waits())
    assert list(tasks.source.done_edits(first)) == [f"tasks/{now}"]
    if now in after:
        assert first.id in tasks.scan().matching and after[now] in tasks.current(first.id).text


def test_dependencies_follow_a_renumbering_or_its_old_name(tmp_path):
    tasks = Tasks(tmp_path, {"1-a.md": BASKET, "2-b.md": PAY, "search.md": "# Search"})
    tasks.begin()
    later = "---\ndepends_on: [2, search, find]\n---\n# Later"
    replace_all(tasks, {"2-a.md": BASKET, "1-b.md": PAY, "find.md": "# Search", "3.md": later})
    assert tasks.waits() == {"3": ["1", "search"]}


def test_a_file_with_only_the_number_in_common_is_not_carried_into_the_next_batch(tmp_path):
    tasks = Tasks(tmp_path, {"1-a.md": BASKET, "2-b.md": PAY})
    tasks.begin()
    replace_all(tasks, {"5-a.md": BASKET, "2-c.md": "# Other"})
    assert asyncio.run(tasks.source.sources(tasks.batch)) == {"1": str(tmp_path / "tasks" / "5-a.md")}


@pytest.mark.parametrize("retire", [False, True])
@pytest.mark.parametrize(("old", "new"), [("a.md", "b.md"), ("a/tasks.md", "b/tasks.md")])
def test_a_finished_task_that_is_renamed_stays_finished(tmp_path, old, new, retire):
    tasks = Tasks(tmp_path, {old: f"- [ ] {BODY}"})
    finish(tasks, retire=retire)
    replace_all(tasks, {new: f"- [ ] {BODY}"})
    assert (tasks.scan().new, tasks.scan().reopened, tasks.waits()) == ((), (), {})


@pytest.mark.parametrize("retire", [False, True])
def test_a_task_that_comes_after_its_like_was_removed_is_new(tmp_path, retire):
    tasks = Tasks(tmp_path, {"monday.md": BASKET})
    finish(tasks, retire=retire)
    (tmp_path / "tasks/monday.md").unlink(), tasks.scan(), tasks.write("tuesday.md", BASKET)
    assert tasks.scan().new == ("tuesday",)


@pytest.mark.parametrize("retire", [False, True])
def test_a_task_that_is_opened_again_with_its_old_text_is_seen(tmp_path, retire):
    tasks = Tasks(tmp_path, {"1.md": BASKET})
    finish(tasks, retire=retire)
    for status, reopened in (("open", ()), ("done", ()), ("open", ("1",))):
        tasks.write("1.md", BASKET.replace("open", status))
        assert tasks.scan().reopened == reopened


@pytest.mark.parametrize(
    ("file", "text"), [("tasks.md", "- [{}] " + BODY), ("GOAL.md", "---\nstatus: {}\n---\n" + BODY)]
)
def test_a_worktree_is_checked_under_the_name_that_its_task_has_there(tmp_path, file, text):
    is_open, is_done = (" ", "x") if file == "tasks.md" else ("FUTURE", "ACTIVE")
    tasks = Tasks(tmp_path, {f"new/{file}": text.format(is_open)})
    issue = tasks.begin()["new"].with_checkout(path=str(tmp_path / "tree"), start="abc")
    for mark in (is_open, is_done):
        tasks.write(f"../tree/tasks/old/{file}", text.format(mark))
        assert bool(tasks.goals.check(issue).problem) == (mark == is_open)
    assert "tasks/new" not in asyncio.run(tasks.source.current(tasks.batch, issue)).text


def test_a_renamed_folder_does_not_run_beside_the_copy_that_its_merge_brought_back(tmp_path):
    tasks = Tasks(tmp_path, {"a/tasks.md": f"- [x] {BODY}", "b/tasks.md": f"- [ ] {BODY}"})
    assert tasks.waits() == {} and "b: it is a copy of a, which is done" in tasks.notes()
