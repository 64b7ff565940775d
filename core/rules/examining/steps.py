"""From a commit that passed its checks to finished work: the tests are compared, and then a reviewer reads it."""

from paneward.core.model.activity import InReview, Phase
from paneward.core.model.alert import AlertKind
from paneward.core.model.event import EventKind
from paneward.core.model.evidence import Evidence
from paneward.core.model.examination import AgentReview, Comparison, ReviewVerdict, Tested
from paneward.core.model.issue import Issue
from paneward.core.model.jobs import Publish, Purpose
from paneward.core.model.review import ReviewAssignment
from paneward.core.rules.examining import flags, reviews
from paneward.core.rules.lifecycle import prompts, transitions
from paneward.core.rules.merging import delivery
from paneward.core.rules.transaction import Transaction

MOST_TEST_REQUESTS = 1
MOST_REVIEW_ROUNDS = 2


def next_step(tx: Transaction, issue: Issue) -> None:
    """Take the first step that its head has not been through. The cheap ones come first."""
    verify, head = tx.config.verify, issue.branch.head
    assert head
    issue = _without_stale_results(issue)
    is_approved = (approval := delivery.persons_approval(issue)) is not None and approval.head == head
    if verify.tests != "off" and verify.commands and issue.comparison is None:
        transitions.compare(tx, issue)
    elif verify.tests == "require" and issue.tested is Tested.NO and _may_ask_for_tests(issue) and not is_approved:
        tx.log(issue.id, "no test notices its change; sent back to its agent", EventKind.FAILURE)
        _send_back(tx, issue.with_tries(test_requests=issue.tries.test_requests + 1), prompts.ADD_TESTS)
    elif verify.reviewer and issue.review is None and not is_approved:
        issue = transitions.await_review(tx, flags.renew(tx, issue))
        reviews.start(tx, ReviewAssignment(reviews.id_for(tx.batch, issue), head, issue.id))
    elif (review := issue.review) and _has_findings_to_send(issue, review) and not is_approved:
        rounds = issue.tries.review_rounds + 1
        tx.log(issue.id, f"the findings go back to its agent ({rounds} of {MOST_REVIEW_ROUNDS})", EventKind.FAILURE)
        issue = issue.with_tries(review_rounds=rounds).but(review=review.but(rounds=rounds))
        _send_back(tx, issue, prompts.from_findings(review.text))
    else:
        _finish(tx, flags.renew(tx, issue))


def _without_stale_results(issue: Issue) -> Issue:
    head, comparison, review = issue.branch.head, issue.comparison, issue.review
    return issue.but(
        comparison=comparison if comparison and comparison.head == head else None,
        review=review if review and review.head == head else None,
    )


def _may_ask_for_tests(issue: Issue) -> bool:
    return issue.tries.test_requests < MOST_TEST_REQUESTS


def _has_findings_to_send(issue: Issue, review: AgentReview) -> bool:
    return review.verdict is ReviewVerdict.NOT_DONE and issue.tries.review_rounds < MOST_REVIEW_ROUNDS


def _send_back(tx: Transaction, issue: Issue, request: str) -> None:
    issue = issue.with_tries(reminders=0, nudges=0).but(evidence=Evidence())
    transitions.resume(tx, issue, Purpose.FIX, request)


def _finish(tx: Transaction, issue: Issue) -> None:
    if tx.batch.opens_pulls:
        transitions.deliver(tx, delivery.await_push(tx, issue), Publish(tx.token()))
    else:
        transitions.complete(tx, delivery.present(tx, issue))


def compared(tx: Transaction, issue: Issue, result: Comparison) -> None:
    if result.flaky:
        tx.log(issue.id, f"`{result.flaky}` is flaky: it failed and then passed on the same files")
        issue = issue.but(history=issue.history.with_flaky(result.flaky))
    next_step(tx, issue.but(comparison=result))


def follow_reviews(tx: Transaction) -> None:
    """Go on with each issue whose reviewer has ended, and end each reviewer whose issue has gone on without it."""
    for review in [review for review in tx.batch.reviews.values() if review.pull is None]:
        issue = tx.batch.issues.get(review.issue or "")
        is_broken = review.phase is Phase.PARKED and not (review.alert and review.alert.kind is AlertKind.BUDGET)
        if issue is None or not isinstance(issue.activity, InReview):
            if review.phase:
                transitions.rest(tx, review, graceful=False)
        elif review.phase is None or is_broken:
            how = review.alert.reason if review.alert else "it was stopped"
            if review.phase or review.alert:
                transitions.rest(tx, review, graceful=False)
            next_step(tx, issue if issue.review else issue.but(review=AgentReview(review.head, None, how)))


def review_again(tx: Transaction, issue: Issue) -> None:
    next_step(tx, delivery.withdraw(tx, issue.but(review=None)))
