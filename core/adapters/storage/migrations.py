"""Bringing the batch of an older state file to today's shape."""

import re
from typing import Any

import msgspec

from paneward.core.adapters.github.profile import GITHUB

Json = dict[str, Any]
_V1_PARTS = {
    "task": {"title": "title", "source": "source", "dependsOn": "dependsOn"},
    "session": {
        "session": "id",
        "agent": "agent",
        "note": "note",
        "signalSeen": "signalSeen",
        "endings": "terminations",
    },
    "tries": {key: key for key in ("attempt", "autoRetries", "reminders", "nudges", "fixRounds", "limitHits")},
    "checkout": {"worktree": "path", "start": "start", "isSetUp": "isSetUp", "look": "state"},
    "branch": {
        "branch": "name",
        "owed": "pendingMerges",
        "holds": "mergedParentHeads",
        "without": "failedDependencies",
        **{key: key for key in ("head", "unchanged", "pull", "mergeWanted", "merged")},
    },
    "evidence": {"evidence": "checks"},
}
"""For each part of an issue, the flat keys of version 1 and what they are called there."""
_V1_KEPT = ("id", "status", "alert", "fault", "dispatchedAt", "finishedAt", "reason", "remark")


def from_v1(batch: Json) -> Json:
    issues, reviews = {}, {}
    for name, old in batch.get("issues", {}).items():
        new = {key: old[key] for key in _V1_KEPT if key in old} | {"activity": _activity(old)}
        new |= {part: {to: old[key] for key, to in keys.items() if key in old} for part, keys in _V1_PARTS.items()}
        if "evidence" in old and not (old.get("phase") or old.get("alert")):  # Otherwise it may be of an older commit.
            new["evidence"]["commit"] = old.get("head")
        if old.get("job", {}).get("do") == "Publish":
            new["branch"]["isUndelivered"] = True
        if old.get("role") == "review":  # Version 1 kept the pull request's number only in the id.
            reviews[name] = new | {"pull": int(name.removeprefix("review-")), "head": old["head"]}
        else:
            issues[name] = new | {"isCarried": old.get("role") == "carried"}
    return batch | {"issues": issues, "reviews": reviews}


def _activity(old: Json) -> Json:
    job, run = old.get("job"), old.get("run")
    job = job and job | {"tree": job.get("content")}
    run = run and run | {"exitIsSignal": old.get("agent") == "aider"}
    match old.get("phase"):
        case "queued":
            return {"is": "Queued", "job": old["queued"]}
        case "starting" | "setup":
            return {"is": "Starting", "job": job}
        case "working" | "limited" as phase:
            return {"is": "Working", "run": run, "limited": phase == "limited"}
        case "verifying":
            return {"is": "Verifying", "job": job, "run": run}
        case "delivering":
            return {"is": "Delivering", "job": job}
        case "parked":
            return {"is": "Parked"}
        case _:  # The merge queue takes up a merge that was under way.
            return {"is": "Integrating", "job": job} if job and job["do"] != "Land" else {"is": "Idle"}


def from_v2(batch: Json) -> Json:
    """Version 2 kept where finished work stands in flags, on its branch and on its pull request."""
    pulls = batch.get("pulls", {})
    for work in (*batch.get("issues", {}).values(), *batch.get("reviews", {}).values()):
        if text := work.pop("waitsFor", ""):
            work["waitsFor"] = {"lack": "memory" if text.startswith("memory") else "place", "text": text}
    for issue in batch.get("issues", {}).values():
        _issue_from_v2(issue, pulls.get(str(issue.get("branch", {}).get("pull")), {}))
    for review in batch.get("reviews", {}).values():
        review["issue"] = pulls.get(str(review["pull"]), {}).get("issue")
    for pull in pulls.values():
        if verdict := pull.get("agentReview"):
            verdict["verdict"] = "done" if verdict["approved"] else "not_done"
        if work := pull.get("facts", {}).pop("copilot", None):
            pull["facts"]["botWork"] = work
        if pull.get("issue"):
            pull.pop("fixRounds", None)
        elif head := pull.get("mergeWanted"):
            pull["delivery"] = {"is": "Approved", "approval": {"head": head}}
    if "tasksDir" not in batch:
        batch["forge"] = msgspec.to_builtins(GITHUB)
    if held := batch.get("held"):
        batch["held"] = "deadline" if "--until" in held else "budget"
    return batch  # A candidate of its queue names no commands, so it is built again unless it has landed.


def _issue_from_v2(issue: Json, pull: Json) -> None:
    branch, evidence = issue.setdefault("branch", {}), issue.setdefault("evidence", {})
    issue["fixRounds"] = pull.get("fixRounds", 0) or issue.get("tries", {}).get("fixRounds", 0)
    issue["delivery"] = _delivery_from_v2(issue, branch, pull)
    if issue.get("activity", {}).get("is") == "Merging":
        issue["activity"] = {"is": "Idle"}
    issue["feedback"] = {"seen": branch.get("reviewed")}
    if branch.get("wasUnmerged"):
        issue["feedback"]["veto"] = {"kind": "merge_undone", "head": branch.get("head")}
    if branch.get("isRejected") or branch.get("rejectedHead"):
        issue["feedback"]["veto"] = {"kind": "rejected", "head": branch.get("rejectedHead")}
    issue.setdefault("checkout", {})["mayChange"] = branch.get("mayChange", False)
    evidence["commands"] = _commands(evidence.get("checks", ()))
    branch["mergedParentHeads"] = {
        parent: {"commit": mark.removeprefix("merged ").replace("None", ""), "isMerged": mark.startswith("merged ")}
        for parent, mark in branch.get("mergedParentHeads", {}).items()
    }


def _commands(checks: list[str]) -> list[str]:
    return [found[1] for check in checks if (found := re.fullmatch(r"`(.*)` passed", check, re.DOTALL))]


def _delivery_from_v2(issue: Json, branch: Json, pull: Json) -> Json:
    activity, head = issue.get("activity", {}).get("is", "Idle"), branch.get("head")
    is_with_agent = activity not in ("Idle", "Merging", "Integrating")
    approved = pull.get("mergeWanted") or (branch.get("mergeWanted") and head)
    known = {"ownBase": branch.get("ownBase")} if approved == head else {}
    approval = {"head": approved, "flags": branch.get("flags", []), **known} if approved else None
    # Version 2 let an approval stand over a fix round, so what it covers after one is not known.
    was_carried_over = not pull and issue["fixRounds"] > (1 if activity in ("Queued", "Starting", "Working") else 0)
    if was_carried_over:
        approval = None
    if merged := branch.get("merged"):
        return {"is": "Merged", **merged, "leftOut": branch.get("leftOut", [])}
    if branch.get("isRejected"):
        return {"is": "Rejected"}
    if branch.get("isUndelivered"):
        return {"is": "Unpushed"}
    if issue.get("status") != "completed" or not head:
        return {"is": "Unfinished"}
    if is_with_agent:
        return {"is": "SentBack", "reason": branch.get("setback") or "it was asked for a change", "approval": approval}
    if branch.get("isDeleted"):
        return {"is": "BranchDeleted"}
    if commits := branch.get("dropped"):
        return {"is": "HoldsDropped", "commits": commits, "approval": approval}
    if approval:
        return {"is": "InQueue" if activity == "Merging" else "Approved", "approval": approval}
    return {"is": "AwaitingReview", "wasApproved": bool(approved)}
