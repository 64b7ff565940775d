"""Which pull requests `paneward prs` and a batch look after."""

import json

from tests.project import PANEWARD, wait_for
from tests.pulls.repository import (
    COPILOT,
    RED,
    RUNNING,
    add_issues,
    configure,
    once,
    polls,
    pull_of,
    resumes,
    with_ci,
)


def files(folder):
    return {path: path.read_bytes() if path.is_file() else None for path in folder.rglob("*")}


def test_a_dry_run_writes_nothing_and_the_default_acts_only_on_agents_pull_requests(project, hub):
    with_ci(hub, RED)
    copilots, mine, bobs = (hub.add_pull(who[:3], author=who) for who in (COPILOT, "octocat", "bob"))
    before = files(project.root)
    assert "asking @copilot to fix the failing checks" in project.run("prs", "--dry-run").stdout
    assert "has no pull request #999" in project.run("prs", "101", "999", "--once", code=2).stderr
    assert files(project.root) == before and hub.mutations == []

    assert list(once(project, "--author", "bob")) == [103]
    shown = once(project)
    assert list(shown) == [101, 102] and "only watches" in shown[102]["next"]
    assert [len(pull.comments) for pull in (copilots, mine, bobs)] == [1, 0, 1]

    hub.commit(copilots.branch, "again.txt", "again\n")
    before = files(project.root)
    assert "comment" in json.loads(project.run("prs", "--dry-run", "--json").stdout)["prs"][0]["next"]
    assert files(project.root) == before and len(hub.mutations) == 2


def test_a_filter_lets_go_of_what_no_longer_matches_and_sees_the_end_of_what_did(project, hub):
    configure(project, "merge = 'auto'\nhooks.merged = 'echo $PANEWARD_PR >> $TRACE/merged'"), with_ci(hub, RUNNING)
    dropped, merged, _ = (hub.add_pull(f"bobs-{index}", author="bob", labels=["go"]) for index in range(3))
    project.start("prs", "--label", "go")
    polls(hub)
    dropped.labels = []
    polls(hub, 2)
    hub.set_checks(dropped.number, RED), hub.merge(merged.number)
    wait_for((project.trace / "merged").exists, project.output), polls(hub)
    assert (project.trace / "merged").read_text() == "102\n" and hub.mutations == []


def test_a_pull_request_belongs_to_one_engine(project, hub):
    with_ci(hub)
    hub.add_pull("copilot/one", author=COPILOT)
    once(project, "--area", "other")
    project.start("prs", "--area", "main")
    polls(hub)
    done = project.run("prs", "--once", "--area", "other")
    assert "#101 left to the engine of another area" in done.stderr
    assert "another area" in project.run("merge", "pr-101", "--area", "other", code=1).stderr
    assert hub.mutations == []
    assert "merged" in project.run("merge", "pr-101", "--area", "main").stdout


def test_an_open_pull_request_carries_over_with_its_session(project, hub):
    add_issues(hub, 1, 2)
    project.script("1.resume", "work fix.txt; ok")
    project.run("run", "1", "--headless", timeout=60)  # With no sign of CI, it does not wait two minutes for some.
    with_ci(hub), hub.set_checks(pull_of(hub, 1).number, RED)
    project.run("run", "2", "--headless")
    assert resumes(project) == ["1"] and list(project.issues()) == ["2"]
    assert [pull["state"] for pull in project.status()["prs"]] == ["ready_to_merge"] * 2


def test_a_fix_round_that_one_look_starts_is_finished_by_the_next(project, hub):
    add_issues(hub, 1), with_ci(hub)
    project.script("1.resume", "gate; work fix.txt; ok")
    project.run("run", "1", "--headless")
    hub.set_checks(101, RED)
    assert once(project)[101]["state"] == "changes_requested"
    project.wait_running(1, launches=2), project.open_gate(1)
    wait_for((project.root / ".workspace/orchestrate/main/issue-1.exit").exists)
    assert once(project)[101]["state"] == "ready_to_merge" and resumes(project) == ["1"]


def test_in_a_terminal_it_opens_the_pane_at_the_pull_requests(project, hub):
    with_ci(hub)
    hub.add_pull("copilot/one", "Count the apples", author=COPILOT)
    project.tmux("new-session", "-d", "-x", 140, "-y", 40, "-c", project.root, *PANEWARD, "prs")
    wait_for(
        lambda: "Count the apples" in project.tmux("capture-pane", "-p"), lambda: project.tmux("capture-pane", "-p")
    )


def test_a_hundred_pull_requests_take_four_requests(project, hub):
    with_ci(hub)
    hub.commit("topic", "topic.txt", "topic\n")
    for _ in range(100):
        hub.add_pull("topic", author=COPILOT)
    assert [pull["state"] for pull in once(project).values()] == ["ready_to_merge"] * 100
    assert len(hub.requests) <= 4
