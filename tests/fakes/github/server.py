"""The fake's HTTP server, and the faults that a test can switch on."""

import contextlib
import json
import re
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Self

from tests.fakes.github.execution import execute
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
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._server.site = self
        self.url = f"http://127.0.0.1:{self._server.server_port}"
        threading.Thread(target=self._server.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *exception: object) -> None:
        self._released.set()
        self._server.shutdown()
        self._server.server_close()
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
        self.remaining -= 1
        if self.cut_off_above is not None and _items(request) > self.cut_off_above:
            return self.cut_off_fault or (502, self._budget(), {"data": None, "errors": [{"message": _CUT_OFF}]})
        done = len(self.mutations)
        try:
            reply = execute(self, request.query, request.variables)
        except Exception as bug:  # noqa: BLE001  raised on exit, or it would pass for an outage
            self._bugs.append(bug)
            return 500
        lost = next((name for name in self.mutations[done:] if name in self._after), None)
        return self._after.pop(lost) if lost else (200, self._budget(), reply)

    def _budget(self) -> dict:
        values = {"Limit": self.rate_limit, "Remaining": self.remaining, "Reset": self.resets_at}
        return {f"X-RateLimit-{name}": value for name, value in values.items() if self.rate_limit}


def _items(request: Request) -> int:
    pages = [value for name, value in request.variables.items() if name.startswith("size")]
    return max([len(re.findall(r"\brepository\(", request.query)), *pages])


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self) -> None:
        site: FakeGitHub = self.server.site
        with contextlib.suppress(ConnectionError, json.JSONDecodeError):  # The client gave up, or was killed.
            body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            request = Request(self.path, body["query"], body.get("variables") or {})
            with site.lock:
                released = site._released
                outcome = site.answer(request, self.headers.get("Authorization", ""))
            match outcome:
                case "hang":
                    released.wait()
                case "drop":
                    pass
                case (status, headers, reply):
                    self._send(status, {**headers, "Content-Type": "application/json"}, json.dumps(reply))
                case status:
                    self._send(200 if status == "html" else status, {"Content-Type": "text/html"}, "<h1>Unicorn!</h1>")

    def _send(self, status: int, headers: dict, text: str) -> None:
        self.send_response(status)
        for name, value in {**headers, "Content-Length": len(text)}.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(text.encode())

    def log_message(self, *args: object) -> None:
        pass
