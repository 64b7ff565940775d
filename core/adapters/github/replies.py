"""Reading GitHub's replies: data, errors by item, and faults that spoil a whole request."""

import json
import re
from collections.abc import Mapping
from typing import Any, NamedTuple

from paneward.core.model.errors import MethodNotAllowedError, RefusedError, UnavailableError
from paneward.core.model.forge import RateLimit
from paneward.core.model.text import one_line, redact

Json = dict[str, Any]

GHOST = "ghost"
_DEFINITE = {"NOT_FOUND", "FORBIDDEN", "UNPROCESSABLE", "INSUFFICIENT_SCOPES", "STALE_DATA", "ARCHIVED", "INVALID"}
_CUT_OFF = re.compile(r"result of a timeout|respond to your request in time|timeout on|RESOURCE_LIMITS_EXCEEDED", re.I)
_LIMITED = re.compile(r"\bRATE_LIMIT|(?:API|secondary) rate limit|abuse detection|submitted too quickly")


class CutOffError(UnavailableError):
    """The request took too long. Unless GitHub itself said so, it may as well be an outage."""

    def __init__(self, reason: str, sure: bool) -> None:
        super().__init__(reason)
        self.sure = sure


class NoPermissionError(RefusedError):
    """The token lacks a permission. An empty repository, or one without Actions, is refused otherwise."""


class Problem(NamedTuple):
    """An entry of a reply's `errors`."""

    kind: str
    message: str
    path: tuple[str | int, ...]

    def as_error(self) -> RefusedError | UnavailableError:
        if self.kind in _DEFINITE:
            # GitHub has no code for refusing a method of merging.
            refusal = MethodNotAllowedError if "not allowed" in self.message else RefusedError
            return refusal(f"GitHub refused: {self.message}")
        return UnavailableError(f"GitHub reported an error: {self.message}")


class GraphqlReply(NamedTuple):
    """The reply to one query of a request. Paths start below its root field."""

    data: Json | None
    problems: tuple[Problem, ...]

    def lacks(self, *path: str) -> bool:
        """Whether GitHub says that there is no such thing."""
        return any(problem.kind == "NOT_FOUND" and problem.path == path for problem in self.problems)

    def ignoring(self, *fields: str) -> "GraphqlReply":
        return GraphqlReply(
            self.data, tuple(problem for problem in self.problems if not set(fields) & set(problem.path))
        )

    def forbids(self, field: str) -> bool:
        """Whether the token may not read the field, or a part of it."""
        return any(problem.kind == "FORBIDDEN" and field in problem.path for problem in self.problems)

    def require_data(self) -> Json:
        """The data, if no error touched it: a list that an error nulled must not pass for an empty one."""
        if self.problems:
            raise self.problems[0].as_error()
        if not isinstance(self.data, dict):
            raise UnavailableError("GitHub's reply was incomplete")
        return self.data


def read_reply(status: int, headers: Mapping[str, str], body: str, now: float) -> tuple[Json | None, list[Problem]]:
    reply = _parsed(body)
    if not isinstance(reply, dict):
        reply = {}
    data = reply["data"] if isinstance(reply.get("data"), dict) else None
    errors = reply["errors"] if isinstance(reply.get("errors"), list) else []
    problems = [_problem(error) for error in errors if isinstance(error, dict)]
    message = _safe(reply.get("message") or "")
    said = " ".join([message, *(f"{p.kind} {p.message}" for p in problems if p.kind != "NOT_FOUND")])
    _raise_if_unavailable(status, headers, said, now)
    if status in (400, 403, 422) and message:
        raise RefusedError(f"GitHub refused ({status}): {message}")
    if status != 200 or (data is None and not problems):
        raise UnavailableError(f"the reply ({status}) is not from GitHub's API; check GITHUB_API_URL and any proxy")
    return data, problems


def read_rest_reply(status: int, headers: Mapping[str, str], body: str, now: float) -> Any:
    """The JSON of a 200, or None for a reply that points elsewhere or says that nothing has changed."""
    reply = _parsed(body)
    if status in (302, 304) or (status == 200 and reply is not None):
        return reply
    message = _safe(reply.get("message") or "") if isinstance(reply, dict) else ""
    if status != 501:  # A proxy that serves only GraphQL will never answer.
        _raise_if_unavailable(status, headers, message, now)
    if status < 400:
        raise UnavailableError(f"the reply ({status}) is not from GitHub's API; check GITHUB_API_URL and any proxy")
    refusal = NoPermissionError if "not accessible" in message else RefusedError
    raise refusal(f"GitHub refused ({status}): {message}")


def _raise_if_unavailable(status: int, headers: Mapping[str, str], said: str, now: float) -> None:
    spent = headers.get("x-ratelimit-remaining") == "0"
    if status == 401:
        raise UnavailableError(
            "GitHub rejected the token (401); run gh auth login or set GH_TOKEN or GH_ENTERPRISE_TOKEN"
        )
    if status == 429 or _LIMITED.search(said) or (status == 403 and (spent or "retry-after" in headers)):
        reset = _number(headers, "x-ratelimit-reset") if spent else 0
        until = max(now + _number(headers, "retry-after"), reset)
        reason = "GitHub's rate limit is used up" if spent else "GitHub asked to slow down (secondary rate limit)"
        raise UnavailableError(reason, until if until > now else now + 60)
    if _CUT_OFF.search(said):
        raise CutOffError("GitHub cut the request off for taking too long", sure=True)
    if status in (502, 504):  # GitHub answers a query that took too long with either.
        raise CutOffError(f"GitHub is not answering ({status})", sure=False)
    if status >= 500:
        raise UnavailableError(f"GitHub is not answering ({status})")


def _parsed(body: str) -> Any:
    try:
        return json.loads(body)
    except ValueError:
        return None


def read_budget(headers: Mapping[str, str]) -> RateLimit | None:
    remaining, limit, reset = (_number(headers, f"x-ratelimit-{name}") for name in ("remaining", "limit", "reset"))
    return RateLimit(remaining, limit, reset) if limit else None


def dig(value: Any, *path: str | int) -> Any:
    """What is at the path, or None where a step is null or empty."""
    for step in path:
        if not value:
            return None
        value = value[step] if isinstance(step, int) else value.get(step)
    return value


def nodes(connection: Json | None) -> list[Json]:
    return [node for node in dig(connection, "nodes") or () if node]


def login(actor: Json | None) -> str:
    return str(actor["login"]).removesuffix("[bot]") if actor else GHOST


def is_bot(actor: Json | None) -> bool:
    return bool(dig(actor, "__typename") == "Bot")


def label_names(node: Json) -> tuple[str, ...]:
    return tuple(label["name"] for label in nodes(node.get("labels")))


def _problem(error: Json) -> Problem:
    # A document that fails validation has a code in place of a type.
    kind = error.get("type") or ("INVALID" if dig(error, "extensions", "code") == "undefinedField" else "")
    return Problem(str(kind), _safe(error.get("message", "")), tuple(error.get("path") or ()))


def _safe(text: object) -> str:
    return one_line(redact(str(text)))


def _number(headers: Mapping[str, str], name: str) -> int:
    try:
        return int(float(headers.get(name, 0)))
    except (ValueError, OverflowError):
        return 0
