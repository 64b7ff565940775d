"""Starting a reviewing agent, and taking its verdict. A task's reviewer and a pull request's are the same code."""

from paneward.core.model.assignment import Session
from paneward.core.model.batch import Batch
from paneward.core.model.examination import AgentReview, ReviewVerdict
from paneward.core.model.issue import Issue
from paneward.core.model.jobs import Purpose
from paneward.core.model.review import ReviewAssignment
from paneward.core.model.text import joined, one_line, plain
from paneward.core.rules.examining import findings
from paneward.core.rules.lifecycle import transitions
from paneward.core.rules.transaction import Transaction

MOST_TEXT = 8000


def id_for(batch: Batch, issue: Issue) -> str:
    """`review-N` is a pull request's too, and a task file can have that number, or that very name."""
    name = f"review-{issue.id}"
    is_taken = name in batch.issues or (batch.opens_pulls and not batch.takes_issues)
    return f"review-task-{issue.id}" if is_taken else name


def start(tx: Transaction, review: ReviewAssignment) -> None:
    """Run it in a new session, in place of any earlier one of that name."""
    if earlier := tx.batch.reviews.get(review.id):
        earlier = transitions.rest(tx, earlier, graceful=False)
        session = Session(terminations=earlier.session.terminations)
        review = review.but(session=session, spending=earlier.spending, checkout=earlier.checkout.but(start=None))
    transitions.restart(tx, review, transitions.first_job(tx, review, Purpose.REVIEW, ""))


def take_verdict(tx: Transaction, review: ReviewAssignment, missing: str, account: str) -> None:
    """`missing` is "" for a signal of ok. A finding that something is not met outranks that."""
    is_done = not missing and all(finding.is_met for finding in findings.read(account))
    text = joined([plain(missing).strip(), plain(account).strip()], "\n\n")[:MOST_TEXT]
    verdict = AgentReview(review.head, ReviewVerdict.DONE if is_done else ReviewVerdict.NOT_DONE, text)
    if review.pull:
        pull = tx.put_pull(tx.batch.pulls[review.pull].but(agent_review=verdict))
        tx.log(pull, "the review agent approves" if is_done else f"the review agent wants changes: {gist(verdict)}")
    elif issue := tx.batch.issues.get(review.issue or ""):
        tx.put(issue.but(review=verdict.but(rounds=issue.tries.review_rounds)))
        tx.log(
            issue.id, "the reviewer finds it done" if is_done else f"the reviewer finds it not done: {gist(verdict)}"
        )
    transitions.rest(tx, review)


def gist(review: AgentReview) -> str:
    """What is missing, in one line."""
    return one_line("; ".join(each.text for each in findings.read(review.text) if not each.is_met) or review.text, 400)
