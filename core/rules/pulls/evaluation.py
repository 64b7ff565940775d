"""Each poll: classify a pull request afresh, keep its clock, and run its handler."""

from collections.abc import Iterable

from paneward.core.model.durations import in_words
from paneward.core.model.forge import PullFacts, PullStatus
from paneward.core.model.pull_request import Owner, PullRequest, PullState, Situation
from paneward.core.model.record import Unknown
from paneward.core.rules.pulls import escalation, fact_sync, merging
from paneward.core.rules.pulls.case import PullCase
from paneward.core.rules.pulls.handlers import HANDLERS
from paneward.core.rules.transaction import Transaction

DAY = 86400.0


def ends_first(polled: Iterable[PullFacts | Unknown]) -> list[PullFacts]:
    """The order to take a poll in: a child must be judged knowing that its parent is merged."""
    known = [facts for facts in polled if isinstance(facts, PullFacts)]
    return sorted(known, key=lambda facts: (facts.status is PullStatus.OPEN, facts.number))


def on_facts(tx: Transaction, pull: PullRequest, facts: PullFacts, *, chosen: bool = False) -> None:
    if fact_sync.are_out_of_date(tx, pull, facts):
        return
    case = PullCase(tx, fact_sync.notice(tx, pull, facts), chosen=chosen)
    _keep_time(case)
    _handle(case)
    case.settle()


def take_note(tx: Transaction, pull: PullRequest, facts: PullFacts) -> None:
    """Record the facts, and do nothing about them unless it has come to its end."""
    if facts.status is not PullStatus.OPEN:
        on_facts(tx, pull, facts)
    elif not fact_sync.are_out_of_date(tx, pull, facts):
        tx.put_pull(fact_sync.notice(tx, pull, facts))


def _handle(case: PullCase) -> None:
    state, handler = case.standing.state, HANDLERS[case.standing.situation]
    is_wanted = case.is_asked_for
    if state is PullState.DONE or (state is PullState.BLOCKED and case.may_act and not is_wanted):
        handler(case)
    elif not case.may_act:
        _only_watch(case)
    elif why := _overdue(case):
        escalation.block(case.tx, case.pull, why)
    elif merging.needs_restack(case):
        merging.restack(case)
    elif is_wanted and merging.obstacle(case) is None:
        merging.proceed(case)
    else:
        handler(case)


def _only_watch(case: PullCase) -> None:
    """Nothing is written. One of the batch's own still must not be stuck in silence."""
    case.needs_person = (case.needs_person or _overdue(case)) if case.issue else None
    case.then(Owner.PERSON, f"{case.standing.next}; paneward only watches this one")


def _overdue(case: PullCase) -> str | None:
    state, limit = case.standing.state, case.config.escalate_after
    if state is PullState.BLOCKED or case.tx.now - case.pull.since < limit:
        return None
    return f"it has been {state} for {in_words(limit)}: {case.standing.reason}"


def _keep_time(case: PullCase) -> None:
    pull, now, facts = case.pull, case.tx.now, case.facts
    state = case.standing.state
    # A forge forgets mergeability whenever the base moves. That must not restart the clock.
    is_lapse = case.standing.situation is Situation.AWAITS_MERGEABILITY and pull.timed_state is PullState.READY_TO_MERGE
    is_new_to_handlers = case.may_act and not pull.looked_after
    if state is not pull.timed_state and pull.since and not is_lapse:
        case.pull = pull.but(since=now, timed_state=state)
    elif not pull.since or is_new_to_handlers:
        # One that is already old gets its handler, and a day for that to work.
        moved_at = pull.since or max(facts.created_at, facts.head_at, *(review.at for review in facts.reviews))
        earliest = now - max(case.config.escalate_after - DAY, 0)
        case.pull = pull.but(since=min(now, max(moved_at, earliest)), timed_state=state)
