"""What blocks a merge. GitHub says only BLOCKED, so this is worked out from the base branch's rules."""

from collections.abc import Collection, Iterator

from paneward.core.adapters.github.replies import Json, dig, nodes
from paneward.core.model.durations import counted
from paneward.core.model.forge import Opinion, PullFacts
from paneward.core.model.text import one_line

# Whether these are met cannot be seen. The keys are fields of a protection rule or a ruleset, and types of rule.
_UNSEEN = {
    "requiresCodeOwnerReviews": "a code owner's review",
    "requireCodeOwnerReview": "a code owner's review",
    "requireLastPushApproval": "an approval of the last push",
    "requiresSignatures": "signed commits",
    "REQUIRED_SIGNATURES": "signed commits",
    "REQUIRED_DEPLOYMENTS": "a deployment",
    "CODE_SCANNING": "code scanning results",
    "WORKFLOWS": "a workflow of the organization",
    "UPDATE": "the right to bypass its rules",
}


def what_blocks(facts: PullFacts, base: Json | None, reported: Collection[str] | None) -> str:
    """Describe the rules that block the merge; "" if none tells.

    `reported` holds the names of the head's checks, or is None if they cannot be read.
    """
    rules = [dig(base, "refUpdateRule") or {}]
    rules += [{rule["type"]: True, **(rule["parameters"] or {})} for rule in nodes(dig(base, "rules"))]
    required = [name for rule in rules for name in _required_checks(rule)]
    if unmet := list(
        _unmet(facts, rules, [name for name in required if reported is not None and name not in reported])
    ):
        return one_line(f"{facts.base_branch} requires {' and '.join(unmet)}")
    unseen = [words for key, words in _UNSEEN.items() if any(rule.get(key) for rule in rules)]
    unseen += [f"the check {name}" for name in required if reported is None]
    return one_line(f"{facts.base_branch} requires {', '.join(dict.fromkeys(unseen))}") if unseen else ""


def _required_checks(rule: Json) -> list[str]:
    in_ruleset = [check["context"] for check in rule.get("requiredStatusChecks") or ()]
    return [*(rule.get("requiredStatusCheckContexts") or ()), *in_ruleset]


def _unmet(facts: PullFacts, rules: list[Json], missing_checks: list[str]) -> Iterator[str]:
    verdicts = {r.author: r.opinion for r in facts.reviews if r.can_push and r.opinion is not Opinion.COMMENTED}
    needed = max(rule.get("requiredApprovingReviewCount") or 0 for rule in rules)
    if needed > list(verdicts.values()).count(Opinion.APPROVED):
        yield counted(needed, "approval")
    for name in dict.fromkeys(missing_checks):
        yield f"the check {name}, which has not run"
    must_resolve = any(
        r.get("requiresConversationResolution") or r.get("requiredReviewThreadResolution") for r in rules
    )
    if must_resolve and facts.open_threads:
        yield f"that every thread is resolved ({facts.open_threads} open)"
