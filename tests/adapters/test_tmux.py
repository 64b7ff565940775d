"""tmux's traps, on a real server."""

import asyncio
import os
import signal
import threading

import pytest

from paneward.core.adapters.tmux.server import Tmux
from paneward.core.model.errors import UnavailableError
from tests.project import is_alive, wait_for

STAY = ["sh", "-c", "echo 漢字 here; sleep 300"]


@pytest.fixture
def run():
    with asyncio.Runner() as runner:
        yield runner.run


@pytest.fixture
def tmux(project):
    odd = project.top / "a\nb"
    odd.mkdir()
    project.tmux("new-session", "-d", "-s", "work", "-c", odd, "sleep 300")
    return Tmux(project.socket, "work", timeout=3)


def test_no_server_is_an_answer_in_both_its_wordings(project, run):
    tmux = Tmux(project.socket, "work")
    assert run(tmux.observe()).server_since is None
    project.tmux("new-session", "-d", "sleep 300")
    pid = int(project.tmux("display", "-p", "#{pid}"))
    os.kill(pid, signal.SIGKILL)
    wait_for(lambda: not is_alive(pid))
    assert run(tmux.observe()).server_since is None


def test_one_call_lists_and_captures_and_a_missing_pane_spoils_no_listing(project, tmux, run):
    first, second = (run(tmux.open(token, f"#(touch {project.top}/x);", STAY)) for token in ("t-1", "t-2"))
    wait_for(lambda: run(tmux.observe([first, second])).screens == {first: "漢字 here", second: "漢字 here"})
    calls = tmux.calls
    listing = run(tmux.observe([first, "%99", second]))
    assert (tmux.calls - calls, list(listing.screens)) == (1, [first])
    assert [pane.tag for pane in listing.panes] == ["", "t-1", "t-2"]
    assert not (project.top / "x").exists()


def test_a_command_that_fails_at_once_keeps_its_pane(tmux, run):
    pane = run(tmux.open("t-1", "x", ["sh", "-c", "exit 3"]))
    assert wait_for(lambda: (found := run(tmux.observe()).tagged("t-1")).dead and found).id == pane


def test_a_pane_is_killed_only_with_its_own_tag(project, tmux, run):
    run(tmux.open("t-1", "x", STAY))
    bystander, ours = run(tmux.observe()).panes
    run(tmux.kill(ours.but(id=bystander.id)))
    assert len(project.panes()) == 2
    run(tmux.kill(ours))
    assert project.panes() == [bystander.id]


def test_a_stopped_server_is_unknown_and_hangs_do_not_pile_up(project, run):
    project.tmux("new-session", "-d", "sleep 300")
    tmux, pid = Tmux(project.socket, "work", timeout=0.2), int(project.tmux("display", "-p", "#{pid}"))
    os.kill(pid, signal.SIGSTOP)
    try:
        for _ in range(4):
            with pytest.raises(UnavailableError):
                run(tmux.observe())
        assert [thread.name for thread in threading.enumerate()].count("tmux") == 1
    finally:
        os.kill(pid, signal.SIGCONT)


def test_exit_unattached_does_not_end_the_agents(project, run, monkeypatch):
    for name, value in project.env.items():
        monkeypatch.setenv(name, value)
    (project.top / "home/.tmux.conf").write_text("set -g exit-unattached on\nset -g @read yes\n")
    tmux = Tmux(project.socket, "work")
    pane = run(tmux.open("t-1", "x", STAY))
    wait_for(lambda: run(tmux.observe([pane])).screens == {pane: "漢字 here"}, timeout=10)
    assert project.tmux("show-options", "-gv", "@read") == "yes"


@pytest.mark.parametrize("is_dead_when_listed", [True, False])
def test_a_dead_pane_with_no_process_id_is_closed(project, tmux, run, monkeypatch, is_dead_when_listed):
    """Newer versions leave pane_pid empty for a dead pane. The format is rewritten so that this version does too."""
    call = tmux._call
    forgetful = "#{?pane_dead,,#{pane_pid}}"
    monkeypatch.setattr(
        tmux, "_call", lambda *each: call(*([w.replace("#{pane_pid}", forgetful) for w in c] for c in each))
    )
    run(tmux.open("t-1", "x", ["sleep", "300"]))
    living = run(tmux.observe()).tagged("t-1")
    os.kill(living.pid, signal.SIGKILL)
    dead = wait_for(lambda: (found := run(tmux.observe()).tagged("t-1")).dead and found)
    assert dead.pid == 0
    run(tmux.kill(dead if is_dead_when_listed else living))
    assert living.id not in project.panes()
