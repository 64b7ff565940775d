"""Merging pull requests: one at a time, dependencies first, never with red or pending CI."""

from paneward.core.model.delivery import Approver, InQueue
from paneward.core.model.durations import counted
from paneward.core.model.forge import BotWork, Ci, Mergeable, PullFacts, PullStatus
from paneward.core.model.jobs import MarkReady, MergePull, Restack, UpdateBranch
from paneward.core.model.pull_request import Owner, PullRequest, Situation
from paneward.core.rules.lifecycle import transitions
from paneward.core.rules.merging import delivery
from paneward.core.rules.merging.readiness import merge_obstacle, needs_approval
from paneward.core.rules.pulls import escalation
from paneward.core.rules.pulls.case import PullCase
from paneward.core.rules.pulls.classifier import ci_passes, is_blocked, wants_changes
from paneward.core.rules.scheduling import stack
from paneward.core.rules.scheduling.graph import unmerged_parents

KEEPS_ITS_TURN = 3600.0
"""How long an updated pull request holds up the others, should its CI hang."""


def obstacle(case: PullCase) -> str | None:
    """What forbids a merge even if a person approves it."""
    facts = case.facts
    conflicts = facts.mergeable is Mergeable.CONFLICTS and not needs_restack(case)
    never = merge_obstacle(case.tx.batch, case.issue) if case.issue else None
    checks = (
        (never, never),
        (case.tx.config.merge == "never", 'merge = "never" in paneward.toml'),
        (facts.status is not PullStatus.OPEN, f"it is already {facts.status}"),
        (case.context.agent_at_work, "its agent is at work"),
        (facts.bot_work is BotWork.AT_WORK, f"{case.forge.bot_name} is at work"),
        (conflicts, f"it conflicts with {facts.base_branch}"),
        (facts.ci is Ci.RED, "its CI failed"),
        (
            facts.ci is Ci.PENDING,
            "its checks have not all passed" if facts.checks_hidden else "its CI is still running",
        ),
        (not ci_passes(facts, case.context), "it was pushed less than two minutes ago, so CI may yet start"),
        (bool(wants_changes(facts, case.context.but(agent_review=None))), "a review asks for changes"),
        (facts.review_required, "the repository requires a review first"),
        (is_blocked(facts), f"{case.forge.name} blocks it: {facts.blocked_by}"),
        (facts.draft and not case.is_agents, "it is a person's draft"),
    )
    return next((reason for applies, reason in checks if applies), None)


def needs_restack(case: PullCase) -> bool:
    """This comes before any handler, since a parent's squash shows as a conflict that is not one."""
    issue = case.local
    # After a fix round that ended in an alert, the worktree may hold commits that were never verified.
    if issue is None or case.context.agent_at_work or issue.alert:
        return False
    return bool(stack.new_parents_work(case.tx.batch, issue))


def restack(case: PullCase) -> None:
    assert case.local
    transitions.integrate(case.tx, case.local, Restack(case.tx.token()))
    case.then(Owner.PANEWARD, "bring it up to date with its dependencies")


def when_allowed(case: PullCase) -> None:
    issue, merge = case.issue, case.tx.config.merge
    if issue and (never := merge_obstacle(case.tx.batch, issue)):
        case.then(Owner.PERSON, never)
        return
    why = needs_approval(case.tx.batch, issue) if issue else None
    if merge == "auto" and not why and not _lost_a_parent(case):
        if case.approval is None:
            delivery.approve(case.tx, case.work, case.facts.head, Approver.AUTO)
        proceed(case)
    elif not _waits_its_turn(case):
        command = f"paneward merge {issue.id if issue else case.pull.subject}"
        step = f"merge it on {case.forge.name}" if merge == "never" else f"merge it: {command}"
        case.then(Owner.PERSON, f"{why}, so look at it, then {step}" if why else step)


def _lost_a_parent(case: PullCase) -> bool:
    """It holds a dependency's work that no pull request will bring to the base, or that a person turned down."""
    batch = case.tx.batch
    for work in stack.parents_work(batch, case.issue) if case.issue else ():
        parent = batch.issues[work.id]
        pull = batch.pull_of(parent)
        if not (parent.merged or parent.branch.unchanged or parent.job or (pull and pull.is_open)):
            return True
    return False


def _waits_its_turn(case: PullCase) -> bool:
    if case.facts.in_queue:
        case.then(Owner.CI, "wait for the merge queue")
    elif parent := parent_to_merge(case):
        case.then(Owner.PERSON, f"merge it after {parent}")
    else:
        return False
    return True


def parent_to_merge(case: PullCase) -> str | None:
    batch = case.tx.batch
    if case.issue and (parents := unmerged_parents(batch, case.issue)):
        return f"PR #{parents[0].branch.pull}" if parents[0].branch.pull else parents[0].label

    def is_below(facts: PullFacts) -> bool:
        is_here = batch.repo is not None and facts.head_repo == batch.repo.slug
        return is_here and facts.status is PullStatus.OPEN and facts.head_branch == case.facts.base_branch != batch.base

    return next(
        (f"PR #{other.number}" for other in batch.pulls.values() if other.facts and is_below(other.facts)), None
    )


def proceed(case: PullCase) -> None:
    """Take the next step towards the merge of an approved pull request."""
    tx, facts, pull = case.tx, case.facts, case.pull
    assert case.approval
    case.is_proceeding = True
    was = case.work.delivery
    delivery.dequeue(tx, case.work)
    if _waits_its_turn(case):
        return
    others = [other for other in tx.batch.pulls.values() if other.number != pull.number]
    if pull.merge_attempts >= case.config.merge_attempts:
        otherwise = f"{facts.base_branch} moved on after each update" if facts.behind else "it left the merge queue"
        why = f"{counted(pull.merge_attempts, 'merge attempt')} failed: {pull.last_refusal or otherwise}"
        escalation.block(tx, pull, why)
    elif ahead := next((other for other in others if _is_ahead(other, case)), None):
        case.then(Owner.PANEWARD, f"merge it after PR #{ahead.number}")
    elif facts.draft:
        case.do(MarkReady(tx.token()), "mark it ready, then merge it")
    elif facts.mergeable is Mergeable.UNKNOWN or pull.pushed_at is not None:
        case.then(Owner.PANEWARD, f"merge it once {case.forge.name} has caught up")
    elif facts.behind:
        # An update that the base has overtaken was a failed attempt. Uncounted, a busy base could go on for ever.
        was_overtaken = any(f"update:{head}" in pull.requests for head in pull.same_heads) and not pull.last_refusal
        case.pull = pull.but(updating=facts.head, merge_attempts=pull.merge_attempts + was_overtaken)
        case.note_request("update")
        case.do(UpdateBranch(tx.token(), facts.head), f"update it from {facts.base_branch}")
    elif not _needs_check(case):
        case.do(MergePull(tx.token(), facts.head), "add it to the merge queue" if facts.has_queue else "merge it")
    elif isinstance(was, InQueue) and was.passed_on and was.commands == tx.config.verify.commands:
        case.do(MergePull(tx.token(), facts.head, was.passed_on), "merge it")
    else:
        _await_check(case)


def _await_check(case: PullCase) -> None:
    assert case.local
    delivery.enqueue(case.tx, case.local)
    base, red = case.facts.base_branch, case.tx.batch.queue.red_base
    if red and case.facts.head in red.tried:
        case.then(Owner.PERSON, f"fix {base}, which fails by itself: {red.problem}")
    else:
        case.then(Owner.PANEWARD, f"check it merged with {base}, then merge it")


def _needs_check(case: PullCase) -> bool:
    """Whether paneward's queue must check its merge. Only the batch's own is ever run: never a stranger's code."""
    facts, batch = case.facts, case.tx.batch
    is_own = case.local is not None and batch.is_ours(facts.head_repo) and facts.base_branch == batch.base
    return is_own and bool(case.tx.config.verify.commands) and not facts.has_queue


def _is_ahead(other: PullRequest, case: PullCase) -> bool:
    """Updating two at once would only waste a CI run, since the first merge puts the second behind again."""
    if other.alert or not other.is_open:
        return False
    if isinstance(other.job, MergePull | UpdateBranch):
        return True
    waits = other.standing and other.standing.situation in (Situation.AWAITS_CI, Situation.AWAITS_MERGEABILITY)
    was_updated = any(f"update:{head}" in other.requests for head in other.same_heads)
    has_turn = (other.updating and not other.updated_to) or (was_updated and waits)
    return (
        bool(case.facts.behind and has_turn) and case.tx.now - (other.pushed_at or other.head_seen_at) < KEEPS_ITS_TURN
    )
