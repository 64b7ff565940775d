"""Every source of tasks with every place that work can go."""

import json

import pytest

from tests.fakes.github.state import Check
from tests.journeys.test_merge_queue import on_main
from tests.project import wait_for

CHECKED = 'merge = "auto"\nverify.commands = ["[ ! -e bad.txt -o ! -e work-1.txt ]"]\n'


def with_origin(project):
    origin = project.top / "origin.git"
    project.git("init", "-q", "--bare", "-b", "main", origin), project.git("remote", "add", "origin", origin)
    project.git("push", "-qu", "origin", "main"), project.git("clone", "-q", origin, project.top / "colleague")
    return origin


def colleague_pushes(name):
    commit = f"echo x > {name} && git add . && git commit -qm Theirs"
    return f'(cd "$TRACE/../colleague" && git pull -q && {commit} && git push -q)'


def task_with_status(project, name, script=None, after=()):
    project.task(name, script, after, f"# Task {name}\n\nStatus: open")


def tracked_tasks(project):
    project.git("add", "-f", "tasks"), project.git("commit", "-qm", "Add tasks")


def report(project):
    return json.loads(project.run("report", "--json").stdout)


def test_the_report_counts_what_is_not_pushed(project):
    with_origin(project), project.configure(CHECKED), project.task("1")
    project.run_tasks()
    assert (
        report(project)["unpushed"] == 2
        and "2 commits not pushed: git push origin main" in project.run("report").stdout
    )
    project.git("push", "-q")
    assert report(project)["unpushed"] == 0 and "not pushed" not in project.run("report").stdout


@pytest.mark.parametrize("theirs", ["fine.txt", "bad.txt"])
def test_a_push_lands_only_what_was_checked_while_a_colleague_pushes(project, theirs):
    origin = with_origin(project)
    once = f'case $PWD in *merge.queue*) mkdir "$TRACE/once" && {colleague_pushes(theirs)};; esac; true'
    project.configure(f'deliver = "push"\n{CHECKED[:-2]}, {json.dumps(once)}]')
    project.task("1"), project.script("1.resume", "git rm -q bad.txt; work mended.txt; ok")
    project.run_tasks()
    files = project.git("--git-dir", origin, "ls-tree", "--name-only", "main").split()
    assert "work-1.txt" in files and "bad.txt" not in files and ("fine.txt" in files or "mended.txt" in files)
    assert project.git("rev-parse", "main") == project.git("--git-dir", origin, "rev-parse", "main")
    assert "Theirs" in project.git("log", "--format=%s") and project.wait(1, merged=True)


def test_a_refused_push_suggests_pull_requests_and_own_commits_are_never_pushed(project):
    origin = with_origin(project)
    (hook := origin / "hooks/pre-receive").parent.mkdir(exist_ok=True)
    hook.write_text("#!/bin/sh\necho main is protected; exit 1"), hook.chmod(0o755)
    project.write("mine.txt", "not for the team"), project.git("add", "mine.txt"), project.git("commit", "-qm", "Mine")
    project.configure(f'deliver = "push"\n{CHECKED}'), project.task("1")
    project.run_tasks()
    reason = project.wait(1, merged=False)["alert"]["reason"]
    assert "main is protected" in reason and 'deliver = "pull_request"' in reason
    hook.unlink(), project.run("merge", 1)
    assert project.git("--git-dir", origin, "ls-tree", "--name-only", "main", "mine.txt", "work-1.txt") == "work-1.txt"
    assert project.wait(1, merged=True) and "git pull --rebase origin main && git push" in project.run("report").stdout


def test_a_refused_push_quotes_the_remote_once(project):
    (hook := with_origin(project) / "hooks/pre-receive").parent.mkdir(exist_ok=True)
    hook.write_text("#!/bin/sh\necho frozen; exit 1"), hook.chmod(0o755)
    project.configure('deliver = "push"'), project.task("1"), project.task("2"), project.run_tasks()
    first, second = project.run("merge", "--all", code=1).text.strip().splitlines()
    assert "#1: not merged: the push to main was refused: frozen (pre-receive hook declined). If main" in first
    assert second == "#2: not merged: the push to main was refused, as for #1"
    assert project.wait(1, alert="pull_request") and project.wait(2, alert="pull_request")


@pytest.mark.parametrize("at_once", [True, False])
def test_a_squashed_chain_is_one_commit_a_task_with_no_false_conflict(project, at_once):
    project.configure('merge_method = "squash"\nverify.commands = ["true"]')
    summary = 'echo "It fixes #99 too." > "$PANEWARD_SUMMARY_FILE"'
    by = "git add -A; git commit -qm Part --author '{0} <{0}@example.invalid>'".format
    task_with_status(project, "1", f"work line.txt a; {by('First')}; work line.txt b; {by('Second')}; {summary}; ok")
    project.task("2", "work line.txt c; ok", after=[1]), project.task("3", "work line.txt d; ok", after=[2])
    tracked_tasks(project), project.run_tasks()
    for words in [["--all"]] if at_once else "123":
        project.run("merge", *words)
        assert json.loads(project.run("forecast", "--json").stdout)["conflicts"] == []
    assert project.git("log", "--format=%s", "-4").splitlines() == ["Task 3", "Task 2", "Task 1", "Add tasks"]
    first = project.git("show", "--stat", "--format=%an%n%B", "main~2")
    assert first.startswith(
        "First\nTask 1\n\nIt fixes issue #99 too.\n\nCo-authored-by: Second <Second@example.invalid>"
    )
    assert "tasks/1" in first and len(project.launches()) == 3 and on_main(project, "line.txt")
    assert all(issue["merged"] for issue in project.issues().values())
    assert project.run("clean").stdout.count("removed ") == 3
    assert all(issue["merged"] for issue in project.issues().values())


def test_a_squash_obeys_the_commit_msg_hook(project):
    hook = '#!/bin/sh\ngrep -q "^feat: " "$1" && printf "\\nChange-Id: I1\\n" >> "$1"'
    project.write(".git/hooks/commit-msg", hook).chmod(0o755)
    project.configure(f'merge_method = "squash"\n{CHECKED}')
    project.task("1", "work; git add -A; git commit -qm 'feat: one'; ok")
    project.task("2", "work; git add -A; git commit -qnm 'sneaked past'; ok")
    project.run_tasks()
    assert project.git("log", "-1", "--format=%B") == "feat: one\n\nChange-Id: I1"
    assert "commit-msg hook refuses" in project.wait(2, merged=False)["alert"]["reason"]


@pytest.mark.parametrize("deliver", ["local", "push"])
def test_an_issue_lands_with_its_closing_line_and_is_not_run_again(project, hub, deliver):
    project.configure(f'deliver = "{deliver}"\nmerge_method = "squash"\n{CHECKED}')
    hub.add_issue(1, "One", labels=["go"]), project.script("1", "work; ok")
    project.run("run", "--label", "go", "--headless")
    assert project.git("log", "-1", "--format=%B") == "One\n\nCloses #1" and not hub.pulls
    hub.sync()
    assert (hub.tip("main") == project.git("rev-parse", "main")) == (deliver == "push")
    assert "nothing to run" in project.run("run", "--label", "go", "--headless").stdout


def test_a_task_file_is_marked_done_in_its_pull_request(project, hub):
    project.configure(f'deliver = "pull_request"\nmerge_method = "squash"\npoll = "0.3s"\n{CHECKED}')
    hub.ci = lambda head: [Check()]
    hub.add_issue(2, "Another thing with the same number")
    theirs = hub.add_pull("theirs", body="Closes #2")
    task_with_status(project, "login"), task_with_status(project, "2", after=["login"])
    tracked_tasks(project), project.git("push", "-q", "origin", "main")
    task_with_status(project, "untracked")
    engine = project.start()
    wait_for(lambda: [issue["merged"] for issue in project.issues().values()] == [True] * 3, project.output)
    project.finish(engine)
    assert len(hub.pulls) == 4 and [pull for pull in hub.pulls.values() if "Closes" in pull.body] == [theirs]
    assert theirs.state == "OPEN"
    assert "nothing to run" in project.run("run", "--tasks", "tasks", "--headless").stdout
    project.git("pull", "-q", "origin", "main")
    assert all("Status: closed" in project.git("show", f"main:tasks/{name}.md") for name in ("login", "2"))
    assert not project.git("log", "--merges")
