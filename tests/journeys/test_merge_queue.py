"""What lands is what was checked, on real git."""

import pytest

from tests.fakes.github import Check
from tests.project import wait_for

# lib names the functions, and each file in calls/ calls one. "bad" in any text file fails too.
CHECK = """\
git rev-parse HEAD >> "$TRACE/checks"
for call in calls/*; do [ ! -e "$call" ] || grep -qx "$(cat "$call")" lib || { echo "undefined: $call"; exit 1; }; done
! grep -qs bad *.txt
"""


def shop(project, merge="auto", more="", check=CHECK):
    project.write("check.sh", check), project.write("lib", "old\n")
    project.git("add", "."), project.git("commit", "-qm", "Add the check")
    project.configure(f'merge = "{merge}"\n[verify]\ncommands = ["sh check.sh"]\n{more}')


def on_main(project, name):
    return project.git("ls-tree", "--name-only", "-r", "main", name) and project.git("show", f"main:{name}")


def commit(project, folder, name, text):
    (folder / name).write_text(text)
    project.git("add", name, cwd=folder), project.git("commit", "-qm", f"Write {name}", cwd=folder)
    return project.git("rev-parse", "HEAD", cwd=folder)


def test_two_that_pass_alone_and_fail_together_do_not_both_land(project):
    shop(project, "ask")
    project.task("1", "work lib new; ok"), project.task("3")
    project.task("2", "mkdir calls; work calls/a old; ok")
    project.script("2.resume", "work calls/a $(cat lib); ok")
    project.run_tasks()
    said = project.run("merge", "--all", code=1).text
    assert (
        "#1: merged" in said
        and "#3: merged" in said
        and "#2: not merged yet: merged with main, `sh check.sh` exited" in said
    )
    assert not on_main(project, "calls/a")
    assert "nothing is done for #2" in project.run("report").stdout and "not running" in project.run("status").stdout
    project.run_tasks()
    assert not on_main(project, "calls/a")
    project.run("merge", 2)
    assert on_main(project, "calls/a") == "new"
    assert "undefined: calls/a" in project.prompt(2) and "since you began: #1 Task 1" in project.prompt(2)
    assert [row[0] for row in project.launches() if row[2] == "resume"] == ["2"]
    assert "failed its checks 1 time before it passed" in project.run("report", "--json").stdout


def test_a_pass_that_needs_an_ignored_file_does_not_land(project):
    project.write(".gitignore", "/paneward.toml\n/tasks/\nhelper\n")
    shop(project, more="[prs]\nfix_rounds = 0", check="[ ! -e user ] || [ -e helper ]")
    project.task("1", "work user; work helper; ok")
    project.run_tasks()
    project.wait(1, merged=False, checked=False, alert="conflict")
    assert not on_main(project, "user")


def test_a_red_base_blames_no_agent_and_lets_its_mender_through(project):
    shop(project, "ask")
    project.task("1"), project.task("2")
    project.run_tasks()
    commit(project, project.root, "mine.txt", "bad")
    assert project.run("merge", "1", "2", code=1).text.count("main fails by itself") == 2
    assert [issue["alert"] and issue["alert"]["kind"] for issue in project.issues().values()] == ["base", None]
    project.task("3", "work mine.txt fine; ok")
    project.run("add", "3"), project.run("--headless"), project.run("merge", "3"), project.run("--headless")
    assert all(issue["merged"] and not issue["alert"] for issue in project.issues().values())
    assert len(project.launches()) == 3


def test_a_flaky_check_is_tried_once_more_and_named(project):
    shop(project, check='echo >> "$TRACE/runs"; [ $(wc -l < "$TRACE/runs") != 3 ]')  # The task, its base, the queue.
    project.task("1")
    project.run_tasks()
    assert project.issues()["1"]["merged"] and len(project.launches()) == 1
    assert "`sh check.sh` is flaky" in project.run("report", "--json").stdout


@pytest.mark.parametrize("text", ["bad", "fine"])
def test_what_an_agent_commits_after_its_signal_is_checked(project, text):
    shop(project, more="reminders = 0")
    wait = "until git log -1 --format=%b | grep -q uncommitted; do sleep 0.05; done"
    project.task("1", f"work; ok; {wait}; work late.txt {text}; commit; hang")
    project.run_tasks()
    assert on_main(project, "late.txt") == ("fine" if text == "fine" else "")
    project.wait(1, checked=text == "fine", merged=text == "fine")


def test_a_file_that_the_agent_makes_during_the_checks_is_told_from_theirs(project):
    shop(project, check='touch "$TRACE/gate-1" coverage; until [ -e "$TRACE/made" ]; do sleep 0.05; done')
    project.task("1", 'ok; gate; work late.txt; touch "$TRACE/made"; hang')
    project.run_tasks()
    assert on_main(project, "late.txt") and "coverage" not in project.git("ls-files")


def test_a_persons_commit_is_unchecked_until_the_merge_checks_it(project):
    shop(project, "ask", "[prs]\nfix_rounds = 0")
    project.task("1")
    project.run_tasks()
    tree = project.worktree(1)
    assert project.status()["issues"][0]["checkedCommit"] == project.git("rev-parse", "paneward/main/1")
    commit(project, tree, "mine.txt", "bad")
    issue = project.status()["issues"][0]
    assert (issue["checked"], issue["checkedCommit"], issue["reason"]) == (False, None, "changed since its checks")
    assert "exited with status 1" in project.run("merge", "1", code=1).stderr
    assert not on_main(project, "work-1.txt")
    commit(project, tree, "mine.txt", "fine"), (tree / "draft.md").touch()
    assert "leaves out what is not committed in its worktree: draft.md" in project.run("merge", "1").stdout
    assert project.status()["issues"][0]["checkedCommit"] == project.git("rev-parse", "main")


def test_a_result_from_before_a_restart_does_not_count_for_newer_files(project):
    shop(
        project,
        more="reminders = 0",
        check=CHECK + 'r=$?; until [ -e "$TRACE/gate-check" ]; do sleep 0.05; done; exit $r',
    )
    project.task("1")
    engine = project.start()
    wait_for((project.trace / "checks").exists)
    engine.kill(), engine.wait()
    (project.worktree(1) / "late.txt").write_text("bad")
    project.open_gate("check")
    project.run("--headless", code=1)
    project.wait(1, checked=False, alert="verification")


def test_a_reply_that_fails_its_checks_leaves_no_evidence(project):
    shop(project, "ask", 'reminders = 0\n[alerts]\nanswer_within = "1s"')
    project.task("1"), project.script("1.resume", "work more.txt bad; commit; ok")
    project.run_tasks()
    project.run("reply", "1", "more"), project.run("--headless"), project.run("dismiss", "1")
    shop_settings = (project.root / "paneward.toml").read_text().replace('"ask"', '"auto"')
    project.write("paneward.toml", shop_settings), project.run("--headless")
    project.wait(1, checked=False, merged=False)


def test_what_a_git_hook_changes_is_checked_too(project):
    shop(project, more="reminders = 0")
    hook = project.write(".git/hooks/pre-commit", "#!/bin/sh\necho bad > hooked.txt; git add hooked.txt\n")
    hook.chmod(0o755)
    project.task("1")
    project.run_tasks(code=1)
    project.wait(1, checked=False, alert="verification")


def test_a_check_that_always_changes_a_file_is_no_dead_end(project):
    shop(project, check="echo $$ >> lib")
    project.task("1")
    project.run_tasks()
    project.wait(1, checked=True, merged=True)


def test_a_push_that_is_tried_again_names_the_checked_commit(project, hub):
    shop(project, "ask")
    project.git("push", "-q", "origin", "main"), hub.add_issue(1, "One")
    hook = '#!/bin/sh\n[ -e "$TRACE/gate-push" ] || { echo "error: 502"; touch "$TRACE/tried"; exit 1; }\n'
    project.write(".git/hooks/pre-push", hook).chmod(0o755)
    project.expect_errors("502")
    engine = project.start("run", "1")
    checked = project.wait(1, phase="pushing")["checkedCommit"]
    commit(project, project.worktree(1), "mine.txt", "bad"), project.open_gate("push")
    project.finish(engine)
    assert project.git("ls-remote", "origin", "paneward/main/1").split()[0] == checked


def test_a_push_that_is_refused_for_good_alerts_at_once_and_can_be_retried(project, hub):
    hub.add_issue(1, "One")
    hook = project.top / "origin.git/hooks/pre-receive"
    hook.parent.mkdir(exist_ok=True), hook.write_text("#!/bin/sh\necho no secrets; exit 1\n"), hook.chmod(0o755)
    project.run("run", "1", "--headless", code=1)
    assert "no secrets" in project.issues()["1"]["alert"]["reason"]
    hook.unlink()
    project.run("retry", "1"), project.run("--headless")
    assert project.issues()["1"]["pr"] and len(project.launches()) == 1


def test_pull_requests_that_fail_together_do_not_both_land(project, hub):
    shop(project)
    project.write("paneward.toml", 'poll = "0.3s"\n' + (project.root / "paneward.toml").read_text())
    project.git("push", "-q", "origin", "main"), hub.add_issue(1, "Rename"), hub.add_issue(2, "Call")
    hub.ci = lambda head: [Check()]
    project.script("1", "gate; work lib new; ok"), project.script("2", "gate; mkdir calls; work calls/a old; ok")
    project.script("2.resume", "work calls/a $(cat lib); ok")
    engine = project.start("run", "1", "2")
    project.wait_running(2), project.open_gate(1), project.wait(1, merged=True), project.open_gate(2)
    project.finish(engine)
    assert hub.bare.git("show", "main:calls/a").strip() == "new"
    assert "since you began: #1 Rename" in project.prompt(2)


def test_flagged_work_and_what_builds_on_it_wait_for_a_person(project):
    shop(project)
    project.task("1", "work bug.txt bad; echo true >> check.sh; ok"), project.task("2", after=[1])
    project.task("3", "work; echo KEY=1 > .env; ok")
    project.task("4", f"echo stray > '{project.root}/stray'; ok")
    project.run_tasks()
    kinds = {name: [flag["kind"] for flag in issue["flags"]] for name, issue in project.issues().items()}
    assert kinds == {"1": ["checks"], "2": [], "3": ["secret"], "4": ["main_checkout"]}
    assert not any(issue["merged"] for issue in project.issues().values())
    assert project.git("ls-tree", "paneward/main/3", ".env") == "" and (project.worktree(3) / ".env").exists()
    said = project.run("merge", "--all").stdout
    assert "#1: left, since it is flagged" in said and "#2: left, since it builds on #1" in said
    project.run("merge", "2", "1")
    assert on_main(project, "work-2.txt")


def test_what_a_parent_took_out_of_its_history_does_not_land_through_its_child(project):
    shop(project)
    project.task("1", "work; work .env.prod; commit; ok"), project.task("2", after=[1])
    project.script("1.resume", "git rm -q .env.prod; git commit -q --amend --no-edit; ok")
    project.run_tasks()
    project.run("reply", "1", "Take the secret out of the history"), project.run("--headless")
    assert "taken off the branch of #1" in project.issues()["2"]["alert"]["reason"]
    project.run("retry", "2"), project.run("--headless")
    assert on_main(project, "work-2.txt") and not project.git("log", "main", "--", ".env.prod")


def test_a_secret_that_a_later_commit_removes_is_flagged(project):
    shop(project)
    project.task("1", "work .env; commit; work other; commit; git rm -q .env; work; commit; ok")
    project.run_tasks()
    issue = project.issues()["1"]
    assert not issue["merged"] and [flag["text"] for flag in issue["flags"]] == [
        "looks like a secret: .env (removed again, but still in its commits)"
    ]


@pytest.mark.parametrize("then", ["", "git rebase -f main;"])
def test_a_commit_that_was_dropped_from_the_base_does_not_come_back(project, then):
    shop(project)
    commit(project, project.root, "oops.md", "a mistake")
    project.task("1", f"gate; work; commit; {then} ok")
    engine = project.start()
    project.wait_running(1), project.git("reset", "-q", "--hard", "HEAD~")
    commit(project, project.root, "better.md", "no mistake"), project.open_gate(1)
    project.finish(engine)
    assert '"Write oops.md", which was taken off main' in project.issues()["1"]["alert"]["reason"]
    assert "taken off main" in project.run("merge", "1", code=1).stderr
    project.run("retry", "1"), project.run("--headless")
    assert on_main(project, "work-1.txt") and not on_main(project, "oops.md")
    assert "before" in project.git("branch", "--list", "paneward/main/1-*")


def test_merges_made_and_undone_by_hand_are_noticed_and_deleted_branches_stay_deleted(project):
    shop(project, "ask")
    project.task("1"), project.task("2"), project.task("3")
    project.run_tasks()
    project.run("merge", "1"), project.git("reset", "-q", "--hard", "HEAD~")
    project.git("merge", "-q", "--squash", "paneward/main/2"), project.git("commit", "-qm", "Squash")
    project.git("worktree", "remove", project.worktree(3)), project.git("branch", "-D", "paneward/main/3")
    reasons = [issue["reason"] for issue in project.status()["issues"]]
    assert reasons == ["checked, its merge was undone", "checked, merged by hand", "checked, its branch was deleted"]
    project.run("clean")
    assert project.git("branch", "--list", "--format=%(refname:short)", "paneward/*") == "paneward/main/1"
    assert "was deleted" in project.run("merge", "3", code=1).stderr
    project.write("paneward.toml", (project.root / "paneward.toml").read_text().replace('"ask"', '"auto"'))
    project.run("--headless")
    assert not on_main(project, "work-1.txt") and not on_main(project, "work-3.txt")


def test_merge_commits_are_signed_if_the_user_signs(project):
    project.program("sign", '#!/bin/sh\ncat >/dev/null; echo "\n[GNUPG:] SIG_CREATED " >&2; echo made-up-signature\n')
    project.git("config", "gpg.program", "sign"), project.git("config", "commit.gpgsign", "true")
    shop(project)
    project.task("1")
    project.run_tasks()
    assert "gpgsig made-up-signature" in project.git("cat-file", "commit", "main")
    assert project.git("log", "-1", "--format=%s", "main") == "Merge task 1: Task 1"


def test_rejected_work_keeps_its_branch_and_holds_what_builds_on_it(project):
    project.task("1", 'work; echo "Did it." > "$(grep -o "/.*summary.md" "$PANEWARD_PROMPT_FILE")"; ok')
    project.task("2", after=[1])
    project.run_tasks()
    assert project.status()["issues"][0]["summary"] == "Did it."
    diff = project.run("diff", "2").stdout
    assert "+work on 2" in diff and "work on 1" not in diff
    assert "Held, as they build on it: #2" in project.run("reject", "1", "wrong", "way").stdout
    project.wait(1, status="failed", reason="rejected: wrong way")
    assert "#1, which was rejected" in project.run("merge", "2", code=1).stderr
    assert project.git("show", "paneward/main/1:work-1.txt")
