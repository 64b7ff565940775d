"""Why a command cannot act. The pane asks before it offers a command, and the engine before it runs one."""

from typing import assert_never

from paneward.core.config import Config
from paneward.core.model.activity import Merging, Phase
from paneward.core.model.alert import AlertKind
from paneward.core.model.assignment import Assignment
from paneward.core.model.batch import Batch
from paneward.core.model.commands import Dismiss, Done, Inspect, IssueCommand, Merge, MoveUp, Reject, Reply, Retry, Skip
from paneward.core.model.issue import Issue, Status
from paneward.core.model.jobs import MergePull
from paneward.core.model.merge_queue import Land
from paneward.core.model.observation import AgentState
from paneward.core.model.pull_request import PullRequest
from paneward.core.rules.lifecycle.overspending import over_limit
from paneward.core.rules.merging.readiness import is_accepted, why_never
from paneward.core.rules.scheduling.agent_choice import agent_of, known_name
from paneward.core.rules.scheduling.graph import unmerged_parents, waits_on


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


def _for_issue(batch: Batch, config: Config, command: IssueCommand, issue: Assignment) -> str | None:
    name = issue.label
    status = issue.status if isinstance(issue, Issue) else Status.COMPLETED
    if isinstance(command, Retry | Reply) and has_foreign_pane(issue) and not command.kill:
        return f"{name} runs in pane {issue.pane}, which paneward did not open; confirm with --yes to kill it"
    match command:
        case MoveUp():
            if status not in (Status.PENDING, Status.BLOCKED):
                return f"{name} has already started"
        case Retry(agent=agent, model=model):
            if agent and not known_name(config, agent):
                return f'there is no agent "{agent}"; choose {", ".join(config.agent_names)}'
            is_limited = status is Status.PENDING and agent_of(batch, config, issue) in batch.limits
            if is_limited or ((agent or model) and status in (Status.PENDING, Status.BLOCKED)):
                return None
            if (agent or model) and not (isinstance(issue, Issue) and (issue.phase or status is Status.FAILED)):
                return f"{name} has no agent to start again"
            if (
                issue.alert
                and issue.alert.kind is AlertKind.BUDGET
                and (over := over_limit(issue.with_tries(clock=None), config.budget, 0))
            ):
                return f"{name} cannot go on: {over}; raise that in paneward.toml"
            if status is Status.COMPLETED and not (issue.phase or batch.alert_of(issue) or _has_step_left(issue)):
                return f"{name} is completed; to ask for more, reply to it"
            if isinstance(issue, Issue) and status is Status.BLOCKED:
                return f"{name} has not started: it waits on {waits_on(batch, config, issue)}"
            if status is Status.PENDING:
                return f"{name} has not started: it waits for a free slot"
        case Skip():
            if issue.is_final:
                return f"{name} has already {status}"
        case Done():
            if status is Status.COMPLETED:
                return f"{name} has already completed"
        case Reply(text=text):
            if over := over_limit(issue.with_tries(clock=None), config.budget, 0):
                return f"{name} cannot go on: {over}; raise that in paneward.toml"
            if not text.strip():
                return "the message is empty"
            if status is Status.FAILED:
                return f"{name} has failed; retry it first"
            if isinstance(issue, Issue) and issue.branch.merged:
                return f"{name} is already merged"
            if issue.session.id is None or not (issue.phase or issue.is_final):
                return f"{name} has no agent session to reply to"
            if isinstance(issue.activity, Merging) and isinstance(batch.queue.job, Land):
                return f"{name} is being merged"
            if (issue.job and not (issue.fault and issue.is_final)) or issue.phase is Phase.QUEUED:
                return f"{name} is busy ({issue.phase or 'delivering'}); reply in a moment"
        case Merge():
            return _for_merge(batch, config, command, issue) if isinstance(issue, Issue) else f"{name} is a review"
        case Reject():
            if not isinstance(issue, Issue) or status is not Status.COMPLETED:
                return f"{name} is {status}; only finished work is rejected" + ", so skip it" * (not issue.is_final)
            pull = batch.pull_of(issue)
            if issue.branch.merged:
                return f"{name} is already merged; undo that with git revert"
            if (isinstance(issue.activity, Merging) and isinstance(batch.queue.job, Land)) or (
                pull and isinstance(pull.job, MergePull)
            ):
                return f"{name} is being merged"
        case Dismiss():
            if batch.alert_of(issue) is None:
                return f"{name} has no alert"
            if not issue.is_final:
                return f"{name} cannot go on until its alert is answered: retry, skip or inspect it"
        case Inspect():
            if issue.pane is None:
                return f"{name} has no pane now; its transcript is under logs"
        case _:
            assert_never(command)
    return None


def _for_merge(batch: Batch, config: Config, command: Merge, issue: Issue) -> str | None:
    name = issue.label
    pull = batch.pull_of(issue)
    if pull and pull.facts and not pull.pushed_at:  # What would be merged is the pull request, not the local branch.
        if command.seen not in (None, pull.facts.head, *pull.same_heads):
            return (
                f"PR #{pull.number} has commits that this diff lacks; read it with o, and merge it from the main screen"
            )
    elif command.seen not in (None, issue.branch.head):
        return f"{name} has changed since you looked at it"
    if pull:
        return _for_pull(batch, config, command, pull)
    if reason := _merging_is_off(config):
        return reason
    if issue.status is not Status.COMPLETED:
        return f"{name} is {issue.status}; only completed work is merged"
    if issue.branch.merged:
        return f"{name} is already merged"
    if batch.uses_github:
        return f"{name} has no pull request"
    if issue.checkout.start is None or issue.branch.unchanged:
        return f"{name} changed nothing, so there is nothing to merge"
    if issue.phase:
        return f"{name} is back with its agent"
    if never := why_never(batch, issue):
        return f"{name} is not merged: {never}"
    if parents := [parent for parent in unmerged_parents(batch, issue) if not is_accepted(batch, config, parent)]:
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
    if issue and (
        parents := [parent for parent in unmerged_parents(batch, issue) if not is_accepted(batch, config, parent)]
    ):
        return f"{name} depends on {parents[0].label}; merge that first"
    return None


def _merging_is_off(config: Config) -> str | None:
    if config.merge == "never":
        return 'merge = "never" in paneward.toml, so paneward only reports'
    return None if config.worktrees else "worktrees = false in paneward.toml, so merging is left to your pipeline"


def _has_step_left(work: Assignment) -> bool:
    """Whether Retry has something to do for a completed issue, even if its alert was dismissed."""
    return isinstance(work, Issue) and bool(work.branch.dropped or work.branch.is_undelivered) and not work.is_busy
