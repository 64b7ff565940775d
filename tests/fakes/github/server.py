"""The fake's HTTP server, and the faults that a test can switch on."""

import contextlib
import json
import re
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Self

from tests.fakes.github import rest
from tests.fakes.github.execution import execute, prepare
from tests.fakes.github.points import points
from tests.fakes.github.site import Site
from tests.fakes.github.state import ApiError, Issue, Pull, Request

Fault = int | str
"""An HTTP status, "hang", "drop" (the connection), or "html" (a proxy's page with status 200)."""

_CUT_OFF = "Something went wrong while executing your query. This may be the result of a timeout."


class FakeGitHub(Site):
    def __init__(self, bare_repo_path: Path | str, slug: str = "acme/shop") -> None:
        super().__init__(bare_repo_path, slug)
        self.token = "fake-token-4f9c2e7a1b"
        self.requests: list[Request] = []
        self.rest_requests: list[tuple[str, Fault]] = []
        """The path and the status of each."""
        self.downloads: list[dict[str, str]] = []
        """The headers of each request that the host of the logs got."""
        self.mutations: list[str] = []
        """The name of each one that was executed, even if it was refused."""

        self.down: bool | Fault = False
        """Every request meets this fault; True is 503."""
        self.broken: set[int | str] = set()
        """Numbers of issues and pull requests, and branch names, whose reads get a partial error."""
        self.refusals: dict[str, str] = {}
        """Mutations to refuse, with the message."""
        self.missing_fields: set[str] = set()
        """As on an older server: "blockedBy", "isInMergeQueue"."""
        self.forbidden_fields: set[str] = set()
        self.denied: set[str] = set()
        """Permissions that a fine-grained token lacks: "Checks", "Commit statuses", "Actions", "Issues: write"."""
        self.scopes: str | None = None
        """Those of a classic token, such as "repo, workflow"."""
        self.rest_down: Fault | None = None
        self.unscoped_fields: set[str] = set()
        self.cut_off_above: int | None = None
        """A request for more items than this is cut off, with `cut_off_fault` or else GitHub's own message."""
        self.cut_off_fault: Fault | None = None
        self.rate_limit: int | None = 5000
        self.remaining = 5000
        self.resets_at = int(time.time()) + 3600
        self._slow_until = 0.0
        self._next: list[Fault] = []
        self._after: dict[str, Fault] = {}
        self._bugs: list[Exception] = []
        self._released = threading.Event()

    def __enter__(self) -> Self:
        self._servers = [ThreadingHTTPServer(("127.0.0.1", 0), handler) for handler in (_Api, _Storage)]
        self.url, self.storage_url = (f"http://127.0.0.1:{server.server_port}" for server in self._servers)
        for server in self._servers:
            server.site = self
            threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *exception: object) -> None:
        self._released.set()
        for server in self._servers:
            server.shutdown()
            server.server_close()
        if self._bugs:
            raise self._bugs[0]

    def env(self) -> dict[str, str]:
        return {"GITHUB_API_URL": self.url, "GH_REPO": self.slug, "GH_TOKEN": self.token, "NO_PROXY": "127.0.0.1"}

    def fail_next(self, count: int = 1, fault: Fault = 502) -> None:
        self._next += [fault] * count

    def fail_after(self, mutation: str, fault: Fault = 502) -> None:
        """The next such mutation is done, but its reply is lost."""
        self._after[mutation] = fault

    def release(self) -> None:
        """Drops the connections that hang."""
        released, self._released = self._released, threading.Event()
        released.set()

    def primary_limit(self, seconds: int, remaining: int = 0) -> None:
        self.remaining, self.resets_at = remaining, int(time.time()) + seconds

    def secondary_limit(self, seconds: int) -> None:
        self._slow_until = time.time() + seconds

    def fail_if_broken(self, item: Issue | Pull) -> None:
        if item.repo == self.slug and item.number in self.broken:
            raise ApiError("Something went wrong while executing your query.", None)

    def answer(self, request: Request, authorization: str) -> Fault | tuple[int, dict, dict]:
        self.requests.append(request)
        if self.down:
            return 503 if self.down is True else self.down
        if self._next:
            return self._next.pop(0)
        if request.path not in ("/graphql", "/api/graphql"):
            return 404, {}, {"message": "Not Found"}
        if authorization.partition(" ")[2] != self.token:
            return 401, {}, {"message": "Bad credentials"}
        if (wait := self._slow_until - time.time()) > 0:
            return 403, {"Retry-After": int(wait) + 1}, {"message": "You have exceeded a secondary rate limit."}
        if time.time() >= self.resets_at:
            self.remaining, self.resets_at = self.rate_limit or 0, int(time.time()) + 3600
        if self.rate_limit and self.remaining == 0:
            return 200, self._budget(), {"errors": [{"type": "RATE_LIMITED", "message": "API rate limit exceeded"}]}
        request.points = points(prepare(request.query, frozenset(self.missing_fields))[0], request.variables)
        self.remaining = max(0, self.remaining - request.points)
        if self.cut_off_above is not None and _items(request) > self.cut_off_above:
            return self.cut_off_fault or (502, self._budget(), {"data": None, "errors": [{"message": _CUT_OFF}]})
        done = len(self.mutations)
        try:
            reply = execute(self, request.query, request.variables)
        except Exception as bug:  # noqa: BLE001  raised on exit, or it would pass for an outage
            self._bugs.append(bug)
            return 500
        scopes = {} if self.scopes is None else {"X-OAuth-Scopes": self.scopes}
        lost = next((name for name in self.mutations[done:] if name in self._after), None)
        return self._after.pop(lost) if lost else (200, self._budget() | scopes, reply)

    def answer_rest(self, path: str, authorization: str, etag: str | None) -> Fault | rest.Reply:
        outcome = (503 if self.down is True else self.down) or self.rest_down
        if not outcome:
            is_known = authorization.partition(" ")[2] == self.token
            outcome = rest.get(self, path, etag) if is_known else (401, {}, {"message": "Bad credentials"})
        self.rest_requests.append((path, outcome[0] if isinstance(outcome, tuple) else outcome))
        return outcome

    def _budget(self) -> dict:
        values = {"Limit": self.rate_limit, "Remaining": self.remaining, "Reset": self.resets_at}
        return {f"X-RateLimit-{name}": value for name, value in values.items() if self.rate_limit}


def _items(request: Request) -> int:
    pages = [value for name, value in request.variables.items() if name.startswith("size")]
    return max([len(re.findall(r"\brepository\(", request.query)), *pages])


class _Handler(BaseHTTPRequestHandler):
    def _send(self, status: int, headers: dict, text: str) -> None:
        self.send_response(status)
        for name, value in {**headers, "Content-Length": len(text.encode())}.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(text.encode())

    def log_message(self, *args: object) -> None:
        pass


class _Api(_Handler):
    def do_POST(self) -> None:
        with contextlib.suppress(ConnectionError, json.JSONDecodeError):  # The client gave up, or was killed.
            body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            if self.path.endswith("/issues"):
                self._reply(lambda site, _: rest.post_issue(site, body))
                return
            request = Request(self.path, body["query"], body.get("variables") or {})
            self._reply(lambda site, authorization: site.answer(request, authorization))

    def do_GET(self) -> None:
        etag = self.headers["If-None-Match"]
        with contextlib.suppress(ConnectionError):
            self._reply(lambda site, authorization: site.answer_rest(self.path, authorization, etag))

    def _reply(self, answer) -> None:
        site: FakeGitHub = self.server.site
        with site.lock:
            released = site._released
            outcome = answer(site, self.headers.get("Authorization", ""))
        match outcome:
            case "hang":
                released.wait()
            case "drop":
                pass
            case (status, headers, reply):
                text = "" if reply is None else json.dumps(reply)
                self._send(status, {**headers, "Content-Type": "application/json"}, text)
            case status:
                self._send(200 if status == "html" else status, {"Content-Type": "text/html"}, "<h1>Unicorn!</h1>")


class _Storage(_Handler):
    def do_GET(self) -> None:
        site: FakeGitHub = self.server.site
        site.downloads.append(dict(self.headers))
        check = site.find_check(int(re.fullmatch(r"/logs/(\d+)\?sig=signed", self.path)[1]))
        with contextlib.suppress(ConnectionError):
            self._send(200, {"Content-Type": "text/plain"}, rest.job_log(check))
