"""Finding and ending an area's agents without its state file, by the claims of their launches."""

import contextlib
from collections.abc import Mapping

from paneward.core.adapters.runners.choice import open_runner
from paneward.core.adapters.storage.launch_files import LaunchFiles
from paneward.core.adapters.storage.workspace import Area
from paneward.core.adapters.tmux.server import Tmux, socket_of
from paneward.core.model.errors import UnavailableError


def has_launches(area: Area) -> bool:
    return any(LaunchFiles(area).folder.glob("*"))


def live_launches(area: Area) -> list[str]:
    """The token of each agent that still runs."""
    files = LaunchFiles(area)
    claims = (path.name for path in files.folder.glob("*") if not path.suffix)
    # The pane's own window is opened through the same wrapper.
    return [token for token in claims if not token.startswith("pane-") and files.wrapper_pid(token)]


async def end_agents(area: Area, env: Mapping[str, str]) -> int:
    """Returns how many there were. Their panes are closed if they are on this shell's tmux server."""
    tokens, runner, tmux = live_launches(area), open_runner(area, env), Tmux(socket_of(env), "")
    for token in tokens:
        await runner.end(token)
    with contextlib.suppress(UnavailableError):
        for pane in (await tmux.observe()).panes:
            if pane.tag in tokens:
                await tmux.kill(pane)
    return len(tokens)
