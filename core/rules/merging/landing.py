"""Recording what the merge queue let through."""

from collections.abc import Mapping, Sequence

from paneward.core.model.batch import Batch
from paneward.core.model.delivery import Merged
from paneward.core.model.event import EventKind
from paneward.core.model.evidence import Evidence
from paneward.core.model.issue import Issue
from paneward.core.model.merge_queue import Candidate
from paneward.core.model.text import one_line
from paneward.core.rules.merging import delivery
from paneward.core.rules.transaction import Transaction


def record(tx: Transaction, candidate: Candidate) -> None:
    """The good part of the candidate is on the base; or, for a pull request, may now be merged by the forge."""
    assert candidate.good
    last = candidate.steps[candidate.good - 1]
    for step in candidate.steps[: candidate.good]:
        issue = tx.batch.issues[step.entry.issue]
        if candidate.checks and not tx.batch.is_checked(issue, candidate.commands):
            evidence = Evidence(candidate.checks, last.tree, tx.now, last.commit, step.entry.head, candidate.commands)
            issue = tx.put(issue.but(evidence=evidence))
        if step.left_out:
            tx.log(issue.id, f"the merge leaves out {left_out(step.left_out)}")
        if tx.batch.opens_pulls:
            delivery.passed_queue(tx, issue, candidate.base, candidate.commands)
        else:
            merged(tx, issue, Merged(step.entry.head, step.commit, tx.now, left_out=step.left_out))


def merged(tx: Transaction, issue: Issue, how: Merged) -> None:
    tx.log(issue.id, f"merged into {tx.batch.base}{' by hand' if how.by_hand else ''}", EventKind.SUCCESS)
    if not how.by_hand:
        tx.hook("merged", issue.id)
    delivery.merged(tx, issue.but(alert=None), how)


def left_out(files: Sequence[str]) -> str:
    return f"what is not committed in its worktree: {one_line(', '.join(files))}"


def landed_heads(batch: Batch, issue: Issue, queued: Mapping[str, str]) -> list[str]:
    """The heads of all that it builds on which are on the base, or `queued` ahead of it. They may be squashed."""
    heads, ancestors = [], [issue.id]
    for name in ancestors:
        if each := batch.issues.get(name):
            ancestors += [dependency.id for dependency in each.task.depends_on if dependency.id not in ancestors]
            if each is not issue and (head := each.merged.head if each.merged else queued.get(name)):
                heads.append(head)
    return heads
