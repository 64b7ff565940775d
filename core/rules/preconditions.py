"""Why a command cannot act. The pane asks before it offers a command, and the engine before it runs one."""

from typing import assert_never

from paneward.core.config import Config
from paneward.core.model.activity import Phase
from paneward.core.model.alert import AlertKind
from paneward.core.model.assignment import Assignment
from paneward.core.model.batch import Batch
from paneward.core.model.commands import (
    Annotate,
    Approve,
    Dismiss,
    Done,
    Inspect,
    IssueCommand,
    Merge,
    MoveUp,
    Reject,
    Reply,
    Retry,
    Skip,
)
from paneward.core.model.delivery import HoldsDropped, Unpushed
from paneward.core.model.issue import Issue, Status
from paneward.core.model.jobs import MergePull
from paneward.core.model.merge_queue import Land
from paneward.core.model.observation import AgentState
from paneward.core.model.pull_request import PullRequest
from paneward.core.rules.lifecycle.overspending import over_limit
from paneward.core.rules.merging.readiness import awaits_confirmation, keeps_failing, merge_obstacle, unapproved_parents
from paneward.core.rules.scheduling.agent_choice import agent_of, known_name
from paneward.core.rules.scheduling.graph import waits_on


def find(batch: Batch, subject: str) -> Assignment | PullRequest | None:
    """By an id as people type it: 12, #12, 012, a task's name, pr-40, or a pull request's number."""
    word = subject.strip()
    if word in batch.issues:
        return batch.issues[word]
    word = word.removeprefix("#")
    if not word.isdecimal():
        return batch.get(word)
    numbered = (issue for issue in batch.issues.values() if issue.id.isdecimal() and int(issue.id) == int(word))
    return next(numbered, None) or batch.pulls.get(int(word))


def has_foreign_pane(issue: Assignment) -> bool:
    """Whether its agent runs in a pane without paneward's tag, which is killed only once a person confirms."""
    return issue.run is not None and not issue.run.tagged and issue.run.state is not AgentState.EXITED


def refusal(batch: Batch, config: Config, command: IssueCommand) -> str | None:
    target = find(batch, command.subject)
    if target is None:
        return f"{command.subject} is not in this batch; `paneward status` lists what is"
    if command.alert_id and (target.alert is None or target.alert.id != command.alert_id):
        return "that alert has gone, so the answer was dropped"
    if isinstance(target, PullRequest):
        return _for_pull(batch, config, command, target)
    return _for_issue(batch, config, command, target)


def _for_issue(batch: Batch, config: Config, command: IssueCommand, work: Assignment) -> str | None:
    name, status = work.label, _status(work)
    if isinstance(command, Retry | Reply) and has_foreign_pane(work) and not command.kill:
        return f"{name} runs in pane {work.pane}, which paneward did not open; confirm with --yes to kill it"
    match command:
        case MoveUp():
            return None if status in (Status.PENDING, Status.BLOCKED) else f"{name} has already started"
        case Retry():
            return _for_retry(batch, config, command, work)
        case Skip():
            return f"{name} has already {status}" if work.is_final else None
        case Done() | Approve() if isinstance(work, Issue) and awaits_confirmation(work):
            return None
        case Done():
            return f"{name} has already completed" if status is Status.COMPLETED else None
        case Reply():
            return _for_reply(batch, config, command, work)
        case Annotate():
            return None if isinstance(work, Issue) else f"{name} is a review"
        case Approve() | Merge():
            return _for_merge(batch, config, command, work) if isinstance(work, Issue) else f"{name} is a review"
        case Reject():
            return _for_reject(batch, work)
        case Dismiss():
            if batch.alert_of(work) is None:
                return f"{name} has no alert"
            return (
                None if work.is_final else f"{name} cannot go on until its alert is answered: retry, skip or inspect it"
            )
        case Inspect():
            return None if work.pane else f"{name} has no pane now; its transcript is under logs"
        case _:
            assert_never(command)


def _status(work: Assignment) -> Status:
    return work.status if isinstance(work, Issue) else Status.COMPLETED


def _over_budget(config: Config, work: Assignment) -> str | None:
    over = over_limit(work.with_tries(clock=None), config.budget, 0)
    return over and f"{work.label} cannot go on: {over}; raise that in paneward.toml"


def _for_retry(batch: Batch, config: Config, command: Retry, work: Assignment) -> str | None:
    name, status, is_choice = work.label, _status(work), command.agent or command.model
    if command.agent and not known_name(config, command.agent):
        return f'there is no agent "{command.agent}"; choose {", ".join(config.agent_names)}'
    is_limited = status is Status.PENDING and agent_of(batch, config, work) in batch.limits
    if is_limited or (is_choice and status in (Status.PENDING, Status.BLOCKED)):
        return None
    if is_choice and not (isinstance(work, Issue) and (work.phase or status is Status.FAILED)):
        return f"{name} has no agent to start again"
    if work.alert and work.alert.kind is AlertKind.BUDGET and (over := _over_budget(config, work)):
        return over
    if command.seen and isinstance(work, Issue) and status is Status.COMPLETED and not batch.alert_of(work):
        return _for_reply(batch, config, Reply(subject=work.id, text="again"), work)
    if isinstance(work, Issue) and keeps_failing(batch, work):
        return None
    if status is Status.COMPLETED and not (work.phase or batch.alert_of(work) or _has_step_left(work)):
        return f"{name} is completed; to ask for more, reply to it"
    if isinstance(work, Issue) and status is Status.BLOCKED:
        return f"{name} has not started: it waits on {waits_on(batch, config, work)}"
    return f"{name} has not started: it waits for a free slot" if status is Status.PENDING else None


def _for_reply(batch: Batch, config: Config, command: Reply, work: Assignment) -> str | None:
    name, issue = work.label, work if isinstance(work, Issue) else None
    if over := _over_budget(config, work):
        return over
    if not (command.text.strip() or (command.seen and issue and issue.feedback.unsent)):
        return "the message is empty"
    if _status(work) is Status.FAILED:
        return f"{name} has failed; retry it first"
    if issue and issue.merged:
        return f"{name} is already merged"
    if work.session.id is None or not (work.phase or work.is_final):
        return f"{name} has no agent session to reply to"
    if issue and is_landing(batch, issue):
        return f"{name} is being merged"
    if work.phase is Phase.QUEUED and work.waits_for:
        return f"{name} waits for {work.waits_for}; reply once it runs"
    if (work.job and not (work.fault and work.is_final)) or work.phase is Phase.QUEUED:
        return f"{name} is busy ({work.phase or 'delivering'}); reply in a moment"
    return None


def _for_reject(batch: Batch, work: Assignment) -> str | None:
    if not isinstance(work, Issue) or work.status is not Status.COMPLETED:
        return (
            f"{work.label} is {_status(work)}; only finished work is rejected{'' if work.is_final else ', so skip it'}"
        )
    if work.merged:
        return f"{work.label} is already merged; undo that with git revert"
    return f"{work.label} is being merged" if is_landing(batch, work) else None


def is_landing(batch: Batch, issue: Issue) -> bool:
    """Whether it is too late to stop its merge."""
    pull = batch.pull_of(issue)
    return isinstance(pull.job, MergePull) if pull else issue.is_merging and isinstance(batch.queue.job, Land)


def _for_merge(batch: Batch, config: Config, command: Approve | Merge, issue: Issue) -> str | None:
    name, pull = issue.label, batch.pull_of(issue)
    if pull and pull.facts and not pull.pushed_at:  # What would be merged is the pull request, not the local branch.
        if command.seen not in (None, pull.facts.head, *pull.same_heads):
            return (
                f"PR #{pull.number} has commits that this diff lacks; read it with o, and merge it from the main screen"
            )
    elif command.seen not in (None, issue.branch.head):
        return f"{name} has changed since you looked at it"
    if pull and isinstance(command, Merge):
        return _for_pull(batch, config, command, pull)
    if reason := _merging_is_off(config):
        return reason
    if issue.status is not Status.COMPLETED:
        return f"{name} is {issue.status}; only completed work is merged"
    if issue.merged:
        return f"{name} is already merged"
    if batch.opens_pulls and not (pull and pull.is_open):
        return f"{name} has no pull request"
    if issue.branch.head is None or issue.branch.unchanged:
        return f"{name} changed nothing, so there is nothing to merge; `paneward done {issue.id}` confirms that"
    if issue.phase:
        return f"{name} is back with its agent"
    if obstacle := merge_obstacle(batch, issue):
        return f"{name} is not merged: {obstacle}"
    if isinstance(command, Merge) and (parents := unapproved_parents(batch, issue)):
        return f"{name} holds the work of {parents[0].label}; merge that first"
    return None


def _for_pull(batch: Batch, config: Config, command: IssueCommand, pull: PullRequest) -> str | None:
    name = f"PR #{pull.number}"
    if isinstance(command, Retry | Dismiss):
        return None if pull.alert else f"{name} has no alert"
    if not isinstance(command, Merge):
        return f"{name} is a pull request; it can be merged, and its alert retried or dismissed"
    if reason := _merging_is_off(config):
        return reason
    if not pull.is_open:
        return f"{name} is already merged or closed"
    issue = batch.issue_of(pull)
    if issue and (parents := unapproved_parents(batch, issue)):
        return f"{name} depends on {parents[0].label}; merge that first"
    return None


def _merging_is_off(config: Config) -> str | None:
    if config.merge == "never":
        return 'merge = "never" in paneward.toml, so paneward only reports'
    return None if config.worktrees else "worktrees = false in paneward.toml, so merging is left to your pipeline"


def _has_step_left(work: Assignment) -> bool:
    """Whether Retry has something to do for a completed issue, even if its alert was dismissed."""
    if not isinstance(work, Issue) or work.is_busy:
        return False
    return isinstance(work.delivery, HoldsDropped | Unpushed) or lacks_verdict(work)


def lacks_verdict(issue: Issue) -> bool:
    """Whether its reviewer ended without a verdict, and can still be run again."""
    return issue.review is not None and issue.review.verdict is None and not (issue.merged or issue.is_busy)
