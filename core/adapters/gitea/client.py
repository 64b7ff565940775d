"""The one place that sends requests to Gitea."""

import math
import time
from collections.abc import AsyncIterator
from functools import partial
from itertools import count
from typing import TYPE_CHECKING, Any

from paneward.core.adapters.system.threads import SerialExecutor
from paneward.core.model.errors import RefusedError, UnavailableError
from paneward.core.model.text import one_line, redact

if TYPE_CHECKING:
    import requests

Json = dict[str, Any]

TIMEOUT = 30
"""A merge is made before it is answered."""
PAGE = 50
_NOT_GITEA = "the reply ({}) is not from Gitea's API; check GITEA_URL and any proxy"


class StatusError(RefusedError):
    def __init__(self, status: int, said: str) -> None:
        super().__init__(f"Gitea refused ({status}): {said}")
        self.status = status


class InternalError(UnavailableError):
    """A 500, which is also how Gitea says no to some things."""


class Client:
    def __init__(self, url: str, token: str, slug: str) -> None:
        self.url = url
        self.slug = slug
        self._token = token
        self._executor = SerialExecutor("Gitea", 2 * TIMEOUT + 5)
        self._session: requests.Session | None = None
        self._page = 0
        self._repo_seen_at = -math.inf

    async def send(self, method: str, path: str, body: Json | None = None, **query: object) -> Any:
        """A path that begins with a slash is below the API's root; any other is below the repository."""
        return (await self._executor.call(partial(self._exchange, method, path, body, query)))[0]

    async def get(self, path: str, **query: object) -> Any:
        return await self.send("GET", path, None, **query)

    async def find(self, path: str) -> Any:
        """None if there is no such thing. A repository that is hidden gives the same 404, and raises."""
        try:
            return await self.get(path)
        except StatusError as error:
            if error.status != 404:
                raise
        if time.monotonic() - self._repo_seen_at > 1:
            await self.get("")
            self._repo_seen_at = time.monotonic()
        return None

    async def pages(self, path: str, *, key: str = "", size: int = PAGE, **query: object) -> AsyncIterator[Json]:
        """Each item of a list. A page can be short and not the last, since Gitea hides items after it has paged."""
        self._page = self._page or (await self.get("/settings/api"))["max_response_items"]
        size = min(size, self._page)
        for page in count(1):
            ask = partial(self._exchange, "GET", path, None, query | {"page": page, "limit": size})
            reply, total = await self._executor.call(ask)
            items = (reply[key] if key else reply) or ()
            for item in items:
                yield item
            if len(items) < size and page * size >= total:
                return

    async def all(self, path: str, *, key: str = "") -> list[Json]:
        return [item async for item in self.pages(path, key=key)]

    def _exchange(self, method: str, path: str, body: Json | None, query: Json) -> tuple[Any, int]:
        """The reply, and the length of the whole list where Gitea tells it."""
        import requests

        def sign(request: requests.PreparedRequest) -> requests.PreparedRequest:
            request.headers["Authorization"] = f"token {self._token}"  # As a mere header, ~/.netrc would replace it.
            return request

        self._session = self._session or requests.Session()
        url = f"{self.url}/api/v1" + (path if path.startswith("/") else f"/repos/{self.slug}/{path}".rstrip("/"))
        # The exceptions' own text is left out: it can quote the token.
        try:
            reply = self._session.request(
                method, url, params=query, json=body, auth=sign, timeout=TIMEOUT, allow_redirects=False
            )
        except requests.Timeout:
            raise UnavailableError(f"Gitea did not answer in {TIMEOUT} s") from None
        except requests.exceptions.SSLError:
            raise UnavailableError("no secure connection to Gitea; for a private CA, set REQUESTS_CA_BUNDLE") from None
        except (OSError, ValueError):
            raise UnavailableError("cannot reach Gitea; check the network and GITEA_URL") from None
        return _content(reply), int(reply.headers.get("x-total-count", 0))


def _content(reply: "requests.Response") -> Any:
    status = reply.status_code
    if status == 401:
        raise UnavailableError("Gitea rejected the token (401); set GITEA_TOKEN to one that is valid")
    if status == 429:  # Gitea has no rate limit, but a proxy before it may.
        wait = reply.headers.get("retry-after", "")
        raise UnavailableError("Gitea asked to slow down", time.time() + (int(wait) if wait.isdecimal() else 60))
    if status >= 500:
        raise (InternalError if status == 500 else UnavailableError)(f"Gitea is not answering ({status})")
    if 300 <= status < 400:
        raise UnavailableError("Gitea's API redirects elsewhere; check GITEA_URL, and the git remote after a rename")
    if status < 300 and not reply.content and reply.request.method != "GET":
        return None
    try:
        content = reply.json()
    except ValueError:
        raise UnavailableError(_NOT_GITEA.format(status)) from None
    if status >= 400:
        said = content.get("message") if isinstance(content, dict) else None
        raise StatusError(status, one_line(redact(str(said or reply.reason))))
    return content
