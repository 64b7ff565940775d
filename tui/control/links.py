"""Opening and copying what a row stands for."""

from functools import partial
from pathlib import Path

from paneward.core.model.issue import Issue
from paneward.tui.control.host import Host
from paneward.tui.control.view import View


def url_of(view: View, subject: str) -> str:
    """The page of an issue or a pull request; "" for a task file."""
    issue, pull = view.behind(subject)
    if pull and subject == pull.subject:
        repo, page = view.batch.repo, view.batch.forge.pull_page
        return pull.facts.url if pull.facts else f"{repo.url}/{page}/{pull.number}" if repo else ""
    return issue.task.source if issue and issue.task.source.startswith(("https://", "http://")) else ""


async def open_subject(app: Host, subject: str) -> None:
    from paneward.tui.control.desktop import open_url

    async def browse() -> None:
        if await open_url(url):
            app.say(f"Opened {url}")
        else:
            copy(app, url, f"No browser here, so the link is copied: {url}")

    if url := url_of(app.view, subject):
        app.spawn("the browser", browse)
    else:
        await app.show_detail(subject)


def copy(app: Host, text: str, message: str) -> None:
    from paneward.tui.control.desktop import copy_through_tmux

    app.copy_to_clipboard(text)
    app.spawn("the clipboard", partial(copy_through_tmux, text))
    app.say(message)


def open_shell(app: Host, issue: Issue) -> None:
    from paneward.tui.control.desktop import open_window

    folder = issue.checkout.path or ""

    async def open_it() -> None:
        if not await open_window(Path(folder), f"{issue.id}-shell"):
            copy(app, folder, f"tmux opened no window, so the worktree's path is copied: {folder}")

    if folder and Path(folder).is_dir():
        app.spawn("the shell", open_it)
    else:
        app.say(f"{issue.label} has no worktree now; its work is on {issue.branch.name}", "warning")
