"""Worktrees work in repos as people really set them up."""

import pytest


def test_submodules_are_checked_out_for_the_agent_and_the_queue(project):
    project.init(project.top / "lib")
    project.git("-c", "protocol.file.allow=always", "submodule", "add", "-q", project.top / "lib", "lib")
    project.git("commit", "-qm", "Add lib")
    project.configure('merge = "auto"\n[verify]\ncommands = ["test -e lib/README.md"]')
    project.task("1", "cp lib/README.md copy; ok")
    project.run_tasks()
    assert (project.root / "copy").read_text() == "shop\n"
    assert project.git("remote", "get-url", "origin", cwd=project.worktree(1) / "lib") == str(project.top / "lib")
    assert "removed" in project.run("clean").stdout


def test_hooks_in_an_ignored_folder_run(project):
    project.write(".husky/_/.gitignore", "*\n")
    project.write(".husky/_/pre-commit", '#!/bin/sh\npwd >> "$TRACE/hooked"\n').chmod(0o755)
    project.git("config", "core.hooksPath", ".husky/_")
    project.task("1")
    project.run_tasks()
    assert (project.trace / "hooked").read_text().split() == [str(project.worktree(1))]


def test_a_sparse_checkout_commits_outside_its_cone(project):
    project.write("in/a", "a"), project.write("out/b", "b")
    project.git("add", "."), project.git("commit", "-qm", "Two folders"), project.git("sparse-checkout", "set", "in")
    project.configure('merge = "auto"\n[verify]\ncommands = ["true"]')
    project.task("1", "mkdir new; work new/c; work in/a; ok")
    project.run_tasks()
    assert project.git("ls-tree", "-r", "--name-only", "main").split()[2:] == ["in/a", "new/c", "out/b"]


@pytest.mark.parametrize(("form", "subject", "launches"), [("chore:", "chore: task 1", 1), ("SHOP-", "SHOP-7 Work", 2)])
def test_a_commit_msg_hook_is_no_dead_end(project, form, subject, launches):
    project.write(".git/hooks/commit-msg", f'#!/bin/sh\ngrep -q "^{form}" "$1"\n').chmod(0o755)
    project.task("1"), project.script("1.resume", "echo 'SHOP-7 Work' > .paneward-message; ok")
    project.run_tasks()
    assert project.git("show", "--format=%s", "--name-only", "paneward/main/1").split("\n") == [
        subject,
        "",
        "work-1.txt",
    ]
    assert len(project.launches()) == launches


def test_checks_take_turns_if_asked_to(project):
    check = 'mkdir \\"$TRACE/port\\" && sleep 0.3 && rmdir \\"$TRACE/port\\"'
    project.configure(f'[verify]\nreminders = 0\nparallel = 1\ncommands = ["{check}"]')
    project.task("1"), project.task("2"), project.task("3")
    project.run_tasks()
    assert all(issue["checked"] for issue in project.issues().values())
