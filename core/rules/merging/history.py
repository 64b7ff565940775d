"""Following what a person does with git: commits on a task's branch, merges made or undone, and deleted branches."""

from paneward.core.model.activity import Idle, Merging
from paneward.core.model.batch import Batch
from paneward.core.model.issue import Issue, Merged, Status
from paneward.core.model.merge_queue import Land, Survey
from paneward.core.rules.lifecycle import prompts, transitions
from paneward.core.rules.merging import delivery, landing, setbacks
from paneward.core.rules.transaction import Transaction


def to_survey(batch: Batch) -> list[Issue]:
    """The tasks whose branch is now the person's to change."""

    def is_at_rest(issue: Issue) -> bool:
        return isinstance(issue.activity, Idle | Merging) and not issue.branch.may_change

    issues = () if batch.uses_github or isinstance(batch.queue.job, Land) else batch.issues.values()
    return [i for i in issues if i.status is Status.COMPLETED and i.branch.head and is_at_rest(i)]


def differs(batch: Batch, survey: Survey) -> bool:
    """Whether git says something that the batch does not record."""
    return bool(survey.moved) or any(
        (name in survey.deleted) != issue.branch.is_deleted
        or (not issue.branch.unchanged and (name in survey.in_base) != bool(issue.branch.merged))
        for name, issue in ((name, batch.issues[name]) for name in survey.heads)
    )


def take_survey(tx: Transaction, survey: Survey) -> None:
    setbacks.forget_red_base(tx, unless=survey.base)
    for issue in to_survey(tx.batch):
        if survey.heads.get(issue.id) == issue.branch.head:
            _follow(tx, issue, survey)


def _follow(tx: Transaction, issue: Issue, survey: Survey) -> None:
    is_deleted, is_in_base = issue.id in survey.deleted, issue.id in survey.in_base
    if work := survey.moved.get(issue.id):
        if work.head != issue.branch.head:
            tx.log(issue.id, f"its branch has moved to {work.head[:7]}")
        issue = delivery.take_work(tx, issue, work).with_branch(dropped=())
    elif issue.branch.merged and not is_in_base:
        tx.log(issue.id, f"its merge into {tx.batch.base} was undone; only `paneward merge` merges it again")
        issue = issue.with_branch(merged=None, was_unmerged=True)
    if is_deleted and not (issue.branch.is_deleted or is_in_base):
        tx.log(issue.id, "its branch was deleted, so it is not merged")
    issue = tx.put(issue.with_branch(is_deleted=is_deleted, merge_wanted=issue.branch.merge_wanted and not is_deleted))
    if is_in_base and issue.branch.head and not (issue.branch.merged or issue.branch.unchanged):
        landing.merged(tx, issue, Merged(issue.branch.head, survey.base, tx.now, by_hand=True))
    if isinstance(issue.activity, Merging) and (work or is_deleted or is_in_base):
        transitions.finish_job(tx, tx.current(issue))


def transplanted(tx: Transaction, issue: Issue, start: str | None) -> None:
    """`start` is the commit that its own work now stands on; None if that takes its agent."""
    dropped, base = issue.branch.dropped, tx.batch.base
    issue = transitions.finish_job(tx, issue.with_branch(dropped=()))
    if start is None:
        tx.log(issue.id, f"its own commits conflict with {base}; sent back to its agent")
        transitions.start_fix(tx, issue, prompts.transplant(base, dropped))
    else:
        tx.log(issue.id, f"its own commits were carried over to {base}; checking again")
        transitions.verify(tx, issue.with_checkout(start=start))
