"""Batches of GitHub issues, against the fake GitHub."""

import json

from tests.fakes.github import Check
from tests.project import wait_for
from tests.pulls.repository import with_ci


def polls(hub, more):
    goal = len(hub.requests) + more
    wait_for(lambda: len(hub.requests) >= goal)


def test_a_chain_advances_with_nobody_merging_and_each_gets_one_pull_request(project, hub):
    project.expect_errors("GitHub is not answering")
    hub.add_issue(1, "Schema", "Make the $schema.", labels=["night"])
    hub.add_issue(2, "API", "Depends on #1", labels=["night"])
    hub.add_issue(3, "Page", labels=["night"], blocked_by=[2])
    hub.add_issue(4, "Taken", labels=["night"])
    hub.add_pull("theirs", body="Closes #4")
    hub.commit("main", "fresh.txt", "pushed after the clone\n")
    hub.fail_after("createPullRequest")
    output = project.run("run", "--label", "night", "--headless").stdout
    assert "left out #4: it has an open pull request" in output
    assert "Make the $schema." in project.prompt(1) and "issue-1.exit" in project.prompt(1)
    assert "pull request template" in project.prompt(1)
    assert hub.mutations.count("createPullRequest") == 3
    last = hub.pulls[project.issues()["3"]["pr"]["number"]]
    assert (last.base, last.draft) == ("main", False) and "\nCloses #3\n\n- Builds on #" in last.body
    files = hub.bare.git("ls-tree", "--name-only", last.head).split()
    assert {"fresh.txt", "work-1.txt", "work-2.txt", "work-3.txt"} <= set(files)


def test_the_plan_says_what_is_left_out_and_what_is_outside(project, hub):
    hub.add_issue(7, "Theirs", repo="acme/api")
    hub.add_issue(1, "Closed"), hub.close_issue(1)
    hub.add_issue(2, "After a closed one", "Depends on #1")
    hub.add_issue(3, "After another repo", "Blocked by acme/api#7")
    hub.add_pull("topic", number=4)
    done = project.run("run", "1-5", "--dry-run", "--json")
    plan = {issue["id"]: (issue["status"], issue["dependsOn"]) for issue in json.loads(done.stdout)["issues"]}
    assert plan == {"2": ("pending", ["1"]), "3": ("blocked", ["acme/api#7"])}
    assert "#1: it is closed" in done.stderr and "#4: it is a pull request" in done.stderr
    assert hub.mutations == []


def test_only_its_own_merged_pull_request_or_a_closing_ends_an_issue(project, hub):
    for number in (12, 13, 14, 15, 120):
        hub.add_issue(number, f"Issue {number}")
    hub.add_issue(16, "Waits", "Depends on #13 and #120")
    old = hub.add_pull("paneward/main/12", created_at=1000)
    hub.merge(old.number)
    hub.bare.git("branch", "-D", "paneward/main/12")
    project.configure('poll = "0.3s"\nparallel = 4')
    project.script("all", "hang"), project.script("16", "ok")
    engine = project.start("run", "12-16")
    assert project.wait_running(12)["branch"] == "paneward/main/12"
    assert "#120 (open, outside the batch)" in project.issues()["16"]["reason"]
    hub.merge(hub.add_pull("other", body="Closes #120").number)
    hub.add_fork("stranger/shop")
    hub.add_pull("paneward/main/12", body="Closes #12", head_repo="stranger/shop", author="stranger")
    hub.close_issue(13), hub.close_issue(14, "NOT_PLANNED"), hub.delete_issue(15)
    project.wait(16, status="completed"), project.wait(14, status="failed")
    polls(hub, 5)
    project.wait(12, status="dispatched", pr=None)
    assert project.wait(15, status="dispatched")["reason"]
    own = hub.add_pull("by-hand", body="Fixes #12")
    hub.set_checks(own.number, Check("unit", "FAILURE"))
    hub.merge(own.number)
    assert project.wait(12, status="completed")["reason"] == f"PR #{own.number} merged"
    project.run("skip", "15")
    project.finish(engine, code=1)


def test_an_outage_changes_no_status_and_signals_go_on(project, hub):
    project.expect_errors("GitHub is not answering")
    for number in (1, 2, 3):
        hub.add_issue(number, f"Issue {number}")
    project.configure('poll = "0.3s"\n[stall]\nafter = "3s"\n[alerts]\nauto_retries = 0')
    project.script("1", "gate; work; ok"), project.script("2", "gate 1; exit 1"), project.script("3", "hang")
    hub.down = False
    project.start("run", "1", "2", "3")
    project.wait(3, status="dispatched")
    hub.down = True
    project.open_gate(1)
    project.wait(1, status="completed"), project.wait(2, phase="exited")
    polls(hub, 20)
    assert [(issue["status"], issue["alert"]) for issue in project.issues().values()][1:] == [("dispatched", None)] * 2
    assert "GitHub: " in project.output()
    hub.down = False
    project.wait(2, alert="crash"), project.wait(3, alert="stall")
    wait_for(lambda: project.issues()["1"]["pr"])
    assert len(hub.pulls) == 1


def test_an_exit_with_an_open_pull_request_is_a_claim_and_is_verified(project, hub):
    hub.add_issue(1, "One")
    project.configure('poll = "0.3s"\n[verify]\ncommands = ["test -e work-1.txt"]')
    project.script("1", 'work; commit; git push -q origin HEAD; touch "$TRACE/pushed"; gate')
    engine = project.start("run", "1")
    wait_for((project.trace / "pushed").exists)
    pull = hub.add_pull("paneward/main/1")
    project.open_gate(1)
    project.finish(engine)
    assert project.wait(1, checked=True, attempt=1)["pr"]["number"] == pull.number
    assert "createPullRequest" not in hub.mutations


def test_a_dependent_of_squashed_and_unmerged_work_gets_both_with_no_false_conflict(project, hub):
    hub.add_issue(1, "One"), hub.add_issue(2, "Two", "Depends on #1"), hub.add_issue(3, "Three", "Depends on #2, #9")
    hub.add_issue(9, "Outside"), hub.add_issue(4, "Keeps the engine up")
    project.script("1", "work README.md one; ok"), project.script("2", "work README.md two; ok")
    project.script("3", 'cp README.md "$TRACE/seen"; work; ok'), project.script("4", "hang")
    project.start("run", "1-4")
    wait_for(lambda: project.issues().get("2", {}).get("pr"), project.output)
    hub.merge(project.issues()["1"]["pr"]["number"], "SQUASH")
    project.wait(1, merged=True)
    hub.close_issue(9)
    project.wait(3, status="completed")
    assert (project.trace / "seen").read_text() == "two\n" and "conflict" not in project.prompt(3)


def test_a_fork_works_on_the_issues_upstream(project, hub):
    fork = project.top / "fork.git"
    hub.add_fork("octocat/shop", fork)
    project.git("remote", "set-url", "origin", "git@github.com:octocat/shop.git")
    project.git("config", f"url.{fork}.insteadOf", "git@github.com:octocat/shop.git")
    project.git("config", f"url.{hub.bare.path}.insteadOf", "git@github.com:acme/shop.git")
    project.git("push", "-q", "origin", "main")
    hub.commit("main", "upstream.txt", "newer than the fork\n")
    hub.add_issue(1, "One")
    project.run("run", "1", "--headless", env={"GH_REPO": ""})
    (pull,) = hub.pulls.values()
    assert (pull.head_repo, pull.branch) == ("octocat/shop", "paneward/main/1")
    assert (project.worktree(1) / "upstream.txt").exists()


def test_one_request_serves_fifty_issues_and_an_issue_has_one_area(project, hub):
    for number in range(1, 101):
        hub.add_issue(number, f"Issue {number}")
    project.configure('poll = "0.3s"\nparallel = 1')
    project.script("all", "hang")
    project.start("run", "1-100")
    project.wait_running(1)
    hub.requests.clear()
    polls(hub, 6)
    assert [request.query.count("issueOrPullRequest") for request in hub.requests[:6]] == [50] * 6
    assert (
        "already in the batch of the area main" in project.run("run", "7", "--area", "b", "--headless", code=2).stderr
    )


def test_waiting_issues_take_turns_and_no_agent_starts_on_one_that_was_closed_meanwhile(project, hub):
    for number in range(1, 251):
        hub.add_issue(number, f"Issue {number}", {4: "Depends on #2", 250: "Depends on #1"}.get(number, ""))
    project.configure('poll = "1h"\nparallel = 1')
    project.script("all", "hang"), project.script("1", "gate; fail no")
    engine = project.start("run", "1-250")
    project.wait_running(1)
    wait_for(lambda: sum("hasBranch49" in request.variables for request in list(hub.requests)) == 5)
    hub.close_issue(2), hub.close_issue(3, "NOT_PLANNED")
    project.open_gate(1)
    project.wait_running(4)
    assert [project.issues()[ref]["status"] for ref in "23"] == ["completed", "failed"]
    assert not project.launches(2) and not project.launches(3) and not project.worktree(2).exists()

    engine.kill(), engine.wait()
    project.configure('poll = "0.3s"\nparallel = 1')
    hub.requests.clear()
    project.start("run")
    polls(hub, 5 + 6)
    # A hundred that wait, the one that runs, and the two that have only just ended.
    assert [request.query.count("issueOrPullRequest") for request in hub.requests[5:11]] == [50, 50, 3] * 2


def test_an_admins_token_merges_nothing_that_is_blocked_and_a_person_outranks_only_a_thread(project, hub):
    project.configure('merge = "auto"')
    hub.permission, hub.required_checks, hub.ci = "ADMIN", ["test"], lambda head: [Check()]
    blocked, discussed = (hub.add_pull(name) for name in ("blocked", "discussed"))
    hub.set_checks(blocked.number, Check("lint"))
    hub.review(discussed.number, "COMMENTED", threads=[("a.py", 1, "Is this safe?")])
    pulls = json.loads(project.run("prs", "101-102", "--once", "--json").stdout)["prs"]
    why = "main requires the check test, which has not run"
    assert [pull["reason"] for pull in pulls] == [f"GitHub blocks the merge: {why}", "has an open thread by alice"]
    assert why in project.run("merge", "pr-101", code=1).text
    assert hub.mutations == []
    project.run("merge", "pr-102")
    assert (blocked.state, discussed.state) == ("OPEN", "MERGED")


def test_doctor_names_a_missing_permission_and_a_reviewer_who_cannot_be_asked(project, hub):
    project.configure('prs.reviewers = ["copilot", "nobody"]')
    hub.denied, hub.required_reviews, hub.scopes = {"Checks", "Issues: write"}, 1, "repo, read:org"
    said = " ".join(project.run("doctor", env={"GH_HOST": "127.0.0.1"}).text.split())
    assert "lacks the Issues: write permission" in said and "lacks the workflow scope" in said and not hub.issues
    assert "GH_TOKEN is sent to 127.0.0.1" in said
    hub.denied, hub.scopes = {"Checks"}, "repo, workflow"
    said = " ".join(project.run("doctor").text.split())
    assert "Issues: write" not in said and "workflow" not in said and "is sent to" not in said
    assert "lacks the Checks permission" in said and "Actions permission" not in said
    assert "nobody cannot be asked" in said and "neither an author nor Copilot can approve" in said


def test_with_no_engine_a_labelled_pull_request_is_left_by_all_and_merged_by_name(project, hub):
    hub.add_issue(1, "One"), with_ci(hub), project.configure('poll = "0.3s"\n[verify]\ncommands = ["true"]')
    project.run("run", "1", "--headless")
    pull = hub.pulls[project.issues()["1"]["pr"]["number"]]
    pull.labels.append("needs-human")
    assert "#1: left, since" in project.run("merge", "--all").stdout
    assert "merged" in project.run("merge", "1", timeout=45).stdout and pull.merge_method


def test_work_that_was_not_pushed_stays_in_sight_in_the_next_batch(project, hub):
    hub.add_issue(1, "One"), hub.add_issue(2, "Two")
    hook = project.write("../origin.git/hooks/pre-receive", "#!/bin/sh\nexit 1")
    hook.chmod(0o755), project.run("run", "1", "--headless", code=1), hook.unlink()
    assert "paneward retry 1" in project.run("run", "2", "--headless").stdout
    project.run("retry", "1"), project.run("--headless")
    assert len(hub.pulls) == 2 and len(project.launches()) == 2


def test_the_plan_counts_many_that_are_left_out_and_lists_them_when_verbose(project, hub):
    for number in range(1, 8):
        hub.add_issue(number, "Closed"), hub.close_issue(number)
    hub.add_issue(8, "Open")

    brief = project.run("run", "1-8", "--dry-run").stdout
    assert "left out each of 7: it is closed" in brief and "left out #" not in brief
    assert project.run("run", "1-8", "--dry-run", "--verbose").stdout.count("left out #") == 7
