"""GitHub's rules for merging, and for closing issues."""

import re
from typing import TYPE_CHECKING

from tests.fakes.github.state import ApiError, Issue, Pull

if TYPE_CHECKING:
    from tests.fakes.github.site import Site

_CLOSES = re.compile(r"\b(?:close[sd]?|fix(?:e[sd])?|resolve[sd]?):? +([\w.-]+/[\w.-]+)?#(\d+)\b", re.I)


def closes(site: "Site", pull: Pull) -> list[tuple[str, int]]:
    found = _CLOSES.findall(pull.body) if pull.base == site.default_branch else []
    return [(repo or pull.repo, int(number)) for repo, number in found]


def rollup(site: "Site", head: str) -> str | None:
    """Every run counts, also one that a later run has superseded."""
    conclusions = {check.conclusion for check in site.checks(head)}
    if conclusions - {"SUCCESS", "NEUTRAL", "SKIPPED", None}:
        return "FAILURE"
    return "PENDING" if None in conclusions else "SUCCESS" if conclusions else None


def review_decision(site: "Site", pull: Pull) -> str | None:
    if not (required := max(site.required_reviews, site.ruleset_reviews)):
        return None
    counted = [r for r in pull.reviews if r.can_push and r.state in ("APPROVED", "CHANGES_REQUESTED", "DISMISSED")]
    latest = list({review.author: review.state for review in counted}.values())
    if "CHANGES_REQUESTED" in latest:
        return "CHANGES_REQUESTED"
    return "APPROVED" if latest.count("APPROVED") >= required else "REVIEW_REQUIRED"


def mergeable(site: "Site", pull: Pull) -> str:
    if pull.mergeable or pull.state != "OPEN":
        return pull.mergeable or "UNKNOWN"
    return "CONFLICTING" if site.bare.conflicts(site.tip(pull.base), pull.head) else "MERGEABLE"


def merge_state(site: "Site", pull: Pull) -> str:
    if pull.merge_state:
        return pull.merge_state
    if (can := mergeable(site, pull)) != "MERGEABLE":
        return "DIRTY" if can == "CONFLICTING" else "UNKNOWN"
    if site.require_up_to_date and not site.bare.contains(pull.head, site.tip(pull.base)):
        return "BEHIND"
    checks = rollup(site, pull.head)
    latest = {check.name: check.conclusion for check in site.checks(pull.head)}
    if (
        review_decision(site, pull) not in ("APPROVED", None)
        or (site.require_checks and checks != "SUCCESS")
        or any(latest.get(name) not in ("SUCCESS", "NEUTRAL", "SKIPPED") for name in site.required_checks)
        or (site.require_resolved_threads and not all(thread.resolved for thread in pull.threads))
        or site.require_signatures
    ):
        return "BLOCKED"
    return "CLEAN" if checks in ("SUCCESS", None) else "UNSTABLE"


def check_may_merge(site: "Site", pull: Pull, *, bypass: bool = False) -> None:
    if pull.refusal:
        raise ApiError(pull.refusal)
    if pull.draft:
        raise ApiError("Pull Request is still a draft")
    refusals = {
        "DIRTY": "Pull Request is not mergeable",
        "UNKNOWN": "Pull Request is not mergeable",
        "BEHIND": "Head branch is out of date. Review and try the merge again.",
        "BLOCKED": "Required reviews or status checks are missing.",
    }
    state = merge_state(site, pull)
    if (refusal := refusals.get(state)) and not (bypass and state in ("BLOCKED", "BEHIND")):
        raise ApiError(refusal)


def land(site: "Site", pull: Pull, method: str) -> str:
    base, bare = site.tip(pull.base), site.bare
    if method == "REBASE":
        commit = bare.rebase(base, pull.head)
    else:
        commit = bare.merge(base, pull.head, f"{pull.title} (#{pull.number})", squash=method == "SQUASH")
    if commit is None:
        raise ApiError("Pull Request is not mergeable")
    bare.set_refs({site.ref(pull.base): commit})
    pull.merge_commit, pull.merge_method, pull.closed_at, pull.state = commit, method, site.clock(), "MERGED"
    for repo, number in closes(site, pull):
        if isinstance(site.find(number, repo), Issue):
            site.close_issue(number, repo=repo)
    if site.delete_branch_on_merge and pull.head_repo == site.slug:
        bare.git("update-ref", "-d", site.ref(pull.branch))
    return commit


def update_branch(site: "Site", pull: Pull) -> None:
    base = site.tip(pull.base)
    if site.bare.contains(pull.head, base):
        raise ApiError("There are no new commits on the base branch.")
    commit = site.bare.merge(pull.head, base, f"Merge branch '{pull.base}' into {pull.branch}")
    if commit is None:
        raise ApiError("merge conflict between base and head")
    site.bare.set_refs({site.ref(pull.branch, pull.head_repo): commit})
    if fork := site.forks.get(pull.head_repo, (None,))[0]:
        site.bare.git("push", "-q", str(fork.path), f"{commit}:refs/heads/{pull.branch}")
    site.sync()
