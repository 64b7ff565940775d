"""The browser, the clipboard and a shell."""

import asyncio
import os
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
from contextlib import suppress
from pathlib import Path

_TEXT_BROWSERS = {"lynx", "w3m", "links", "links2", "elinks", "www-browser", "browsh", "carbonyl"}


async def open_url(url: str) -> bool:
    """False if there is no graphical browser, or it refused at once."""
    browser = _browser()
    if browser is None or not url.startswith(("https://", "http://")):
        return False
    return await _run([word.replace("%s", url) for word in browser] if "%s" in "".join(browser) else [*browser, url])


async def copy_through_tmux(text: str) -> None:
    """By default tmux ignores a program's own request to set the clipboard, but passes on its own buffer."""
    if os.environ.get("TMUX"):
        await _run(["tmux", "load-buffer", "-w", "-"], text)


async def open_window(folder: Path, name: str) -> bool:
    """Open a shell in a tmux window beside the pane's own."""
    if not os.environ.get("TMUX"):
        return False
    # tmux runs #(command) in a name or in -c. With no -c, the window starts in this client's folder as it is.
    return await _run(["tmux", "new-window", "-a", "-n", re.sub(r"[^\w.-]+", "-", name)[-24:]], folder=folder)


def _browser() -> list[str] | None:
    for choice in os.environ.get("BROWSER", "").split(os.pathsep):
        with suppress(ValueError):
            words = [choice] if shutil.which(choice) else shlex.split(choice)
            if words and Path(words[0]).name not in _TEXT_BROWSERS and shutil.which(words[0]):
                return words
    if sys.platform == "darwin":
        return ["open"]
    # With no display, xdg-open falls back to a text browser.
    has_display = os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY")
    return next(([name] for name in ("wslview", *(["xdg-open"] if has_display else [])) if shutil.which(name)), None)


async def _run(command: list[str], text: str = "", folder: Path | None = None) -> bool:
    """True unless it fails within two seconds. A browser may run for hours, and must outlive the pane."""
    try:
        with tempfile.TemporaryFile() as stdin:
            stdin.write(text.encode())
            stdin.seek(0)
            process = subprocess.Popen(
                command,
                cwd=folder,
                stdin=stdin,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                start_new_session=True,
            )
    except OSError:
        return False
    for _ in range(40):
        if process.poll() is not None:
            break
        await asyncio.sleep(0.05)
    return not process.returncode
