"""The three ways to a person, the ways back, and writes that must not be made twice."""

from collections import Counter

import pytest

from tests.project import wait_for
from tests.pulls.repository import (
    COPILOT,
    GREEN,
    RED,
    RUNNING,
    add_issues,
    configure,
    kill,
    once,
    polls,
    pull_of,
    resumes,
    with_ci,
)


def test_merge_attempts_are_counted_across_runs_one_for_each_poll(project, hub):
    configure(project, 'merge = "auto"\nprs.merge_attempts = 2'), with_ci(hub)
    stuck, other = (hub.add_pull(f"copilot/{name}", author=COPILOT) for name in ("stuck", "other"))
    stuck.refusal = "Base branch was modified. Review and try the merge again."
    once(project)
    assert other.state == "MERGED" and hub.mutations == ["mergePullRequest"] * 2
    once(project)
    blocked = once(project)[101]
    assert blocked["state"] == "blocked" and "2 merge attempts failed" in blocked["alert"]["reason"]
    assert hub.mutations.count("mergePullRequest") == 3 and stuck.labels == ["needs-human"]
    assert len(stuck.comments) == 1 and "Base branch was modified" in stuck.comments[0].body

    stuck.refusal = None
    assert once(project)[101]["state"] == "blocked"
    stuck.labels.clear()
    assert once(project)[101]["reason"] == "merged" and len(stuck.comments) == 1


def test_fix_rounds_run_out_and_retry_goes_on(project, hub):
    add_issues(hub, 1), with_ci(hub, RED)
    configure(project, "prs.fix_rounds = 2\nhooks.alert = 'echo $PANEWARD_ALERT_KIND >> $TRACE/alerts'")
    project.script("1.resume", "echo more >> work-1.txt; ok")
    project.run("run", "1", "--headless")
    pull = pull_of(hub, 1)
    issue = project.wait(1, status="completed", pr="blocked", alert="pull_request")
    assert issue["alert"]["reason"] == "CI failed, after 2 fix rounds"
    assert (len(resumes(project)), pull.labels, len(pull.comments)) == (2, ["needs-human"], 1)

    with_ci(hub, GREEN)
    project.run("retry", 1)
    assert pull.labels == []
    project.run("run", "--headless")
    project.wait(1, pr="ready_to_merge", alert=None)
    assert (len(resumes(project)), len(pull.comments)) == (3, 1)
    assert (project.trace / "alerts").read_text() == "pull_request\n"


def test_one_that_stays_in_one_state_is_labelled_even_if_it_cannot_be_commented_on(project, hub):
    configure(project, 'prs.escalate_after = "1s"\nprs.human_label = "help"'), with_ci(hub, RUNNING)
    pull = hub.add_pull("bobs", author="bob", draft=True)
    engine = project.start("prs", "101")
    wait_for(lambda: pull.labels == ["help"], project.output), polls(hub)
    assert len(pull.comments) == 1 and "work in progress" in pull.comments[0].body
    hub.refusals["addComment"] = "Issue is locked"
    pull.labels = []
    wait_for(lambda: pull.labels == ["help"], project.output)
    hub.close_pull(101)
    project.finish(engine)
    assert pull.labels == [] and project.output().count("ALERT") == 2


@pytest.mark.installed
def test_no_write_is_made_twice_when_replies_are_lost_and_the_engine_is_killed(project, hub):
    project.expect_errors("GitHub is not answering", "cannot reach GitHub")
    configure(project, 'merge = "auto"\nprs.reviewers = ["alice"]'), with_ci(hub)
    hub.require_up_to_date = True
    pull = hub.add_pull("copilot/all", author=COPILOT, draft=True)
    hub.request_review(101, "bob"), hub.set_checks(101, RED), hub.commit("main", "moved.txt", "moved\n")
    killed = ["addComment", "requestReviews", "mergePullRequest"]
    for name in killed:
        hub.fail_after(name, "hang")
    hub.fail_after("markPullRequestReadyForReview", "drop"), hub.fail_after("updatePullRequestBranch", 502)
    before = {"requestReviews": lambda: hub.set_checks(101, GREEN), "mergePullRequest": lambda: hub.review(101)}
    for name in killed:
        before.get(name, lambda: None)()
        engine = project.start("prs", "101")
        wait_for(lambda name=name: name in hub.mutations, project.output)
        kill(engine)
        hub.release()
    assert once(project, 101)[101]["reason"] == "merged"
    assert set(Counter(hub.mutations).values()) == {1} and len(hub.mutations) == 5 and len(pull.comments) == 1


def test_a_merge_that_was_cut_short_is_not_finished_once_a_person_has_said_no(project, hub, monkeypatch):
    project.expect_errors("cannot reach GitHub")
    configure(project, 'merge = "auto"'), with_ci(hub)
    pull, answer = hub.add_pull("copilot/one", author=COPILOT), hub.answer

    def label_and_drop(request, authorization):
        if "mergePullRequest" not in request.query or pull.labels:
            return answer(request, authorization)
        pull.labels.append("needs-human")
        return "drop"

    monkeypatch.setattr(hub, "answer", label_and_drop)
    once(project)
    assert pull.state == "OPEN" and hub.mutations == []
