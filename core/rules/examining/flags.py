"""The flags that the steps after the checks raise. They stay until another head is examined."""

from collections.abc import Iterator

from paneward.core.config import Config
from paneward.core.model.event import EventKind
from paneward.core.model.examination import Tested
from paneward.core.model.flag import Flag, FlagKind
from paneward.core.model.issue import Issue
from paneward.core.rules.examining.reviews import gist
from paneward.core.rules.transaction import Transaction

KINDS = (FlagKind.OLD_TESTS, FlagKind.UNTESTED, FlagKind.REVIEW)


def _raised(config: Config, issue: Issue) -> Iterator[Flag]:
    comparison, review = issue.comparison, issue.review
    if comparison and comparison.flag:
        yield comparison.flag
    if comparison and comparison.tested is Tested.NO and config.verify.tests == "require":
        yield Flag(FlagKind.UNTESTED, 'no test notices its change, and verify.tests is "require"')
    if review and review.verdict is None:
        yield Flag(FlagKind.REVIEW, f"the reviewer gave no verdict: {review.text}")
    elif review and not review.is_done:
        yield Flag(FlagKind.REVIEW, f"the reviewer finds it not done: {gist(review)}")


def renew(tx: Transaction, issue: Issue) -> Issue:
    """Put the flags of what has been found in the place of those of an earlier examination."""
    raised = tuple(_raised(tx.config, issue))
    for flag in raised:
        if flag not in issue.branch.flags:
            tx.log(issue.id, f"flagged: {flag.text}", EventKind.ALERT)
    return issue.with_branch(flags=(*(flag for flag in issue.branch.flags if flag.kind not in KINDS), *raised))
