"""Bad input names its cause and the next step, exits 2, and starts nothing."""

import shutil

import pytest

from tests.project import Project

STATE = ".workspace/orchestrate/main/batch.state.json"


def without(program):
    def arrange(project):
        for name in {"git", "tmux", "sh"} - {program}:
            (project.bin / name).symlink_to(shutil.which(name))
        project.env["PATH"] = str(project.bin)

    return arrange


def no_commit(project):
    shutil.rmtree(project.root / ".git")
    project.git("init", "-q")


CASES = {
    "misspelt key": (lambda p: p.configure("paralel = 2"), "paralel is not a setting; did you mean parallel?"),
    "wrong type": (lambda p: p.configure('[stall]\nafter = "ten"'), 'stall.after is "ten"; write a duration'),
    "no folder": (lambda p: shutil.rmtree(p.root / "tasks"), "is not a folder"),
    "one id twice": (lambda p: p.task("01-again"), "are both task"),
    "cycle": (lambda p: (p.task("2", after=[3]), p.task("3", after=[4]), p.task("4", after=[2])), "#2 → #3 → #4 → #2"),
    "unknown dependency": (lambda p: p.task("2", after=["nope"]), "depends on nope, but"),
    "huge task": (lambda p: p.task("2", text="x" * 1_100_000), "larger than 1 MB"),
    "no tmux": (without("tmux"), "tmux is not on PATH; install"),
    "no git": (without("git"), "git is not on PATH"),
    "no agent": (lambda p: p.configure(agent='command = ["missing-agent"]'), "missing-agent is not on PATH"),
    "unknown agent": (lambda p: p.configure(agent='name = "clod"'), 'no agent "clod"; choose claude'),
    "no commit": (no_commit, "has no commit yet"),
    "no such base": (lambda p: p.configure('base = "trunk"'), "no such branch"),
}


@pytest.mark.parametrize("name", CASES)
def test_refused(project, name):
    arrange, message = CASES[name]
    project.task("1")
    arrange(project)
    assert message in project.run_tasks(code=2).stderr
    assert not (project.root / ".workspace").exists()


@pytest.mark.parametrize(
    ("text", "message"),
    [('{"issues": [1', "is damaged"), ("", "is damaged"), ("[]", "is damaged"), ('{"schemaVersion": 99}', "newer")],
)
def test_a_state_file_that_cannot_be_read_is_left_as_it_is(project, text, message):
    project.task("1")
    state = project.write(STATE, text)
    assert message in project.run_tasks(code=2).stderr
    assert message in project.run("status", code=2).stderr
    assert state.read_text() == text and project.launches() == []


def test_github_input(project, hub):
    hub.add_issue(1, "One")
    pull = hub.add_pull("topic")
    for words, message in {
        "99": "has no issue #99",
        str(pull.number): "is a pull request",
        "twelve": "is no issue",
        "1-99999": "more than the 5,000",
        "--label=nope": "no open issue",
    }.items():
        assert message in project.run("run", words, "--headless", code=2).stderr
    assert "no GitHub token" in project.run("run", "1", "--headless", code=2, env={"GH_TOKEN": ""}).stderr
    rejected = project.run("run", "1", "--headless", code=2, env={"GH_TOKEN": "wrong-token-123"}).stderr
    assert "401" in rejected and "wrong-token-123" not in rejected
    assert not (project.root / ".workspace").exists()


def test_the_pane_needs_a_terminal_and_signal_needs_an_agent(project):
    project.task("1")
    assert "add --headless" in project.run("run", "--tasks", "tasks", code=2).stderr
    assert "PANEWARD_SIGNAL_FILE is not set" in project.run("signal", "ok", code=2).stderr
    assert "not in a git repository" in project.run("status", cwd=project.trace, code=2).stderr


def test_outside_text_stays_text_even_in_odd_paths(tmp_path, fork_server):
    project = Project(tmp_path, name='it\'s a "shop" #(touch x) $(touch x) 店;', fork_server=fork_server)
    titles = ["[/]", "#(touch x)", "$(touch x) `touch x`", "漢字", "-rf;", "\x1b]0;evil\x07\x1b[31mred"]
    try:
        for number, title in enumerate(titles, 1):
            project.write(f"tasks/{number}.md", f"# {title}\n")
        project.write("tasks/odd name #(touch x) é;.md", "no heading\n")
        project.configure('merge = "auto"\n[verify]\ncommands = ["ls work-*"]')
        output = project.run_tasks().text + project.run("status").text + project.run("report", "--markdown").text
        assert [issue["title"] for issue in project.issues().values()] == [
            *titles[:-1],
            "red",
            "odd name #(touch x) é;",
        ]
        assert "\x1b" not in output and "$(touch x)" in output
        assert len(list(project.root.glob("work-*"))) == 7
        assert not list(tmp_path.rglob("x"))
    finally:
        project.close()
