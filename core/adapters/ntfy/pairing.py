"""The user's pairing, which all of their repos share."""

import re
import secrets
from collections.abc import Mapping
from pathlib import Path

import msgspec

from paneward.core.adapters.system.files import write_atomically
from paneward.core.model.errors import UserError
from paneward.core.model.phone import Pairing
from paneward.core.model.text import keep_secret

HOSTED = "https://ntfy.sh"
REPLIES = "-replies"
"""Ends the name of the topic that the buttons write to. With it, a name still has at most 64 characters."""
_URL = re.compile(r"(https?://(?:[\w.-]+|\[[0-9a-f:]+\])(?::\d{1,5})?)(?:/([\w-]{1,56}))?/?", re.ASCII)


def new_pairing(url: str | None, token: str) -> Pairing:
    """`url` is a server's or a topic's. It makes no request."""
    found = _URL.fullmatch(HOSTED if url is None else url.strip())
    if found is None:
        raise UserError(
            "that is no URL of an ntfy server or topic; write https://HOST or https://HOST/TOPIC, with no login "
            "(see --token) and a topic of at most 56 letters, digits, - and _"
        )
    if not re.fullmatch(r"[!-~]*", token):
        raise UserError("that is no access token; `ntfy token add USER` makes one, which begins with tk_")
    return Pairing(found[1], found[2] or f"paneward-{secrets.token_hex(12)}", secrets.token_hex(32), token)


def subscription_link(pairing: Pairing) -> str:
    """The link with which the Android app subscribes."""
    scheme, host = pairing.server.split("://")
    return f"ntfy://{host}/{pairing.topic}" + ("" if scheme == "https" else "?secure=false")


class PairingFile:
    def __init__(self, env: Mapping[str, str]) -> None:
        folder = Path(env.get("XDG_CONFIG_HOME", ""))
        if not folder.is_absolute():  # It would lead into the repo.
            folder = Path(env.get("HOME") or "/", ".config")
        self.path = folder / "paneward" / "phone.json"

    def read(self) -> Pairing | None:
        try:
            pairing = msgspec.json.decode(self.path.read_bytes(), type=Pairing)
        except (FileNotFoundError, NotADirectoryError):
            return None
        except OSError as error:
            raise UserError(f"{self.path} cannot be read: {error.strerror}; fix its permissions") from None
        except ValueError:
            raise UserError(f"{self.path} is damaged; run `paneward phone --off`, and pair again") from None
        keep_secret(pairing.token)
        keep_secret(pairing.key)
        if len(pairing.topic) >= 20:  # One that a person chose may be an ordinary word, such as "paneward".
            keep_secret(pairing.topic)
        return pairing

    def write(self, pairing: Pairing) -> None:
        self.path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        write_atomically(self.path, msgspec.json.encode(pairing), durable=True)

    def remove(self) -> None:
        """The folder stays: it is hidden from the confined agents that run, and a new one would not be."""
        self.path.unlink(missing_ok=True)
