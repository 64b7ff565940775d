import asyncio

from paneward.tui.control.desktop import open_window
from tests.project import wait_for


def test_a_shell_opens_in_a_folder_whose_name_tmux_would_run(project, monkeypatch):
    folder = project.top / "a #(touch ran) #[x] ## #{pane_id};"
    folder.mkdir()
    pane = project.tmux("new-session", "-d", "-P", "-F", "#{pane_id}", "sleep 300")
    monkeypatch.setenv("TMUX", f"{project.socket},0,0")
    monkeypatch.setenv("TMUX_PANE", pane)
    assert asyncio.run(open_window(folder, "#(touch ran)"))
    project.tmux("send-keys", "touch here", "Enter")
    wait_for((folder / "here").exists)
    assert not list(project.top.rglob("ran"))
