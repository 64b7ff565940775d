"""What comes back about a pull request: GitHub's answer to a write, or a person's to an alert."""

from paneward.core.model.commands import Answer, Dismiss, IssueCommand, Retry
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
from paneward.core.model.outcomes import Refusal
from paneward.core.model.pull_request import Owner, PullRequest
from paneward.core.rules import moves
from paneward.core.rules.pulls import escalation, merging, shepherd
from paneward.core.rules.pulls.case import Case
from paneward.core.rules.pulls.classifier import human_labels
from paneward.core.rules.turn import Turn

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


def written(turn: Turn, pull: PullRequest, job: PullJob, result: Refusal | str) -> None:
    """`result` is the text of the details, for ReadDetails."""
    pull = pull.but(job=None)
    if isinstance(result, Refusal):
        turn.log(pull.subject, f"GitHub refused: {result.reason}", EventKind.FAILURE)
        pull = pull.but(last_refusal=result.reason)
        if isinstance(job, MergePull | UpdateBranch):
            pull = pull.but(merge_attempts=pull.merge_attempts + 1, merge_wanted=None, updating=None)
        elif isinstance(job, Unlabel | MarkReady):
            pull = pull.but(merge_wanted=None)
        turn.put_pull(pull)
        return
    turn.log(pull.subject, _DONE[type(job)])
    pull = pull.but(last_refusal="")
    issue = turn.batch.issues.get(pull.issue or "")
    if isinstance(job, Escalate):
        pull = pull.but(labelled=True)
    elif isinstance(job, UpdateBranch):
        pull = pull.but(pushed_at=turn.now)
    elif isinstance(job, MergePull):  # It counts, since it may yet fall out of a merge queue.
        pull = pull.but(merge_attempts=pull.merge_attempts + 1, merge_wanted=None)
    elif isinstance(job, ReadDetails) and issue and not (issue.phase or issue.job):
        moves.start_fix(turn, issue, f"{job.text}\n\n{result}")
    turn.put_pull(pull)


def obey(turn: Turn, pull: PullRequest, command: IssueCommand) -> Answer:
    name = f"PR #{pull.number}"
    if isinstance(command, Dismiss):
        turn.put_pull(pull.but(alert=pull.alert and pull.alert.but(dismissed=True)))
        text = "alert dismissed"
    elif isinstance(command, Retry):
        if pull.job:
            turn.put_pull(pull.but(job=pull.job.but(token=turn.token()), alert=None, fault=None))
        else:
            labels = human_labels(pull.facts, turn.config.prs) if pull.facts else ()
            labels = labels or (turn.config.prs.human_label,) * pull.labelled
            turn.put_pull(escalation.reset(pull, turn.now).but(job=Unlabel(turn.token(), labels) if labels else None))
        text = "retried; its counts and its clock start again"
    elif pull.facts is None or pull.job:
        return Answer(False, f"{name} is being read or written; try again in a moment")
    else:
        case = Case(turn, pull.but(merge_wanted=pull.facts.head, merge_attempts=0), chosen=True)
        if obstacle := merging.obstacle(case):
            return Answer(False, f"{name} is not merged: {obstacle}")
        merging.proceed(case)
        if case.standing.owner is Owner.PERSON:
            return Answer(False, f"{name} is not merged: {case.standing.next}")
        shepherd.settle(case)
        text = f"merge asked for; next, {case.standing.next}"
    turn.log(pull.subject, text, EventKind.COMMAND)
    return Answer(True, f"{name}: {text}")
