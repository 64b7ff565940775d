"""batch.state.json: the bash monitor's keys for `jq`, and the whole batch under "paneward"."""

from datetime import UTC, datetime
from typing import Any

import msgspec

from paneward.core.adapters.github.profile import GITHUB
from paneward.core.model.activity import Run, Working
from paneward.core.model.batch import Batch, Outside
from paneward.core.model.durations import iso
from paneward.core.model.issue import HANDED_ON, Dependency, Issue, Status, Task
from paneward.core.model.jobs import Purpose
from paneward.core.model.record import Record
from paneward.core.model.stopwatch import Stopwatch

SCHEMA_VERSION = 3
Id = int | str


class NewerFormatError(Exception):
    pass


class _Header(Record, frozen=True):
    schema_version: int | None = None


class _Ours(Record, frozen=True):
    paneward: Batch


class _BashDispatch(Record, frozen=True):
    pane: str | None = None
    dispatched_at: datetime | None = None
    last_activity: datetime | None = None
    last_commit_sha: str | None = None
    retry_count: int = 0


class _Bash(Record, frozen=True):
    issues: list[Id]
    status: dict[str, Status]
    batch_id: str = "batch"
    dag: dict[str, list[Id]] = {}
    dispatched: dict[str, _BashDispatch] = {}
    agent: str = "claude"
    created_at: datetime | None = None


def encode(batch: Batch, now: float) -> bytes:
    tasks = batch.tasks
    document = {
        "schemaVersion": SCHEMA_VERSION,
        "area": batch.area,
        "batchId": batch.id,
        "issues": [_as_number(issue.id) for issue in tasks],
        "dag": {i.id: [_as_number(d.id) for d in i.task.depends_on] for i in tasks if i.task.depends_on},
        "status": {issue.id: issue.status for issue in tasks},
        "dispatched": {issue.id: _dispatch(issue) for issue in tasks if issue.status is Status.DISPATCHED},
        "agent": batch.agent,
        "orchestratorPane": batch.own_pane,
        "createdAt": iso(batch.created_at),
        "updatedAt": iso(now),
        "paneward": batch,
    }
    return msgspec.json.format(msgspec.json.encode(document), indent=1) + b"\n"


def _as_number(issue_id: str) -> Id:
    return int(issue_id) if issue_id.isdecimal() and str(int(issue_id)) == issue_id else issue_id


def _dispatch(issue: Issue) -> dict[str, Any]:
    run, began, state = issue.run, issue.dispatched_at or 0, issue.checkout.state
    return {
        "pane": issue.pane,
        "dispatchedAt": iso(run.started_at if run else began),
        "lastActivity": iso(run.last_activity if run else began),
        "lastCommitSha": (run and run.pull_head)
        or (state.head if state and state.head != issue.checkout.start else None),
        "retryCount": issue.tries.attempt - 1,
    }


def decode(data: bytes, area: str, now: float) -> Batch:
    """Read any version, or raise ValueError. A bash monitor's batch has no nonce until it is taken over."""
    data = data.removeprefix(b"\xef\xbb\xbf")
    try:
        version = msgspec.json.decode(data, type=_Header).schema_version
        if version is None:
            return _from_bash(msgspec.json.decode(data, type=_Bash), area, now)
        if version > SCHEMA_VERSION:
            raise NewerFormatError(version)
        if version < SCHEMA_VERSION:
            from paneward.core.adapters.storage import migrations

            batch = msgspec.json.decode(data)["paneward"]
            batch = migrations.from_v2(migrations.from_v1(batch) if version == 1 else batch)
            return msgspec.convert(batch, Batch, str_keys=True)
        return msgspec.json.decode(data, type=_Ours).paneward
    except (msgspec.DecodeError, LookupError, AttributeError, TypeError, RecursionError) as error:
        raise ValueError(str(error)) from None


def version_of(data: bytes) -> int | None:
    """None for a bash monitor's file, or a damaged one."""
    try:
        return msgspec.json.decode(data.removeprefix(b"\xef\xbb\xbf"), type=_Header).schema_version
    except msgspec.DecodeError:
        return None


def _from_bash(old: _Bash, area: str, now: float) -> Batch:
    created = _seconds(old.created_at, now)
    issues = {str(number): _bash_issue(old, str(number), created) for number in old.issues}
    outside = {d.id: Outside() for issue in issues.values() for d in issue.task.depends_on if d.id not in issues}
    return Batch(area, old.batch_id, "", created, "", old.agent, 1, issues, outside, forge=GITHUB)


def _bash_issue(old: _Bash, issue_id: str, created: float) -> Issue:
    if not issue_id.isdecimal() or issue_id not in old.status:
        raise ValueError(f"issue {issue_id} is no number, or has no status")
    status = old.status[issue_id]
    depends_on = tuple(Dependency(str(parent), HANDED_ON) for parent in old.dag.get(issue_id, ()))
    issue = Issue(issue_id, Task("", depends_on=depends_on), status)
    if status in (Status.BLOCKED, Status.PENDING):
        return issue
    entry = old.dispatched.get(issue_id, _BashDispatch())
    issue = issue.with_tries(attempt=entry.retry_count + 1, auto_retries=entry.retry_count).but(dispatched_at=created)
    if issue.is_final:
        return issue.but(reason="by the bash monitor")
    began = _seconds(entry.dispatched_at, created)
    active = _seconds(entry.last_activity, began)
    run = Run("", entry.pane, Purpose.TASK, began, active, Stopwatch(active), Stopwatch(active), tagged=False)
    activity = Working(run.but(pull_head=entry.last_commit_sha))
    return Issue(issue_id, issue.task, status, dispatched_at=created, tries=issue.tries, activity=activity)


def _seconds(moment: datetime | None, otherwise: float) -> float:
    return otherwise if moment is None else moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()
