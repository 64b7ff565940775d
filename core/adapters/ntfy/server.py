"""Blocking calls to an ntfy server. Their errors name neither the topic nor the token."""

import contextlib
from collections.abc import Iterator
from typing import Any

import msgspec
import requests

from paneward.core.adapters.ntfy.pairing import REPLIES
from paneward.core.model.errors import UnavailableError
from paneward.core.model.phone import Notification, Pairing

TIMEOUT = 10.0
SILENCE = 120.0
"""On a stream, the server sends a line every 45 seconds."""
_STATUSES = {
    401: "does not know the token; pair again with `paneward phone URL --token`",
    403: "denies access; see that the user of `paneward phone URL --token` may write TOPIC and read TOPIC-replies, "
    "and that everyone may write TOPIC-replies",
    429: "is limiting requests",
}


class _Line(msgspec.Struct):
    event: str
    message: str = ""
    sequence_id: str = ""


def publish(pairing: Pairing, notification: Notification) -> None:
    # Each reader of an alert sees all that is in its buttons, so they get no token.
    button = {"action": "http", "url": f"{pairing.server}/{pairing.topic}{REPLIES}", "clear": True}
    body = {
        "topic": pairing.topic,
        "sequence_id": notification.id,
        "title": notification.title,
        "message": notification.text,
        "priority": 2 if notification.is_quiet else 3,
        "delay": f"{notification.delay}s" if notification.delay else "",
        "actions": [button | {"label": verb, "body": code} for verb, code in notification.codes.items()],
    }
    if notification.text:
        receipts = _ask(pairing, "POST", "", json=body)
    else:
        receipts = _ask(pairing, "DELETE", f"{pairing.topic}/{notification.id}")
    if [receipt.sequence_id for receipt in receipts] != [notification.id]:
        raise UnavailableError(f"{pairing.server} cannot update a notification; upgrade it to ntfy 2.21")


def replies(pairing: Pairing) -> Iterator[str]:
    """All that the reply topic holds or gets, so that no tap is lost in a gap. A mere sign of life is ""."""
    for line in _ask(pairing, "GET", f"{pairing.topic}{REPLIES}/json?since=all", timeout=(TIMEOUT, SILENCE)):
        yield line.message


def try_buttons(pairing: Pairing) -> None:
    """See that a tap, which has no token, can be written and read."""
    list(_ask(pairing.but(token=""), "POST", pairing.topic + REPLIES, data="test"))
    list(_ask(pairing, "GET", f"{pairing.topic}{REPLIES}/json?poll=1"))


def _ask(pairing: Pairing, method: str, path: str, **options: Any) -> Iterator[_Line]:
    def log_in(request: requests.PreparedRequest) -> requests.PreparedRequest:  # With none, ~/.netrc would be used.
        if pairing.token:
            request.headers["Authorization"] = f"Bearer {pairing.token}"
        return request

    url, options = f"{pairing.server}/{path}", {"timeout": TIMEOUT, **options}
    with (
        _without_secrets(pairing.server),
        requests.request(method, url, auth=log_in, stream=True, allow_redirects=False, **options) as reply,
    ):
        if (status := reply.status_code) != 200:
            raise UnavailableError(f"{pairing.server} {_STATUSES.get(status, f'answers with HTTP {status}')}")
        for line in filter(None, reply.iter_lines(chunk_size=None)):
            yield msgspec.json.decode(line, type=_Line)


@contextlib.contextmanager
def _without_secrets(server: str) -> Iterator[None]:
    """The errors of `requests` quote the URL and the headers, so none may be passed on, even as a cause."""
    try:
        yield
    except UnavailableError:
        raise
    except msgspec.DecodeError:
        raise UnavailableError(f"{server} does not answer as ntfy does; check its address") from None
    except Exception as error:  # noqa: BLE001
        raise UnavailableError(f"{server} does not answer ({type(error).__name__})") from None
