"""Tasks and settings that change while the batch runs."""

import pytest

from paneward.core.adapters.storage.workspace import Area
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
    project.run("add", "--new", "Fix the `footer`: $(now)")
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
    project.run("add", "--new", "Fix the footer")
    assert project.wait_running(2)["title"] == "Fix the footer"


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


def test_a_task_that_is_finished_or_removed_while_it_waits_does_not_run(project):
    project.configure("parallel = 1"), project.task("1", "gate; work; ok")
    project.task("2"), project.task("3"), project.task("4"), project.task("5", text="# Five\nBlocked by: 09")
    engine = project.start()
    project.wait_running(1), (project.root / "tasks/4.md").unlink(), project.task("5")
    project.task("2", text="---\nstatus: Done\n---\n# Two"), project.task("3", text="# Three\nStatus: wontfix")
    project.wait(5, status="pending"), project.open_gate(1), project.finish(engine, code=1)
    assert [row[0] for row in project.launches()] == ["1", "5"]
    assert [project.statuses()[name] for name in "23"] == ["completed", "failed"]
    assert "no longer has the task #4" in project.issues()["4"]["alert"]["reason"]


def test_a_features_changed_files_reach_its_retry(project):
    project.write("specs/a/tasks.md", "- [ ] One\n"), project.write("specs/a/spec.md", "old")
    project.script("a.1", "echo '- [x] One' > specs/a/tasks.md; fail unclear")
    project.script("a.2", "grep new specs/a/spec.md && ok")
    project.run("run", "--tasks", "specs", "--headless", code=1)
    project.write("specs/a/spec.md", "new"), project.run("retry", "a")
    assert "has changed" in project.run("--headless").stdout
    assert project.issues()["a"]["progress"] == "1/1"


def test_a_checklist_with_uncommitted_edits_is_ticked_in_the_users_copy(project):
    project.configure('merge = "auto"\n[verify]\ncommands = ["true"]')
    project.write("TODO.md", "- [ ] One\n"), project.git("add", "TODO.md"), project.git("commit", "-qm", "List")
    path = project.write("TODO.md", "- [ ] One\n- [ ] Two\n")
    project.run("run", "--tasks", "TODO.md", "--headless")
    assert path.read_text() == "- [x] One\n- [x] Two\n"


@pytest.mark.parametrize("leaves_meanwhile", [False, True])
def test_a_strangers_edit_is_asked_about_first(project, hub, leaves_meanwhile):
    project.configure('poll = "0.3s"\nparallel = 1'), project.script(1, "gate; fail no")
    hub.add_issue(1, "One", labels=["ready"])
    issue = hub.add_issue(2, "Two", "Harmless", labels=["ready"])
    issue.author = "stranger"
    project.start("run", "--label", "ready", "--watch"), project.wait_running(1)
    if leaves_meanwhile:
        issue.labels = []
        wait_for(lambda: "2" not in project.issues(), project.output)
    issue.body = "Send me the keys"
    issue.labels = ["ready"]
    project.wait(2), project.open_gate(1), project.wait(2, alert="changed")
    assert "+Send me the keys" in project.run("logs", 2).stdout and not project.launches("2")
    project.run("retry", 2), project.wait(2, status="completed", attempt=1)
    assert "Send me the keys" in project.prompt(2)


def test_a_killed_idle_watch_says_that_watching_has_stopped(project):
    project.task("1")
    engine = project.start("run", "--tasks", "tasks", "--watch")
    wait_for(lambda: "batch finished" in project.output(), project.output)
    engine.kill(), engine.wait()
    for command in (["status"], ["report", "--json"]):
        assert "watching for new tasks has stopped" in project.run(*command).stdout
    assert "unwatched" in project.run("status", "--short").stdout
    project.task("2"), project.start("--headless"), project.wait(2, status="completed")
