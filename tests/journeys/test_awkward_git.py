"""What agents and users really do to a repo. No work is lost, and none that was not checked is delivered."""

import json

import pytest

from tests.project import wait_for


def auto(project, check="true", more=""):
    project.configure(f'merge = "auto"\n{more}\n[verify]\ncommands = [{json.dumps(check)}]')


def hook(project, name, text):
    project.write(f".git/hooks/{name}", f"#!/bin/sh\n{text}\n").chmod(0o755)


TWO_SIDES = "git checkout -qb side; work README.md a; commit; git checkout -q -; work README.md b; commit"
UNFIT = {
    "stash": ("work README.md a; git stash; work README.md b; commit; git stash pop", "unresolved", "work README.md c"),
    "cherry-pick": (f"{TWO_SIDES}; git cherry-pick side; git add -A", "unresolved", "work README.md c"),
    "rebase": (f"{TWO_SIDES}; git rebase side", "rebase is half done", "git rebase --abort; work README.md c"),
    "user's branch": ("git checkout -q wip; work README.md c", "on wip", "git switch paneward/main/1"),
    "left behind": ("work README.md c; commit; git checkout -q HEAD~", "lacks commits", "git switch paneward/main/1"),
    "pre-commit": ("work README.md c; touch lint-error", "fix lint-error", "rm lint-error"),
}


@pytest.mark.parametrize("name", UNFIT)
def test_a_worktree_that_is_unfit_to_commit_goes_back_to_its_agent(project, name):
    spoil, told, fix = UNFIT[name]
    auto(project)
    hook(project, "pre-commit", "test ! -e lint-error || { echo fix lint-error; exit 1; }")
    project.env["GIT_COMMITTER_DATE"] = "2020-01-01T00:00:00Z"
    project.git("branch", "wip")
    del project.env["GIT_COMMITTER_DATE"]
    before = project.git("rev-parse", "wip")
    project.task("1", f"{spoil}; ok"), project.script("1.resume", f"{fix}; ok")
    project.run_tasks()
    assert told in project.prompt(1)
    assert (project.root / "README.md").read_text() == "c\n" and project.git("rev-parse", "wip") == before


def test_a_nested_repo_is_left_out_and_flagged(project):
    auto(project)
    project.task("1", "work README.md c; git init app; (cd app; work; commit); ok")
    project.run_tasks()
    assert [flag["kind"] for flag in project.wait(1, merged=False)["flags"]] == ["nested_repo"]
    assert project.git("diff", "--name-only", "main", "paneward/main/1") == "README.md"


@pytest.mark.parametrize("move", ["git checkout -qb feature", "git checkout -q --detach"])
def test_an_agent_may_make_a_branch_or_detach(project, move):
    auto(project)
    project.task("1", f"{move}; work; commit; work more.txt; ok")
    project.run_tasks()
    assert (project.root / "work-1.txt").exists() and (project.root / "more.txt").exists()


def test_a_file_of_a_check_or_of_setup_that_the_agent_takes_over_is_its_work(project):
    auto(project, "touch out.snap junk; grep -q real out.snap", '[hooks]\nsetup = "echo old > lock"')
    project.task("1", "work lock new; git add -f lock; ok"), project.script("1.resume", "work out.snap real; ok")
    assert "not committed, since the checks made them: junk" in project.run_tasks().stdout
    assert project.git("ls-files").split() == [".gitignore", "README.md", "lock", "out.snap"]


def test_what_is_committed_is_what_was_checked(project):
    auto(project, "grep -q good f.txt && touch $TRACE/gate-1 && until test -e $TRACE/spoilt; do sleep 0.05; done")
    project.task("1", 'work f.txt good; ok; gate; work f.txt broken; touch "$TRACE/spoilt"; hang')
    project.script("1.resume", "work f.txt 'good again'; ok")
    assert "changed during the checks" in project.run_tasks().stdout
    assert (project.root / "f.txt").read_text() == "good again\n"


def test_a_check_that_always_edits_is_run_twice_at_most(project):
    auto(project, "echo line >> README.md")
    project.task("1")
    project.run_tasks()
    assert (project.root / "README.md").read_text() == "shop\nline\nline\n"


def test_a_claim_that_is_taken_back_during_the_checks_fails(project):
    auto(project, "touch $TRACE/gate-1; until test -e $TRACE/said; do sleep 0.05; done")
    project.task("1", 'work; ok; gate; fail "on second thoughts"; touch "$TRACE/said"')
    project.run_tasks(code=1)
    assert project.issues()["1"]["reason"] == "on second thoughts"


def test_clean_keeps_commits_that_exist_nowhere_else(project):
    auto(project)
    project.task("nested", "git init app; (cd app; work; commit); commit; ok")
    project.task("stray", "git checkout -q --detach; work; commit; git checkout -q -; ok")
    project.run_tasks()
    output = project.run("clean").stdout
    assert "removed" not in output and "never pushed" in output and "on no branch" in output


def test_a_rerun_leaves_out_what_is_done_and_a_renamed_branch_is_still_built_on(project):
    project.task("1")
    project.run_tasks()
    project.git("branch", "-m", "paneward/main/1", "feature-one")
    project.task("2", "cat work-1.txt && work && ok", after=[1])
    assert "left out #1: an earlier batch completed it" in project.run_tasks().stdout
    project.task("2", text="# Changed")
    project.run_tasks()
    assert [row[0] for row in project.launches()] == ["1", "2", "2"]


def test_a_goal_in_the_users_linked_worktree_is_edited_in_the_agents_own(project):
    mine = project.top / "mine"
    project.write("docs/a/GOAL.md", "---\nstatus: FUTURE\n---\n")
    project.git("add", "docs"), project.git("commit", "-qm", "goal"), project.git("worktree", "add", mine)
    project.script("a", "printf -- '---\\nstatus: ACTIVE\\n---\\n' > docs/a/GOAL.md; ok")
    project.run("run", "--tasks", "docs", "--headless", cwd=mine)
    assert project.issues()["a"]["checked"] and str(mine) not in project.prompt("a")


def test_a_colleagues_pull_request_does_not_stand_in_and_pre_push_sees_the_worktree(project, hub):
    hub.add_issue(1, "One")
    theirs = hub.add_pull("topic", body="Closes #1", author="alice")
    hook(project, "pre-push", "test -e work-1.txt")
    project.run("run", "1", "--headless")
    own = hub.pulls[project.issues()["1"]["pr"]["number"]]
    assert own is not theirs and own.branch == "paneward/main/1"


def test_set_ups_that_cannot_work_are_refused_at_once(project, hub):
    hub.add_issue(1, "One")
    project.configure('base = "devlop"')
    for command in (["run", "1", "--headless"], ["doctor"]):
        assert "has no such branch" in project.run(*command, code=2).text
    project.configure(), project.git("branch", "paneward")
    assert "while there is a branch paneward" in project.run("run", "1", "--headless", code=2).stderr


def test_a_moved_repo_is_not_resumed(project):
    project.task("1", "hang")
    project.start()
    project.wait_running(1), project.run("stop")
    moved = project.root.rename(project.top / "moved")
    assert "move it back" in project.run("--headless", cwd=moved, code=2).stderr
    assert not project.root.exists()


def test_a_headless_run_ends_when_only_a_person_can_go_on(project):
    project.configure('[alerts]\nanswer_within = "never"')
    project.task("1", "exit 3")
    project.run_tasks(code=1)
    project.wait(1, status="dispatched", alert="crash")


@pytest.mark.parametrize("setting", ["set -g destroy-unattached on", "set-hook -g after-new-window 'split-window -h'"])
def test_a_users_tmux_settings(project, setting):
    (project.top / "home/.tmux.conf").write_text(f"set -g base-index 1\n{setting}\n")
    for name in "12":
        project.task(name, "echo own words; gate all; work; ok")
    engine = project.start()
    project.wait_running(1), project.wait_running(2)
    wait_for(lambda: len(project.panes()) == 2 + ("split" in setting))
    project.open_gate("all")
    project.finish(engine)
    assert len(project.launches()) == 2 and len(project.panes()) == ("split" in setting)
    assert all("own words" in project.run("logs", name).stdout for name in "12")


def test_a_goal_task_whose_empty_worktree_was_cleaned_gets_its_file_again(project):
    project.write("docs/a/GOAL.md", "---\nstatus: FUTURE\n---\n")
    project.script("a.1", "fail no")
    project.script(
        "a.2",
        "test -e docs/a/GOAL.md || { fail missing; exit; }\n"
        "printf -- '---\\nstatus: ACTIVE\\n---\\n' > docs/a/GOAL.md && ok",
    )
    project.run("run", "--tasks", "docs", "--headless", code=1)
    assert "removed" in project.run("clean").stdout
    project.run("retry", "a"), project.run("--headless")
    assert project.issues()["a"]["checked"]
