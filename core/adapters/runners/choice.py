"""Choosing the runner that the settings name."""

from collections.abc import Mapping

from paneward.core.adapters.runners.confined import ConfinedRunner
from paneward.core.adapters.runners.local import LocalRunner
from paneward.core.adapters.runners.slurm import SlurmRunner
from paneward.core.adapters.storage.workspace import Area
from paneward.core.adapters.tmux.server import socket_of


def open_runner(area: Area, env: Mapping[str, str], socket: str | None = None) -> LocalRunner:
    """`socket` is that of the batch's tmux server, which need not be this shell's."""
    if area.config.runner.kind == "slurm":
        return SlurmRunner(area, env)
    return ConfinedRunner(area, env, list(filter(None, dict.fromkeys([socket, socket_of(env)]))))
