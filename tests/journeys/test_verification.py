"""Done is checked, then delivered."""

import pytest

from tests.project import is_alive, wait_for

GOAL = "---\nstatus: FUTURE\nmeta:\n  status: ACTIVE\n---\n# Goal\n\nstatus: ACTIVE\n---\n"
ACTIVATE = "sed 's/^status: FUTURE/status: ACTIVE/' tasks/a/GOAL.md > new && mv new tasks/a/GOAL.md"


def test_an_early_stop_is_resumed_and_an_uncommitted_goal_is_merged(project):
    project.configure('merge = "auto"')
    project.write(".gitignore", "/paneward.toml\n")
    project.git("commit", "-qam", "track tasks")
    goal = project.write("tasks/a/GOAL.md", GOAL)
    project.script("a.1", "work; ok; hang")
    project.script("a.resume", f"{ACTIVATE}; ok")
    project.run_tasks()
    assert [row[1:3] for row in project.launches()] == [("1", "start"), ("1", "resume")]
    assert "has status FUTURE, not ACTIVE" in project.prompt("a") and "instruction comment" in project.prompt("a")
    assert goal.read_text().startswith("---\nstatus: ACTIVE")
    assert project.git("status", "--porcelain") == ""
    assert "nothing to run" in project.run_tasks().stdout


@pytest.mark.installed
def test_reminders_survive_a_restart_then_alert_then_park_and_a_reply_goes_on(project):
    project.configure('[verify]\ncommands = ["cat proof"]\n[alerts]\nanswer_within = "1s"')
    project.task("1")
    project.task("2", "ok", after=[1])
    project.script("1.resume", "gate; ok; hang")
    engine = project.start()
    project.wait_running(1, launches=2)
    engine.kill(), engine.wait()
    project.open_gate(1)
    project.run("--headless", code=1)
    assert len(project.launches()) == 3 and "cat: proof: No such file" in project.prompt(1)
    issue = project.wait(1, status="dispatched", phase="parked", alert="verification")
    assert issue["alert"]["reason"] == "`cat proof` exited with status 1, after 2 reminders"
    assert project.statuses()["2"] == "blocked" and project.panes() == []
    project.script("1.resume", "touch proof; ok")
    assert "arrived" in project.run("reply", "1", "--make $it `so`").stdout
    assert "--make $it `so`" in project.prompt(1)
    project.run("--headless")


def test_a_resume_that_cannot_start_counts_as_a_reminder(project):
    project.configure('[verify]\ncommands = ["false"]', agent='command = ["agent"]\nresume_command = ["missing"]')
    project.task("1")
    project.start()
    assert "after 2 reminders" in project.wait(1, alert="verification", attempt=1)["alert"]["reason"]
    assert "did not arrive" in project.run("reply", "1", "hello", code=1).stderr


def test_logs_shortens_only_the_output_of_what_passed(project):
    project.configure('[verify]\nreminders = 0\ncommands = ["seq 1000 1099", "seq 2000 2099; false"]')
    project.task("1")
    project.start()
    project.wait(1, alert="verification")
    short = project.run("logs", "1").stdout
    assert "95 earlier lines are left out; --full prints them\n1095\n" in short and "\n1094\n" not in short
    assert "\n2000\n" in short and "\n1094\n" in project.run("logs", "1", "--full").stdout


def test_a_check_that_hangs_is_ended(project):
    check = "echo $$ > $TRACE/check; echo so far; exec sleep 300"
    project.configure(f'[verify]\nreminders = 0\ntimeout = "1s"\ncommands = ["{check}"]')
    project.task("1")
    project.start()
    assert "timed out after 1 second" in project.wait(1, alert="verification")["alert"]["reason"]
    assert not is_alive((project.trace / "check").read_text())
    assert "so far" in project.run("logs", "1").stdout


def test_a_missing_goal_file_alerts_at_once(project):
    project.configure('[verify]\nfile = "docs/{id}/GOAL.md"')
    project.task("1")
    project.start()
    assert project.wait(1, alert="verification")["alert"]["reason"] == "docs/1/GOAL.md is missing"
    assert len(project.launches()) == 1


def test_what_copy_setup_and_checks_made_is_never_committed(project):
    hooks = '[hooks]\nsetup = "mkdir built; touch built/a; echo edited >> README.md"'
    project.configure(f'copy = [".env"]\n[verify]\ncommands = ["touch coverage.out"]\n{hooks}')
    project.write(".env", "SECRET=1\n")
    project.task("1", "cat .env built/a && work && ok")
    project.task("2", "work; git checkout README.md; commit; ok")
    project.run_tasks()
    for name in "12":
        assert project.git("log", "--format=", "--name-only", f"main..paneward/main/{name}") == f"work-{name}.txt"


def test_a_broken_setup_alerts_and_three_in_a_row_pause_dispatch(project):
    project.configure('parallel = 1\n[hooks]\nsetup = "test -e $TRACE/fixed"')
    for name in "1234":
        project.task(name)
    assert "all stopped for one cause: hooks.setup exited with status 1" in project.run_tasks(code=1).stdout
    assert project.launches() == [] and project.statuses()["4"] == "pending"
    (project.trace / "fixed").touch()
    for words in (["retry", 1], ["retry", 2], ["retry", 3], ["resume"], ["--headless"]):
        project.run(*words)


def test_hooks_run_once_each_and_cannot_hurt(project):
    log = "echo {} >> $TRACE/hooks"
    project.configure(f"""
        merge = "auto"
        [verify]
        commands = ["true"]
        [alerts]
        auto_retries = 0
        answer_within = "1s"
        [hooks]
        timeout = "2s"
        alert = "{log.format("alert $PANEWARD_ISSUE $PANEWARD_ALERT_KIND")}; sleep 300"
        merged = "{log.format("merged $PANEWARD_ISSUE")}; exit 1"
        finished = "{log.format("finished $PANEWARD_COMPLETED $PANEWARD_FAILED")}"
    """)
    project.task("1"), project.task("2", "exit 1")
    output = project.run_tasks(code=1).stdout
    project.run("--headless", code=1)
    assert sorted((project.trace / "hooks").read_text().splitlines()) == ["alert 2 crash", "finished 1 1", "merged 1"]
    assert "hooks.alert timed out" in output and "hooks.merged exited with status 1" in output


def test_unchecked_and_unchanged_work_say_so_and_are_not_merged_unasked(project):
    project.configure('merge = "auto"')
    project.task("1"), project.task("2", "ok")
    project.run_tasks()
    assert [issue["reason"] for issue in project.issues().values()] == [
        "unchecked",
        "unchecked, no change, confirm that none was needed",
    ]
    assert not (project.root / "work-1.txt").exists()
    assert "nothing to merge" in project.run("merge", "2", code=1).stderr


@pytest.mark.parametrize("on_branch", ["main", "elsewhere"])
def test_merge_goes_parents_first_and_leaves_the_users_edits(project, on_branch):
    project.task("1"), project.task("2", after=[1])
    project.run_tasks()
    project.git("checkout", "-qB", on_branch)
    project.write("README.md", "my edit\n"), project.write("staged.txt", "mine\n")
    project.git("add", "staged.txt")
    before = project.git("status", "--porcelain")
    assert "merge that first" in project.run("merge", "2", code=1).stderr
    project.run("merge", "1"), project.run("merge", "2")
    assert project.git("show", "main:work-2.txt") == "work on 2"
    assert project.git("status", "--porcelain") == before


def test_a_merge_that_would_overwrite_an_edit_is_refused(project):
    project.task("1", "work README.md; ok")
    project.run_tasks()
    project.write("README.md", "my edit\n")
    assert "changes to README.md are in the way" in project.run("merge", "1", code=1).stderr
    assert (project.root / "README.md").read_text() == "my edit\n"
    project.git("checkout", "README.md")
    project.run("merge", "1")


@pytest.mark.parametrize("resolves", [True, False])
def test_a_conflict_goes_back_to_the_agent_or_else_alerts(project, resolves):
    project.configure(f'merge = "auto"\n[verify]\ncommands = ["true"]\n[prs]\nfix_rounds = {int(resolves)}')
    project.task("1", "gate; work README.md one; ok")
    project.task("2", "gate; work README.md two; ok")
    project.script("2.resume", "git merge main; work README.md both; commit; ok")
    engine = project.start()
    project.wait_running(2), project.open_gate(1)
    project.wait(1, merged=True), project.open_gate(2)
    project.finish(engine)
    assert (project.root / "README.md").read_text() == ("both\n" if resolves else "one\n")
    project.wait(2, status="completed", attempt=1, alert=None if resolves else "conflict")


def test_dependencies_that_conflict_must_be_resolved_first(project):
    project.task("1", "work README.md one; ok"), project.task("2", "work README.md two; ok")
    project.task("3", after=[1, 2])
    project.script("3.1", 'cp "$PANEWARD_PROMPT_FILE" "$TRACE/first"; work; ok')
    project.script("3.resume", "grep '<<<<' README.md && work README.md both; ok")
    project.run_tasks()
    assert "First resolve a merge conflict: run `git merge paneward/main/2`" in (project.trace / "first").read_text()
    assert project.git("show", "paneward/main/3:README.md") == "both"
    assert project.git("branch", "--contains", "paneward/main/2", "paneward/main/3")


def test_a_token_reaches_no_file(project):
    project.configure('[verify]\nreminders = 0\ncommands = ["env; false"]\n[alerts]\nanswer_within = "1s"')
    project.task("1", 'echo "$GH_TOKEN"; work; ok')
    project.task("2", 'fail "bad $GH_TOKEN"')
    output = project.run_tasks(code=1, env={"GH_TOKEN": "made-up-secret-token"}).text
    wait_for(lambda: not project.panes())
    files = [path for path in (project.root / ".workspace").rglob("*") if path.is_file()]
    assert [path.name for path in files if b"made-up-secret" in path.read_bytes()] == []
    assert "made-up-secret" not in output and "GH_TOKEN=***" in project.run("logs", "1").stdout
