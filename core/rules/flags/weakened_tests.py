"""Tests that a change removed, emptied or switched off."""

from collections import Counter, defaultdict, deque
from collections.abc import Callable, Hashable, Iterable
from itertools import pairwise

from paneward.core.model.flag import FileChange, Flag, FlagKind, flag_naming
from paneward.core.rules.flags.cases import TestCase, suite_in

_LEAST_SIMILARITY = 0.6
"""The share of neighbouring tokens that a test keeps when it is both renamed and edited."""
_MOST_COMPARISONS = 250_000

# The ways to know a test again, surest first. None is no match.
_IDENTITIES: tuple[Callable[[TestCase], Hashable], ...] = (
    lambda case: (case.path, case.name, case.body, case.off),
    lambda case: (case.name, case.body, case.off),
    lambda case: (case.name, case.body),
    lambda case: (case.path, case.name),
    lambda case: case.body or None,
    lambda case: case.name or None,
)


def weakened_tests(changes: Iterable[FileChange]) -> list[Flag]:
    """Flag weakened tests. They are followed across all files, so that moving or renaming one raises nothing."""
    old: list[TestCase] = []
    new: list[TestCase] = []
    focused: list[str] = []
    for change in changes:
        before, after = suite_in(change.path, change.old), suite_in(change.path, change.new)
        old += before.cases
        new += after.cases
        if after.focused > before.focused:
            focused.append(change.path)
    pairs, gone = _paired(old, new)
    # The assertions of a plain script may have moved into declared tests.
    statements = {line for case in new if case.name and not case.off for line in case.body}
    off = [was for was, now in pairs if Counter(now.off) - Counter(was.off)]
    emptied = [was for was, now in pairs if (was.assertions and not now.assertions) or (was.body and not now.body)]
    switched_off = set(off)
    found = {
        "tests removed": [_label(case) for case in gone if case.body and (case.name or case.body[0] not in statements)],
        "tests emptied": [_label(case) for case in emptied if case not in switched_off],
        "tests switched off": [_label(case) for case in off],
        "only some tests are set to run": focused,
    }
    return [flag_naming(FlagKind.TESTS, what, names) for what, names in found.items() if names]


def _label(case: TestCase) -> str:
    return f"{case.name} ({case.path})" if case.name else f"assertions in {case.path}"


def _paired(old: list[TestCase], new: list[TestCase]) -> tuple[list[tuple[TestCase, TestCase]], list[TestCase]]:
    """Each old test with what it became, and the old tests that are gone."""
    pairs: list[tuple[TestCase, TestCase]] = []
    for identity in _IDENTITIES:
        waiting: dict[Hashable, deque[TestCase]] = defaultdict(deque)
        for case in new:
            waiting[identity(case)].append(case)
        left = []
        for case in old:
            if (key := identity(case)) is not None and waiting.get(key):
                pairs.append((case, waiting[key].popleft()))
            else:
                left.append(case)
        old, new = left, [case for cases in waiting.values() for case in cases]
    if not old or len(old) * len(new) > _MOST_COMPARISONS:
        return pairs, old
    candidates = {index: _neighbours(case) for index, case in enumerate(new)}
    gone = []
    for case in old:
        own = _neighbours(case)
        scores = ((2 * len(own & other) / (len(own) + len(other) or 1), index) for index, other in candidates.items())
        score, best = max(scores, default=(0, 0))
        if score >= _LEAST_SIMILARITY:
            pairs.append((case, new[best]))
            del candidates[best]
        else:
            gone.append(case)
    return pairs, gone


def _neighbours(case: TestCase) -> set[tuple[str, str]]:
    return set(pairwise(" ".join(case.body).split()))
