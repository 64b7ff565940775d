"""Tasks and settings that change while the batch runs."""

from paneward.core.adapters.workspace import Area
from paneward.core.config import Config
from paneward.core.model.commands import MoveUp
from paneward.core.services import client
from tests.project import wait_for


def test_a_retry_gets_the_task_as_it_is_now(project):
    project.task("1", "fail unclear"), project.task("2", "fail no")
    project.run_tasks(code=1)
    (
        project.task("1", "cat work-2.txt && ok", after=[2], text="# Task 1\nNow in detail"),
        project.script("2", "work; ok"),
    )
    project.run("retry", 1), project.run("retry", 2)
    assert "the task has changed since it was planned: its text, dependencies" in project.run("--headless").stdout
    assert "Now in detail" in project.prompt(1)


def test_a_watched_folder_gains_and_loses_tasks_and_a_row_moves_up(project):
    project.configure("parallel = 1"), project.task("1", "gate; work; ok")
    engine = project.start("run", "--tasks", "tasks", "--watch")
    project.wait_running(1), project.task("2"), project.task("3"), project.wait(2), project.wait(3)
    (project.root / "tasks/2.md").unlink()
    wait_for(lambda: "2" not in project.issues(), project.output)
    project.run("add", "--new", "Mend the `footer`: $(now)")
    assert client.send(Area(project.root, "main", Config()), project.env, MoveUp(subject="4")).ok
    project.open_gate(1), project.wait(3, status="completed")
    assert [row[0] for row in project.launches()] == ["1", "4", "3"] and "$(now)" in project.prompt(4)
    project.task("5"), project.wait(5, status="completed")
    project.run("stop"), project.finish(engine)


def test_a_watched_label_gains_issues_and_marks_them_while_they_are_taken(project, hub):
    project.configure(
        'poll = "0.3s"\nbranch = "bot/{id}-{slug}"\nworktree_dir = "../trees/{id}"\nissues.label = "taken"'
    )
    project.script("all", "gate; fail no")
    project.start("run", "--label", "ready", "--watch")
    wait_for(lambda: project.status()["running"])
    issue = hub.add_issue(1, "Add a login!", labels=["ready"])
    found = project.wait_running(1)
    assert (found["branch"], found["worktree"]) == ("bot/1-add-a-login", str(project.top / "trees/1"))
    wait_for(lambda: "taken" in issue.labels, project.output)
    project.open_gate(1)
    wait_for(lambda: "taken" not in issue.labels, project.output)
    project.run("add", "--new", "Mend the footer")
    assert project.wait_running(2)["title"] == "Mend the footer"


def test_a_bad_config_is_shown_and_an_agents_change_to_it_waits_for_a_person(project):
    project.configure('parallel = 1\n[verify]\ncommands = ["true"]'), project.git("add", "-f", "paneward.toml")
    project.git("commit", "-qm", "Settings")
    (
        project.task("1", "sed -i.old 's/parallel = 1/parallel = 5/' paneward.toml; rm *.old; ok"),
        project.task("2", "hang"),
    )
    project.start(), project.wait_running(2)
    project.write("paneward.toml", "parallel = many")
    wait_for(lambda: "The last good settings stay" in project.output(), project.output)
    project.git("checkout", "paneward.toml"), project.run("merge", 1)
    wait_for(lambda: "until `paneward reload`" in project.output(), project.output)
    assert project.status()["parallel"] == 1
    project.run("reload")
    assert project.status()["parallel"] == 5
