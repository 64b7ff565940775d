"""What a task file waits on."""

import asyncio

import pytest

from paneward.core.model.forge import IssueState
from tests.tasks.folders import Tasks

OTHERS = {"02-tax rates.md": "# Tax rates", "03-basket.md": "# Basket", "04-checkout.md": "# Checkout, and pay"}


def tasks_with(tmp_path, text):
    return Tasks(tmp_path, OTHERS | {"09-mine.md": text})


@pytest.mark.parametrize(
    ("text", "ids"),
    [
        ("Blocked by: 3", "03"),
        ("Blocked by: 03 04", "03 04"),
        ("**Blocked by:** 02 (rates), 03 and #4.", "02 03 04"),
        ("Blocked by: 03 Basket, 04: Checkout, and pay", "03 04"),
        ("Blocked by: 3 Basket", "03"),
        ("Blocked by: Basket", "03"),
        ("Blocked by: Tax rates (soon), Basket", "02 03"),
        ("Blocked by: `03-basket` - the totals", "03"),
        ("Blocked by:\n\n03, 04", "03 04"),
        ("Type: task | Blocked by: 03 | Blocks: 04", "03"),
        (
            "## Blocked by\n- [the rates](./02-tax%20rates.md)\n- [[03-basket]]\n- `tasks/04-checkout.md` — why",
            "02 03 04",
        ),
        ("## Blocked by\n1. Issue 03 must land first\n2. 04-checkout", "03 04"),
        ("## Blocked by\nNone - can start after lunch, like 03", ""),
        ("Blocked by: —", ""),
        ("##\xa0Blocked by\n-\xa003\n\n##\xa0Next\n04", "03"),
        ("This task depends on Task 3.", "03"),
        ("Story 4 depends on Story 3. It is not blocked by 02.", ""),
        ("## Dependencies\n- Story 3 (the basket)\n- Tasks 2, 4", "03 02 04"),
        ("## Dependencies\n- 3 reviewers\n- Node 4, Python 3\n- 3.11 or newer\n- 2,000 rows\n- basket icons", ""),
        ("## Dependencies\n- Task 4 depends on this\n- Blocks: Task 3", ""),
        ("## Dependencies\n```\nTask 3\n```", ""),
        ("---\ndependencies:\n  - 03: Basket\n  - '[[04-checkout]]'\n---\nA", "03 04"),
        ("---\ndependencies: []\n---\n## Dependencies\n- [ ] Task 003 - an old number", ""),
    ],
)
def test_forms(tmp_path, text, ids):
    tasks = tasks_with(tmp_path, text)
    assert sorted(tasks.waits()["09"]) == sorted(ids.split()) and "warning" not in tasks.notes()


@pytest.mark.parametrize(
    ("text", "name", "waits"),
    [
        ("Blocked by: 77", "#77", True),
        ("Blocked by: `issues/77-gone.md`", "issues/77-gone.md", True),
        ("---\ndependencies: [task-77]\n---\nA", "task-77", True),
        ("Blocked by: 3 approvals from legal", "3 approvals from legal", False),
        ("Depends on: S3", "S3", False),
        ("---\ndependencies: [src/cli.ts]\n---\nA", "src/cli.ts", False),
        ("## Dependencies\n- Story 7.7", "7.7", False),
    ],
)
def test_what_cannot_be_resolved_is_named(tmp_path, text, name, waits):
    plan = tasks_with(tmp_path, text).plan("9")
    assert name in plan.notes[1] and plan.notes[1].startswith("warning: #09")
    assert [outside.state for outside in plan.outside.values()] == ([IssueState.GONE] if waits else [])


def test_a_path_to_another_folders_task_of_the_same_name(tmp_path):
    tasks = tasks_with(tmp_path, "Blocked by: `other/03-basket.md`")
    tasks.write("../other/03-basket.md", "Status: open")
    ((ref, outside),) = tasks.plan().outside.items()
    assert (ref, outside.is_met) == ("other/03-basket.md", False)
    tasks.write("../other/03-basket.md", "Status: done")
    assert asyncio.run(tasks.source.poll({ref: None})).issues[ref].state is IssueState.CLOSED


def test_stories_that_list_each_other_make_no_cycle(tmp_path):
    tasks = Tasks(tmp_path, {"1.1.md": "## Dependencies\n- Story 1.2", "1.2.md": "## Dependencies\n- Story 1.1"})
    assert tasks.waits() == {"1.1": [], "1.2": ["1.1"]} and "list each other" in tasks.notes()


@pytest.mark.parametrize("name", ["not-found", "search-and-replace", "related-posts", "07-see-also"])
def test_a_word_in_a_name_does_not_end_the_list(tmp_path, name):
    tasks = Tasks(
        tmp_path, OTHERS | {f"{name}.md": "# Other\nStatus: open", "09-mine.md": f"Blocked by: {name}, Basket"}
    )
    assert len(tasks.waits()["09"]) == 2 and "warning" not in tasks.notes()


@pytest.mark.parametrize(
    ("text", "ids"),
    [
        ("## Task 3: Table\n## Task 4: Page\n**Depends on:** Task 3 (the table)", ""),
        ("### Task 2\n### Task 3\n> Blocked by: Tasks 2-3", ""),
        ("**Task 3: Table**\n\nDepends on: Task 3, 04-checkout", "04"),
        ("- [ ] Task 2: Table\n- [ ] Task 8: Page\n  Depends on: Tasks 2 and 4", "04"),
        ("## Task 3: Table\nBlocked by: 3", "03"),
        ("## Task 1: Table\nDepends on: Task 3", "03"),
        ("## Dependencies\n- [ ] Task 3: Basket\n### Task 4: Checkout", "03 04"),
        ("Depends on: Task 3\n\n## Context\n- **Task 3**: has the totals", "03"),
    ],
)
def test_a_plans_own_task_is_no_dependency(tmp_path, text, ids):
    tasks = tasks_with(tmp_path, f"# Mine\n{text}")
    assert tasks.waits()["09"] == ids.split() and "warning" not in tasks.notes()


@pytest.mark.parametrize(
    ("fields", "waits"),
    [
        (["", "parent_task_id: task-1", "parent_task_id: TASK-1\nstatus: Done"], {"1": ["2", "3"], "2": []}),
        (["", "parent_task_id: 1", "parent_task_id: 2"], {"1": ["2"], "2": ["3"], "3": []}),
        (["", "parent_task_id: 1\ndependencies: [1]", "parent_task_id: 1"], {"1": ["3"], "2": ["1"], "3": []}),
        (["", "parent_task_id: 1\ndepends_on: [3]", "depends_on: [1]"], {"1": [], "2": ["3"], "3": ["1"]}),
        (["parent_task_id: 1", "parent_task_id: 77"], {"1": [], "2": []}),
    ],
)
def test_a_parent_waits_for_its_subtasks_unless_they_wait_for_it(tmp_path, fields, waits):
    files = {f"{number}.md": f"---\n{text}\n---\n# A" for number, text in enumerate(fields, 1)}
    assert Tasks(tmp_path, files).waits() == waits
