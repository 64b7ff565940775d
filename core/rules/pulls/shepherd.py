"""Each poll: classify a pull request afresh, keep its clock, and run its handler."""

from paneward.core.model.alert import AlertKind
from paneward.core.model.durations import in_words
from paneward.core.model.github import Mergeable, PullFacts, PullStatus
from paneward.core.model.pull_request import Owner, PullRequest, PullState, Situation
from paneward.core.model.text import one_line
from paneward.core.rules import alerts
from paneward.core.rules.pulls import escalation, merging
from paneward.core.rules.pulls.case import Case
from paneward.core.rules.pulls.classifier import human_labels
from paneward.core.rules.pulls.handlers import HANDLERS, restack
from paneward.core.rules.turn import Turn

DAY = 86400.0
PUSH_SHOWS_WITHIN = 120.0


def on_facts(turn: Turn, pull: PullRequest, facts: PullFacts, *, chosen: bool = False) -> None:
    if pull.job or _lags(turn, pull, facts):  # These facts may already be out of date.
        return
    pull = _see_label(turn, _see_head(turn, pull, facts), facts)
    case = Case(turn, pull.but(facts=facts), chosen=chosen)
    _keep_time(case)
    situation, state = case.standing.situation, case.standing.state
    is_overdue = turn.now - case.pull.since >= case.config.escalate_after
    if state is PullState.DONE:
        HANDLERS[situation](case)
    elif case.pull.merge_wanted in case.heads and merging.obstacle(case) is None:
        merging.proceed(case)
    elif not case.may_act:
        case.then(Owner.PERSON, f"{case.standing.next}; paneward only watches this one")
    elif is_overdue and state is not PullState.BLOCKED:
        waited = in_words(case.config.escalate_after)
        escalation.block(case, f"it has been {state} for {waited}: {case.standing.reason}")
    elif state is PullState.BLOCKED or not restack(case):
        HANDLERS[situation](case)
    settle(case)


def _lags(turn: Turn, pull: PullRequest, facts: PullFacts) -> bool:
    is_old_head = pull.facts is not None and facts.head == pull.facts.head and facts.status is PullStatus.OPEN
    return is_old_head and pull.pushed_at is not None and 0 <= turn.now - pull.pushed_at < PUSH_SHOWS_WITHIN


def _see_head(turn: Turn, pull: PullRequest, facts: PullFacts) -> PullRequest:
    if pull.facts is None:
        return pull.but(head_seen_at=min(turn.now, max(facts.head_at, facts.created_at)))
    old = pull.facts.head
    if facts.head == old and pull.updating and not pull.updated_to:
        pull = pull.but(merge_attempts=pull.merge_attempts + 1, last_refusal="GitHub did not update its branch")
    if facts.head == old:
        return pull.but(updating=None, updated_to=None, pushed_at=None)
    by_github = pull.updated_to is None and len(facts.head_parents) == 2 and facts.head_parents[0] == old
    is_own = pull.updating == old and (by_github or facts.head == pull.updated_to)
    same_heads = (*pull.same_heads[-30:], old) if is_own else ()
    return pull.but(head_seen_at=turn.now, same_heads=same_heads, updating=None, updated_to=None, pushed_at=None)


def _see_label(turn: Turn, pull: PullRequest, facts: PullFacts) -> PullRequest:
    if human_labels(facts, turn.config.prs):
        return pull.but(labelled=True)
    if pull.labelled and pull.is_open and not pull.closed_out:
        turn.log(pull.subject, "its label was removed; its counts and its clock start again")
        return escalation.reset(pull, turn.now)
    return pull


def _keep_time(case: Case) -> None:
    pull, now, facts = case.pull, case.turn.now, case.facts
    state = case.standing.state
    if pull.timed_state is None and not pull.since:
        # One that is already old gets its handler, and a day for that to work.
        moved_at = max(facts.created_at, facts.head_at, *(review.at for review in facts.reviews))
        earliest = now - max(case.config.escalate_after - DAY, 0)
        case.pull = pull.but(since=min(now, max(moved_at, earliest)), timed_state=state)
    elif state is not pull.timed_state and not (
        facts.mergeable is Mergeable.UNKNOWN and state is PullState.PENDING_REVIEW
    ):
        # GitHub forgets mergeability whenever the base moves. That must not restart the clock.
        case.pull = pull.but(since=now, timed_state=state)


def settle(case: Case) -> None:
    """Record the standing, and raise or close the alert."""
    turn, pull, new = case.turn, case.pull, case.standing
    if pull.standing is None or (pull.standing.state, pull.standing.reason) != (new.state, new.reason):
        turn.log(pull.subject, f"{new.state}: {new.reason}")
    alert = pull.alert
    if case.needs_person is None:
        # While GitHub has forgotten mergeability, the cause of an alert is unknown, not gone.
        alert = alert if new.situation is Situation.AWAITS_MERGEABILITY else None
    elif alert is None or alert.reason != one_line(case.needs_person, alerts.LONGEST_REASON):
        alert = alerts.new_alert(turn, pull.subject, pull.issue, AlertKind.PULL_REQUEST, case.needs_person)
    turn.put_pull(pull.but(standing=new, alert=alert))
