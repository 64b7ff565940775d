"""Bisecting a row of merges that fails its checks, to find the first bad one."""

from paneward.core.model.merge_queue import Candidate
from paneward.core.model.outcomes import Verdict


def next_length(candidate: Candidate) -> int | None:
    """None when nothing is left to find out."""
    good, bad = candidate.good, candidate.bad
    if bad is None:
        return None if good == len(candidate.steps) else len(candidate.steps)
    if bad - (good or 0) > 1:
        return ((good or 0) + bad) // 2
    if good is None and bad:
        return 0  # Before the first branch is blamed, the base must pass by itself.
    return None if candidate.is_confirmed else bad  # One more try, in case the check is flaky.


def after_check(candidate: Candidate, length: int, verdict: Verdict) -> Candidate:
    if verdict.problem:
        return candidate.but(bad=length, failure=verdict, is_confirmed=length == candidate.bad)
    candidate = candidate.but(good=length, checks=verdict.evidence)
    return candidate.but(bad=None, failure=None, is_confirmed=False) if length == candidate.bad else candidate
