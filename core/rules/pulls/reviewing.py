"""Getting a pull request reviewed, by `review_agent` and by people."""

from paneward.core.model.activity import Phase
from paneward.core.model.jobs import AskReview
from paneward.core.model.pull_request import Owner
from paneward.core.model.review import ReviewAssignment
from paneward.core.rules.examining import reviews
from paneward.core.rules.pulls.case import PullCase
from paneward.core.rules.pulls.classifier import agent_approves, bots_heard, hold, opinions


def ask_for_review(case: PullCase) -> None:
    if held := hold(case.facts, case.context):
        case.needs_person = held.reason
        case.then(Owner.PERSON, held.next)
    elif case.config.review_agent and not _was_read(case) and _is_from_inside(case):
        _run_review_agent(case)
    else:
        _ask_people(case)


def _was_read(case: PullCase) -> bool:
    """A head is not reviewed twice, whether its verdict was given on the pull request or before that was opened."""
    verdict = case.issue.verdict if case.issue else None
    return agent_approves(case.facts, case.context) or (verdict is not None and verdict.head in case.heads)


def _is_from_inside(case: PullCase) -> bool:
    """A review hands the branch to an agent, to `setup` and the files of `copy`. Anyone can push to a fork."""
    return case.tx.batch.is_ours(case.facts.head_repo)


def _ask_people(case: PullCase) -> None:
    facts, given = case.facts, opinions(case.facts, case.config, case.forge)
    earlier = [review.author for review in given if not review.is_bot and review.commit not in case.heads]
    heard = [review.author for review in given if review.commit in case.heads]
    known = set(map(case.forge.reviewer_key, (facts.author, *facts.requested, *heard))) | bots_heard(
        facts, case.context
    )
    wanted = {case.forge.reviewer_key(name): name.removeprefix("@") for name in (*case.config.reviewers, *earlier)}
    logins = tuple(login for key, login in wanted.items() if key not in known)
    if logins and not case.has_asked("review"):
        case.note_request("review")
        case.do(AskReview(case.tx.token(), logins), f"ask {', '.join(logins)} for a review")
    elif not facts.requested:
        why = case.pull.last_refusal or f"asked {', '.join(logins)}, but no verdict came"
        case.needs_person = f"{case.standing.reason}; {why if logins else 'there is nobody to ask (prs.reviewers)'}"
        case.then(Owner.PERSON, "find a reviewer" if facts.review_required else "review it, and merge it by hand")


def _run_review_agent(case: PullCase) -> None:
    review = case.tx.batch.reviews.get(case.pull.review_id)
    phase = review.phase if review and review.head in case.heads else None
    if phase is Phase.PARKED:
        case.then(Owner.PERSON, f"the review agent broke: paneward retry {case.pull.review_id}")
    elif phase is None and case.has_asked("review agent"):  # A person dismissed its alert.
        case.then(Owner.PERSON, "review it, and merge it by hand")
    else:
        if phase is None:
            case.note_request("review agent")
            reviews.start(
                case.tx, ReviewAssignment(case.pull.review_id, case.facts.head, case.pull.issue, case.pull.number)
            )
        case.then(Owner.AGENT, "wait for the review agent")
