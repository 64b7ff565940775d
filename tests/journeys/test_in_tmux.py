"""The real pane on the real engine, by keys in a real terminal."""

import shlex

import pytest

from paneward.core.adapters.storage.lock import AreaLock
from paneward.core.adapters.storage.workspace import Area
from paneward.core.config import Config
from tests.project import PANEWARD, is_alive, wait_for


class Terminal:
    """A second tmux server stands in for the user's terminal, which is not inside tmux."""

    def __init__(self, project):
        self.project = project
        self.socket = project.sockets / "terminal"
        self.tmux(
            "new-session",
            "-d",
            "-x",
            "100",
            "-y",
            "30",
            "-c",
            project.root,
            "env -u TMUX -u TMUX_PANE PS1='shell> ' sh",
        )

    def tmux(self, *words):
        return self.project.tmux("-S", self.socket, *words)

    def type(self, *words):
        self.tmux("send-keys", "-l", shlex.join([*PANEWARD, *words]))
        self.tmux("send-keys", "Enter")

    def screen(self):
        return self.tmux("capture-pane", "-p")

    def shows(self, text):
        wait_for(lambda: text in self.screen(), self.screen)

    def press_until(self, key, condition):
        """A dialog ignores keys for its first moments."""

        def press():
            self.tmux("send-keys", key)
            try:
                return wait_for(condition, timeout=3)
            except AssertionError:
                return False

        wait_for(press, self.screen)


@pytest.fixture
def terminal(project):
    return Terminal(project)


def test_a_stall_is_inspected_then_retried_and_quitting_gives_the_shell_back(project, terminal):
    project.configure('[stall]\nafter = "3s"')
    project.task("1", text="# Cache [/] images")
    project.script("1.1", "echo waiting for the lock; hang")
    terminal.type("run", "--tasks", "tasks")
    terminal.shows("Cache [/] images"), terminal.shows("Inspect"), terminal.shows("no activity for 3 seconds")
    assert "bg=red" in project.tmux("show-options", "-w", "window-status-style")
    agent = project.issues()["1"]["pane"]
    terminal.press_until("i", lambda: project.tmux("list-clients", "-F", "#{pane_id}") == agent)
    terminal.shows("back to paneward: Ctrl-b, then l")
    terminal.tmux("send-keys", "C-b", "l")
    terminal.shows("no activity for 3 seconds"), project.wait(1, alert="stall")
    terminal.press_until("r", lambda: project.issues()["1"]["attempt"] == 2)
    project.wait(1, status="completed")
    assert not is_alive(project.launches()[0][3])
    terminal.shows("1 of 1 left")
    terminal.press_until("R", lambda: "Where the hours went" in terminal.screen())
    terminal.press_until("q", lambda: "shell> " in terminal.screen())
    assert project.status()["running"] is False


def is_in_background(project):
    holder = AreaLock(Area(project.root, "main", Config())).holder()
    return holder is not None and holder.background


def test_killing_the_panes_window_leaves_the_agent_and_paneward_finds_it_again(project, terminal):
    project.task("1", "echo still here; gate; work; ok")
    terminal.type("run", "--tasks", "tasks")
    terminal.shows("still here")
    terminal.tmux("send-keys", "C-b", "d")
    terminal.shows("(running)")
    terminal.type()
    wait_for(lambda: project.tmux("list-clients"), terminal.screen)
    project.tmux("kill-window", "-t", ":paneward")
    wait_for(lambda: is_in_background(project))
    assert is_alive(project.launches()[0][3])
    engine = project.start("run")
    wait_for(lambda: not is_in_background(project))
    project.open_gate(1)
    project.finish(engine)
    assert len(project.launches()) == 1


def test_the_batch_goes_on_after_quitting_and_paneward_brings_the_pane_back(project, terminal):
    project.task("1", "echo first; gate; work; ok"), project.task("2", "echo the second; hang", after=[1])
    terminal.type("run", "--tasks", "tasks")
    terminal.shows("first")
    project.write("paneward.toml", "parallel = many"), terminal.shows("! paneward.toml")
    terminal.press_until("q", lambda: "goes on in the background" in terminal.screen())
    project.open_gate(1), project.wait_running(2), project.configure()
    terminal.type()
    terminal.shows("the second")
    assert not is_in_background(project)
    terminal.tmux("send-keys", "n"), terminal.shows("Any other text")
    terminal.tmux("send-keys", "Fix the footer", "Enter")
    project.wait(3, title="Fix the footer", status="completed")
    assert "Fix the footer" in project.prompt(3) and len(project.launches()) == 3


def test_a_detached_run_is_left_alone_by_a_wrong_command_and_ended_by_stop(project):
    project.task("1", "hang"), project.write("other/2.md", "# Two")
    assert "in the background" in project.run("run", "--tasks", "tasks", "--detach").stdout
    project.wait_running(1)
    assert "unfinished batch" in project.run("run", "--tasks", "other", "--headless", code=2).text
    assert is_in_background(project)
    project.run("stop")
    wait_for(lambda: not project.status()["running"])
    assert not is_alive(project.launches()[0][3]) and project.statuses() == {"1": "pending"}


def test_with_no_batch_it_offers_the_open_issues(project, hub):
    hub.add_issue(1, "Wanted"), hub.add_issue(2, "Not tonight")
    terminal = Terminal(project)
    terminal.type()
    terminal.shows("Not tonight")
    terminal.tmux("send-keys", "Space", "Enter")
    terminal.shows("Wave 1")
    terminal.press_until("Enter", project.issues)
    project.wait(1, status="completed")
    assert list(project.issues()) == ["1"]
