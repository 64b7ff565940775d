"""The one command that agents use."""

import os
from pathlib import Path

import click

from paneward.core.adapters.system.files import write_atomically
from paneward.core.model.errors import UserError


@click.command(
    epilog='Example: paneward signal fail "the API key is missing"', context_settings={"ignore_unknown_options": True}
)
@click.argument("verdict", type=click.Choice(["ok", "fail"], case_sensitive=False))
@click.argument("reason", nargs=-1)
def signal(verdict: str, reason: tuple[str, ...]) -> None:
    """Say that the work is done, or cannot be."""
    path = os.environ.get("PANEWARD_SIGNAL_FILE")
    if not path:
        raise UserError("PANEWARD_SIGNAL_FILE is not set, so this is no agent's shell; use `paneward done ID` instead")
    text = " ".join(reason).strip()
    text = "ok" if verdict == "ok" else text if text.lower() not in ("", "ok") else "the agent signalled fail"
    write_atomically(Path(path), os.fsencode(text + "\n"))
