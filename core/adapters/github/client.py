"""The one place that sends requests to GitHub."""

import time
from collections.abc import AsyncIterator, Callable, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any, TypeVar

from paneward.core.adapters.github.document import Ask, Document, alias, compose
from paneward.core.adapters.github.mutations import Mutation
from paneward.core.adapters.github.queries import Query
from paneward.core.adapters.github.replies import (
    CutOffError,
    GraphqlReply,
    Json,
    Problem,
    dig,
    login,
    nodes,
    read_budget,
    read_reply,
    read_rest_reply,
)
from paneward.core.adapters.system.threads import SerialExecutor
from paneward.core.model.errors import RefusedError, UnavailableError
from paneward.core.model.forge import RateLimit
from paneward.core.model.text import keep_secret

if TYPE_CHECKING:
    from github.Requester import Requester

T = TypeVar("T")

BATCH = 50
PAGE = 100
_SMALLEST = 5
_STAY_SMALL = 600.0
_MOST_KEPT = 500


class Client:
    def __init__(self, api_url: str, token: str, timeout: int) -> None:
        keep_secret(token)
        self.budget: RateLimit | None = None
        self.scopes: list[str] | None = None
        """Those of a classic token, once GitHub has answered. Other tokens have none."""
        self._api_url = api_url
        self._token = token
        self._timeout = timeout
        # PyGithub is not thread-safe. Its timeout applies twice, to connecting and to reading, and it imports slowly.
        self._executor = SerialExecutor("GitHub", 2 * timeout + 5)
        self._requester: Requester | None = None
        self._lacking: set[str] = set()
        self._limited: dict[str, tuple[str, float]] = {}
        """GraphQL and REST have a rate limit each."""
        self._kept: dict[str, tuple[str, Any]] = {}
        """The ETag and the content of recent REST replies."""
        self._shrunk = (BATCH, 0.0)
        self._viewer = ""

    @property
    def batch_size(self) -> int:
        """How many items to ask about at once. It stays small for a while after a cut-off, which costs ten seconds."""
        size, until = self._shrunk
        return size if time.monotonic() < until else BATCH

    async def send(self, asks: Sequence[Ask]) -> list[GraphqlReply]:
        """One request, with an answer to each ask."""
        document = compose(asks, self._lacking)
        data, problems = await self._executor.call(partial(self._post, document))
        if data is None:
            if refused := {name for name in document.optional if any(f"'{name}'" in p.message for p in problems)}:
                self._lacking |= refused
                return await self.send(asks)
            raise problems[0].as_error()
        aliases = [alias(index) for index in range(len(asks))]
        found: dict[str | int, list[Problem]] = {name: [] for name in aliases}
        for problem in problems:
            if not problem.path or problem.path[0] not in found:
                raise problem.as_error()
            found[problem.path[0]].append(problem._replace(path=problem.path[1:]))
        return [GraphqlReply(data.get(name), tuple(found[name])) for name in aliases]

    async def ask(self, ask: Ask) -> GraphqlReply:
        return (await self.send([ask]))[0]

    async def each(self, asks: Sequence[Ask]) -> list[GraphqlReply]:
        """Answer any number of asks, in requests and pages that shrink when one is cut off."""
        answers: list[GraphqlReply] = []
        while batch := asks[len(answers) : len(answers) + self.batch_size]:
            size, has_pages = self.batch_size, any("size" in ask.values for ask in batch)
            try:
                answers += await self.send([ask.but(size=PAGE * size // BATCH) for ask in batch])
            except CutOffError as error:
                await self.shrink_batch(size if has_pages else len(batch), error)
        return answers

    async def get(self, path: str) -> Any:
        """Read from the REST API. GitHub does not charge for a reply that has not changed."""
        etag, content = self._kept.get(path, ("", None))
        headers, fresh = await self._executor.call(partial(self._get, path, etag))
        if fresh is None:
            return content
        self._kept.pop(path, None)
        self._kept[path] = (headers.get("etag", ""), fresh)
        if len(self._kept) > _MOST_KEPT:
            del self._kept[next(iter(self._kept))]
        return fresh

    async def post_nothing(self, path: str) -> None:
        """Post an empty object to the REST API, to see how that is refused."""
        await self._executor.call(lambda: read_rest_reply(*self._exchange(payload={}, path=path), time.time()))

    async def download_url(self, path: str) -> str:
        """Where the REST API redirects a download to. It is not followed here, where the token would go along."""
        headers, _ = await self._executor.call(partial(self._get, path, ""))
        url = headers.get("location", "")
        if not url.startswith(("https://", self._api_url.partition("//")[0] + "//")):
            raise RefusedError("GitHub gave no secure address for the download")
        return url

    async def write(self, mutation: Mutation, **values: object) -> Json:
        return (await self.ask(Ask(mutation, values))).require_data()

    async def viewer(self) -> str:
        self._viewer = self._viewer or login((await self.ask(Ask(Query.VIEWER, {}))).require_data())
        return self._viewer

    async def pages(
        self, ask: Ask, *path: str | int, after: str | None = None, ignoring: Sequence[str] = ()
    ) -> AsyncIterator[Json]:
        """Each node of the connection at the path."""
        size = PAGE
        while True:
            try:
                connection = dig(
                    (await self.ask(ask.but(size=size, after=after))).ignoring(*ignoring).require_data(), *path
                )
            except CutOffError as error:
                size = await self._halve(size, error)
                continue
            for node in nodes(connection):
                yield node
            if not dig(connection, "pageInfo", "hasNextPage"):
                return
            after = connection["pageInfo"]["endCursor"]

    async def shrink_batch(self, size: int, error: CutOffError) -> None:
        """Halve the batches after one of this size was cut off. Raises if a smaller one would not help."""
        self._shrunk = (await self._halve(size, error), time.monotonic() + _STAY_SMALL)

    async def _halve(self, size: int, error: CutOffError) -> int:
        if size <= _SMALLEST:
            raise error
        if not error.sure:
            # Our timeout and GitHub's are both ten seconds. In an outage, this trivial query fails too.
            await self.ask(Ask(Query.VIEWER, {}))
        return (size + 1) // 2

    def _post(self, document: Document) -> tuple[Json | None, list[Problem]]:
        def request() -> tuple[Json | None, list[Problem]]:
            status, headers, body = self._exchange(payload={"query": document.text, "variables": document.variables})
            self.budget = read_budget(headers) or self.budget
            if "x-oauth-scopes" in headers:
                self.scopes = headers["x-oauth-scopes"].replace(",", " ").split()
            return read_reply(status, headers, body, time.time())

        return self._within_limit("GraphQL", request)

    def _get(self, path: str, etag: str) -> tuple[dict[str, str], Any]:
        def request() -> tuple[dict[str, str], Any]:
            status, headers, body = self._exchange(path=path, headers={"If-None-Match": etag} if etag else None)
            return headers, read_rest_reply(status, headers, body, time.time())

        return self._within_limit("REST", request)

    def _within_limit(self, api: str, request: Callable[[], T]) -> T:
        """Make the request unless a rate limit lasts. It runs in the executor's thread, so queued calls see that."""
        reason, until = self._limited.get(api, ("", 0.0))
        if time.time() < until:
            raise UnavailableError(reason, until)
        try:
            return request()
        except UnavailableError as error:
            self._limited[api] = (str(error), error.retry_at or 0.0)
            raise

    def _exchange(
        self, *, payload: Json | None = None, path: str = "", headers: dict[str, str] | None = None
    ) -> tuple[int, dict[str, str], str]:
        """POST the payload, or else GET. With no path, it goes to GraphQL."""
        import github
        import requests

        if self._requester is None:
            # The default retry sleeps until a rate limit resets, and repeats a POST after a 502.
            self._requester = github.Github(
                auth=github.Auth.Token(self._token),
                base_url=self._api_url,
                timeout=self._timeout,
                user_agent="paneward",
                retry=None,
                seconds_between_requests=None,
                seconds_between_writes=None,
            ).requester
        # graphql_query would raise on a partial error. The exceptions' own text is left out: it can quote the token.
        try:
            if payload is None:
                return self._requester.requestJson("GET", path, headers=headers)
            return self._requester.requestJson("POST", path or self._requester.graphql_url, input=payload)
        except requests.ReadTimeout:
            raise CutOffError(f"GitHub did not answer in {self._timeout} s", sure=False) from None
        except requests.exceptions.SSLError:
            raise UnavailableError("no secure connection to GitHub; for a private CA, set REQUESTS_CA_BUNDLE") from None
        except (OSError, ValueError):
            raise UnavailableError("cannot reach GitHub; check the network") from None
        except RuntimeError:
            raise UnavailableError("GitHub's API redirects elsewhere; check GITHUB_API_URL") from None
