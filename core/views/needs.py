"""What only a person can move on, the most urgent first."""

import shlex
from collections.abc import Iterator
from enum import IntEnum

from paneward.core.config import Config
from paneward.core.model.alert import AlertKind
from paneward.core.model.assignment import Lack, label
from paneward.core.model.batch import Batch, StartHold
from paneward.core.model.delivery import AwaitingReview, BranchDeleted
from paneward.core.model.durations import counted, iso
from paneward.core.model.examination import Tested
from paneward.core.model.flag import FlagKind
from paneward.core.model.forge import IssueState
from paneward.core.model.issue import Issue, Status
from paneward.core.model.pull_request import Owner, PullRequest, PullState, Standing
from paneward.core.model.record import Record
from paneward.core.model.text import first_few, joined
from paneward.core.rules.lifecycle.budget import hold_text
from paneward.core.rules.merging import readiness
from paneward.core.rules.preconditions import lacks_verdict
from paneward.core.rules.scheduling.agent_choice import agent_of
from paneward.core.rules.scheduling.graph import dependents, unmerged_parents, unmet, waits_on
from paneward.core.views.delivery import DeliveryStatus, Fate, doubts, status_of
from paneward.core.views.merges import in_dependency_order
from paneward.core.views.overview import Waiting, alert_queue, why_unchecked
from paneward.core.views.support import support

EDIT_SETTINGS = "$EDITOR paneward.toml"


class Urgency(IntEnum):
    TROUBLE = 0
    """A failure, a question or another alert."""
    FLAGGED = 1
    REVIEW = 2


class Need(Record, frozen=True):
    subject: str | None
    what: str
    command: str
    urgency: Urgency = Urgency.TROUBLE
    name: str = ""
    """The subject as people write it."""
    title: str = ""
    size: str = ""
    """Such as "3 files, +40 -2"."""
    is_routine: bool = False
    """`what` says only that the work is not merged."""


def needs(batch: Batch, config: Config) -> list[Need]:
    def issue_of(need: Need) -> Issue | None:
        target = batch.get(need.subject or "")
        issue = batch.issue_of(target) if isinstance(target, PullRequest) else target
        return issue if isinstance(issue, Issue) else None

    def place(need: Need) -> tuple[int, ...]:
        issue = issue_of(need) if need.urgency else None
        return (need.urgency, *support(batch, config, issue)) if issue else (need.urgency,)

    def named(need: Need) -> Need:
        if (issue := issue_of(need)) is None:
            return need.but(name=batch.name_of(need.subject or ""))
        has_size = need.urgency and not (issue.branch.unchanged or readiness.unread_commits(batch, issue))
        size = size_of(issue) if has_size else ""
        return need.but(name=batch.name_of(need.subject or ""), title=issue.title, size=size)

    return sorted(map(named, _needs(batch, config)), key=place)


def size_of(issue: Issue) -> str:
    size = issue.branch.size
    return f"{counted(size.files, 'file')}, +{size.added} -{size.removed}" if size else ""


def without_engine(batch: Batch) -> list[Need]:
    """The work that would go on by itself, if an engine ran."""
    waiting = [
        work.label
        for work in batch.assignments
        if not work.alert and (work.is_busy or (isinstance(work, Issue) and work.status is Status.PENDING))
    ]
    waiting += [
        pull.label
        for pull in batch.pulls.values()
        if pull.issue and pull.is_open and (pull.standing is None or pull.standing.owner in (Owner.CI, Owner.PANEWARD))
    ]
    what = f"nothing is done for {first_few(waiting, 8)}"
    is_held = batch.paused or batch.held in (StartHold.BUDGET, StartHold.DEADLINE)
    stopped = joined([waiting and not is_held and what, batch.watch and f"watching for new {batch.noun}s has stopped"])
    return [Need(None, f"no engine is running, so {stopped}", "paneward")] if stopped else []


def _needs(batch: Batch, config: Config) -> Iterator[Need]:
    if batch.paused:
        yield Need(None, f"dispatch is paused: {batch.paused}", "paneward resume")
    if batch.held and any(work.queued or not work.is_final for work in batch.assignments):
        command = "paneward resume" if batch.held is StartHold.DEADLINE else EDIT_SETTINGS
        yield Need(None, f"nothing more starts: {hold_text(batch, config)}", command)
    for agent, limit in batch.limits.items():
        pending = (i for i in batch.tasks if i.status is Status.PENDING and agent_of(batch, config, i) == agent)
        if limit.is_long and (first := next(pending, None)):
            what = f"{agent} is held until {iso(limit.until)}: {limit.text}. If that is over, end the wait"
            yield Need(None, what, f"paneward retry {shlex.quote(first.id)}")
    yield from (Need(None, notice.text, notice.command) for notice in batch.open_notices)
    if short := [work.label for work in batch.assignments if work.waits_for and work.waits_for.lack is Lack.DISK]:
        yield Need(None, f"there is no room on the disk for {first_few(short, 8)}", "paneward clean")
    if config.deliver not in (None, batch.destination):
        what = f'deliver = "{config.deliver}" holds from the next batch; this one goes on as "{batch.destination}"'
        yield Need(None, what, "paneward run")
    if batch.watch_trouble:
        yield Need(None, f"a new task is not taken on: {batch.watch_trouble}", "paneward status")
    queue, children = alert_queue(batch), dependents(batch)
    yield from (_answer(batch, waiting) for waiting in queue)
    if (red := batch.queue.red_base) and not any(waiting.alert.kind is AlertKind.BASE for waiting in queue):
        yield Need(None, f"{batch.base} fails by itself: {red.problem}", f"git log -1 {red.commit[:12]}")
    alerted = {waiting.subject for waiting in queue}
    for issue in batch.issues.values():
        if issue.id not in alerted and (need := _trouble(batch, config, children, issue)):
            alerted.add(issue.id)
            yield need
    for pull in batch.pulls.values():
        own = batch.issue_of(pull)
        if own and (own.is_rejected or readiness.merge_obstacle(batch, own)):
            continue
        if pull.subject in alerted:
            continue
        is_with_agent = pull.standing is not None and pull.standing.owner is Owner.AGENT
        will_need = own and own.id not in alerted and not is_with_agent and _awaits_a_person(batch, config, own)
        if pull.standing and (pull.standing.owner is Owner.PERSON or will_need):
            yield _for_pull(batch, config, pull, pull.standing)
        elif own and will_need:
            yield _for_branch(batch, config, own, status_of(batch, config, own))
    for issue in () if batch.opens_pulls else in_dependency_order(batch):
        status = status_of(batch, config, issue)
        is_left = status.fate in (Fate.AWAITING_REVIEW, Fate.HELD, Fate.APPROVED) and not issue.is_busy
        if is_left and issue.id not in alerted:
            yield _for_branch(batch, config, issue, status)


def _awaits_a_person(batch: Batch, config: Config, issue: Issue) -> bool:
    """Whether it lacks an approval that paneward will not give, whatever CI and the forge are still doing."""
    is_ours_to_give = config.merge == "auto" and not readiness.needs_approval(batch, issue)
    return status_of(batch, config, issue).fate is Fate.AWAITING_REVIEW and not is_ours_to_give


def _answer(batch: Batch, waiting: Waiting) -> Need:
    alert, subject = waiting.alert, shlex.quote(waiting.subject)
    commands = {AlertKind.QUESTION: f'paneward reply {subject} "…"', AlertKind.BUDGET: EDIT_SETTINGS}
    commands[AlertKind.CHANGED] = f"paneward logs {subject}"
    if waiting.pull and waiting.pull.alert is alert and waiting.pull.facts and waiting.pull.facts.open_threads:
        commands[alert.kind] = batch.forge.how_to_view(waiting.pull.facts.url)
    command = commands.get(alert.kind, f"paneward retry {subject}")
    return Need(waiting.subject, f"{alert.kind.replace('_', ' ')}: {alert.reason}", command)


def _unblock(batch: Batch, dependency: str) -> str:
    """An open issue of this repo can join the batch. Any other can only be declared done."""
    outside = batch.outside.get(dependency)
    can_join = dependency.isdecimal() and outside is not None and outside.state is IssueState.OPEN
    return f"paneward {'add' if can_join else 'done'} {shlex.quote(dependency)}"


def held_up(batch: Batch, config: Config, children: dict[str, list[str]], issue: Issue) -> tuple[str, ...]:
    frontier = [i for i in children.get(issue.id, ()) if issue.id in unmet(batch, config, batch.issues[i])]
    held: dict[str, None] = {}
    for issue_id in frontier:
        if issue_id not in held and batch.issues[issue_id].status is Status.BLOCKED:
            held[issue_id] = None
            frontier += children.get(issue_id, ())
    return tuple(held)


def _flags(issue: Issue | None) -> str:
    return "".join(f"flagged, {flag.text}; " for flag in issue.branch.flags) if issue else ""


def _thin_support(issue: Issue) -> str:
    is_untested = issue.tested is Tested.NO and not any(flag.kind is FlagKind.UNTESTED for flag in issue.branch.flags)
    return "no test notices its change" if is_untested else ""


def _for_pull(batch: Batch, config: Config, pull: PullRequest, standing: Standing) -> Need:
    issue = batch.issue_of(pull)
    is_ready, flags = standing.state is PullState.READY_TO_MERGE, _flags(issue)
    link = batch.forge.how_to_view(pull.facts.url if pull.facts else str(pull.number))
    command = f"paneward merge {pull.subject}" if is_ready and config.merge != "never" else link
    is_for_review = is_ready or standing.state is PullState.PENDING_REVIEW
    is_doubted = flags or (issue and readiness.unread_commits(batch, issue))
    urgency = Urgency.FLAGGED if is_doubted else Urgency.REVIEW if is_for_review else Urgency.TROUBLE
    what = joined(
        [f"{flags}{standing.reason}", standing.next, issue and doubts(batch, issue), issue and _thin_support(issue)]
    )
    return Need(pull.subject, what, command, urgency)


def _for_branch(batch: Batch, config: Config, issue: Issue, status: DeliveryStatus) -> Need:
    is_outdated = issue.evidence.checks and not batch.is_checked(issue, config.verify.commands)
    parents = unmerged_parents(batch, issue) if status.fate is Fate.AWAITING_REVIEW else []
    remarks = joined(
        [
            status.text,
            _thin_support(issue),
            is_outdated and f"it {why_unchecked(batch, issue)}",
            parents and f"merge {parents[0].label} first",
        ]
    )
    flags = _flags(issue)
    what = joined([f"{flags}{issue.branch.name} is not merged", remarks])
    urgency = Urgency.FLAGGED if flags else Urgency.REVIEW
    command = f"paneward retry {shlex.quote(issue.id)}" if lacks_verdict(issue) else status.command
    return Need(issue.id, what, command, urgency, is_routine=not (flags or remarks))


def _trouble(batch: Batch, config: Config, children: dict[str, list[str]], issue: Issue) -> Need | None:
    branch, subject = issue.branch, shlex.quote(issue.id)
    if issue.status is Status.FAILED and (issue.is_rejected or not issue.is_carried):
        held = held_up(batch, config, children, issue)
        if issue.is_rejected and not held:
            return None
        word = "rejected" if issue.is_rejected else "failed"
        what = f"{word}, and holds up {', '.join(map(label, held))}" if held else f"failed: {issue.reason}"
        return Need(issue.id, what, f"paneward retry {subject}")
    if issue.status is Status.BLOCKED and (
        outside := [i for i in unmet(batch, config, issue) if i not in batch.issues]
    ):
        return Need(issue.id, f"waits on {waits_on(batch, config, issue)}", _unblock(batch, outside[0]))
    status = status_of(batch, config, issue)
    if readiness.awaits_confirmation(issue):
        return Need(issue.id, f"{_flags(issue)}done, with no change; {status.text}", status.command, Urgency.FLAGGED)
    # A branch that is gone, or that has no pull request, was named on its own morning.
    is_astray = isinstance(issue.delivery, BranchDeleted) or (
        batch.opens_pulls and isinstance(issue.delivery, AwaitingReview) and not branch.pull
    )
    is_old_news = issue.is_carried and is_astray
    return Need(issue.id, status.text, status.command) if status.fate is Fate.STUCK and not is_old_news else None
