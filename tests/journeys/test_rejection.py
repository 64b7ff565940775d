"""Rejected work stays rejected."""

import json

from tests.pulls.repository import with_ci


def test_a_rejection_outlives_its_batch_and_the_same_commit_is_not_merged_unasked(project):
    checks = '[verify]\ncommands = ["true"]'
    project.configure(checks), project.task("1"), project.task("2", after=[1])
    project.run_tasks()
    assert "Held, as they build on it: #2" in project.run("reject", 1, "never this").stdout
    project.configure(f'merge = "auto"\n{checks}'), project.task("3")
    assert "left out #1: its work was rejected" in project.run_tasks().stdout
    assert "#2: left, since it holds the work of #1" in project.run("merge", "--all").stdout
    project.script(1, "ok"), project.run_tasks(1)
    assert "rejected: never this" in project.prompt(1)
    assert project.git("ls-tree", "--name-only", "main", "work-1.txt", "work-2.txt", "work-3.txt") == "work-3.txt"


def test_reject_says_whether_the_pull_request_was_closed_and_warns_on_its_children(project, hub):
    hub.add_issue(1, "One"), hub.add_issue(2, "Two", "Depends on #1"), hub.add_issue(3, "Three")
    (
        with_ci(hub),
        project.configure('poll = "0.3s"\n[verify]\ncommands = ["true"]'),
        project.run("run", "1-3", "--headless"),
    )
    one, two, three = (project.issues()[name]["pr"]["number"] for name in "123")
    assert f"PR #{one} is closed" in project.run("reject", 1, "no").stdout
    assert "which was rejected" in str(hub.pulls[two].comments)
    assert project.issues()["1"]["pr"]["state"] == "done"
    offered = [need["command"] for need in json.loads(project.run("report", "--json").stdout)["needs"]]
    assert [command for command in offered if " merge " in command] == [f"paneward merge pr-{three}"]
    hub.refusals["closePullRequest"] = "Not now"
    project.expect_errors("Not now")
    assert f"PR #{three} is not closed yet" in project.run("reject", 3, code=1).stderr
