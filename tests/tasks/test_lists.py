"""Tasks that a tracker keeps: JSON files, a command's output, and BMAD's sprint status."""

import asyncio
import json

import pytest

from paneward.core.adapters.tasks import lists
from paneward.core.model.errors import UnavailableError, UserError
from paneward.core.model.forge import IssueState
from paneward.core.model.selection import Selection, TaskCommand
from tests.tasks.folders import Tasks


def task(task_id, **fields):
    return {"id": task_id, "title": f"Task {task_id}", **fields}


def listed(tmp_path, items):
    return Tasks(tmp_path, {"out": json.dumps(items)}, TaskCommand("cat tasks/out"))


def mark(tasks, issue, data):
    (edit,) = tasks.source.done_edits(issue).values()
    return edit(data)


STEP = task(1, status="done", details="A column each.")
MASTER = [
    task(1, status="done"),
    task(2, status="pending", dependencies=[1], description="Keep it.", testStrategy="Restart.", subtasks=[STEP]),
    task("3", status="in-progress", dependencies=["2.1", 3.1], priority="high"),
    task(4, status="deferred"),
    task(5, status="cancelled"),
]
TAGS = {"master": {"tasks": MASTER, "metadata": {}}, "pay": {"tasks": [task(2, title="Pay", status="pending")]}}


@pytest.mark.parametrize("place", ["tasks", "tasks/tasks", "tasks/tasks/tasks.json"])
@pytest.mark.parametrize("document", [TAGS, {"tasks": MASTER}])
def test_task_master(tmp_path, place, document):
    tasks = Tasks(tmp_path, {"tasks/tasks.json": json.dumps(document), "tasks/task_002.md": "A copy"}, place)
    plan = tasks.plan()
    assert tasks.waits() == {"2": ["1"], "3": ["2"]} and plan.outside["1"].is_met
    assert [issue.task.priority for issue in plan.issues] == [0, 1]
    for part in (
        "Keep it.",
        "## Test strategy\n\nRestart.",
        "1. Task 1 (done)",
        "A column each.",
        "Leave tasks/tasks/",
    ):
        assert part in plan.texts["2"]


def test_a_batch_keeps_to_the_tag_that_was_current(tmp_path):
    tasks = Tasks(tmp_path, {"tasks/tasks.json": json.dumps(TAGS), "state.json": '{"currentTag": "pay"}'})
    issue = tasks.begin()["2"]
    tasks.write("state.json", '{"currentTag": "master"}')
    assert tasks.current("2").task.title == "Pay" and "passed over master" in tasks.notes()
    marked = json.loads(mark(tasks, issue, json.dumps(TAGS).encode()))
    assert marked["master"] == TAGS["master"] and marked["pay"]["tasks"][0]["status"] == "done"
    assert Tasks(tmp_path, place="tasks/tasks/tasks.json#pay").waits() == {"2": []}
    with pytest.raises(UserError, match="no tasks of nope, only of master, pay"):
        Tasks(tmp_path, place="tasks/tasks/tasks.json#nope").plan()


def test_ralphs_stories_are_a_chain_by_priority(tmp_path):
    order = {"D": (10, False), "A": ("High", False), "C": (2.5, False), "B": (2, True)}
    stories = [
        task(name, priority=at, passes=passes, acceptanceCriteria=["Quick"]) for name, (at, passes) in order.items()
    ]
    prd = {"branchName": "ralph/basket", "userStories": stories}
    tasks = Tasks(tmp_path, {"prd.json": json.dumps(prd), "prompt.md": "Loop."})
    assert tasks.waits() == {"A": [], "C": ["A", "B"], "D": ["C"]}
    assert "## Acceptance criteria\n\n- Quick" in tasks.plan().texts["A"]
    next_feature = json.dumps(prd | {"branchName": "ralph/pay"}).encode()
    assert mark(tasks, tasks.begin()["A"], next_feature) == next_feature


@pytest.mark.parametrize(
    ("form", "old", "new"),
    [
        ('[{"id":1,"title":"\\"status\\": [é"},{"id":2,"title":"B","status":%s}]', '"to do"', '"done"'),
        (
            '\ufeff{"tasks": [\r\n {"subtasks": [{"status": "x"}], "status" : %s,\r\n"id": "2", "title": "B"}]}',
            "null",
            '"done"',
        ),
        ('[{"id": 2, "title": "B", "state": %s}]', '"open"', '"done"'),
        ('[{"id": 2, "title": "B", "completed": %s}]', "false", "true"),
        ('{"userStories": [{"id": 2, "title": "B", "priority": 1.50, "passes": %s}]}', "false", "true"),
        ('{"userStories": [{\n\t%s"id": 2,\n\t"title": "B"}]}', "", '"passes": true,\n\t'),
    ],
)
def test_a_mark_changes_one_value_and_finishes_the_task(tmp_path, form, old, new):
    tasks = Tasks(tmp_path, {"prd.json": form % old})
    issue, after = tasks.begin()["2"], (form % new).encode()
    assert mark(tasks, issue, (form % old).encode()) == after == mark(tasks, issue, after)
    assert mark(tasks, issue, b"<<<<<<<") == b"<<<<<<<"
    tasks.write("prd.json", form % new)
    assert tasks.current("2").state is IssueState.CLOSED


def test_a_commands_list(tmp_path):
    url = "https://tracker.example/B-2"
    tasks = listed(
        tmp_path,
        [
            task("B-1", status="Closed"),
            task("B-2", body="Depends on: B-3", dependsOn=["B-1", "gone"], url=url, labels=["agent:codex"], extra={}),
            task("B-3", title="a\x1b[31m\nb\ud800", status=None, dependsOn=None),
            task("B-4", parent="B-3", status="Selected for Development"),
        ],
    )
    assert tasks.waits() == {"B-2": ["B-1", "gone"], "B-3": ["B-4"], "B-4": []}
    second, third, _ = (plan := tasks.plan()).issues
    assert (second.task.source, second.task.choice.agent, third.title) == (url, "codex", "a b")
    assert not plan.outside["gone"].is_met and "B-2 waits on gone" in tasks.notes()
    assert tasks.source.done_edits(second) == {}
    with pytest.raises(UserError, match="make it with your tracker"):
        tasks.create("New")


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("echo '[]'; echo no token >&2; exit 3", "failed with status 3; it said: no token"),
        ("no-such-tracker", "status 127; it said: .*no-such-tracker"),
        ("true", "is not valid JSON .* it said: nothing"),
        ("echo 'Update available'; echo '[]'", "not valid JSON .*line 1.* it said: Update available"),
        ("(echo offline >&2; false) | echo '[]'", "listed no task, and said: offline"),
        ('echo \'{"error": "log in"}\'', "is no list of tasks.* it said: .*log in"),
        ("echo '[{\"id\": 1}]'", "task 1 of the list .*missing required field `title`"),
        ('echo \'[{"id": 1, "title": "A", "dependsOn": "2"}]\'', "Expected `array`, got `str` - at `\\$.dependsOn`"),
        ("printf '%0100000d' 0 | tr 0 '['", "nested too deeply"),
        ("yes", "printed more than 32 MB"),
    ],
)
def test_a_command_that_fails_is_never_an_empty_list(tmp_path, command, message):
    tasks = Tasks(tmp_path, place=TaskCommand(command))
    for read in (tasks.plan, tasks.scan):
        with pytest.raises(UserError, match=message):
            read()


def test_a_command_that_hangs_is_ended(tmp_path, monkeypatch):
    monkeypatch.setattr(lists, "COMMAND_DEADLINE", 0.1)
    with pytest.raises(UserError, match="did not end"):
        Tasks(tmp_path, place=TaskCommand("sleep 60")).plan()


def test_an_outage_is_no_verdict_on_a_task(tmp_path):
    tasks = listed(tmp_path, [task(1)])
    tasks.begin()
    tasks.write("out", "")
    with pytest.raises(UnavailableError):
        tasks.current("1")


def test_tasks_that_start_together_share_one_run(tmp_path, monkeypatch):
    monkeypatch.setattr(lists, "REUSED_FOR", 600)
    tasks = Tasks(tmp_path, {"out": json.dumps([task(1)])}, TaskCommand("echo >> runs; cat tasks/out"))
    source = tasks.source

    async def read_all():
        await asyncio.gather(*(source.read(tasks.batch, Selection()) for _ in range(5)))

    asyncio.run(read_all())
    assert (tmp_path / "runs").read_text() == "\n"


@pytest.mark.parametrize(
    ("items", "message"),
    [
        *(([task(name)], "needs another id") for name in ("../x", "..", "", "-rf", "a\nb", " a", "é" * 60, "\ud800")),
        ([task(1), task("1")], "one of several with that id"),
        ([task(1, title=" ")], "empty title"),
        ([task(1, body="x" * 1_100_000)], "larger than 1 MB"),
    ],
)
def test_a_task_that_cannot_run_is_refused_and_keeps_no_other_out_of_a_watching_batch(tmp_path, items, message):
    tasks = listed(tmp_path, [*items, task("good")])
    with pytest.raises(UserError, match=message):
        tasks.plan()
    assert tasks.scan().new == ("good",) and message in tasks.scan().trouble
    assert listed(tmp_path, [*(item | {"status": "done"} for item in items), task("good")]).waits() == {"good": []}


def test_only_open_tasks_count_against_the_limit(tmp_path):
    with pytest.raises(UserError, match="more than the 5,000 issues"):
        listed(tmp_path, [task(n) for n in range(5001)]).plan()
    assert listed(tmp_path, [task(n, status="done" if n else "open") for n in range(5001)]).waits() == {"0": []}


SPRINT = """\
story_location: {project-root}/tasks/work
development_status:
  epic-1: in-progress
  1-1-prices: done  # on Monday
  1-2-tax: 'ready-for-dev'
  1-3-basket: review
  1-4-pay: backlog
  1-5-refund: in-progress
  epic-1-retrospective: optional
action_items:
  tidy: open
"""
STORIES = {
    "1-1-prices.md": "Status: review",
    "1-2-tax-rates.md": "# Tax\nStatus: ready-for-dev\n\nBlocked by: Story 1.4",
    "1-3-basket.md": "# Basket",
    "1-5-refund.md": "Status: done",
    "tech-spec.md": "Status: Draft",
    "epic-1-retro-2026-02-08.md": "# Retrospective",
}


@pytest.mark.parametrize(
    ("folder", "place"),
    [("", "tasks"), ("", "tasks/sprint-status.yaml"), ("stories/", "tasks/stories"), ("work/", "tasks")],
)
def test_bmads_sprint_status_says_which_stories_there_are(tmp_path, folder, place):
    files = {folder + name: text for name, text in STORIES.items()} | {"sprint-status.yaml": SPRINT}
    tasks = Tasks(tmp_path, files, place)
    assert tasks.waits() == {"1-2": ["1-4"]} and not tasks.plan().outside["1-4"].is_met
    for part in (
        "1-3: sprint-status.yaml has it as review",
        "1-4: it has no story file",
        "tech-spec.md: not in sprint",
    ):
        assert part in tasks.notes()
    assert "left out epic" not in tasks.notes() and "tidy" not in tasks.notes()
    edits = tasks.source.done_edits(tasks.plan().issues[0])
    assert list(edits) == [f"tasks/{folder}1-2-tax-rates.md", "tasks/sprint-status.yaml"]
    assert edits["tasks/sprint-status.yaml"](SPRINT.encode()).decode() == SPRINT.replace("ready-for-dev", "done")


@pytest.mark.parametrize("key", ["depends_on", "Depends-On", "blocked_by", "blockedBy", "deps"])
def test_a_lists_keys_may_be_spelled_as_other_trackers_do(tmp_path, key):
    finished = [task(4, state="CLOSED"), task(5, completed=True), task(6, Status="done")]
    items = [task(1, state={"type": "started"}), task(2, done=False, **{key: ["#1"]}), task(3, parent_id=1), *finished]
    assert listed(tmp_path, items).waits() == {"1": ["3"], "2": ["1"], "3": []}


def test_a_story_that_does_not_pass_is_open_unless_it_is_set_aside(tmp_path):
    stories = [task(word, passes=False, status=word) for word in ("skipped", "done", "deferred")]
    assert list(Tasks(tmp_path, {"prd.json": json.dumps({"userStories": stories})}).waits()) == ["done"]


@pytest.mark.parametrize(
    ("step", "other_step", "waits"),
    [
        ({"dependencies": ["2.1", "1.2", "9.1"]}, {}, {"1": ["2"], "2": []}),
        ({"dependencies": [2]}, {}, {"1": [], "2": []}),
        ({"dependencies": ["2.1"], "status": "done"}, {}, {"1": [], "2": []}),
        ({"dependencies": ["2.1"]}, {"status": "done"}, {"1": [], "2": []}),
        ({"dependencies": ["2.1"]}, {"dependencies": ["1.2"]}, {"1": [], "2": []}),
    ],
)
def test_a_task_waits_for_what_its_subtasks_need(tmp_path, step, other_step, waits):
    items = [task(1, subtasks=[task(1, **step), task(2)]), task(2, subtasks=[task(1, **other_step)])]
    tasks = Tasks(tmp_path, {"tasks.json": json.dumps({"tasks": items})})
    assert tasks.waits() == waits
    assert ("each needs the other" in tasks.notes()) == ("dependencies" in other_step)


def test_a_forgotten_task_that_is_open_is_named_though_no_poll_saw_it_closed(tmp_path):
    tasks = listed(tmp_path, [task(1)])
    plan, store = tasks.plan(), tasks.source.store
    store.keep_texts(plan.texts), store.retire(plan.issues[0])
    assert (tasks.scan().new, tasks.scan().reopened) == ((), ("1",))
