"""Running the old tests on the new code, and the new tests on the old: two runs at most, and one repeat."""

from functools import partial

from paneward.core.engine.effects.checker import Checker
from paneward.core.model.examination import Comparison, MixedTree
from paneward.core.model.issue import Issue
from paneward.core.model.jobs import Compare
from paneward.core.model.outcomes import Verdict
from paneward.core.rules.examining import comparison

OLD_TESTS, NEW_TESTS = "the old tests on the new code", "the new tests on the old code"


async def compare(checker: Checker, issue: Issue, job: Compare) -> Comparison:
    trees, fresh = checker.adapters.worktrees, checker.fresh
    assert issue.branch.head

    async def run(mixed: MixedTree, what: str) -> Verdict:
        async with checker.comparisons:
            return await fresh.run(issue, job.token, await trees.commit_of(mixed), f"tests.{issue.id}", what)

    async def run_once(mixed: MixedTree, what: str, attempt: int = 1) -> Verdict:
        return await fresh.once(issue, mixed.tree, what, partial(run, mixed, what), attempt)

    if issue.evidence.tree:  # A dependent with no test of its own asks about this very tree.
        fresh.remember(issue, issue.evidence.tree, Verdict(issue.evidence.checks, commands=issue.evidence.commands))
    split, flag, flaky = await trees.split(issue), None, ""
    if split.old_tests and (first := await run_once(split.old_tests, OLD_TESTS)).problem:
        if (second := await run_once(split.old_tests, f"{OLD_TESTS}, once more", 2)).problem:
            flag = comparison.old_tests_flag(split, second)
        elif first.has_run:
            flaky = first.command
    on_old_code = await run_once(split.new_tests, NEW_TESTS) if split.new_tests else None
    return Comparison(issue.branch.head, comparison.tested(split, on_old_code), flag, flaky)
