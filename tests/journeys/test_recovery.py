"""Retry works whatever state git was left in, and what the machine does to an agent costs it nothing."""

import pytest

from tests.project import wait_for

OWN = '"$(git rev-parse --git-dir)"'
BRANCH = '"$(git rev-parse --git-common-dir)/$(git symbolic-ref HEAD)"'
OBJECT = '"$(git rev-parse --git-common-dir)/objects/$(git rev-parse {} | sed "s|..|&/|")"'.format
DAMAGE = {
    "index-lock": f"touch {OWN}/index.lock {OWN}/HEAD.lock {BRANCH}.lock",
    "index": f"echo junk > {OWN}/index",
    "no-index": f"rm {OWN}/index",
    "head": f"echo junk > {OWN}/HEAD",
    "branch": f": > {BRANCH}",
    "commit": f"rm -f {OBJECT('HEAD')}",
    "empty-blob": f'f={OBJECT("HEAD:first-$id.txt")}; rm -f "$f"; : > "$f"',
    "git-folder": f"rm -rf {OWN}",
    "link": "rm .git",
    "new-repo": "rm .git; git init -q",
}


def test_retry_works_whatever_state_git_is_left_in_and_keeps_the_files(project):
    project.configure('parallel = 1\nverify.commands = ["true"]\nverify.tests = "off"')
    project.expect_errors("git (status|log|rev-parse)")  # It may be read between the damage and the signal.
    for name, damage in DAMAGE.items():
        project.task(
            name, f'work first-$id.txt "$id"; commit; work second-$id.txt; {damage}; echo no > "$PANEWARD_SIGNAL_FILE"'
        )
        project.script(f"{name}.2", "git status -s && ok")
        project.run("run", "--tasks", "tasks", name, "--headless", code=1), project.run("retry", name)
        project.run("--headless")
        files = project.git("diff", "--name-status", "main", f"paneward/main/{name}").split()
        assert files == ["A", f"first-{name}.txt", "A", f"second-{name}.txt"], name
    assert len(project.git("worktree", "list").splitlines()) == len(DAMAGE) + 1


def test_damage_before_the_commit_is_mended_with_no_alert(project):
    project.expect_errors("index file")
    project.configure('verify.commands = ["true"]')
    project.task("1", f"work; {DAMAGE['index-lock']}; ok"), project.task("2", f"work; {DAMAGE['index']}; ok")
    project.run_tasks()
    assert len(project.launches()) == 2 and "removed index.lock" in project.run("logs", 1).stdout.replace(
        "HEAD.lock, ", ""
    )


def test_a_lost_tmux_server_costs_no_retry(project):
    project.configure("alerts.auto_retries = 0")
    for name in "12":
        project.task(name, "gate never"), project.script(f"{name}.resume", "work; ok")
    engine = project.start("run", "--tasks", "tasks")
    wait_for(lambda: len(project.launches()) == 2)
    project.tmux("kill-server"), project.finish(engine)
    assert [issue["attempt"] for issue in project.issues().values()] == [1, 1]
    assert "The tmux server ended" in project.prompt(1)


def test_an_agent_that_keeps_ending_tmux_has_crashed_in_the_end(project):
    project.configure("alerts.auto_retries = 0")
    project.task("1", "tmux kill-server; hang"), project.script("1.resume", "tmux kill-server; hang")
    project.run("run", "--tasks", "tasks", "--headless", code=1)
    assert len(project.launches()) == 4 and "crash" in project.issues()["1"]["reason"]


@pytest.mark.parametrize("script", ["exit 3", "work; ok"])
def test_an_ended_agents_alert_frees_its_slot_and_a_headless_run_does_not_wait_for_it(project, script):
    project.configure(
        "parallel = 1\nalerts.auto_retries = 0\nverify = { commands = ['[ $ISSUE != 1 ]'], reminders = 0 }"
    )
    project.task("1", script), project.task("2")
    assert "before all else was done" in project.run("run", "--tasks", "tasks", "--headless", code=1).stdout
    assert project.wait(2, status="completed") and project.panes() == []
