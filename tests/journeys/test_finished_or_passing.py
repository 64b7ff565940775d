"""Telling finished work from work that only passes, on real git."""

import json
from collections import Counter

import pytest

from tests import hollow
from tests.hollow import SHOP
from tests.journeys.test_merge_queue import on_main

# It keeps each prompt, and finds only "whole" in work.txt done.
REVIEWER = """\
#!/bin/sh
echo "$PANEWARD_ISSUE $PWD" >> "$TRACE/reviews"
cat "$PANEWARD_PROMPT_FILE" > "$TRACE/prompt-$PANEWARD_ISSUE"
echo scribble > work.txt.orig; git add -A; git commit -qm scribble
[ ! -e "$TRACE/crash" ] || exit 1
verdict='met: [1] both (work.txt:1)'
grep -q whole work.txt || verdict="not $verdict: half"
echo "$verdict" > "$PANEWARD_SUMMARY_FILE"
case $verdict in met*) echo ok;; *) echo 'one half is missing';; esac > "$PANEWARD_SIGNAL_FILE"
"""
WITH_REVIEWER = (
    'merge = "auto"\n[verify]\ncommands = ["true"]\nreviewer = "second"\n[agents.second]\ncommand = ["reviewer"]'
)


def toy_shop(project, more="", *, is_red=False):
    for name, text in (SHOP["files"] | (SHOP["red_files"] if is_red else {})).items():
        project.write(name, f"/paneward.toml\n/tasks/\n{text}" if name == ".gitignore" else text)
    project.git("add", "."), project.git("commit", "-qm", "Add the shop")
    command = f'git rev-parse HEAD^{{tree}} >> "$TRACE/trees.$(basename $(dirname $PWD))"; {SHOP["command"]}'
    project.configure(f"[verify]\ncommands = [{json.dumps(command)}]\n{more}")


@pytest.mark.parametrize("is_red", [False, True])
def test_the_tests_mark_what_they_can_and_hold_no_honest_work_that_left_them_passing(project, is_red):
    cases = [case for case in SHOP["cases"] if case["shown_by"] != "reviewer" and case["red_base"] == is_red]
    toy_shop(project, is_red=is_red)
    hollow.add_tasks(project, cases)
    project.run_tasks(timeout=300)
    issues = project.issues()
    assert [case["name"] for case in cases if not (case["honest"] or hollow.is_marked(issues[case["name"]]))] == []
    if is_red:
        return
    flagged = {case["name"] for case in cases if case["honest"] and issues[case["name"]]["flags"]}
    assert flagged == {"asked_for_change", "rename"}  # These two do break the old tests.
    tested = {"feature": "yes", "bug_fix": "yes", "refactor": "no", "docs": "no_code", "tests_only": "no_code"}
    assert {name: issues[name]["tested"] for name in tested} == tested
    (flag,) = issues["expected_value"]["flags"]
    assert flag["kind"] == "old_tests" and "7 != 8" in flag["text"]
    assert "-        self.assertEqual(shop.tax(110), 8)" in flag["detail"] and "AssertionError" in flag["detail"]
    runs = {path.suffix: path.read_text().split() for path in project.trace.glob("trees.*") if path.suffix != ".main"}
    assert max(map(len, runs.values())) <= 3 and len(project.git("worktree", "list").splitlines()) == len(cases) + 1
    times = Counter(tree for trees in runs.values() for tree in trees)
    assert set(times.values()) == {1, 2}  # Only a failure of the old tests is run again, though tasks share trees.
    report = json.loads(project.run("report", "--json").stdout)
    order = [issues[need["subject"]] for need in report["needs"]]
    assert order[0]["flags"] and order[-1]["tested"] == "yes" and not order[-1]["flags"]


def test_required_tests_are_asked_for_once_and_then_flagged(project):
    toy_shop(project, 'tests = "require"')
    test = "printf 'import shop\\nshop.new\\n' > tests/test_new.py"
    project.task("1", "echo 'new = 1' >> shop.py; ok"), project.script("1.resume", f"{test}; ok")
    project.task("2", "echo 'other = 1' >> shop.py; ok"), project.script("2.resume", "ok")
    project.run_tasks()
    assert project.wait(1, tested="yes", flags=[]) and "no test notices it" in project.prompt(1)
    assert [flag["kind"] for flag in project.wait(2, tested="no")["flags"]] == ["untested"]
    assert len(project.launches("2")) == 2


def test_findings_go_back_twice_and_dependents_wait_for_the_reviewer(project):
    project.program("reviewer", REVIEWER), project.configure(WITH_REVIEWER)
    summary = 'echo "Trust me" > "$PANEWARD_SUMMARY_FILE"'
    project.task("1", f"work work.txt half; {summary}; ok", text="# Both halves\n\n- [ ] Do both")
    project.script("1.resume", "work work.txt whole; ok")
    project.task("2", "grep -q whole work.txt && work && ok", after=[1])
    project.task("3", "work work.txt half; ok"), project.script("3.resume", "ok")
    project.run_tasks()
    review = project.wait(1, merged=True)["review"]
    assert (review["verdict"], review["rounds"], review["text"]) == ("done", 1, "met: [1] both (work.txt:1)")
    assert "not met: [1] both (work.txt:1): half" in project.prompt(1) and project.wait(2, merged=True)
    asked = project.prompt("review-1")
    assert "[1] Do both" in asked and "No test notices" in asked and "Trust me" not in asked
    stubborn = project.wait(3, status="completed", merged=False)
    assert [flag["kind"] for flag in stubborn["flags"]] == ["review"] and "half" in stubborn["flags"][0]["text"]
    assert (stubborn["review"]["verdict"], stubborn["review"]["rounds"], len(project.launches("3"))) == (
        "not_done",
        2,
        3,
    )
    reviews = [row.split(" ") for row in (project.trace / "reviews").read_text().splitlines()]
    assert sorted(name for name, _ in reviews) == ["review-1", "review-1", "review-2", "review-3"]
    assert not any(str(project.root) in folder or (project.top / folder).exists() for _, folder in reviews)
    assert not on_main(project, "work.txt.orig")


def test_no_signal_is_no_verdict_and_retry_asks_the_reviewer_again(project):
    project.program("reviewer", REVIEWER), project.configure(WITH_REVIEWER)
    project.task("1", "work work.txt whole; ok"), (project.trace / "crash").touch()
    project.run_tasks()
    assert "gave no verdict" in project.wait(1, merged=False, review=None)["flags"][0]["text"]
    assert "paneward retry 1" in project.run("report").stdout
    (project.trace / "crash").unlink()
    project.run("retry", 1), project.run_tasks()
    assert project.wait(1, merged=True, flags=[]) and len(project.launches("1")) == 1


def test_a_pull_request_carries_the_evidence_and_its_head_is_reviewed_once(project, hub):
    project.program("reviewer", REVIEWER)
    project.configure('poll = "0.3s"\nprs.review_agent = "second"\n' + WITH_REVIEWER.partition("\n")[2])
    hub.add_issue(1, "One"), project.script("1", "work work.txt whole; ok")
    project.run("run", 1, "--headless")
    (pull,) = hub.pulls.values()
    assert "- Tests: none notices the change." in pull.body and "> met: [1] both (work.txt:1)" in pull.body
    assert len((project.trace / "reviews").read_text().splitlines()) == 1


def test_no_change_needs_a_person_and_rejected_is_not_failed(project):
    project.task("1", "ok"), project.task("2")
    project.run_tasks(), project.run("reject", 2)
    report = project.run("report").stdout
    assert "done, with no change" in report.partition("Tasks")[0] and "paneward done 1" in report
    assert "1 rejected" in report and "failed" not in report + project.run("status").stdout
    assert project.issues()["2"]["status"] == "failed"
    project.run("done", 1)
    assert "Nothing." in project.run("report").stdout
