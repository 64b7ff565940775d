"""The part of GitHub's REST API that paneward reads, and the other host that logs are kept on."""

import hashlib
import json
import re
from typing import TYPE_CHECKING
from urllib.parse import parse_qs, urlsplit

from tests.fakes.github.nodes import moment
from tests.fakes.github.state import Check

if TYPE_CHECKING:
    from tests.fakes.github.server import FakeGitHub

Reply = tuple[int, dict, object]

_NOT_FOUND: Reply = (404, {}, {"message": "Not Found"})
_JOB_STARTS = 1_700_000_000


def get(site: "FakeGitHub", url: str, etag: str | None) -> Reply:
    status, headers, reply = _route(site, url)
    if status != 200:
        return status, headers, reply
    headers = {"ETag": f'W/"{hashlib.sha256(json.dumps(reply).encode()).hexdigest()}"'}
    return (304, headers, None) if etag == headers["ETag"] else (200, headers, reply)


def post_issue(site: "FakeGitHub", body: dict) -> Reply:
    assert "title" not in body, "issues are made through GraphQL"
    if "Issues: write" in site.denied:
        return 403, {}, {"message": "Resource not accessible by personal access token"}
    return 422, {}, {"message": 'Invalid request.\n\n"title" wasn\'t supplied.'}


def _route(site: "FakeGitHub", url: str) -> Reply:
    parts = urlsplit(url)
    path = parts.path.removeprefix("/api/v3").removeprefix(f"/repos/{site.slug}/")
    query = {name: int(value) for name, (value,) in parse_qs(parts.query).items()}
    routes = (
        (r"issues/(\d+)/timeline", "Issues", lambda number: _timeline(site, int(number), **query)),
        (r"actions/jobs/(\d+)(/logs)?", "Actions", lambda job, logs: _job(site, int(job), logs)),
        (r"collaborators/([^/]+)/permission", "Metadata", lambda login: _permission(site, login)),
        (r"actions/runs", "Actions", lambda: (200, {}, {"workflow_runs": []})),
        (r"commits/.+/check-runs", "Checks", lambda: (200, {}, {"check_runs": []})),
        (r"commits/.+/status", "Commit statuses", lambda: (200, {}, {"statuses": []})),
    )
    for pattern, permission, answer in routes:
        if match := re.fullmatch(pattern, path):
            if permission in site.denied:
                return 403, {}, {"message": "Resource not accessible by personal access token"}
            return answer(*match.groups())
    return _NOT_FOUND


def _permission(site: "FakeGitHub", login: str) -> Reply:
    if site.permission in ("READ", "TRIAGE"):
        return 403, {}, {"message": "Must have push access to view collaborator permission."}
    if login not in site.users:
        return _NOT_FOUND
    return 200, {}, {"permission": "read" if login in site.outsiders else "write"}


def _timeline(site: "FakeGitHub", number: int, per_page: int = 30, page: int = 1) -> Reply:
    size = min(per_page, 100)
    return 200, {}, site.pulls[number].timeline[(page - 1) * size : page * size]


def _job(site: "FakeGitHub", job: int, logs: str | None) -> Reply:
    check = site.find_check(job)
    if check is None or check.workflow is None:
        return _NOT_FOUND
    if logs:
        gone = (410, {}, {"message": "Gone"})
        return (302, {"Location": f"{site.storage_url}/logs/{job}?sig=signed"}, None) if check.steps else gone
    steps = [
        {"name": step.name, "conclusion": step.conclusion, "completed_at": moment(_JOB_STARTS + step.ends)}
        for step in check.steps
    ]
    return 200, {}, {"id": job, "steps": steps}


def job_log(check: Check) -> str:
    """As the runner writes it: one file for all steps, with a byte order mark and a time on each line."""
    lines = []
    for step in check.steps:
        texts = [f"##[group]Run {step.name}", "shell: /usr/bin/bash -e {0}", "##[endgroup]", *step.output.splitlines()]
        lines += [f"{moment(_JOB_STARTS + step.ends)[:-1]}.1234567Z {text}" for text in texts]
    return "\ufeff" + "\r\n".join(lines)
