"""Conflicts, red CI and reviews go back to whoever can fix them."""

from tests.project import wait_for
from tests.pulls.repository import (
    COPILOT,
    GREEN,
    RED,
    add_issues,
    configure,
    once,
    polls,
    pull_of,
    resumes,
    shown,
    with_ci,
)


def test_each_problem_goes_back_to_its_agents_session_within_parallel_and_is_verified_again(project, hub):
    add_issues(hub, 1, 2, 3), with_ci(hub)
    configure(
        project, "parallel = 1\nverify = { tests = 'off', commands = ['echo $PANEWARD_ISSUE >> $TRACE/verified'] }"
    )
    alone = 'mkdir "$TRACE/slot" || touch "$TRACE/crowded"; gate fix; {}; rmdir "$TRACE/slot"; ok'
    project.script("1.resume", alone.format("git merge origin/main; work work-1.txt both; commit"))
    project.script("all.resume", alone.format("work fix-$id.txt"))
    project.run("run", "1-3", "--headless")
    one, two, three = (pull_of(hub, number) for number in (1, 2, 3))
    hub.commit("main", "work-1.txt", "theirs\n")
    hub.set_checks(two.number, RED)
    hub.review(three.number, "CHANGES_REQUESTED", body="Not yet.", threads=[("work-3.txt", 1, "Name it better.")])
    hub.reply(three.number, 0, "STRANGER in a thread", "mallory", can_push=False)
    hub.review(three.number, "CHANGES_REQUESTED", "mallory", "STRANGER", [("a", 1, "STRANGER")], can_push=False)
    hub.review(three.number, "COMMENTED", "other[bot]", "STRANGER, a bot")

    engine = project.start("run")
    wait_for(lambda: sorted(i["phase"] or "" for i in project.issues().values()) == ["fixing", "queued", "queued"])
    project.open_gate("fix")
    project.finish(engine)

    assert sorted(resumes(project)) == ["1", "2", "3"] and not (project.trace / "crowded").exists()
    assert sorted((project.trace / "verified").read_text().split()) == ["1", "1", "2", "2", "3", "3"]
    assert "git merge origin/main" in project.prompt(1) and "expected 3 apples" in project.prompt(2)
    assert "Not yet." in project.prompt(3) and "work-3.txt:1" in project.prompt(3)
    assert "Name it better." in project.prompt(3) and "STRANGER" not in project.prompt(3)
    assert shown(hub, one.head, "work-1.txt") == "both" and shown(hub, two.head, "fix-2.txt")
    states = {name: (issue["attempt"], issue["pr"]["state"]) for name, issue in project.issues().items()}
    assert states == {"1": (1, "ready_to_merge"), "2": (1, "ready_to_merge"), "3": (1, "pending_review")}
    assert three.requested == ["alice"] and "addComment" not in hub.mutations


def test_copilot_and_people_get_one_comment_for_each_head_and_problem(project, hub):
    with_ci(hub)
    red = hub.add_pull("copilot/red", author=COPILOT)
    hub.set_checks(red.number, RED)
    hub.commit("bobs", "README.md", "bob's\n"), hub.commit("main", "README.md", "ours\n")
    conflicting = hub.add_pull("bobs", author="bob")
    reviewed = hub.add_pull("copilot/reviewed", author=COPILOT)
    hub.review(reviewed.number, "CHANGES_REQUESTED", threads=[("a.py", 3, f"Ask @bob; not {hub.token}")])
    hub.reply(reviewed.number, 0, "STRANGER", "mallory", can_push=False)

    once(project, "101-110")
    again = once(project, "101-110")
    assert [(pull["state"], pull["owner"]) for pull in again.values()] == [
        ("changes_requested", owner) for owner in ("agent", "person", "agent")
    ]
    (first,), (second,), (third,) = ([c.body for c in pull.comments] for pull in (red, conflicting, reviewed))
    assert first.startswith("@copilot CI failed") and "expected 3 apples" in first
    assert second.startswith("@bob This branch conflicts with `main`")
    assert "```\nAsk @bob; not ***\n```" in third and "STRANGER" not in third

    hub.set_checks(hub.commit("copilot/red", "again.txt", "again\n"), RED)
    hub.forbidden_fields.add("contexts")
    once(project, "101-103")
    assert [len(pull.comments) for pull in hub.pulls.values()] == [2, 1, 1]
    assert "The details are at https://" in red.comments[1].body


def test_only_an_agents_finished_draft_is_marked_ready_and_reviewers_are_asked_once(project, hub):
    add_issues(hub, 1), with_ci(hub)
    configure(project, 'prs.reviewers = ["alice", "acme/core"]')
    project.script("1", "work; commit; git push -q origin HEAD; gate; ok")
    finished, working, persons, held = (
        hub.add_pull(f"draft-{index}", author=author, draft=True)
        for index, author in enumerate([COPILOT, COPILOT, "bob", COPILOT])
    )
    hub.convert_to_draft(held.number, by="alice")
    for pull in (finished, persons, held):
        hub.request_review(pull.number, "carol")
    engine = project.start("run", "1")
    wait_for(lambda: hub.sync() or hub.tip("paneward/main/1"), project.output)
    own = hub.add_pull("paneward/main/1", draft=True)
    project.wait(1, pr="changes_requested")

    handed = once(project, "101-104")
    assert [handed[pull.number]["state"] for pull in (working, persons)] == ["changes_requested", "pending_review"]
    wait_for(lambda: "alice" in finished.requested, project.output)
    polls(hub)
    assert own.draft
    project.open_gate(1)
    project.finish(engine)
    assert [pull.draft for pull in (own, finished, working, persons, held)] == [False, False, True, True, True]
    assert own.requested == ["alice", "acme/core"]

    hub.review(own.number, "COMMENTED"), own.requested.clear()
    assert "no verdict came" in once(project, own.number)[own.number]["alert"]["reason"]
    assert sorted(hub.mutations) == ["markPullRequestReadyForReview"] * 2 + ["requestReviews"] * 4


def test_the_review_agent_approves_asks_for_changes_or_breaks(project, hub):
    add_issues(hub, 1, 2, 3), with_ci(hub, GREEN)
    configure(project, 'merge = "auto"\nalerts.auto_retries = 0\nprs.review_agent = "command"')
    project.script(
        "all",
        """
        case $id in review-*) ;; *) work; ok; exit;; esac
        git symbolic-ref -q HEAD && exit 9
        if [ -e work-3.txt ] && [ ! -e "$TRACE/gate-fixed" ]; then exit 3
        elif [ -e work-2.txt ] && [ ! -e fix.txt ] && [ ! -e work-3.txt ]; then fail "Add the missing test."
        else ok; fi
        """,
    )
    project.script("2.resume", "work fix.txt; ok")
    project.run("run", "1-3", "--headless")
    one, two, three = (pull_of(hub, number) for number in (1, 2, 3))
    assert [pull.state for pull in (one, two, three)] == ["MERGED", "MERGED", "OPEN"]
    assert resumes(project) == ["2"] and "Add the missing test." in project.prompt(2)
    assert [len(project.launches(f"review-{pull.number}")) for pull in (one, two, three)] == [1, 2, 1]
    assert set(project.issues()) == {"1", "2", "3"} and not three.comments
    broken = project.issues()["3"]["pr"]
    assert (broken["state"], broken["owner"]) == ("pending_review", "person")
    assert broken["next"].endswith(f"paneward retry review-{three.number}")

    project.open_gate("fixed")
    project.run("retry", f"review-{three.number}")
    project.run("run", "--headless")
    assert three.state == "MERGED"


def test_a_broken_review_shows_on_its_pull_request_before_a_headless_run_ends(project, hub):
    add_issues(hub, 1), with_ci(hub, GREEN)
    project.configure('poll = "1h"\nalerts.auto_retries = 0\nprs.review_agent = "command"')
    project.script("all", "case $id in review-*) exit 3;; esac; work; ok")
    project.run("run", "1", "--headless")
    assert "the review agent broke" in project.issues()["1"]["pr"]["next"]
