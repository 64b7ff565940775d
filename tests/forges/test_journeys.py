"""The same journeys on the real Gitea and on the fake GitHub."""

import json

import pytest

from tests.forges.sites import FAILURE
from tests.project import wait_for
from tests.pulls.repository import kill, once, resumes

pytestmark = pytest.mark.timeout(300)


def configure(project, text=""):
    project.configure(f'poll = "0.5s"\n{text}')


def pull_of(project, issue):
    return wait_for(lambda: project.issues().get(str(issue), {}).get("pr"), project.output)["number"]


def writes(site):
    return {name: count for name, pattern in site.WRITES.items() if (count := site.relay.count(pattern))}


def test_a_labelled_chain_is_checked_and_squashed_in_order_though_replies_are_lost(project, site):
    project.expect_errors("cannot reach")
    site.ci = "success"
    site.add_issue("Schema", "Make the schema.", labels=["night"])
    site.add_issue("API", labels=["night"], blocked_by=[1])
    site.add_issue("Not tonight")
    site.comment(1, "Use plain SQL.", by="alice"), site.comment(1, "STRANGER", by="stranger")
    site.relay.lost = {site.WRITES["open"]: "drop", site.WRITES["merge"]: "drop"}
    configure(project, 'merge = "auto"\nissues.label = "taken"\nverify = { tests = "off", commands = ["true"] }')
    project.script("all", "work line.txt $id; ok")
    assert "no open issue" in project.run("run", "--label", "nihgt", "--headless", code=2).stderr

    project.run("run", "--label", "night", "--headless", timeout=200)
    assert f"{site.name} issue #1" in project.prompt(1) and "Use plain SQL." in project.prompt(1)
    assert "STRANGER" not in project.prompt(1) and [row[0] for row in project.launches()] == ["1", "2"]
    assert all(issue["merged"] and issue["checked"] for issue in project.issues().values())
    assert site.read("main", "line.txt") == "2" and writes(site) == {"open": 2, "merge": 2}
    assert [(site.issue(n).state, site.issue(n).labels) for n in (1, 2)] == [("closed", ["night"])] * 2


def test_a_conflict_red_ci_and_a_review_each_go_back_to_the_agent(project, site):
    site.ci = "success"
    site.add_issue("One"), configure(project)
    fix = 'cp "$PANEWARD_PROMPT_FILE" "$TRACE/round-$(grep -c resume "$TRACE/launches")"'
    project.script("1.resume", f"{fix}; git merge origin/main; echo more >> work-1.txt; commit; ok")
    project.run("run", "1", "--headless")
    number = pull_of(project, 1)
    project.start("prs", number)

    def round_(count):
        wait_for(lambda: len(resumes(project)) == count and site.pull(number).head != head, project.output, 90)
        return (project.trace / f"round-{count}").read_text()

    head = site.pull(number).head
    site.commit("main", "work-1.txt", "theirs\n")
    assert "conflicts" in round_(1)
    project.wait(1, pr="ready_to_merge")
    head = site.pull(number).head
    site.set_ci(number, "failure")
    assert FAILURE in round_(2)
    project.wait(1, pr="ready_to_merge")
    head = site.pull(number).head
    site.review(number, "object", "stranger", "STRANGER", [("README.md", 1, "STRANGER")])
    site.review(number, "object", body="Not yet.", threads=[("work-1.txt", 1, "Name it better.")])
    asked = round_(3)
    assert "Not yet." in asked and "work-1.txt:1" in asked and "Name it better." in asked and "STRANGER" not in asked

    wait_for(lambda: project.issues()["1"]["pr"]["reason"].startswith("waits for a review by alice"), project.output)
    site.review(number, "approve")
    assert "open thread by alice" in project.wait(1, alert="pull_request")["alert"]["reason"]
    assert "merged" in project.run("merge", 1).stdout and site.pull(number).state == "merged"
    assert writes(site) == {"open": 1, "ask": 1, "merge": 1}


def test_no_write_is_made_twice_when_the_engine_is_killed_and_an_update_keeps_the_approval(project, site):
    project.expect_errors("cannot reach")
    configure(project, 'merge = "auto"\nprs.reviewers = ["alice"]')
    number = site.add_pull("paneward/all", draft=True)
    site.ci = "success"
    site.set_ci(number, "failure"), site.ask(number, "owner"), site.commit("main", "moved.txt", "moved\n")
    site.protect(approvals=1, up_to_date=True)
    site.relay.lost = {site.WRITES[name]: "hang" for name in ("comment", "ask", "merge")}
    site.relay.lost |= {site.WRITES[name]: "drop" for name in ("ready", "update")}

    def run_until(write):
        engine = project.start("prs", number)
        wait_for(lambda: write in writes(site), project.output, 90)
        kill(engine)

    run_until("comment")
    site.set_ci(number, "success"), site.review(number, "approve", by="stranger")
    run_until("ask")
    site.review(number, "approve")
    run_until("merge")
    assert once(project, number)[number]["reason"] == "merged"
    assert writes(site) == dict.fromkeys(("comment", "ready", "ask", "update", "merge"), 1)
    assert [FAILURE in comment for comment in site.pull(number).comments] == [True]


def test_a_push_that_beats_the_merge_is_not_merged(project, site):
    configure(project, 'merge = "auto"')
    number = site.add_pull("late")
    site.set_ci(number, "success")

    def push(_):
        del site.relay.before[site.WRITES["merge"]]
        site.commit("late", "unseen.txt", "unseen\n")

    site.relay.before[site.WRITES["merge"]] = push
    engine = project.start("prs", number)
    wait_for(lambda: "CI may yet start" in project.output() or engine.poll() is not None, project.output, 90)
    assert site.pull(number).state == "open" and site.WRITES["merge"] not in site.relay.before


def test_spent_fix_rounds_escalate_and_a_rejection_closes_it(project, site):
    site.ci = "failure"
    site.add_issue("One"), configure(project, "prs.fix_rounds = 0")
    project.run("run", "1", "--headless")
    number = pull_of(project, 1)
    project.wait(1, pr="blocked", alert="pull_request")
    pull = site.pull(number)
    assert pull.labels == ["needs-human"] and ["needs a person" in text for text in pull.comments] == [True]
    assert "open pull request" in project.run("run", "1-1", "--dry-run", "--area", "other", code=None).text

    project.run("retry", 1)
    assert site.pull(number).labels == []
    project.run("reject", 1)
    assert (site.pull(number).state, site.issue(1).state) == ("closed", "open")


def test_a_watched_label_outlasts_an_outage_with_no_verdict(project, site):
    project.expect_errors("cannot reach", "git push", "git fetch", "cannot be fetched")
    site.add_issue("One", labels=["go"]), site.add_issue("Two"), site.add_issue("Three")
    configure(project, "alerts.auto_retries = 0")
    project.script("1", "gate; work; ok"), project.script("2", "hang")
    project.start("run", "--label", "go", "--watch")
    project.wait_running(1)
    site.add_label(2, "go")
    project.wait_running(2)
    with site.outage():
        wait_for(lambda: f"{site.name}: cannot reach" in project.output(), project.output)
        project.open_gate(1)
        project.wait(1, status="completed")
        project.wait(2, status="dispatched", alert=None)
    assert site.pull(pull_of(project, 1)).state == "open"
    site.close_issue(2)
    assert project.wait(2, status="completed")["reason"] == f"closed on {site.name}"
    assert writes(site) == {"open": 1} and list(project.issues()) == ["1", "2"]


def test_doctor_and_a_dry_run_name_what_is_in_the_way_and_write_nothing(project, site):
    site.ci = "success"
    number = site.add_pull("topic", by="alice")
    site.protect(approvals=1, checks=["deploy"]), site.review(number, "approve", by="owner")
    configure(project, 'merge = "auto"\nprs.reviewers = ["nobody"]')
    found = json.loads(project.run("doctor", "--json").stdout)["findings"]
    said = [f"{each['level']} {each['topic']}: {each['text']}" for each in found]
    for start in ("ok token: bot on", "ok push access", "warning reviews: nobody", "warning reviews: main requires 1"):
        assert any(line.startswith(start) for line in said), said
    (pull,) = json.loads(project.run("prs", "--author", "alice", "--dry-run", "--json").stdout)["prs"]
    assert pull["reason"] == f"{site.name} blocks the merge: main requires the check deploy, which has not run"
    assert not {"comment", "ask", "merge"} & set(writes(site))


def test_a_chain_of_task_files_is_squashed_through_pull_requests_that_mark_them_done(project, site):
    site.ci = "success"
    site.add_issue("Another thing with the same number")
    for name, after in (("1", []), ("2", [1])):
        project.task(
            name, "work line.txt draft; commit; work line.txt $id; ok", after, f"# Task {name}\n\nStatus: open"
        )
    (
        project.git("add", "-f", "tasks"),
        project.git("commit", "-qm", "Add tasks"),
        project.git("push", "-q", "origin", "main"),
    )
    configure(project, 'deliver = "pull_request"\nmerge_method = "squash"\nmerge = "auto"\nverify.commands = ["true"]')

    project.run("run", "--tasks", "tasks", "--headless", timeout=200)
    assert all(issue["merged"] and issue["checked"] for issue in project.issues().values())
    assert [row[0] for row in project.launches()] == ["1", "2"] and writes(site) == {"open": 2, "merge": 2}
    assert site.read("main", "line.txt") == "2" and site.issue(1).state == "open"
    assert "nothing to run" in project.run("run", "--tasks", "tasks", "--headless").stdout
    project.git("pull", "-q", "--ff-only", "origin", "main")
    assert [line.partition(" (#")[0] for line in project.git("log", "--format=%s", "-3").splitlines()] == [
        "Task 2",
        "Task 1",
        "Add tasks",
    ]
    for name, commit in (("1", "main~"), ("2", "main")):
        assert project.git("show", "--name-only", "--format=", commit).split() == ["line.txt", f"tasks/{name}.md"]
        assert "Status: closed" in project.git("show", f"{commit}:tasks/{name}.md")


def test_merge_all_takes_a_chain_whose_ci_has_to_run_again(project, site):
    site.ci = "success"
    site.add_issue("Schema"), site.add_issue("API", blocked_by=[1]), configure(project)
    project.run("run", "1", "2", "--headless", timeout=200)
    site.ci = "pending"

    said = project.run("merge", "--all", timeout=200).stdout
    assert writes(site)["merge"] == 1 and "not merged yet" in said
    site.set_ci(pull_of(project, 2), "success")
    project.start("prs")
    wait_for(lambda: all(issue["merged"] for issue in project.issues().values()), project.output, 90)
