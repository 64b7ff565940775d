"""One set of journeys for all runners. Two run on each every time, and the rest where they are most at risk."""

import json
import os
import pwd

from paneward.core.adapters.agents.usage_file import UsageFile
from tests.project import wait_for
from tests.real.runners import KINDS, USUAL, on, sleepers


@on(*USUAL, long=KINDS)
def test_work_is_set_up_checked_resumed_and_merged(shop):
    # Outside the repo and behind a link, as is a cache folder that was moved to a larger disk.
    (shop.top / "large disk").mkdir()
    (shop.home / ".cache").symlink_to(shop.top / "large disk")
    shop.settle("""
        merge = "auto"
        worktree_dir = "~/.cache/paneward/worktrees/{id}"
        hooks.setup = "echo $PANEWARD_PORT > port"
        verify.commands = ['test -s port -a -e b -a "$BUNDLE_GEMFILE" -ef README.md']
    """)
    shop.env["BUNDLE_GEMFILE"] = str(shop.root / "README.md")  # It is turned to the worktree.
    shop.task(
        "1",
        """
        work a "$(id -un)"; commit "the agent's own"
        echo "Made a." > "$PANEWARD_SUMMARY_FILE"
        echo '{"inputTokens": 100}' > "$PANEWARD_USAGE_FILE"
        echo ok > "$PANEWARD_ROOT/.workspace/orchestrate/main/issue-1.exit"; hang
        """,
    )
    shop.script(
        "1.resume",
        """
        work b; echo "Made b." >> "$PANEWARD_SUMMARY_FILE"
        echo '{"inputTokens": 23}' > "$PANEWARD_USAGE_FILE"; ok
        """,
    )

    shop.run_tasks()

    assert [row[2] for row in shop.launches()] == ["start", "resume"]
    assert set(shop.git("ls-files").split()) == {".gitignore", "README.md", "a", "b"}
    assert "the agent's own" in shop.git("log", "--format=%s")
    assert (shop.root / "a").read_text().strip() == pwd.getpwuid(os.getuid()).pw_name
    assert {path.lstat().st_uid for path in shop.top.rglob("*")} == {os.getuid()}
    home = shop.root / ".workspace/paneward/main"
    assert (home / "issues/1/summary.md").read_text() == "Made a.\nMade b."
    usage = UsageFile(shop.root / ".workspace/orchestrate/main/issue-1.usage.json", home / "issues/1/usage.json")
    assert usage.total().input_tokens == 123
    shop.git("fsck", "--strict")
    assert (shop.panes(), sleepers(shop), shop.containers()) == ([], [], [])


@on("sandbox", "docker", "slurm", long=KINDS)
def test_an_exit_status_and_the_screen_are_kept(shop):
    shop.settle("alerts.auto_retries = 0")
    shop.task("1", "test -t 0 && test -t 1 && echo has-a-terminal; exit 7")
    shop.task("2", "hang")  # With nothing else to do, a headless run would not wait for an answer.
    shop.start()

    assert "7" in shop.wait("1", alert="crash")["alert"]["reason"]
    assert "has-a-terminal" in shop.tmux("capture-pane", "-pS-", "-t", shop.issues()["1"]["pane"])


@on(*USUAL, long=KINDS)
def test_an_agent_outlives_a_killed_engine_and_a_skip_ends_all_its_children(shop):
    shop.settle()
    shop.task("1", 'echo "what now?"; read -r answer; work typed "$answer"; commit; ok; touch "$TRACE/signalled"')
    shop.task("2", 'work; commit "kept"; env -i TRACE="$TRACE" setsid sleep 300 & hang')
    engine = shop.start()
    pane = shop.wait_running("1")["pane"]
    wait_for(lambda: len(sleepers(shop)) == 2, shop.output)
    engine.kill()
    engine.wait()

    shop.tmux("send-keys", "-t", pane, "by a person", "Enter")
    wait_for((shop.trace / "signalled").exists)
    engine = shop.start()
    shop.wait("1", status="completed")
    shop.run("skip", "2")
    wait_for(lambda: engine.poll() is not None, shop.output)

    issues = shop.issues()
    assert len(shop.launches()) == 2
    assert shop.git("show", f"{issues['1']['branch']}:typed") == "by a person"
    assert shop.git("log", "-1", "--format=%s", issues["2"]["branch"]) == "kept"
    assert (shop.panes(), sleepers(shop), shop.containers()) == ([], [], [])


@on("sandbox", long=KINDS)
def test_a_conflict_that_paneward_began_is_resolved_by_the_agent(shop):
    shop.settle('merge = "auto"\nverify.commands = ["true"]')
    shop.task("1", "gate; work shared one; commit; ok")
    shop.task("2", "work shared two; commit; touch $TRACE/gate-1; gate; ok")
    # At its first resume it only signals, so that the merge is begun outside.
    shop.script("2.resume", "git rev-parse -q --verify MERGE_HEAD && work shared both && commit resolved; ok")
    engine = shop.start()
    wait_for((shop.root / "shared").exists, shop.output)
    shop.open_gate("2")

    shop.finish(engine)

    assert (shop.root / "shared").read_text() == "both\n"
    assert "resolved" in shop.git("log", "--merges", "--format=%s")


@on("docker", long=KINDS)
def test_a_check_that_times_out_is_ended(shop):
    shop.settle('verify.commands = ["sleep 300"]\nverify.timeout = "4s"\nverify.reminders = 0\nalerts.auto_retries = 0')
    shop.task("1")
    shop.start()
    wait_for(lambda: sleepers(shop), shop.output)

    wait_for(lambda: "`sleep 300` timed out" in shop.output(), shop.output)
    assert (sleepers(shop), shop.containers()) == ([], [])


@on("podman", "slurm", long=KINDS)
def test_doctor_rehearses(shop):
    shop.settle('hooks.setup = "touch ready"\nverify.commands = ["test -e ready"]')
    findings = json.loads(shop.run("doctor", "--json").stdout)["findings"]

    passed = {each["topic"]: each["text"] for each in findings if each["level"] == "ok"}
    assert {"runner", "setup", "checks", "commit"} <= passed.keys()
    assert ("nothing is confined" in passed["runner"]) == (shop.kind in ("local", "slurm"))
    assert len(shop.git("worktree", "list").splitlines()) == 1
