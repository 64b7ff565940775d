"""The real command on each kind of source."""

import json
import sys

from tests.project import wait_for


def test_an_uncommitted_feature_is_reminded_of_its_boxes_and_merged(project):
    project.configure('merge = "auto"')
    project.write("specs/001-basket/spec.md", "Keep a basket.\n")
    boxes = project.write("specs/001-basket/tasks.md", "- [ ] Table\n- [ ]* Fuzz\n")
    project.script("001-basket.1", 'cp specs/001-basket/spec.md seen; cp "$PANEWARD_PROMPT_FILE" "$TRACE/first"; ok')
    project.script("001-basket.resume", "printf -- '- [x] Table\\n- [ ]* Fuzz\\n' > specs/001-basket/tasks.md; ok")
    project.run("run", "--tasks", "specs", "--headless")
    first = (project.trace / "first").read_text()
    assert "the whole folder specs/001-basket/" in first and "frontmatter" not in first
    assert "0/1 required boxes" in project.prompt("001-basket") and boxes.read_text().startswith("- [x]")
    assert (project.root / "seen").read_text() == "Keep a basket.\n" and project.git("status", "--porcelain") == ""


def test_a_checklists_completed_items_do_not_run_again(project):
    project.write("TODO.md", "- [ ] Keep a basket\n- [ ] Take payment\n")
    project.run("run", "--tasks", "TODO.md", "--headless")
    assert "an earlier batch completed it" in project.run("run", "--tasks", "TODO.md", "--headless").stdout
    assert len(project.launches()) == 2


def test_the_marks_of_one_json_file_land_together_or_in_turn(project):
    tasks = [{"id": number, "title": f"Step {number}", "status": "pending"} for number in (1, 2, 3)]
    tasks[2]["dependencies"] = [1]
    file = project.write(".taskmaster/tasks/tasks.json", before := json.dumps({"master": {"tasks": tasks}}))
    project.git("add", "."), project.git("commit", "-qm", "Tasks")
    project.run("run", "--tasks", ".taskmaster", "--headless")
    project.run("merge", 2)
    assert file.read_text().count("done") == 1
    project.run("merge", "--all")
    assert file.read_text() == before.replace("pending", "done") and project.git("status", "--porcelain") == ""
    assert "nothing to run" in project.run("run", "--tasks", file, "--headless").stdout and len(project.launches()) == 3


def test_an_ignored_prd_is_marked_in_place(project):
    project.configure('merge = "auto"\nverify.commands = ["true"]')
    stories = [{"id": f"US-{number}", "title": "A story", "priority": -number, "passes": False} for number in (1, 2)]
    file = project.write("tasks/prd.json", before := json.dumps({"userStories": stories}, indent=2))
    project.script("US-1", "test -e work-US-2.txt && work && ok")
    project.run_tasks()
    assert file.read_text() == before.replace("false", "true")


def test_a_commands_tasks_are_watched_resumed_added_to_and_carried_over(project):
    def track(*ids):
        tasks = [{"id": name, "title": "$(touch title) [b]", "dependsOn": ["A"] if name == "C" else []} for name in ids]
        project.write("tasks/next", json.dumps(tasks)).rename(project.root / "tasks/list")

    odd, source = "B $(touch id);'", ("--tasks-command", "cat tasks/list")
    project.configure("""poll = "0.2s"\nhooks.merged = 'echo "$PANEWARD_ISSUE" >> "$TRACE/closed"'""")
    project.expect_errors("watching for tasks")
    assert "No such file" in project.run("doctor", "--quick", *source, code=2).stdout
    track("A")
    assert "$(touch title) [b]" in project.run("run", *source, "--dry-run").stdout
    engine = project.start("run", *source, "--watch")
    project.wait("A", status="completed"), (project.root / "tasks/list").unlink()
    wait_for(lambda: "failed with status 1; it said: cat:" in project.output(), project.output)
    track("A", odd), project.wait(odd, status="completed"), project.run("merge", odd)
    wait_for((project.trace / "closed").exists, project.output)
    project.run("stop"), project.finish(engine)
    track("A", "C")
    assert "left out A: an earlier batch completed it" in project.run("run", *source, "--headless").stdout
    assert (project.worktree("C") / "work-A.txt").exists()
    track("A", "C", "D"), project.run("add", "D"), project.run("run", "--headless")
    assert [row[0] for row in project.launches()] == ["A", odd, "C", "D"]
    assert (project.trace / "closed").read_text() == f"{odd}\n"
    assert not [*project.top.rglob("title"), *project.top.rglob("id")]


def test_a_task_that_is_renamed_at_each_stage_gets_one_agent(project):
    def rename(old, new):
        project.git("mv", f"work/{old}.md", f"work/{new}.md"), project.git("commit", "-qm", "Rename")

    project.configure("parallel = 1")
    for name in ("basket", "pay"):
        project.write(f"work/{name}.md", f"# The {name}\nStatus: open\n")
    project.git("add", "."), project.git("commit", "-qm", "Tasks"), project.script("basket", "gate; work; ok")
    engine = project.start("run", "--tasks", "work", "--watch")
    project.wait_running("basket"), rename("basket", "cart"), rename("pay", "checkout")
    assert "already in the batch" in project.run("add", "cart").text
    project.write("work/later.md", "# Later"), project.wait("later")
    project.open_gate("basket"), project.wait("later", status="completed")
    project.run("stop"), project.finish(engine), rename("cart", "trolley"), project.write("work/last.md", "# Last")
    project.run("run", "--tasks", "work", "--headless"), project.run("merge", "basket")
    assert [row[0] for row in project.launches()] == ["basket", "pay", "later", "last"]
    assert "Status: closed" in (project.root / "work/trolley.md").read_text()


def test_a_task_that_the_batch_has_forgotten_is_named_when_it_is_opened_again(project):
    project.configure('merge = "auto"\nverify.commands = ["true"]')
    project.task("1", text="# A\nStatus: open"), project.task("2", after=[1])
    project.git("add", "-f", "tasks"), project.git("commit", "-qm", "Tasks")
    keeps_one = "from paneward.core.rules.scheduling import watching; watching.KEPT = 1"
    project.command = [sys.executable, "-c", f"{keeps_one}; from paneward.tui.cli.main import main; main()"]
    project.start("run", "--tasks", "tasks", "--watch")
    project.wait(2, merged=True), wait_for(lambda: "1" not in project.issues(), project.output)
    project.task("1", text="# A\nStatus: open")
    wait_for(lambda: "#1: its task is open, though it was finished earlier" in project.output(), project.output)
    assert len(project.launches("1")) == 1
    project.run("add", 1), wait_for(lambda: len(project.launches("1")) == 2, project.output)
