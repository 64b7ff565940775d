"""An approval is of the lines that were seen, and evidence of the commands that were run. On real git."""

from tests.journeys.test_merge_queue import commit, on_main, shop
from tests.project import wait_for

KEEP_BOTH = "git merge -q main; sed -i -E '/^(<{7}|={7}|>{7})/d' log"


def test_a_changelog_conflict_lands_on_its_approval_and_any_other_change_returns(project):
    project.write("log", "# Log\n")
    shop(project, "ask")
    project.task("1", "echo one >> log; ok")
    project.task("2", "echo two >> log; ok"), project.script("2.resume", f"{KEEP_BOTH}; commit; ok")
    project.task("3", "echo three >> log; echo '# note' >> check.sh; ok")
    project.script("3.resume", f"{KEEP_BOTH}; echo 'exit 0' > check.sh; commit; ok")
    project.run_tasks()
    said = project.run("merge", 1, 2, 3, code=1)
    assert "#2: not merged yet: conflicts with main in log" in said.text
    project.run_tasks()
    assert set(on_main(project, "log").split("\n")) == {"# Log", "one", "two"}
    assert "exit 0" not in on_main(project, "check.sh")
    delivery = project.issues()["3"]["delivery"]
    assert delivery == {"state": "awaiting_review", "reason": "it has changed since you approved it"}
    assert "changed since you approved it" in project.run("report").stdout


def test_the_queue_does_not_see_the_users_node_modules_and_names_them_when_the_base_needs_them(project):
    finds_package = 'd=$PWD; while [ "$d" ]; do [ -e "$d/node_modules/left-pad" ] && exit; d=${d%/*}; done; exit 1'
    project.write(".gitignore", "/paneward.toml\n/tasks/\nnode_modules\n"), project.write("node_modules/left-pad", "")
    shop(project, check=finds_package)
    project.task("1")
    project.run_tasks()
    alert = project.wait(1, merged=False, alert="base")["alert"]
    assert "lacks your node_modules" in alert["reason"] and "hooks.setup" in alert["reason"]
    assert len(project.git("worktree", "list").splitlines()) == 2


def test_a_checkout_of_another_branch_changes_no_setting(project):
    shop(project, "ask")
    project.git("add", "-f", "paneward.toml"), project.git("commit", "-qm", "Keep the settings")
    project.git("switch", "-qc", "older")
    commit(project, project.root, "paneward.toml", '[agent]\ncommand = ["agent"]\n')
    project.git("switch", "-q", "main")
    project.task("1", "gate; work a.txt bad; ok"), project.script("1.resume", "work a.txt good; ok")
    engine = project.start()
    project.wait_running(1)
    project.git("switch", "-q", "older")
    wait_for(lambda: "git replaced it" in project.output(), project.output)
    project.open_gate(1)
    project.finish(engine)
    assert len(project.launches()) == 2
    assert "git replaced it" in project.run("merge", 1).stderr and on_main(project, "a.txt") == "good"
    assert project.run("reload").stdout and project.run("status").stderr == ""


def test_a_new_batch_does_not_take_its_settings_from_flagged_work_that_is_checked_out(project):
    shop(project, "ask")
    project.git("add", "-f", "paneward.toml"), project.git("commit", "-qm", "Keep the settings")
    project.task("1", "sed -i.old s/ask/auto/ paneward.toml; rm paneward.toml.old; ok"), project.task("2")
    project.run_tasks()
    project.git("switch", "-q", "--detach", project.issues()["1"]["branch"])
    project.task("3")

    assert "git replaced it" in project.run_tasks().stderr
    assert not any(issue["merged"] for issue in project.issues().values())


def test_a_check_that_is_added_while_merge_waits_is_run_and_progress_is_shown(project):
    adds_a_check = f'[ ! -e "$TRACE/add" ] || {{ mv "$TRACE/add" "{project.root}/paneward.toml"; }}'
    shop(project, "ask", check=adds_a_check)
    project.task("1")
    project.run_tasks()
    settings = (project.root / "paneward.toml").read_text()
    (project.trace / "add").write_text(settings.replace('"sh check.sh"', '"sh check.sh", "test ! -e work-1.txt"'))
    done = project.run("merge", 1, code=1)
    assert "`test ! -e work-1.txt` exited" in done.stderr and "merge queue: checking main + #1" in done.stderr
    assert not on_main(project, "work-1.txt")


def test_a_branch_that_cannot_be_checked_out_goes_back_and_the_others_land(project):
    shop(project, "ask")
    project.task("1"), project.task("2", "work poison; ok"), project.task("3")
    project.run_tasks()
    hook = project.write(".git/hooks/post-checkout", "#!/bin/sh\n[ ! -e poison ] || { echo poisoned; exit 1; }\n")
    hook.chmod(0o755)
    said = project.run("merge", "--all", code=1).text
    assert "#1: merged" in said and "#3: merged" in said
    assert "#2: not merged yet: merged with main, it cannot be checked out" in said and "poisoned" in said


def test_done_marks_outlive_a_rebase_and_one_reset_undoes_one_task(project):
    project.write(".gitignore", "/paneward.toml\n"), project.write("tasks/TODO.md", "- [ ] One\n- [ ] Two\n")
    shop(project)
    project.script("all", "echo $id > work-$id.txt; ok")
    project.git("branch", "upstream")
    project.run("run", "--tasks", "tasks/TODO.md", "--headless")
    assert on_main(project, "tasks/TODO.md") == "- [x] One\n- [x] Two"
    assert project.git("show", "main~1:tasks/TODO.md").count("[x]") == 1
    project.git("switch", "-q", "upstream"), commit(project, project.root, "theirs", "x")
    project.git("switch", "-q", "main"), project.git("pull", "-q", "--rebase", ".", "upstream")
    assert on_main(project, "tasks/TODO.md") == "- [x] One\n- [x] Two"
    assert all(issue["merged"] for issue in project.status()["issues"])
