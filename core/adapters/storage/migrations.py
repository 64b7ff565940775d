"""Bringing the batch of an older state file to today's shape."""

from typing import Any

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
