"""`paneward phone`."""

import os
import sys

import click
import segno

from paneward.core.adapters.ntfy import server
from paneward.core.adapters.ntfy.pairing import PairingFile, new_pairing, subscription_link
from paneward.core.model.errors import UserError
from paneward.core.model.phone import Notification
from paneward.tui.cli.common import say


def unpair() -> None:
    file = PairingFile(os.environ)
    was_paired = file.path.exists()
    file.remove()
    say("The pairing is forgotten, and its buttons do nothing." if was_paired else "No phone is paired.")


def pair(url: str | None, has_token: bool) -> None:
    """Nothing is kept unless the server takes a test and a tap."""
    file = PairingFile(os.environ)
    present = file.read() if url is None else None
    pairing = new_pairing(f"{present.server}/{present.topic}" if present else url, _token() if has_token else "")
    if present:
        pairing = present.but(token=pairing.token or present.token)
    server.try_buttons(pairing)
    server.publish(pairing, Notification("test", "paneward", "This phone is paired. Alerts will arrive here."))
    file.write(pairing)
    segno.make_qr(subscription_link(pairing)).terminal(compact=True)
    # Not through `say`, which would hide the topic.
    click.echo(f"Scan this, or subscribe in the ntfy app to\n\n  {pairing.server}/{pairing.topic}\n")
    say("A test is waiting there. Keep the address secret: whoever can read the topic can retry and skip your tasks.")


def _token() -> str:
    """Never an argument or a variable, where agents could read it."""
    token: str = click.prompt("Access token", hide_input=True) if sys.stdin.isatty() else sys.stdin.readline()
    if not token.strip():
        raise UserError("--token got no token; type it when asked, or pipe it in")
    return token.strip()
