"""Merging pull requests: one at a time, dependencies first, never with red or pending CI."""

from paneward.core.model.durations import counted
from paneward.core.model.github import Ci, Mergeable, PullStatus
from paneward.core.model.jobs import MarkReady, MergePull, UpdateBranch
from paneward.core.model.pull_request import Owner, PullRequest, Situation
from paneward.core.rules import stack
from paneward.core.rules.pulls import escalation
from paneward.core.rules.pulls.case import Case
from paneward.core.rules.pulls.classifier import ci_passes, wants_changes
from paneward.core.rules.refusals import unmerged_parents


def obstacle(case: Case) -> str | None:
    """What forbids a merge even on a person's word."""
    facts = case.facts
    checks = (
        (facts.status is not PullStatus.OPEN, f"it is already {facts.status}"),
        (case.context.agent_at_work, "its agent is at work"),
        (facts.mergeable is Mergeable.CONFLICTS, f"it conflicts with {facts.base_branch}"),
        (facts.ci is Ci.RED, "its CI failed"),
        (facts.ci is Ci.PENDING, "its CI is still running"),
        (not ci_passes(facts, case.context), "it was pushed less than two minutes ago, so CI may yet start"),
        (bool(wants_changes(facts, case.context)), "a review asks for changes"),
        (facts.review_required, "the repository requires a review first"),
        (facts.draft and not case.is_agents, "it is a person's draft"),
    )
    return next((reason for applies, reason in checks if applies), None)


def when_allowed(case: Case) -> None:
    issue, number = case.issue, case.facts.number
    if case.turn.config.merge == "never":
        case.then(Owner.PERSON, "merge it on GitHub")
    elif case.turn.config.merge == "ask" or (issue and issue.without) or _lost_a_parent(case):
        if not _waits_its_turn(case):
            case.then(Owner.PERSON, f"merge it: paneward merge {issue.id if issue else f'pr-{number}'}")
    else:
        proceed(case)


def _lost_a_parent(case: Case) -> bool:
    """It holds a dependency's work that no pull request will bring to the base, or that a person turned down."""
    batch = case.turn.batch
    for work in stack.parents_work(batch, case.issue) if case.issue else ():
        parent = batch.issues[work.id]
        pull = batch.pull_of(parent)
        if not (parent.merged or parent.unchanged or parent.job or (pull and pull.is_open)):
            return True
    return False


def _waits_its_turn(case: Case) -> bool:
    if case.facts.in_queue:
        case.then(Owner.CI, "wait for the merge queue")
    elif parent := _parent_to_merge(case):
        case.then(Owner.PERSON, f"merge it after {parent}")
    else:
        return False
    return True


def _parent_to_merge(case: Case) -> str | None:
    batch = case.turn.batch
    if case.issue and (parents := unmerged_parents(batch, case.issue)):
        return f"PR #{parents[0].pull}" if parents[0].pull else parents[0].label
    for other in batch.pulls.values():
        facts = other.facts
        is_below = (
            facts and facts.head_branch == case.facts.base_branch != batch.base and other.number != case.pull.number
        )
        if is_below and other.is_open:
            return f"PR #{other.number}"
    return None


def proceed(case: Case) -> None:
    turn, facts, pull = case.turn, case.facts, case.pull
    if _waits_its_turn(case):
        return
    others = [other for other in turn.batch.pulls.values() if other.number != pull.number]
    if pull.merge_attempts >= case.config.merge_attempts:
        why = pull.last_refusal or "it fell out of the merge queue"
        escalation.block(case, f"{counted(pull.merge_attempts, 'merge attempt')} failed: {why}")
    elif ahead := next((other for other in others if _is_ahead(other, facts.behind)), None):
        case.then(Owner.PANEWARD, f"merge it after PR #{ahead.number}")
    elif facts.draft:
        case.do(MarkReady(turn.token()), "mark it ready, then merge it")
    elif facts.mergeable is Mergeable.UNKNOWN or pull.pushed_at is not None:
        case.then(Owner.PANEWARD, "merge it once GitHub has caught up")
    elif facts.behind:
        case.pull = pull.but(updating=facts.head)
        case.do(UpdateBranch(turn.token(), facts.head), f"update it from {facts.base_branch}")
    else:
        case.do(MergePull(turn.token(), facts.head), "add it to the merge queue" if facts.has_queue else "merge it")


def _is_ahead(other: PullRequest, needs_update: bool) -> bool:
    """Updating two at once would only waste a CI run, since the first merge puts the second behind again."""
    if isinstance(other.job, MergePull | UpdateBranch):
        return other.alert is None
    waits = other.standing and other.standing.situation in (Situation.AWAITS_CI, Situation.AWAITS_MERGEABILITY)
    return needs_update and other.is_open and bool(other.updating or (other.same_heads and waits)) and not other.alert
