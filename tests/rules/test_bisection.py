import pytest

from paneward.core.model.merge_queue import Candidate, QueueEntry, Step
from paneward.core.model.outcomes import Verdict
from paneward.core.rules.merging import bisection


def runs_and_result(size, culprit):
    candidate, runs = Candidate("base", (Step(QueueEntry("1", "head"), "commit", "tree"),) * size), 0
    while (length := bisection.next_length(candidate)) is not None:
        fails, runs = culprit is not None and length >= culprit, runs + 1
        candidate = bisection.after_check(candidate, length, Verdict(problem="fails" * fails))
    return runs, candidate


def test_branches_that_pass_together_are_checked_once():
    runs, candidate = runs_and_result(16, None)
    assert (runs, candidate.good, candidate.bad) == (1, 16, None)


@pytest.mark.parametrize("culprit", range(17))
def test_the_first_length_that_fails_is_found_and_fails_twice(culprit):
    runs, candidate = runs_and_result(16, culprit)
    assert (candidate.good, candidate.bad) == (culprit - 1 if culprit else None, culprit)
    assert candidate.is_confirmed and runs <= 7
