"""Reading a task's status, and marking it finished."""

import pytest

from paneward.core.adapters.tasks import marking
from paneward.core.model.notes import ItemNote, note_lines
from paneward.core.parsing.config_file import parse_config
from tests.tasks.folders import Tasks

FORMS = [
    "---\nstatus: {}\n---\n# A\n",
    '---\ntitle: é\nStatus: "{}" # set by hand\n---\nStatus: open\n',
    "---\nstate: {}\n---\n# A\n",
    "---\nstate: done\n---\n# A\nStatus: {}\n",
    "# A\n\n## Status\n- Current: `{}`\n- Next: ship it\n",
    "Status: {}",
    "# A\n\n**Status:** {}\n\n## What\nStatus: 404\n",
    "# A\n- **Status**: `{}` (since Monday)\n",
    "# A\n> **Type:** bug | **Status: {}** | **Size:** S\n",
    "# A\n\n| Field | Value |\n|---|---|\n| Status | {} |\n",
    "# A\n\n## Status\n\n{}\n\n## Story\n",
    "A\n===\n\nStatus\n---\n- **{}**\n",
    "# A\n## Story\nText\n## Status: {}\nText",
    "# A\n## Metadata\nStatus: {}\n## Story\n",
    "# A\n```\nStatus: done\n```\n<!--\nStatus: done\n-->\nStatus: {}\n",
]


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize(("ending", "start"), [("\n", ""), ("\r\n", "\ufeff"), ("\r", "")])
@pytest.mark.parametrize(("old", "new"), [("To Do", "Done"), ("ready-for-dev", "done"), ("OPEN", "CLOSED")])
def test_marking_changes_the_word_alone_and_finishes_the_task(tmp_path, form, ending, start, old, new):
    before, after = (start + form.format(word).replace("\n", ending) for word in (old, new))
    tasks = Tasks(tmp_path, {"1.md": before})
    (issue,) = tasks.plan().issues
    assert list(tasks.source.done_edits(issue)) == ["tasks/1.md"]
    for text in (before, after):
        assert marking.marked(tasks.area, issue, text.encode()) == after.encode()
    tasks.write("1.md", after)
    assert tasks.waits() == {}


@pytest.mark.parametrize(
    ("words", "is_planned", "note"),
    [
        (
            "Done|✅ COMPLETED|✅|resolved (2026-03-01)|Done 2026-03-01|done - see notes|Merged in #4",
            False,
            "status is",
        ),
        ("Won't Do|Won’t fix|wont-fix|Cancelled|not_planned|Superseded by 12|out of scope", False, "status is"),
        ("Ready for Review|on hold|ready-for-human", False, "name it to run it"),
        ("ACTIVE|Not done|🚧 In Progress|in_progress|Draft / Done", True, ""),
        ("fertig|almost done|Done except the tests|undone|50%", True, "is no word that paneward knows"),
    ],
)
def test_words(tmp_path, words, is_planned, note):
    for word in words.split("|"):
        tasks = Tasks(tmp_path, {"1.md": f"# A\nStatus: {word}\n"})
        assert bool(tasks.waits()) == is_planned, word
        assert (note in tasks.notes() and word in tasks.notes()) if note else len(tasks.plan().notes) == 1


@pytest.mark.parametrize(
    "text",
    [
        "# A\nNo status.\n",
        "# A\n## Step 1\nStatus: done\n## Step 2\nStatus: todo\n",
        "# A\n## Expected\nStatus: completed\n\nThat is the reply.",
        "# A\n| Status | Done |\n|---|---|\n| a | b |\n",
        "---\nmeta:\n  status: done\n---\n# A\n",
        "# A\n## Status\n## Done\n",
    ],
)
def test_what_is_not_the_tasks_own_status(tmp_path, text):
    tasks = Tasks(tmp_path, {"1.md": text})
    (issue,) = tasks.plan().issues
    assert marking.marked(tasks.area, issue, text.encode() + b"\xff") == text.encode() + b"\xff"


@pytest.mark.parametrize(
    ("config", "planned"),
    [("", ["1", "2"]), ('verify.file = "tasks/{id}.md"', ["2"]), ('verify.status = ["OK"]', ["1", "g"])],
)
def test_active_is_finished_only_in_a_verified_goal_file(tmp_path, config, planned):
    active = "---\nstatus: ACTIVE\n---\n# A"
    files = {"1.md": active, "2-b.md": "---\nstatus: OK\n---\n# B", "g/GOAL.md": active}
    assert list(Tasks(tmp_path, files, config=parse_config(config)).waits()) == planned


def test_a_state_that_is_no_status_is_left_alone(tmp_path):
    tasks = Tasks(tmp_path, {"1.md": (text := "---\nstate: Ohio\n---\n# Sales tax\n")})
    assert marking.marked(tasks.area, tasks.begin()["1"], text.encode()) == text.encode()


def test_a_task_with_no_status_and_every_box_ticked_is_named(tmp_path):
    files = {"1.md": "# A\n- [x] Table", "2.md": "# B\n- [x] Table\n- [ ] Form", "3.md": "Status: open\n- [x] Table"}
    tasks = Tasks(tmp_path, files)
    assert list(tasks.waits()) == ["1", "2", "3"] and "warning: planned 1.md: may be done" in tasks.notes()


def test_a_reason_for_several_tasks_is_said_of_each():
    notes = [ItemNote(name, "its status is closed") for name in ("#1", "#3")]
    assert note_lines(notes) == ["left out each of #1, #3: its status is closed"]
    assert note_lines(notes[:1]) == ["left out #1: its status is closed"]
