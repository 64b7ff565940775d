"""A bash monitor's batch, and pipelines that do their own git work."""

import json
import shutil
from pathlib import Path

import pytest

from tests.project import wait_for

BASH_STATE = (Path(__file__).parents[1] / "data" / "bash-batch.state.json").read_text()
PIPELINE = 'pwd > "$TRACE/pwd-$ISSUE"; echo "ok" > "$ORCH_BASE/$AREA/issue-${ISSUE}.exit"'
SETTINGS = 'poll = "0.3s"\nworktrees = false\n[stall]\nafter = "{}"\n[alerts]\nanswer_within = "1s"'
AGENT = 'command = ["agent"]\nprompt = "/dev-pipeline {area} #{id}"'


@pytest.fixture
def monitor(project, hub):
    """Two repos under one root, with the bash monitor's agent still in its pane. Returns that pane."""
    shutil.rmtree(project.root / ".git")
    project.init(project.root / "client"), project.init(project.root / "server")
    for number in (9, 21, 22, 23, 24, 25, 30):
        hub.add_issue(number, f"Issue {number}")
    hub.close_issue(9)
    project.script("all", PIPELINE)
    project.configure(SETTINGS.format("never"), AGENT)
    pane = project.tmux("new-session", "-d", "-P", "-F", "#{pane_id}", "sleep 300")
    project.write(".workspace/orchestrate/client/batch.state.json", BASH_STATE.replace("%3", pane))
    return pane


def test_the_batch_goes_on_unchanged_and_its_pane_is_left_alone(project, monitor):
    state = project.root / ".workspace/orchestrate/client/batch.state.json"
    original = state.read_text()
    seen = project.status()
    assert (seen["area"], seen["issues"][1]["attempt"], seen["issues"][2]["dependsOn"]) == ("client", 2, ["21", "22"])
    assert state.read_text() == original
    engine = project.start("run")
    project.wait(25, "client", status="completed"), project.wait(22, "client", title="Issue 22", pane=monitor)
    project.run("run", "30", "--headless", cwd=project.root / "server")
    project.write(".workspace/orchestrate/client/issue-22.exit", "ok\n")
    project.finish(engine)
    assert [row[0] for row in project.launches()] == ["25", "30", "23", "24"]
    assert project.prompt(23) == "/dev-pipeline client #23"
    assert [Path((project.trace / f"pwd-{n}").read_text().strip()).name for n in (23, 30)] == ["client", "server"]
    assert state.with_name("batch.state.bash.json").read_text() == original
    assert json.loads(state.read_text())["batchId"] == "batch-20260301-101500"
    assert project.panes() == [monitor] and not (project.root / ".workspace/worktrees").exists()


def test_its_pane_is_killed_only_on_a_confirmed_word(project, monitor):
    project.configure(SETTINGS.format("1s"), AGENT)
    engine = project.start("run")
    project.wait(22, "client", alert="stall"), project.wait(25, "client", status="completed")
    assert "confirm with --yes" in project.run("retry", "22", code=1).stderr
    assert monitor in project.panes() and project.issues("client")["22"]["attempt"] == 2
    project.run("retry", "22", "--yes")
    project.finish(engine)
    assert project.panes() == []


def test_a_pipeline_that_ends_with_no_pull_request_fails_and_one_with_a_merge_completes(project, hub):
    hub.add_issue(1, "One"), hub.add_issue(2, "Two")
    project.configure(SETTINGS.format("never"), AGENT)
    project.script("all", "hang")
    first = project.write(".workspace/pipeline/issue-1.state.json", '{"area": "main", "step": "review"}')
    project.write(".workspace/pipeline/issue-2.state.json", '{"step": "merge"}')
    engine = project.start("run", "1", "2")
    project.wait(1, step="review"), project.wait(2, step="merge")
    first.write_text('{"area": "another", "step": "build"}')
    assert project.wait(1, status="failed")["reason"] == "its pipeline ended, with no pull request"
    pull = hub.add_pull("feature", body="Closes #2")
    wait_for(lambda: project.issues()["2"]["pr"])
    hub.merge(pull.number)
    project.finish(engine, code=1)
    assert project.statuses()["2"] == "completed" and hub.mutations == []
