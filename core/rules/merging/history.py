"""Following what a person does with git: commits on a task's branch, merges made or undone, and deleted branches."""

from paneward.core.model.batch import Batch
from paneward.core.model.delivery import BranchDeleted, Confirmed, HoldsDropped, Merged
from paneward.core.model.issue import Issue
from paneward.core.model.merge_queue import Survey
from paneward.core.rules.lifecycle import prompts, transitions
from paneward.core.rules.merging import delivery, failures, finished_work, landing, readiness, sending_back
from paneward.core.rules.transaction import Transaction


def differs(batch: Batch, survey: Survey) -> bool:
    """Whether git says something that the batch does not record."""

    def is_otherwise(issue: Issue) -> bool:
        if issue.merged or issue.id in survey.in_base:
            return bool(issue.merged) != (issue.id in survey.in_base) and not issue.branch.unchanged
        return (issue.id in survey.deleted) != isinstance(issue.delivery, BranchDeleted)

    return bool(survey.moved) or any(is_otherwise(batch.issues[name]) for name in survey.heads)


def take_survey(tx: Transaction, survey: Survey) -> None:
    failures.forget_red_base(tx, unless=survey.base)
    if survey.upstream != tx.batch.queue.upstream:
        tx.change(queue=tx.batch.queue.but(upstream=survey.upstream))
    for issue in readiness.to_survey(tx.batch):
        if survey.heads.get(issue.id) == issue.branch.head:
            _follow(tx, issue, survey)


def _follow(tx: Transaction, issue: Issue, survey: Survey) -> None:
    work, is_in_base = survey.moved.get(issue.id), issue.id in survey.in_base
    if work:
        if work.head != issue.branch.head:
            tx.log(issue.id, f"its branch has moved to {work.head[:7]}")
        issue = finished_work.take_work(tx, issue, work)
    elif issue.merged and not is_in_base:
        tx.log(issue.id, f"its merge into {tx.batch.base} was undone; only `paneward merge` merges it again")
        issue = delivery.merge_undone(tx, issue)
    was_deleted = isinstance(issue.delivery, BranchDeleted)
    if is_in_base:
        if issue.branch.head and not (issue.merged or issue.branch.unchanged):
            landing.merged(tx, issue, Merged(issue.branch.head, survey.base, tx.now, by_hand=True))
    elif issue.id in survey.deleted:
        if not was_deleted:
            tx.log(issue.id, "its branch was deleted, so it is not merged")
            delivery.branch_deleted(tx, issue)
    elif was_deleted or (work and isinstance(issue.delivery, HoldsDropped | Confirmed)):
        delivery.present(tx, issue)


def transplanted(tx: Transaction, issue: Issue, start: str | None) -> None:
    """`start` is the commit that its own work now stands on; None if that takes its agent."""
    issue, base = transitions.finish_job(tx, issue), tx.batch.base
    if not isinstance(issue.delivery, HoldsDropped):
        return
    if start is None:
        problem = f"its own commits conflict with {base}"
        tx.log(issue.id, f"{problem}; sent back to its agent")
        sending_back.start_round(tx, issue, problem, prompts.transplant(base, issue.delivery.commits))
    else:
        reason = f"its own commits were carried over to {base}"
        tx.log(issue.id, f"{reason}; checking again")
        transitions.verify(tx, delivery.sent_back(tx, issue.with_checkout(start=start), reason))
