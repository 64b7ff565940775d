"""Merging: by hand and by itself, alone and in stacks."""

import pytest

from tests.project import wait_for
from tests.pulls.repository import (
    COPILOT,
    GREEN,
    RED,
    RUNNING,
    add_issues,
    configure,
    once,
    polls,
    pull_of,
    resumes,
    shown,
    with_ci,
)

SAME_LINE = "work line.txt $id; ok"


def test_merge_by_hand_without_an_engine_goes_by_fresh_facts_and_parents_first(project, hub):
    project.expect_errors("GitHub is not answering")
    add_issues(hub, 1, 2, 3, chained=True), with_ci(hub)
    project.script("all", SAME_LINE)
    configure(project, "hooks.merged = 'echo $PANEWARD_ISSUE $PANEWARD_PR >> $TRACE/merged'")
    project.run("run", "1-3", "--headless")
    one, two, three = (pull_of(hub, number) for number in (1, 2, 3))
    assert "merge that first" in project.run("merge", 2, code=1).stderr
    hub.set_checks(one.number, RED)
    assert "its CI failed" in project.run("merge", 1, code=1).stderr
    assert hub.mutations == ["createPullRequest"] * 3

    hub.merge(one.number)  # On GitHub, where no engine sees it.
    hub.merge_methods = {"MERGE"}
    two.labels.append("needs-human")
    hub.fail_after("mergePullRequest")
    assert project.run("merge", 2).stdout == f"PR #{two.number}: merged\n"
    assert (two.merge_method, two.labels, three.state) == ("MERGE", [], "OPEN")
    assert shown(hub, "main", "line.txt") == "2" and not resumes(project)
    once(project, one.number, two.number)
    assert sorted((project.trace / "merged").read_text().splitlines()) == [f"1 {one.number}", f"2 {two.number}"]


@pytest.mark.parametrize("method", ["SQUASH", "REBASE"])
def test_a_chain_whose_children_edit_their_parents_lines_merges_by_itself(project, hub, method):
    add_issues(hub, 1, 2, 3, chained=True), with_ci(hub)
    hub.merge_methods, hub.delete_branch_on_merge, hub.required_reviews = {method}, True, 1
    configure(project, 'merge = "auto"')
    project.script("all", SAME_LINE)
    if method == "REBASE":  # GitHub replays the first one's commit for the third, which a second edit would break.
        project.script("1", "work; ok")
    project.run("run", "1-3", "--headless")
    pulls = [pull_of(hub, number) for number in (1, 2, 3)]
    assert all("nobody to ask" in issue["alert"]["reason"] for issue in project.issues().values())
    for pull in pulls:
        hub.review(pull.number)
    project.run("run", "--headless")
    assert [pull.merge_method for pull in pulls] == [method] * 3
    assert pulls[0].closed_at < pulls[1].closed_at < pulls[2].closed_at
    assert [name for name in hub.mutations[3:] if name != "updatePullRequest"] == ["mergePullRequest"] * 3
    assert not resumes(project)
    assert "Builds on" not in pulls[2].body
    assert shown(hub, "main", "line.txt") == "3"
    assert not any(issue["alert"] for issue in project.issues().values())


def test_a_parents_later_commits_reach_its_child_and_a_running_engine_merges_on_request(project, hub):
    add_issues(hub, 1, 2, chained=True), add_issues(hub, 3), with_ci(hub)
    project.script("3", "hang")
    project.script("2.resume", 'eval "$(grep -o "git merge [0-9a-f]*" "$PANEWARD_PROMPT_FILE")"; work; commit; ok')
    project.start("run", "1-3")
    project.wait(2, pr="ready_to_merge")
    one, two = pull_of(hub, 1), pull_of(hub, 2)
    later = hub.commit(one.branch, "later.txt", "later\n")
    wait_for(lambda: hub.bare.contains(two.head, later), project.output)
    assert not resumes(project)
    clashing = hub.commit(one.branch, "work-2.txt", "the parent's\n")
    wait_for(lambda: hub.bare.contains(two.head, clashing), project.output)
    assert resumes(project) == ["2"]

    hub.close_pull(one.number)
    project.wait(1, pr="done")
    one.state = "OPEN"
    project.wait(1, pr="ready_to_merge")
    assert "merged" in project.run("merge", 1).stdout
    wait_for(lambda: hub.bare.contains(two.head, hub.bare.git("rev-parse", "main")), project.output)
    project.wait(2, pr="ready_to_merge")
    assert "merged" in project.run("merge", 2).stdout
    assert (one.state, two.state) == ("MERGED", "MERGED") and shown(hub, "main", "work-2.txt") == "work on 2"


def test_only_the_next_to_merge_is_updated_and_it_keeps_its_approval(project, hub):
    configure(project, 'merge = "auto"\nprs.reviewers = ["alice"]')
    hub.require_up_to_date = True
    pulls = [hub.add_pull(f"copilot/{index}", author=COPILOT) for index in range(3)]
    for pull in pulls:
        hub.set_checks(pull.number, GREEN), hub.review(pull.number)
    hub.commit("main", "moved.txt", "moved\n"), with_ci(hub, RUNNING)
    engine = project.start("prs", "101-103")
    wait_for(lambda: hub.mutations, project.output)
    polls(hub)
    assert hub.mutations == ["updatePullRequestBranch"]
    with hub.lock:
        with_ci(hub), hub.set_checks(101, GREEN)
    project.finish(engine)
    assert hub.mutations == ["updatePullRequestBranch", "mergePullRequest"] * 3
    merges = [request for request in hub.requests if "mergePullRequest" in request.query]
    assert all(pull.head in request.variables.values() for pull, request in zip(pulls, merges, strict=True))


def test_a_push_that_beats_the_merge_is_not_merged(project, hub, monkeypatch):
    configure(project, 'merge = "auto"'), with_ci(hub)
    pull, answer = hub.add_pull("copilot/late", author=COPILOT), hub.answer

    def push_first(request, authorization):
        if "mergePullRequest" in request.query:
            hub.commit(pull.branch, "late.txt", "late\n")
        return answer(request, authorization)

    monkeypatch.setattr(hub, "answer", push_first)
    assert "Head branch was modified" in once(project)[101]["error"] and pull.state == "OPEN"


def test_a_headless_run_waits_for_ci_and_for_the_merge_queue(project, hub):
    add_issues(hub, 1), with_ci(hub, RUNNING)
    configure(project, 'merge = "auto"')
    hub.merge_queue = True
    engine = project.start("run", "1")
    project.wait(1, pr="pending_review"), polls(hub)
    hub.set_checks(101, GREEN)
    wait_for(lambda: hub.queue, project.output), polls(hub)
    hub.queue.clear()
    wait_for(lambda: hub.queue, project.output), polls(hub)
    assert engine.poll() is None
    hub.drain_queue()
    project.finish(engine)
    assert hub.mutations == ["createPullRequest", "enqueuePullRequest", "enqueuePullRequest"]
    assert project.issues()["1"]["merged"]


def test_work_without_its_dependency_stays_a_draft_and_is_merged_only_by_hand(project, hub):
    add_issues(hub, 1, 2, chained=True), with_ci(hub)
    configure(project, 'merge = "auto"')
    project.script("1", "fail no")
    project.run("run", "1-2", "--headless", code=1)
    pull = pull_of(hub, 2)
    assert pull.draft and "Made without #1" in pull.body and "by hand" in project.issues()["2"]["pr"]["next"]
    project.run("merge", 2)
    assert hub.mutations == ["createPullRequest", "markPullRequestReadyForReview", "mergePullRequest"]
    assert pull.state == "MERGED"


def test_unchecked_work_is_merged_only_by_hand_and_checked_work_by_itself(project, hub, monkeypatch):
    monkeypatch.setattr(hub, "clock", lambda: 1_700_000_000)  # With old commits too, it is plain that no CI is coming.
    project.env["GIT_COMMITTER_DATE"] = "1700000000 +0000"
    add_issues(hub, 1, 2)
    configure(project, 'merge = "auto"\nprs.escalate_after = "never"')
    project.run("run", "1", "--headless")
    assert "unchecked" in project.issues()["1"]["alert"]["reason"]
    configure(project, 'merge = "auto"\nprs.escalate_after = "never"\nverify.commands = ["true"]')
    project.run("run", "2", "--headless")
    assert (pull_of(hub, 1).state, pull_of(hub, 2).state) == ("OPEN", "MERGED")
    project.run("merge", 1)
    assert pull_of(hub, 1).state == "MERGED"
