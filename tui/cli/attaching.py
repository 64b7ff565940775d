"""Getting a person's terminal to the pane, which lives in tmux."""

import asyncio
import contextlib
import os
import secrets
import subprocess
import sys
from collections.abc import AsyncIterator

from paneward.core.adapters.storage.launch_files import wrapped
from paneward.core.adapters.storage.lock import Holder
from paneward.core.adapters.storage.workspace import Area
from paneward.core.adapters.tmux.server import Tmux, socket_of
from paneward.core.services.wiring import session_name

OWN_SESSION = "PANEWARD_OWN_SESSION"
"""Tells the pane that its session was made for it, so that quitting gives the terminal back."""


def start_in_tmux(area: Area, socket: str) -> None:
    """Returns when the person quits or detaches."""
    token = f"pane-{secrets.token_hex(4)}"
    argv = [sys.executable, "-P", "-m", "paneward.tui", "run", "--area", area.name]
    env = {name: value for name, value in os.environ.items() if name not in ("COLUMNS", "LINES")}
    command = wrapped(area.home / "launches" / token, argv, area.root, {**env, OWN_SESSION: "1"})
    _attach(socket, asyncio.run(Tmux(socket, session_name(area)).open(token, "paneward", command, keep=False)))


def go_to(holder: Holder) -> bool:
    """Returns False if the pane is on another tmux server than this terminal."""
    assert holder.socket and holder.pane
    if not os.environ.get("TMUX"):
        _attach(holder.socket, holder.pane)
        return True
    if socket_of(os.environ) != holder.socket:
        return False
    asyncio.run(Tmux(holder.socket, "", os.environ.get("TMUX_PANE")).go_to(holder.pane, "paneward"))
    return True


def _attach(socket: str, pane: str) -> None:
    select = ["select-window", "-t", pane, ";", "select-pane", "-t", pane, ";"]
    subprocess.run(["tmux", "-u", "-S", socket, *select, "attach-session", "-t", pane], check=False)


async def detach(area: Area, socket: str) -> None:
    await Tmux(socket, session_name(area)).detach()


@contextlib.asynccontextmanager
async def named_window() -> AsyncIterator[None]:
    """Have tmux call this window paneward, not python3. A name that the user gave it stays."""

    def set_name(*words: str) -> None:
        if os.environ.get("TMUX") and (pane := os.environ.get("TMUX_PANE")):
            command = ["tmux", "set-option", "-w", "-t", pane, *words]
            subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)

    set_name("automatic-rename-format", "paneward")
    try:
        yield
    finally:
        set_name("-u", "automatic-rename-format")
