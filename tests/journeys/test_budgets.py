"""Limits on money and time, with agents that tell their own cost."""

from tests.project import is_alive, wait_for

SPEND = """spend() { echo "{\\"costUsd\\": $1, \\"outputTokens\\": 10}" > "$PANEWARD_USAGE_FILE"; }; """


def test_an_issue_over_its_limit_is_parked_and_goes_on_when_that_is_raised(project):
    project.configure("[budget]\nissue = 2")
    project.task("1", SPEND + "work; spend 2.5; hang"), project.task("2", "gate; work; ok")
    project.script("1.resume", SPEND + "spend 1; ok")
    engine = project.start()
    project.wait(1, alert="budget", phase="parked")
    assert "raise that" in project.run("retry", 1, code=1).text
    project.configure("[budget]\nissue = 5")
    project.wait(1, status="completed"), project.open_gate(2), project.finish(engine)
    assert not is_alive(project.launches("1")[0][3]) and project.git("show", "paneward/main/1:work-1.txt")
    status = project.status()
    assert [issue["usage"]["costUsd"] for issue in status["issues"]] == [3.5, None]
    assert status["usage"] == status["issues"][0]["usage"] | {"costIsPartial": True}
    assert status["usage"]["outputTokens"] == 20
    report = " ".join(project.run("report").stdout.split())
    assert "at least $3.50, an estimate at API prices; $1.00 of it for retries" in report
    assert "without 1 task whose cost is unknown" in report


def test_a_batch_over_its_limit_starts_nothing_more_and_says_so(project):
    project.configure("parallel = 1\n[budget]\nbatch = 2")
    project.task("1"), project.task("2"), project.task("3"), project.script("all", SPEND + "work; spend 1; ok")
    assert "nothing more starts: the batch has used up budget.batch" in project.run_tasks(code=1).stdout
    assert project.statuses() == {"1": "completed", "2": "completed", "3": "pending"}
    project.configure("[budget]\nbatch = 20")
    project.run("--headless")


def test_nothing_starts_after_until(project):
    project.configure("parallel = 1"), project.task("1", "gate; work; ok"), project.task("2")
    assert "--until" in project.run_tasks("--until", "soon", code=2).text
    engine = project.start("run", "--tasks", "tasks", "--until", "4s")
    wait_for(lambda: "nothing more starts" in project.output(), project.output)
    project.open_gate(1), project.finish(engine, code=1)
    assert project.statuses()["2"] == "pending"
    project.run("resume"), project.run("--headless")


def test_the_days_budget_holds_over_a_new_batch_and_a_restart(project):
    project.configure("[budget]\nday = 5")
    project.task("1", SPEND + "work; spend 3; ok"), project.run_tasks()
    project.task("2", SPEND + "work; spend 2; hang"), project.script("2.resume", SPEND + "spend 1; ok")
    engine = project.start()
    project.wait(2, phase="queued", waitsFor="room in budget.day")
    wait_for(lambda: not is_alive(project.launches("2")[0][3]), project.output)
    engine.kill(), engine.wait()
    engine = project.start("--headless")
    assert "last 24 hours: $5.00 of $5.00" in project.run("status").stdout
    assert "budget.day, $5.00, is used up" in " ".join(project.run("report").stdout.split())
    project.configure("[budget]\nday = 7"), project.finish(engine)
    assert project.status()["day"] == {"costUsd": 6, "costIsPartial": False, "limitUsd": 7, "heldUntil": None}
