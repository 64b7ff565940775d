"""What comes back about a pull request: the forge's answer to a write, or a person's to an alert."""

from paneward.core.model.commands import Answer, Approve, Dismiss, IssueCommand, Retry
from paneward.core.model.delivery import Approved, Approver
from paneward.core.model.event import EventKind
from paneward.core.model.jobs import (
    AskReview,
    Escalate,
    HandBack,
    MarkReady,
    MergePull,
    PullJob,
    ReadDetails,
    Unlabel,
    UpdateBranch,
)
from paneward.core.model.merge_queue import Landing
from paneward.core.model.outcomes import Refusal
from paneward.core.model.pull_request import Behind, Owner, PullRequest
from paneward.core.rules.merging import delivery
from paneward.core.rules.merging.sending_back import send_back
from paneward.core.rules.pulls import escalation, merging
from paneward.core.rules.pulls.case import PullCase
from paneward.core.rules.pulls.classifier import human_labels
from paneward.core.rules.scheduling.graph import unmerged_parents
from paneward.core.rules.transaction import Transaction

_DONE: dict[type[PullJob], str] = {
    MarkReady: "marked ready for review",
    AskReview: "asked for a review",
    HandBack: "handed back by a comment",
    Escalate: "labelled and commented for a person",
    Unlabel: "label removed",
    UpdateBranch: "updated from the base",
    MergePull: "merge accepted",
    ReadDetails: "sent back to its agent",
}


def written(tx: Transaction, pull: PullRequest, job: PullJob, result: Refusal | Landing | Behind | str) -> None:
    """Record the forge's answer to a write. For ReadDetails, `result` is the text of the details."""
    if pull.job != job:
        return
    pull = tx.put_pull(pull.but(job=None))
    if isinstance(result, Landing):
        _overtaken(tx, pull)
        return
    if isinstance(result, Behind):
        tx.log(pull, "it must be updated from its base first")
        tx.put_pull(pull.but(outdated_head=result.head, last_refusal=""))
        return
    if isinstance(result, Refusal):
        tx.log(pull, result.reason, EventKind.FAILURE)
        attempts = pull.merge_attempts + isinstance(job, MergePull | UpdateBranch)
        pull = tx.put_pull(pull.but(last_refusal=result.reason, merge_attempts=attempts, updating=None))
        delivery.withdraw(tx, tx.batch.deliverable(pull))
        return
    tx.log(pull, _DONE[type(job)])
    pull = pull.but(last_refusal="")
    if pull.standing and pull.standing.owner is Owner.PANEWARD:
        pull = pull.but(standing=pull.standing.but(next=f"{_DONE[type(job)]}; look again at the next poll"))
    issue = tx.batch.issue_of(pull)
    if isinstance(job, Escalate):
        pull = pull.but(labelled=True)
    elif isinstance(job, UpdateBranch):
        pull = pull.but(pushed_at=tx.now)
    elif isinstance(job, MergePull):  # It counts, since it may yet fall out of a merge queue.
        pull = pull.but(merge_attempts=pull.merge_attempts + 1, pushed_at=tx.now)
    tx.put_pull(pull)
    if isinstance(job, ReadDetails) and issue and not issue.is_busy:
        send_back(tx, issue, pull.standing.reason if pull.standing else "", f"{job.text}\n\n{result}")


def _overtaken(tx: Transaction, pull: PullRequest) -> None:
    """The merge was not made, since what the queue checked is no longer what would land."""
    tx.log(pull, f"{tx.batch.base} has moved since the checks; checking again")
    pull = tx.put_pull(pull.but(merge_attempts=pull.merge_attempts + 1))
    if pull.merge_attempts >= tx.config.prs.merge_attempts:
        escalation.block(tx, pull, f"{tx.batch.base} moved during each of its last {pull.merge_attempts} checks")
    elif (issue := tx.batch.issue_of(pull)) and isinstance(issue.delivery, Approved):
        delivery.enqueue(tx, issue)


def on_command(tx: Transaction, pull: PullRequest, command: IssueCommand) -> Answer:
    if isinstance(command, Dismiss):
        tx.put_pull(pull.but(alert=pull.alert and pull.alert.but(dismissed=True)))
        return _said(tx, pull, "alert dismissed")
    if isinstance(command, Approve) and pull.facts:
        _approve(tx, pull, command.seen)
        return _said(tx, pull, "approved")
    return _retry(tx, pull) if isinstance(command, Retry) else _merge(tx, pull)


def _retry(tx: Transaction, pull: PullRequest) -> Answer:
    if pull.job and pull.fault:
        tx.put_pull(pull.but(job=pull.job.but(token=tx.token()), alert=None, fault=None))
        return _said(tx, pull, "the write is tried again")
    if pull.job:
        return _busy(pull)
    labels = human_labels(pull.facts, tx.config.prs, tx.batch.forge) if pull.facts else ()
    if pull.labelled and not labels:
        labels = (tx.config.prs.human_label,)
    tx.put_pull(escalation.reset(tx, pull).but(job=Unlabel(tx.token(), labels) if labels else None))
    return _said(tx, pull, "retried; its counts and its clock start again")


def _approve(tx: Transaction, pull: PullRequest, head: str) -> None:
    pull = tx.put_pull(pull.but(merge_attempts=0, last_refusal="", since=tx.now))
    delivery.approve(tx, tx.batch.deliverable(pull), head, Approver.PERSON)


def _merge(tx: Transaction, pull: PullRequest) -> Answer:
    if pull.facts is None or pull.job:
        return _busy(pull)
    case = PullCase(tx, pull, chosen=True)
    # A dependency that a person has asked for too is simply waited for. `refusal` has seen to that.
    parent = None if case.issue and unmerged_parents(tx.batch, case.issue) else merging.parent_to_merge(case)
    if obstacle := f"it must wait for {parent}" if parent else merging.obstacle(case):
        return Answer(False, f"PR #{pull.number} is not merged: {obstacle}")
    _approve(tx, pull.but(timed_state=case.standing.state), pull.facts.head)
    if merging.needs_restack(case):
        merging.restack(case)
    else:
        merging.proceed(case)
    case.settle()
    return _said(tx, pull, f"merge asked for; next, {case.standing.next}")


def _busy(pull: PullRequest) -> Answer:
    return Answer(False, f"PR #{pull.number} is being read or written; try again in a moment")


def _said(tx: Transaction, pull: PullRequest, text: str) -> Answer:
    tx.log(pull, text, EventKind.COMMAND)
    return Answer(True, f"PR #{pull.number}: {text}")
