"""A phone, through the real ntfy server. Every pairing names that server, so the hosted one is never called."""

import json
import re
import signal
import subprocess
import time

import pytest

from tests.project import PANEWARD, wait_for
from tests.real.ntfy import Ntfy, Phone

CRASH = "echo what the agent said of $id; exit 3"


@pytest.fixture
def server(project):
    (project.top / "ntfy").mkdir()
    return project.talks_to(Ntfy(project.top / "ntfy"))


def pairing_file(project):
    return project.top / "home/.config/paneward/phone.json"


def pair(project, server):
    said = project.run("phone", server.url).stdout
    assert "█" in said
    return Phone(server, re.search(r"/(paneward-\w{24})\n", said)[1])


def test_a_night_is_answered_from_the_phone(project, server):
    phone = pair(project, server)
    assert "paired" in phone.wait("paneward")["message"] and pairing_file(project).stat().st_mode & 0o077 == 0
    project.configure("[alerts]\nauto_retries = 0")
    project.task("1", CRASH, text="# Add the basket\n\nThe body of the task.")
    project.script("1.3", "env > $TRACE/env; work; ok")
    project.task("2", CRASH), project.task("3", CRASH), project.task("4", "gate; work; ok")
    engine = project.start("run", "--tasks", "tasks", "--parallel", "4")
    first = phone.wait("#1 crash")
    assert first["message"] == "Add the basket" and [each["label"] for each in first["actions"]] == ["Retry", "Skip"]
    assert len(wait_for(phone.death_notices)) == 1

    for text in ("", "Skip", "retry 1", "é" * 32, '{"do": "Skip", "subject": "1"}', first["sequence_id"]):
        phone.write(text)
    phone.tap(first, "Retry"), phone.tap(first, "Retry"), phone.tap(first, "Skip")
    wait_for(lambda: len(phone.shown("#1 crash")) == 2, phone.messages)
    closed, second = phone.shown("#1 crash")
    assert closed["message"] == "Closed." and "actions" not in closed
    project.run("skip", "2")
    assert "actions" not in phone.wait("#2 crash", "Closed. The task has failed.")

    third = phone.wait("#3 crash")
    engine.kill(), engine.wait()
    (notice,) = phone.death_notices()
    assert 3500 < notice["time"] - time.time() <= 3600
    phone.tap(first, "Retry"), phone.tap(third, "Skip")  # An old button, and a tap that waits for an engine.
    engine = project.start("run")
    project.wait(3, status="failed")  # So the whole cache has been read again.
    assert len(project.launches("1")) == 2 and project.issues()["1"]["alert"]

    phone.tap(second, "Retry")
    project.wait(1, status="completed")
    project.open_gate("4")
    project.finish(engine, code=1)
    (results,) = phone.shown("the batch")
    assert (results["title"], results["message"]) == (
        "shop: the batch has finished",
        "2 completed (2 unchecked), 2 failed",
    )
    assert not phone.death_notices()
    sent = json.dumps(phone.messages())
    assert len(phone.messages()) <= 12 and "agent said" not in sent and "body of" not in sent
    secrets = (phone.topic, json.loads(pairing_file(project).read_text())["key"], second["actions"][0]["body"])
    for path in (*project.root.rglob("*"), *project.trace.iterdir(), project.top / "engine.log"):
        assert not (path.is_file() and any(secret.encode() in path.read_bytes() for secret in secrets)), path


def test_a_silent_server_holds_nothing_up_and_is_caught_up_with(project, server):
    phone = pair(project, server)
    project.task("1", f"gate; {CRASH}"), project.task("2", "gate; work; ok"), project.task("3", "hang")
    project.start()
    wait_for(phone.death_notices)
    server.process.send_signal(signal.SIGSTOP)
    project.open_gate("1")
    project.wait(1, alert="crash")
    project.open_gate("2")
    project.wait(2, status="completed")
    assert "phone:" not in project.output()  # The call has not yet been given up on.
    wait_for(lambda: f"phone: {server.url} does not answer" in project.output(), project.output)
    server.__exit__(), server.__enter__()
    alert = phone.wait("#1 crash")
    wait_for(lambda: "phone: works again" in project.output(), project.output)

    project.run("phone", "--off")
    wait_for(lambda: not phone.death_notices())
    phone.tap(alert, "Skip")
    project.run("stop")
    assert project.statuses()["1"] != "failed" and phone.topic not in project.output()
    assert list(pairing_file(project).parent.iterdir()) == []


def test_a_rate_limit_is_shown_and_the_batch_ends(project):
    (project.top / "ntfy").mkdir()
    limits = "visitor-request-limit-burst: 3\nvisitor-request-limit-replenish: 1h"
    pair(project, project.talks_to(Ntfy(project.top / "ntfy", limits)))
    project.task("1")
    assert "is limiting requests" in project.run_tasks().stdout


def test_a_closed_server_takes_a_token_which_no_button_holds(project, server):
    def pair_with(token):
        argv = [*PANEWARD, "phone", f"{server.url}/night", "--token"]
        return subprocess.run(argv, env=project.env, input=token, capture_output=True, text=True)

    token = server.add_user("pat")
    server.admin("access", "pat", "night*", "rw")
    assert "everyone may write TOPIC-replies" in pair_with(token).stderr
    server.admin("access", "everyone", "night-replies", "write")
    assert "does not know the token" in pair_with("tk_" + "0" * 29).stderr
    assert not pairing_file(project).exists()
    assert pair_with(token).returncode == 0

    phone = Phone(server, "night", token)
    project.task("1", CRASH), project.task("2", "hang")
    engine = project.start()
    phone.tap(phone.wait("#1 crash"), "Skip")
    project.wait(1, status="failed")
    engine.terminate(), engine.wait()
    assert phone.death_notices()  # A machine that shuts down ends it in this way.
    project.run("stop")
    assert not phone.death_notices() and token not in json.dumps(phone.messages())


def test_a_used_up_day_is_told_once_also_over_a_restart(project, server):
    phone = pair(project, server)
    project.configure("[budget]\nday = 2")
    (
        project.task("1", """echo '{"costUsd": 5}' > "$PANEWARD_USAGE_FILE"; hang"""),
        project.script("1.resume", "work; ok"),
    )
    engine = project.start("run", "--tasks", "tasks")
    assert "Work resumes on" in phone.wait("work is held up", "budget.day is used up")["message"]
    wait_for(
        lambda: any('"day 2' in path.read_text() for path in project.root.glob(".workspace/**/notifications.json"))
    )
    engine.kill(), engine.wait()
    engine = project.start("run")
    wait_for(lambda: project.status()["running"])
    project.configure("[budget]\nday = 9"), project.finish(engine)
    assert sum("held up" in each.get("title", "") for each in phone.messages()) == 1
