"""Recording what the merge queue let through."""

from collections.abc import Sequence

from paneward.core.model.event import EventKind
from paneward.core.model.evidence import Evidence
from paneward.core.model.issue import Issue, Merged
from paneward.core.model.merge_queue import Candidate
from paneward.core.model.text import one_line
from paneward.core.rules.transaction import Transaction


def record(tx: Transaction, candidate: Candidate) -> None:
    """The good part of the candidate is on the base; or, for a pull request, may now be merged on GitHub."""
    assert candidate.good
    last = candidate.steps[candidate.good - 1]
    for step in candidate.steps[: candidate.good]:
        issue = tx.batch.issues[step.entry.issue]
        if candidate.checks and not tx.batch.is_checked(issue):
            issue = tx.put(
                issue.but(evidence=Evidence(candidate.checks, last.tree, tx.now, last.commit, step.entry.head))
            )
        if files := issue.branch.left_out:
            tx.log(issue.id, f"the merge leaves out {left_out(files)}")
        if pull := tx.batch.pull_of(issue):
            tx.put_pull(pull.but(passed_on=candidate.base))
        else:
            merged(tx, issue, Merged(step.entry.head, step.commit, tx.now))


def merged(tx: Transaction, issue: Issue, how: Merged) -> None:
    tx.log(issue.id, f"merged into {tx.batch.base}" + " by hand" * how.by_hand, EventKind.SUCCESS)
    if not how.by_hand:
        tx.hook("merged", issue.id)
    issue = issue.with_branch(merged=how, merge_wanted=False, has_turn=False, was_unmerged=False, dropped=())
    tx.put(issue.but(alert=None))


def left_out(files: Sequence[str]) -> str:
    return f"what is not committed in its worktree: {one_line(', '.join(files))}"
