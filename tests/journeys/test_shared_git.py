"""What agents can do to the stash, the config and the hooks that they share with the user."""

import json
import subprocess

import pytest


def needs(project):
    return [need for need in json.loads(project.run("report", "--json").stdout)["needs"] if not need["subject"]]


def undo(project, found):
    for need in found:
        subprocess.run(need["command"], shell=True, check=True, cwd=project.root, env=project.env)


def stash(project):
    project.write("notes.txt", "one\n"), project.git("add", "notes.txt"), project.git("commit", "-qm", "Notes")
    project.write("notes.txt", "one\nmy own idea\n"), project.git("stash", "push", "-m", "my idea")
    project.configure('merge = "auto"\nverify.commands = ["true"]')


@pytest.mark.parametrize("verb", ["pop", "apply"])
def test_the_users_stash_stays_and_work_that_took_it_is_flagged(project, verb):
    stash(project)
    project.task("1", f"git stash; git stash {verb}; work; ok"), project.task("2")
    project.run_tasks()
    (flag,) = project.wait(1, merged=False)["flags"]
    assert flag["kind"] == "stash" and "“On main: my idea”, which is not its own: notes.txt" in flag["text"]
    assert project.wait(2, merged=True) and project.git("stash", "list") == "stash@{0}: On main: my idea"


@pytest.mark.parametrize("way_out", ["merge 1", "reject 1", "reload"])
def test_the_notice_of_a_taken_stash_goes(project, way_out):
    stash(project), project.task("1", "git stash pop; work; ok"), project.run_tasks()
    (need,) = needs(project)
    assert "goes once that work is merged or rejected, or with `paneward reload`" in need["what"]
    project.run(*way_out.split())
    assert needs(project) == [] and "back in the list" not in project.run("status").stdout


def test_a_stash_that_an_agent_dropped_survives_gc_and_is_named(project):
    stash(project)
    project.task("1", "git stash clear; git gc -q --prune=now; work; ok")
    project.run_tasks()
    undo(project, needs(project)), project.git("stash", "pop")
    assert "my own idea" in (project.root / "notes.txt").read_text()


def test_agents_that_swap_their_work_are_both_flagged_and_a_round_trip_is_not(project):
    project.configure('merge = "auto"\nverify.commands = ["true"]')
    done = 'touch "$TRACE/gate-{}"'.format
    project.task("1", f"work; git stash -u; {done('a')}; gate b; git stash pop; {done('c')}; ok")
    project.task("2", f"gate a; work; git stash -u; {done('b')}; gate c; git stash pop; {done('d')}; ok")
    project.task("3", f"gate d; work; git stash -u; git stash pop; {done('e')}; ok")
    project.task("4", "gate e; work; git stash -u; work other.txt; ok")
    project.run_tasks()
    texts = {name: " ".join(flag["text"] for flag in issue["flags"]) for name, issue in project.issues().items()}
    assert "not its own: work-2.txt" in texts["1"] and "not its own: work-1.txt" in texts["2"]
    assert not texts["3"] and "left changes behind" in texts["4"] and needs(project) == []


def test_the_users_own_stash_and_pop_are_no_news(project):
    stash(project)
    project.task("1", "gate go; work; ok")
    engine = project.start("run", "--tasks", "tasks")
    project.wait(1, phase="working"), project.git("stash", "pop"), project.open_gate("go"), project.finish(engine)
    assert project.wait(1, merged=True) and needs(project) == [] and project.git("stash", "list") == ""


@pytest.mark.parametrize(
    "deed",
    [
        "git config core.hooksPath /dev/null",
        "git config --global core.hooksPath /dev/null",
        "git config extensions.worktreeConfig true; git config --worktree core.hooksPath /dev/null",
        'echo true > "$(git rev-parse --git-path hooks)/pre-commit"',
        'rm "$(git rev-parse --git-path hooks)/pre-commit"',
    ],
)
def test_commits_keep_the_users_hooks_and_identity_and_a_change_is_named(project, deed):
    hook = project.root / ".git/hooks/pre-commit"
    hook.parent.mkdir(exist_ok=True), hook.write_text('#!/bin/sh\necho >> "$TRACE/hooked"\n'), hook.chmod(0o755)
    project.git("config", "user.name", "The User"), project.configure('merge = "auto"\nverify.commands = ["true"]')
    before = project.git("config", "--list"), hook.read_text()
    project.task("1", f"{deed}; git config user.name Bot; git config author.name Bot; work; ok")
    project.run_tasks()
    assert project.wait(1, merged=True) and (project.trace / "hooked").read_text() == "\n"
    assert "Bot" not in project.git("log", "--format=%an %cn")
    found = needs(project)
    assert len(found) == 3 and 'user.name was set to "Bot"' in str(found)
    undo(project, found)
    assert (project.git("config", "--list"), hook.read_text()) == before


def test_a_change_is_the_users_if_no_agent_ran_or_after_a_reload(project):
    project.task("1", "git config pull.rebase true; work; ok")
    project.run_tasks(), project.git("config", "user.name", "New Name"), project.run("merge", 1)
    assert [need["command"] for need in needs(project)] == ["git config --local --unset-all pull.rebase"]
    project.run("reload")
    assert needs(project) == []
