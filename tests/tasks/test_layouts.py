"""Which tasks a folder holds, and by which names."""

import asyncio
import json
import shutil
from pathlib import Path

import pytest

from paneward.core.adapters.tasks import task_files
from paneward.core.model.errors import UserError
from paneward.core.model.issue import Issue, Task
from paneward.core.model.notes import Handling, ItemNote, note_lines
from tests.tasks.folders import Tasks

SAMPLES = Path(__file__).parents[1] / "data" / "task-folders"
EXPECTED = json.loads((SAMPLES / "expected.json").read_text())
OPEN, DONE = "# A task\n\nStatus: open\n", "# A task\n\nStatus: done\n"


def sample(tmp_path, name):
    shutil.copytree(SAMPLES / name, tmp_path, dirs_exist_ok=True)
    return Tasks(tmp_path, place=EXPECTED[name]["tasks"])


@pytest.mark.parametrize("saved", [bytes, lambda data: b"\xef\xbb\xbf" + data.replace(b"\n", b" \r\n")])
@pytest.mark.parametrize("name", EXPECTED)
def test_the_samples(tmp_path, name, saved):
    tasks, wanted = sample(tmp_path, name), EXPECTED[name]["plan"]
    for path in tmp_path.rglob("*.md"):
        path.write_bytes(saved(path.read_bytes()))
    plan = tasks.plan()
    parts = {issue.id: next(part for part in wanted if part in issue.title) for issue in plan.issues}
    assert {parts[i.id]: [parts[d.id] for d in i.task.depends_on if d.id in parts] for i in plan.issues} == wanted
    assert len(plan.issues) == len(wanted) and all(outside.is_met for outside in plan.outside.values())
    layout = {"spec-kit": "each feature", "openspec": "each feature", "checklist": "a checklist"}.get(name, "each task")
    assert layout in plan.notes[0] and ("warning" in tasks.notes()) == (name == "dated-plans")


@pytest.mark.parametrize(
    ("name", "task_id", "file"),
    [
        ("backlog-md", "TASK-6", "task-6 - send-a-receipt-now.md"),
        ("tickets", "09", "09-send-a-receipt-now.md"),
        ("stories-dotted", "1.3.story", "1.3.story.md"),
        ("stories-dashed", "2-2", "2-2-send-a-receipt-now.md"),
        ("epic", "15", "15.md"),
        ("spec-kit", "003-send-a-receipt-now", "003-send-a-receipt-now/tasks.md"),
        ("openspec", "send-a-receipt-now", "send-a-receipt-now/tasks.md"),
        ("checklist", None, ""),
        ("dated-plans", None, ""),
    ],
)
def test_a_new_task_follows_the_convention_and_changes_no_other(tmp_path, name, task_id, file):
    tasks = sample(tmp_path, name)
    before = tasks.plan().texts
    made = [tasks.create('Send a receipt: "now"\nBy mail.') for _ in range(2)]
    assert made[0] == (task_id or made[0]) and made[0] != made[1]
    assert Path(tasks.batch.tasks_dir, file).exists()
    after = tasks.plan()
    assert len(after.issues) == len(before) + 2 and before.items() <= after.texts.items()
    for each in made:
        (issue,) = tasks.plan(each).issues if name != "checklist" else tasks.plan(made[1]).issues
        assert issue.title == 'Send a receipt: "now"' and "By mail." in after.texts[issue.id]


@pytest.mark.parametrize("text", ["Notes", "README", "12 monkeys", "../../x", "支付", "?!", "x" * 999, "Status: done"])
@pytest.mark.parametrize("files", [{}, {"a.md": "A"}, {"12-a.md": OPEN}, {"a/GOAL.md": "A"}, {"a/tasks.md": "- [ ] a"}])
def test_any_text_makes_a_task_that_is_planned(tmp_path, files, text):
    tasks = Tasks(tmp_path, files)
    assert tasks.create(text) in tasks.waits() and len(tasks.waits()) == len(files) + 1


@pytest.mark.parametrize(
    ("file", "task_id", "names"),
    [
        ("task-3.1 - Show-it.md", "task-3.1", ["TASK-3.1", "task-3.1 - Show-it", "3.1"]),
        ("2026-03-01-basket.md", "2026-03-01-basket", ["2026"]),
        ("1-2-tax.md", "1", ["1-2", "1.2"]),
        ("1.2.story.md", "1.2.story", ["1.2"]),
        ("007-spy.md", "007", ["7", "#7", "tasks/007-spy.md"]),
        ("AGENTS.md", "AGENTS", []),
    ],
)
def test_names(tmp_path, file, task_id, names):
    tasks = Tasks(tmp_path, {file: "# A task", "other.md": "# Another"})
    for name in (task_id, file, *names):
        assert list(tasks.waits(name)) == [task_id]


def test_a_batch_keeps_the_ids_that_it_began_with(tmp_path):
    tasks = Tasks(tmp_path, {"task-1 - A.md": "# A", "task-2 - B.md": "---\ndependencies: [TASK-1]\n---\n# B"})
    issues = {path.stem: Issue(path.stem, Task("", str(path))) for path in (tmp_path / "tasks").iterdir()}
    tasks.batch = tasks.batch.but(issues=issues)
    assert tasks.plan().issues == ()
    assert [each.id for each in tasks.current("task-2 - B").task.depends_on] == ["task-1 - A"]


def test_what_is_passed_over_is_counted(tmp_path):
    files = {f"{number}-a.md": OPEN for number in (1, 2, 3)} | {f"{number}-a.md": DONE for number in range(10, 30)}
    files |= {
        "4-empty.md": " \n",
        "1-analysis.md": "a",
        "AGENTS.md": "a",
        "ideas.md": "a",
        "a.png": "",
        "sub/a.md": "a",
    }
    tasks = Tasks(tmp_path, files | {"hotfix.md": OPEN})
    assert list(tasks.waits()) == ["1", "2", "3", "hotfix"] and tasks.waits("4") == {}
    for part in ("#4: it is empty", "#17 and 12 more: its status is done", "passed over a.png, sub/: no task"):
        assert part in tasks.notes()
    assert "passed over each of 1-analysis.md, AGENTS.md: a note" in tasks.notes()
    assert len(note_lines(tasks.plan().notes, verbose=True)) == 1 + 1 + 21 + 5


THREE = {f"{number}-a.md": OPEN for number in (1, 2, 3)}


@pytest.mark.parametrize(
    ("files", "place", "doubted", "passed"),
    [
        ({"a.md": "A", "b.md": "B"}, "tasks", "", ""),
        ({"docs/a.md": "A", "docs/01-b.md": "B"}, "tasks/docs", "01-b.md a.md", ""),
        ({"docs/a.md": OPEN, "docs/b.md": "- [ ] step", "docs/c.md": "Status: musing"}, "tasks/docs", "c.md", ""),
        ({"1.md": "A", "ideas.md": "B"}, "tasks", "ideas.md", ""),
        (THREE | {"4.md": "A", "ideas.md": "B", "hotfix.md": OPEN}, "tasks", "hotfix.md", "ideas.md"),
        (THREE | {"epic-1-retro-2026-02-08.md": OPEN, "retrospective.md": OPEN}, "tasks", "", ""),
    ],
)
def test_files_that_may_be_notes_are_named(tmp_path, files, place, doubted, passed):
    tasks = Tasks(tmp_path, files, place)
    unsure = [note for note in tasks.plan().notes if isinstance(note, ItemNote) and note.why.startswith("may be")]
    assert [note.name for note in unsure if note.handling is Handling.DOUBTED] == doubted.split()
    assert [note.name for note in unsure if note.handling is Handling.PASSED_OVER] == passed.split()
    assert not any("retro" in task_id for task_id in tasks.waits())


@pytest.mark.parametrize("neighbour", ["1-b.md", "01.md", "2\x1b[31m.md", "1-a.markdown", "a\tb/tasks.md"])
def test_a_named_file_runs_whatever_its_neighbours_are_called(tmp_path, neighbour):
    files = {"1-a.md": "# Mine", neighbour: "# Other\n- [ ] a"}
    one = Tasks(tmp_path, files, "tasks/1-a.md")
    for plan in (Tasks(tmp_path).plan("1-a.md"), one.plan()):
        assert [issue.title for issue in plan.issues] == ["Mine"]
    one.begin()
    assert one.scan().new == ()
    with pytest.raises(UserError, match="rename"):
        Tasks(tmp_path).plan()
    assert "rename" in Tasks(tmp_path).scan().trouble


@pytest.mark.parametrize(
    ("files", "place", "message"),
    [
        ({"tasks.json": "{}"}, "tasks", "tasks.json is no list of tasks"),
        ({"issues.jsonl": "", "README.md": "a"}, "tasks", "issues.jsonl is in no form .* --tasks-command"),
        ({"mine.json": "[]"}, "tasks", "use --tasks .*mine.json"),
        ({"tasks/1.md": OPEN, "completed/2.md": DONE}, "tasks", "holds no task; try --tasks .*/tasks/tasks"),
        ({"TODO.md": "- a\n- b\n"}, "tasks/TODO.md", "in a checklist, a task is a line such as"),
    ],
)
def test_a_place_with_no_task_says_why(tmp_path, files, place, message):
    with pytest.raises(UserError, match=message):
        Tasks(tmp_path, files, place).plan()


def test_one_task_file_or_one_feature_can_be_given(tmp_path):
    files = {"1.md": DONE, "2.md": "---\ndepends_on: [1]\n---\n- [ ] a criterion", "3.md": OPEN}
    assert Tasks(tmp_path, files, "tasks/2.md").waits() == {"2": ["1"]}
    assert Tasks(tmp_path, {"f/tasks.md": "- [ ] a\n- [ ] b", "f/spec.md": "a"}, "tasks/f").waits() == {"f": []}


def test_the_current_task_is_read_again_even_under_a_new_name(tmp_path):
    tasks = Tasks(tmp_path, {"1-a.md": "# A", "2-b.md": "# B"})
    tasks.begin()
    source, issue = tasks.source, tasks.batch.issues["2"]
    assert asyncio.run(source.text(issue)) == "# B"
    path = tasks.write("2-b.md", "# C\nBlocked by: 1")
    assert asyncio.run(source.text(issue)) == "# C\nBlocked by: 1"
    path = path.rename(path.with_name("2-c.md"))
    task = tasks.current("2").task
    assert (task.title, task.source, task.depends_on[0].id) == ("C", str(path), "1")
    path.write_text("")
    with pytest.raises(UserError, match="is empty"):
        tasks.current("2")
    path.unlink()
    with pytest.raises(UserError, match="no longer has the task #2"):
        tasks.current("2")


def test_a_tasks_own_settings(tmp_path):
    path = Tasks(tmp_path).write("1.md", "---\nagent: codex\nModel: 5.10\npriority: High\nassignee: @me\n---\nA")
    file = task_files.read("1", path)
    assert (file.agent, file.model, file.priority) == ("codex", "5.10", "High")


@pytest.mark.parametrize(
    ("name", "titles"),
    [
        ("1.md", ["New", "Goal", "List"]),
        ("goal/GOAL.md", ["File", "New", "List"]),
        ("list/tasks.md", ["File", "Goal", "New"]),
        ("notes/GOAL.md", ["File", "Goal", "New", "List"]),
    ],
)
def test_a_source_that_has_read_its_folder_sees_each_change_in_it(tmp_path, name, titles):
    files = {"1.md": "# File", "goal/GOAL.md": "# Goal", "list/tasks.md": "# List\n- [ ] a", "notes/a.txt": ""}
    tasks = Tasks(tmp_path, files)
    source = tasks.source
    assert [entry.title for entry in source.catalog().tasks] == ["File", "Goal", "List"]
    tasks.write(name, "# New\n- [ ] a box")
    assert [entry.title for entry in source.catalog().tasks] == titles


def test_a_folder_of_tasks_within_is_not_called_no_task(tmp_path):
    files = {"1.md": "# A", "later/task-2 - Pay.md": "# Pay", "done/3.md": "# C", "images/a.png": ""}
    notes = Tasks(tmp_path, files).notes()
    assert "passed over later/: may hold tasks" in notes and "passed over done/, images/: no task" in notes
