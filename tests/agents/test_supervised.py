"""The real command, with a `claude` that shows real screens."""

import time

import pytest

from paneward.core.adapters.storage.store import FileStore
from paneward.core.adapters.storage.workspace import Area
from paneward.core.config import Config
from tests.agents.samples import SCREENS, last_word
from tests.project import wait_for

# Its arguments are --settings FILE, then --session-id or --resume, the id and the prompt.
CLAUDE = """\
#!/bin/sh
echo "$PANEWARD_ISSUE $PANEWARD_ATTEMPT $3 $4" >> "$TRACE/launches"
if [ "$3" = --session-id ] && [ -e "$TRACE/screen-$PANEWARD_ISSUE" ]; then
    cat "$TRACE/screen-$PANEWARD_ISSUE"
    exec sleep 300
fi
echo ok > "$PANEWARD_SIGNAL_FILE"
"""


@pytest.fixture
def shows(project):
    def shows(screens, settings):
        # Screens are read three times in each stall.after.
        project.configure(f'stall.after = "3s"\n{settings}', agent='name = "claude"')
        project.program("claude", CLAUDE)
        for task, screen in screens.items():
            project.task(task)
            (project.trace / f"screen-{task}").write_text(screen)

    return shows


def test_a_limit_holds_everything_across_a_restart_and_then_resumes_the_session(project, shows):
    shows({"1": last_word("claude", "∷ You've hit your session limit · resets in 2 hours")}, "alerts.auto_retries = 0")
    store = FileStore(Area(project.root, "main", Config()))
    engine = project.start()
    project.wait("1", phase="limited")
    assert store.load().limits["claude"].until == pytest.approx(time.time() + 7200, abs=120)
    # Clocks are saved lazily, but any command saves them.
    wait_for(lambda: project.run("resume") and store.load().issues["1"].run.quiet.stopped_at, "the stall clock's stop")
    project.task("2")
    project.run("add", "2")
    assert project.statuses()["2"] == "pending"
    engine.kill()
    engine.wait()

    batch = store.load()
    store.write(batch.but(limits={"claude": batch.limits["claude"].but(until=time.time() + 2)}))
    before, is_over, after = project.run("run", "--headless").text.partition("the limit on claude is over")

    assert is_over
    assert "session resumed" in after
    assert "#2  dispatched" in after
    assert "ALERT" not in before + after
    (_, _, _, session), resumed = project.launches("1")
    assert resumed == ("1", "1", "--resume", session)
    assert store.load().issues["1"].tries.auto_retries == 0


def test_a_retry_of_a_pending_task_ends_a_limit_early(project, shows):
    shows({"1": last_word("claude", "∷ You've hit your session limit · resets in 2 hours")}, "parallel = 1")
    project.task("2")
    engine = project.start()
    project.wait("1", phase="limited")
    assert "paneward retry 2" in project.run("report").stdout
    assert "taken to be over" in project.run("retry", "2").stdout
    project.finish(engine)


def test_a_question_alerts_is_parked_unanswered_and_goes_on_with_a_reply(project, shows):
    shows({"1": SCREENS["claude-question"]}, 'parallel = 1\nalerts.answer_within = "1s"')
    project.task("2")

    project.run_tasks(code=1)

    first, second = project.issues().values()
    assert (first["phase"], first["alert"]["kind"], second["status"]) == ("parked", "question", "completed")
    assert first["alert"]["reason"] == "Ask · DB · Which database?"
    assert project.panes() == []

    project.run("reply", "1", "Use SQLite.")
    project.run("run", "--headless")
    (_, _, _, session), resumed = project.launches("1")
    assert resumed == ("1", "1", "--resume", session)


def test_three_trust_dialogs_pause_dispatch(project, shows):
    screens = {task: SCREENS["claude-trust-worktree"].replace("wt1", f"wt{task}") for task in "1234"}
    shows(screens, 'alerts.answer_within = "3s"')

    done = project.run_tasks(code=1)

    assert "all stopped for one cause: Trust this repository?" in done.text
    assert project.statuses()["4"] == "pending"
    assert project.launches("4") == []
