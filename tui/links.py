"""Opening and copying what a row stands for."""

from functools import partial
from typing import TYPE_CHECKING

from paneward.tui.view import View

if TYPE_CHECKING:
    from paneward.tui.app import PaneApp


def url_of(view: View, subject: str) -> str:
    """Empty for a task file."""
    issue, pull = view.behind(subject)
    if pull and subject == pull.subject:
        repo = view.batch.repo
        return pull.facts.url if pull.facts else f"{repo.url}/pull/{pull.number}" if repo else ""
    return issue.source if issue and issue.source.startswith(("https://", "http://")) else ""


async def open_subject(app: "PaneApp", subject: str) -> None:
    from paneward.tui.desktop import open_url
    from paneward.tui.screens.detail import DetailPage

    async def browse() -> None:
        if await open_url(url):
            app.say(f"Opened {url}")
        else:
            copy(app, url, f"No browser here, so the link is copied: {url}")

    if url := url_of(app.view, subject):
        app.spawn("the browser", browse)
    elif isinstance(app.screen, DetailPage):
        app.say("A task file has no page to open; its text is under Issue", "warning")
    else:
        await app.push_screen(DetailPage(subject))


def copy(app: "PaneApp", text: str, message: str) -> None:
    from paneward.tui.desktop import copy_through_tmux

    app.copy_to_clipboard(text)
    app.spawn("the clipboard", partial(copy_through_tmux, text))
    app.say(message)
