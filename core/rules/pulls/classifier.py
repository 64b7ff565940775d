"""One total function from a pull request's facts to its standing."""

from paneward.core.config import PullsConfig
from paneward.core.model.examination import AgentReview
from paneward.core.model.forge import BotWork, Ci, ForgeProfile, Mergeable, Opinion, PullFacts, PullStatus, Review
from paneward.core.model.pull_request import Owner, PullState, Situation, Standing
from paneward.core.model.record import Record

CI_APPEARS_WITHIN = 120.0
HIDDEN_CI_ENDS_WITHIN = 3600.0
"""To a token that may not read checks, a failed one looks like one that runs for ever."""


class Context(Record, frozen=True):
    """What paneward knows beside the pull request's facts."""

    config: PullsConfig
    head_age: float
    forge: ForgeProfile = ForgeProfile()
    same_heads: tuple[str, ...] = ()
    blocked_for: str | None = None
    agent_at_work: bool = False
    agent_finished: bool = False
    checked: bool = False
    agent_review: AgentReview | None = None


class Hold(Record, frozen=True):
    reason: str
    next: str


_HIDDEN_CI = "its checks have not all passed, and the token cannot read them"
_TABLE: dict[Situation, tuple[PullState, Owner, str]] = {
    Situation.MERGED: (PullState.DONE, Owner.NOBODY, "nothing"),
    Situation.CLOSED: (PullState.DONE, Owner.NOBODY, "nothing"),
    Situation.LABELLED: (PullState.BLOCKED, Owner.PERSON, "look into it, then remove the label"),
    Situation.AGENT_AT_WORK: (PullState.CHANGES_REQUESTED, Owner.AGENT, "wait for the agent"),
    Situation.CONFLICTS: (PullState.CHANGES_REQUESTED, Owner.AGENT, "merge the base and resolve"),
    Situation.CI_FAILED: (PullState.CHANGES_REQUESTED, Owner.AGENT, "fix the failing checks"),
    Situation.CHANGES_WANTED: (PullState.CHANGES_REQUESTED, Owner.AGENT, "address the review"),
    Situation.FINISHED_DRAFT: (PullState.PENDING_REVIEW, Owner.PERSON, "its author marks it ready"),
    Situation.DRAFT: (PullState.CHANGES_REQUESTED, Owner.PERSON, "wait for its author"),
    Situation.READY: (PullState.READY_TO_MERGE, Owner.PERSON, "merge it"),
    Situation.AWAITS_CI: (PullState.PENDING_REVIEW, Owner.CI, "wait for CI"),
    Situation.AWAITS_MERGEABILITY: (PullState.PENDING_REVIEW, Owner.CI, "ask {forge} again"),
    Situation.AWAITS_REVIEW: (PullState.PENDING_REVIEW, Owner.PERSON, "review it"),
}


def classify(pull: PullFacts, context: Context) -> Standing:
    return standing(*_first_match(pull, context), context.forge)


def standing(situation: Situation, reason: str, forge: ForgeProfile) -> Standing:
    state, owner, next_step = _TABLE[situation]
    return Standing(situation, state, reason, owner, next_step.format(forge=forge.name))


def _first_match(pull: PullFacts, context: Context) -> tuple[Situation, str]:
    if pull.status is PullStatus.MERGED:
        return Situation.MERGED, "merged"
    if pull.status is PullStatus.CLOSED:
        return Situation.CLOSED, "closed without a merge"
    if (labels := human_labels(pull, context.config, context.forge)) or context.blocked_for:
        return Situation.LABELLED, context.blocked_for or f"has the label {labels[0]}"
    if context.agent_at_work:
        return Situation.AGENT_AT_WORK, "its agent is at work"
    if pull.bot_work is BotWork.AT_WORK:
        return Situation.AGENT_AT_WORK, f"{context.forge.bot_name} is at work"
    if pull.mergeable is Mergeable.CONFLICTS:
        return Situation.CONFLICTS, f"conflicts with {pull.base_branch}"
    if pull.ci is Ci.RED:
        return Situation.CI_FAILED, "CI failed"
    if objectors := wants_changes(pull, context):
        return Situation.CHANGES_WANTED, f"changes requested by {', '.join(objectors)}"
    if held := hold(pull, context):
        return Situation.AWAITS_REVIEW, held.reason
    if pull.draft and (pull.requested or context.agent_finished or pull.bot_work is BotWork.FINISHED):
        return Situation.FINISHED_DRAFT, "a draft whose work is finished"
    if pull.draft:
        return Situation.DRAFT, "a draft: work in progress"
    approval = _approval(pull, context)
    if pull.ci is Ci.PENDING:
        return Situation.AWAITS_CI, _HIDDEN_CI if pull.checks_hidden else "CI is running"
    if not ci_passes(pull, context) and (approval or not _review_is_expected(pull, context)):
        return Situation.AWAITS_CI, "CI may yet start"
    if approval and is_blocked(pull):  # It is too early for a hold: a required check may be on its way.
        return Situation.AWAITS_CI, f"{context.forge.name} blocks the merge: {pull.blocked_by}"
    if approval and pull.mergeable is Mergeable.YES:
        return Situation.READY, approval
    if approval:
        return Situation.AWAITS_MERGEABILITY, f"{context.forge.name} is working out whether it can be merged"
    if pull.requested:
        reason = f"waits for a review by {', '.join(pull.requested)}"
    elif _review_is_expected(pull, context):
        reason = "needs a review"
    else:
        reason = "unchecked, and the token cannot read CI" if pull.checks_hidden else "unchecked, with no CI"
    return Situation.AWAITS_REVIEW, "; ".join(filter(None, [reason, _open_threads(pull)]))


def hold(pull: PullFacts, context: Context) -> Hold | None:
    """What only a person can clear, and no request for a review would."""
    if pull.draft:
        if pull.bot_work is not BotWork.FAILED:
            return None
        next_step = f"ask {context.forge.mention(pull.author)} again, or finish it"
        return Hold(f"{context.forge.bot_name} stopped with an error", next_step)
    if pull.checks_hidden and pull.ci is Ci.PENDING and context.head_age >= HIDDEN_CI_ENDS_WITHIN:
        return Hold(_HIDDEN_CI, f"look at its checks on {context.forge.name}")
    if pull.in_queue or not (ci_passes(pull, context) and _approval(pull, context)):
        return None
    if is_blocked(pull) and context.head_age >= (HIDDEN_CI_ENDS_WITHIN if pull.checks_hidden else CI_APPEARS_WITHIN):
        return Hold(
            f"{context.forge.name} blocks the merge: {pull.blocked_by}", f"meet that rule on {context.forge.name}"
        )
    if threads := _open_threads(pull):
        return Hold(threads, "resolve what is open, or merge it by hand")
    return None


def is_blocked(pull: PullFacts) -> bool:
    """In a merge queue, the forge itself holds it to the rules."""
    return bool(pull.blocked_by) and not pull.in_queue


def _open_threads(pull: PullFacts) -> str:
    """Its author's count too, since paneward opens pull requests in its user's name."""
    people = [each.login for each in pull.in_open_threads if each.can_push and not each.is_bot]
    return f"has an open thread by {', '.join(people)}" if people else ""


def human_labels(pull: PullFacts, config: PullsConfig, forge: ForgeProfile) -> tuple[str, ...]:
    return tuple(name for name in pull.labels if name.lower() in (config.human_label.lower(), forge.bot_label))


def ci_passes(pull: PullFacts, context: Context) -> bool:
    return pull.ci is Ci.GREEN or (pull.ci is Ci.NONE and context.head_age >= CI_APPEARS_WITHIN)


def is_trusted(login: str, can_push: bool, is_bot: bool, config: PullsConfig) -> bool:
    """A person can register a bot's name, so the name alone proves nothing."""
    if is_bot:
        return login.lower() in (name.lower().removesuffix("[bot]") for name in config.bots)
    return can_push


def opinions(pull: PullFacts, config: PullsConfig, forge: ForgeProfile) -> list[Review]:
    """Each trusted reviewer's latest word. A person's mere comment does not take back an earlier verdict."""
    latest: dict[str, Review] = {}
    bots_in_threads = {forge.reviewer_key(each.login) for each in pull.in_open_threads if each.is_bot}
    for review in pull.reviews:
        if review.author == pull.author or not is_trusted(review.author, review.can_push, review.is_bot, config):
            continue
        if review.opinion is not Opinion.COMMENTED:
            latest[review.author] = review
        elif review.is_bot and forge.reviewer_key(review.author) in bots_in_threads:  # It may only ever comment.
            latest[review.author] = review.but(opinion=Opinion.CHANGES_REQUESTED)
    return [review for review in latest.values() if review.opinion is not Opinion.DISMISSED]


def wants_changes(pull: PullFacts, context: Context) -> list[str]:
    heads = (pull.head, *context.same_heads)
    objectors = [
        review.author
        for review in opinions(pull, context.config, context.forge)
        if review.opinion is Opinion.CHANGES_REQUESTED
        and review.commit in heads
        and (pull.requested_at or 0) <= review.at
        and review.author not in pull.requested  # Times are in whole seconds, so this breaks a tie.
    ]
    if (verdict := context.agent_review) and verdict.head in heads and not verdict.is_done:
        objectors.append("the review agent")
    return objectors


def agent_approves(pull: PullFacts, context: Context) -> bool:
    verdict = context.agent_review
    return verdict is not None and verdict.is_done and verdict.head in (pull.head, *context.same_heads)


def _people_are_expected(pull: PullFacts, context: Context) -> bool:
    has_verdict = any(not review.is_bot for review in opinions(pull, context.config, context.forge))
    # A forge strikes off a request at its reviewer's first comment, which is no approval.
    has_comment = any(r.can_push and not r.is_bot and r.author != pull.author for r in pull.reviews)
    was_asked = pull.requested or (pull.requested_at is not None and has_comment)
    is_named = any(not context.forge.names_a_bot(name) for name in context.config.reviewers)
    return bool(pull.review_required or was_asked or is_named or has_verdict)


def bots_heard(pull: PullFacts, context: Context) -> set[str]:
    """The bots that have reviewed this head. A bot may never approve, so a comment is its whole answer."""
    heads = (pull.head, *context.same_heads)
    return {
        context.forge.reviewer_key(review.author) for review in pull.reviews if review.is_bot and review.commit in heads
    }


def _awaits_a_bot(pull: PullFacts, context: Context) -> bool:
    wanted = {context.forge.reviewer_key(name) for name in context.config.reviewers if context.forge.names_a_bot(name)}
    return not wanted <= bots_heard(pull, context)


def _review_is_expected(pull: PullFacts, context: Context) -> bool:
    return (
        _people_are_expected(pull, context) or _awaits_a_bot(pull, context) or context.config.review_agent is not None
    )


def _approval(pull: PullFacts, context: Context) -> str | None:
    """Why this head counts as approved."""
    if pull.review_required:
        return None
    heads = (pull.head, *context.same_heads)
    reviews = opinions(pull, context.config, context.forge)
    if approvers := [r.author for r in reviews if r.opinion is Opinion.APPROVED and r.commit in heads]:
        return f"approved by {', '.join(approvers)}"
    if _people_are_expected(pull, context) or _awaits_a_bot(pull, context):
        return None
    if context.config.review_agent:
        return "approved by the review agent" if agent_approves(pull, context) else None
    if pull.ci is Ci.GREEN:
        return "CI passed, and no review is required"
    return "its checks passed, and no review is required" if context.checked else None
