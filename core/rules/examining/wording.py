"""What the tests and the reviewer showed, in a few words. Neither is ever called proof."""

from paneward.core.model.durations import counted
from paneward.core.model.examination import Tested
from paneward.core.model.issue import Issue

_TESTED = {
    Tested.YES: "they fail without the change",
    Tested.NO: "none notices the change",
    Tested.NO_CODE: "no code changed",
    Tested.UNKNOWN: "not known whether any notices the change",
}


def tests_words(issue: Issue) -> str:
    return _TESTED[issue.tested]


def reviewer_words(issue: Issue) -> str:
    if issue.review is None:
        return "none"
    if issue.verdict is None:
        return "read only an earlier commit" if issue.review.verdict else "gave no verdict"
    after = f", after {counted(issue.verdict.rounds, 'round')}" if issue.verdict.rounds else ""
    return f"finds it {'done' if issue.verdict.is_done else 'not done'}{after}"
