"""Each task gets its own agent and model, and goes to another when one has a long limit."""

from tests.agents.samples import last_word

NAMED = """\
#!/bin/sh
echo "$PANEWARD_ISSUE $NAME $# $*" >> "$TRACE/chosen"
exec agent
"""
AGENTS = """
[agents.quick]
command = ["named", "--model", "{model}"]
model = "small"
env = { NAME = "quick" }
parallel = 1
[agents.slow]
command = ["named", "--model", "{model}"]
env = { NAME = "slow" }
"""


def chosen(project):
    return (project.trace / "chosen").read_text().splitlines()


def test_frontmatter_chooses_and_retry_overrides(project):
    project.program("named", NAMED), project.configure("parallel = 1" + AGENTS)
    fields = {1: "agent: Quick", 2: "agent: slow\nmodel: big one; $(x)\npriority: high", 3: "agent: nobody\nmodel: m"}
    for name, frontmatter in fields.items():
        project.task(name, text=f"---\n{frontmatter}\n---\n# Task")
    project.script("1.1", "fail too hard")
    plan = project.run("run", "--tasks", "tasks", "--dry-run").stdout
    assert "slow, big one; $(x), high priority" in plan and 'asks for the agent "nobody"' in plan
    project.run_tasks(code=1)
    assert [row[0] for row in project.launches()] == ["2", "1", "3"]
    assert chosen(project) == ["2 slow 2 --model big one; $(x)", "1 quick 2 --model small"]
    assert "choose" in project.run("retry", 1, "--agent", "nobody", code=1).text
    project.run("retry", 1, "--agent", "slow"), project.run("--headless")
    assert chosen(project)[2:] == ["1 slow 0 "]
    assert [issue["agent"] for issue in project.status()["issues"]] == ["slow", "slow", "command"]


def test_labels_choose_and_an_agent_keeps_to_its_own_parallel(project, hub):
    project.program("named", NAMED), project.configure('poll = "0.3s"' + AGENTS)
    hub.add_issue(1, "One", labels=["agent:quick"]), hub.add_issue(2, "Two", labels=["agent:quick", "model:opus"])
    hub.add_issue(3, "Three"), project.script(1, "gate; work; ok")
    engine = project.start("run", "1-3")
    project.wait(3, status="completed")
    assert project.statuses()["2"] == "pending"
    project.open_gate(1), project.finish(engine)
    assert chosen(project) == ["1 quick 2 --model small", "2 quick 2 --model opus"]


def test_an_exit_is_a_signal_only_for_a_run_that_began_so(project):
    project.configure("[alerts]\nauto_retries = 0")
    project.task("1", "gate; work")
    engine = project.start()
    project.wait_running(1), engine.kill(), engine.wait(), project.open_gate(1)
    project.configure("[alerts]\nauto_retries = 0", agent='command = ["agent"]\nexit_is_signal = true')
    project.start("run")
    project.wait(1, status="failed")


def test_a_long_limit_hands_work_to_the_fallback_in_the_same_worktree(project):
    screen = last_word("claude", "∷ You've hit your session limit · resets in 2 hours")
    project.program("claude", f"#!/bin/sh\necho half > half.txt\ncat <<'END'\n{screen}\nEND\nsleep 300")
    project.configure('parallel = 1\n[agents.spare]\ncommand = ["agent"]', agent='fallback = ["spare"]')
    project.task("1", "cat half.txt && ok"), project.task("2")
    project.run_tasks()
    assert "Another agent did that work" in project.prompt(1) and "Task 1" in project.prompt(1)
    assert [(issue["agent"], issue["attempt"]) for issue in project.status()["issues"]] == [("spare", 1)] * 2
