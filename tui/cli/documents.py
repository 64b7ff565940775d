"""The JSON that the CLI prints. These keys are public: they may be added to, never changed."""

import time
from collections.abc import Callable

from paneward.core.config import Config
from paneward.core.model.batch import Batch
from paneward.core.model.durations import iso
from paneward.core.model.forge import ForgeProfile
from paneward.core.model.issue import Issue, Status
from paneward.core.model.pull_request import PullRequest
from paneward.core.rules.lifecycle import day_budget
from paneward.core.rules.lifecycle.budget import hold_text
from paneward.core.rules.scheduling.agent_choice import agent_of, model_of
from paneward.core.rules.scheduling.graph import unmet, waits_on
from paneward.core.views import merges, overview, usage
from paneward.core.views.documents import Document, of_work

SCHEMA_VERSION = 1


def status(
    area: str, batch: Batch | None, config: Config, *, running: bool, summary_of: Callable[[str], str] = lambda _id: ""
) -> Document:
    document: Document = {"schemaVersion": SCHEMA_VERSION, "area": area, "running": running, "issues": []}
    if batch is None:
        return document
    counts = batch.counts
    return document | {
        "batchId": batch.id,
        "agent": batch.agent,
        "parallel": batch.parallel,
        "paused": batch.paused,
        "held": hold_text(batch, config),
        "usage": usage.as_json(batch.usage),
        "day": _day(batch, config),
        "allowances": batch.allowances,
        "counts": {each.value: counts[each] for each in Status},
        "limits": [
            {"agent": agent, "until": iso(limit.until), "reason": limit.text} for agent, limit in batch.limits.items()
        ],
        "issues": [_issue(batch, config, issue) | {"summary": summary_of(issue.id) or None} for issue in batch.tasks],
        "mergeQueue": merges.queue_line(batch, config) or None,
        "prs": [pull_request(pull, batch.forge) for pull in batch.pulls.values()],
    }


def _day(batch: Batch, config: Config) -> Document:
    total, room_at = usage.as_json(usage.last_day(batch, time.time())), day_budget.room_at(batch.day)
    return {
        "costUsd": total["costUsd"],
        "costIsPartial": total["costIsPartial"],
        "limitUsd": config.budget.day,
        "heldUntil": room_at and iso(room_at),
    }


def _issue(batch: Batch, config: Config, issue: Issue) -> Document:
    alert, pull, run = batch.alert_of(issue), batch.pull_of(issue), issue.run
    is_checked = batch.is_checked(issue, config.verify.commands)
    return {
        "id": issue.id,
        "title": issue.title,
        "status": issue.status,
        "phase": overview.phase_word(issue),
        "attempt": issue.tries.attempt,
        "dependsOn": [dependency.id for dependency in issue.task.depends_on],
        "waitsOn": unmet(batch, config, issue) if issue.status is Status.BLOCKED else [],
        "waitsFor": issue.waits_for and issue.waits_for.text,
        "pane": issue.pane,
        "branch": issue.branch.name,
        "worktree": issue.checkout.path,
        "error": str(issue.fault) if issue.fault else None,
        "alert": alert and {"kind": alert.kind, "reason": alert.reason},
        "pr": pull and pull_request(pull, batch.forge),
        "reason": overview.outcome(batch, config, issue) or waits_on(batch, config, issue) or issue.remark or None,
        "checked": is_checked,
        "checkedCommit": issue.evidence.commit if is_checked else None,
        **of_work(batch, config, issue),
        "merged": issue.merged is not None,
        "agent": agent_of(batch, config, issue),
        "model": model_of(batch, config, issue),
        "usage": usage.as_json(issue.spending.total),
        "progress": issue.progress or None,
        "step": run.pipeline.step if run and run.pipeline else None,
        "lastActivity": iso(run.last_activity) if run else None,
    }


def pull_request(pull: PullRequest, forge: ForgeProfile) -> Document:
    standing, facts = pull.standing, pull.facts
    return {
        "number": pull.number,
        "state": standing.state if standing else "pending_review",
        "reason": standing.reason if standing else f"not read from {forge.name} yet",
        "next": standing.next if standing else "read it",
        "owner": standing.owner if standing else "paneward",
        "issue": pull.issue,
        "title": facts and facts.title,
        "url": facts and facts.url,
        "ci": facts and facts.ci,
        "since": iso(pull.since) if pull.since else None,
        "error": str(pull.fault) if pull.fault else pull.last_refusal or None,
        "alert": {"kind": pull.alert.kind, "reason": pull.alert.reason}
        if pull.alert and not pull.alert.dismissed
        else None,
    }
