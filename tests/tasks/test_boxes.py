"""Feature folders and checklists."""

import random

import pytest

from paneward.core.adapters.tasks import marking
from tests.tasks.folders import Tasks


@pytest.mark.parametrize(
    ("text", "progress"),
    [
        ("- [x] a\n  - [X] b\n* [ ] c\n1. [-] d\n-[] e\n### [ ] f", "2/6"),
        ("- [x] a\n- [ ]* b\n  - [ ] c\n- [ ] 2.1 (Optional) d\n- [ ] e (optional)\n- [ ] ~~f~~", "1/1"),
        ("- [x] a\n## 5. Extras (Optional)\n### More\n- [ ] b\n## 6. Ship\n- [ ] c", "1/2"),
        ("- [x] a\n- [ ] Add optional fields\n- [ ] Optional fields are kept\n- [ ] *b*", "1/4"),
        ("- [x] a\n```\n- [ ] b\n```\n<!--\n- [ ] c\n-->\n- [x](a-link)\n- [P] d", "1/1"),
        ("- [ ]* a", "0/1"),
        ("-\xa0[x]\xa0a\n\x1b[31m- [ ] b\x1b[0m", "1/2"),
    ],
)
def test_a_feature_is_finished_when_its_required_boxes_are_ticked(tmp_path, text, progress):
    tasks = Tasks(tmp_path, {"f/tasks.md": "- [ ] a"})
    (issue,) = tasks.plan().issues
    assert tasks.goals.progress(issue) == "0/1"
    tasks.write("f/tasks.md", text)
    verdict, is_done = tasks.goals.check(issue), progress == "1/1"
    assert tasks.goals.progress(issue) == progress and progress in (verdict.evidence[0] if is_done else verdict.problem)
    assert bool(tasks.waits()) != is_done


@pytest.mark.parametrize(
    ("text", "problem"),
    [("- [x] a\n- [ ] b", "1/2"), ("- [x] a", "1 of the task's 2"), ("- [x] a\n- [ ]* b", "1 of"), ("", "0 of")],
)
def test_a_claim_is_checked_in_the_worktree_and_no_box_may_go(tmp_path, text, problem):
    tasks = Tasks(tmp_path, {"f/tasks.md": "- [ ] a\n- [ ] b", "../tree/tasks/f/tasks.md": text})
    issue = tasks.plan().issues[0].with_checkout(path=str(tmp_path / "tree"), start="abc")
    assert problem in tasks.goals.check(issue).problem and "\n- b" in tasks.goals.check(issue).advice
    tasks.write("../tree/tasks/f/tasks.md", "- [x] a\n- [x] b")
    assert (tasks.goals.check(issue).problem, tasks.goals.progress(issue)) == ("", "2/2")


def test_a_feature_waits_on_folders_and_not_on_its_own_steps(tmp_path):
    files = {"001-a/tasks.md": "- [ ] a", "002-b/tasks.md": "- [ ] b\n## Dependencies\n- Task 1, #1"}
    files |= {"003-c/tasks.md": "- [ ] c", "003-c/spec.md": "Depends on: `001-a`", "004-d/tasks.md": "Later."}
    tasks = Tasks(tmp_path, files)
    assert tasks.waits() == {"001-a": [], "002-b": [], "003-c": ["001-a"]} and "has no box" in tasks.notes()
    assert "the whole folder tasks/002-b/" in tasks.plan().texts["002-b"]


def checklist(tmp_path, text):
    return Tasks(tmp_path, {"TODO.md": text}, "tasks/TODO.md")


def test_an_item_has_its_indented_lines(tmp_path):
    tasks = checklist(tmp_path, "- [ ] A\n  More.\n\n  - [ ] Part\nProse\n - [ ] B\n\tBlocked by: A\n- [-] C\n- D\n")
    plan = tasks.plan()
    assert tasks.waits() == {"a": [], "b": ["a"]} and plan.texts["a"].startswith("A\nMore.\n\n- [ ] Part\n\nThis is")
    assert "marked [-]" in tasks.notes() and "line 9" in tasks.notes()


def test_an_item_keeps_its_id_and_its_tick_whatever_happens_to_the_others(tmp_path):
    rng = random.Random(6)
    titles = ["Pay", "Pay!", "C++", "C#", "支付", "🙂", "12", "x " * 50 + "a", "x " * 50 + "b"]
    lines = [f"- [ ] {title}\r\n" for title in titles] + [f"- [ ] Test\r\n  part {n}\r\n" for n in (1, 2)]
    for _ in range(30):
        tasks = checklist(tmp_path, "".join(lines))
        place = rng.randrange(len(lines))
        issue = list(tasks.begin().values())[place]
        others = [line.replace("[ ]", rng.choice(["[ ]", "[x]"])) for line in lines if line != lines[place]]
        changed = [*others, lines[place], "- [ ] New\r\n", f"- [ ] {issue.title}\r\n  a namesake\r\n"]
        rng.shuffle(changed)
        before = "\ufeff" + "".join(changed)
        after = "\ufeff" + "".join(line.replace("[ ]", "[x]") if line == lines[place] else line for line in changed)
        tasks.write("TODO.md", before)
        assert tasks.current(issue.id).task == issue.task and len(tasks.plan().issues) == 2
        assert list(tasks.source.done_edits(issue)) == ["tasks/TODO.md"]
        for text in (before, after):
            assert marking.marked(tasks.area, issue, text.encode()) == after.encode()


def test_a_namesake_is_not_ticked_for_an_item_that_is_gone(tmp_path):
    tasks = checklist(tmp_path, "# Shop\n- [ ] Test\n# Till\n- [ ] Test\n")
    rest = b"# Till\n- [ ] Test\n"
    assert marking.marked(tasks.area, tasks.plan().issues[0], rest) == rest


def test_a_new_item_goes_after_the_last_open_one(tmp_path):
    tasks = checklist(tmp_path, "* [ ] A\r\n  More\r\n## Done\r\n* [x] B")
    assert tasks.create("C\nWhy") == "c"
    assert (tmp_path / "tasks/TODO.md").read_bytes() == b"* [ ] A\r\n  More\r\n* [ ] C\r\n  Why\r\n## Done\r\n* [x] B"


def test_an_accent_gives_one_id_however_it_is_encoded(tmp_path):
    assert (
        checklist(tmp_path, "- [ ] Cafe\u0301").waits() == checklist(tmp_path, "- [ ] Caf\xe9").waits() == {"café": []}
    )


@pytest.mark.parametrize(
    ("plan", "is_planned", "passes"),
    [
        ("# Plan\n- [x] a\n- [ ] b", True, False),
        ("# Plan\n- [x] a", False, True),
        ("# Plan\nNo box.", True, True),
        ("# Plan\n## Constitution Check\n- [x] Simple\n## Structure", True, True),
    ],
)
def test_a_folder_with_a_spec_and_a_plan_is_one_task(tmp_path, plan, is_planned, passes):
    files = {"basket/spec.md": "# Basket", "basket/plan.md": plan}
    for place in ("tasks", "tasks/basket"):
        tasks = Tasks(tmp_path, files, place)
        assert tasks.waits() == ({"basket": []} if is_planned else {})
        assert all(bool(tasks.goals.check(issue).problem) != passes for issue in tasks.plan().issues)
