"""The browser and the clipboard, with scripts in place of the real programs."""

import sys

import pytest

from paneward.tui.control.desktop import copy_through_tmux, open_url
from tests.pane import samples
from tests.pane.driving import in_loop, pane, until

URL = f"{samples.REPO}/issues/107"


@pytest.fixture
def install(tmp_path, monkeypatch):
    """Only the programs that a test installs are on the PATH. Each notes its arguments and its input."""
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setattr(sys, "platform", "linux")

    def program(name: str):
        path, note = tmp_path / name, tmp_path / f"{name}.called"
        path.write_text(f'#!/bin/sh\nread -r input\necho "$*|$input" > "{note}"\n')
        path.chmod(0o755)
        return lambda: note.exists() and note.read_text().strip()

    return program


@in_loop
async def test_open_starts_the_browser(install, monkeypatch):
    called = install("firefox")
    monkeypatch.setenv("BROWSER", "firefox --new-tab")
    async with pane(samples.evening()) as person:
        await person.press("o")
        await until(lambda: called() == f"--new-tab {URL}|")
        await person.press("2", "o")
        await until(lambda: called() == f"--new-tab {samples.REPO}/pull/202|")


@in_loop
async def test_with_only_a_text_browser_the_link_is_copied(install, monkeypatch):
    called = [install("lynx"), install("xdg-open")]
    monkeypatch.setenv("BROWSER", "lynx")
    async with pane(samples.evening()) as person:
        await person.press("o")
        await person.sees("No browser here")
        assert person.app.clipboard == URL
    assert not any(program() for program in called)


@in_loop
async def test_only_web_addresses_are_opened(install, monkeypatch):
    called = install("xdg-open")
    monkeypatch.setenv("DISPLAY", ":9")
    assert not await open_url("file:///etc/passwd")
    assert not called()
    assert await open_url(URL)
    await until(called)


@in_loop
async def test_a_task_has_its_branch_copied_and_its_detail_opened():
    client = samples.client_of([samples.issue(1, "A task", source="tasks/1.md")], tasks_dir="tasks")
    async with pane(client) as person:
        await person.press("y", "o")
        await person.sees("[1 Summary]")
        assert person.app.clipboard == "paneward/main/1"


@in_loop
async def test_inside_tmux_a_copy_also_goes_through_its_buffer(install, monkeypatch):
    called = install("tmux")
    monkeypatch.setenv("TMUX", "made-up")
    await copy_through_tmux("-text")
    await until(lambda: called() == "load-buffer -w -|-text")
