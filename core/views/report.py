"""What came of a batch: outcomes, what needs a person, and where the hours went."""

import shlex
from collections import defaultdict
from collections.abc import Iterator, Sequence

from paneward.core.config import Config
from paneward.core.model.alert import AlertKind
from paneward.core.model.assignment import label
from paneward.core.model.batch import Batch
from paneward.core.model.event import Event, EventKind, Stage
from paneward.core.model.github import IssueState
from paneward.core.model.issue import Issue, Status
from paneward.core.model.pull_request import Owner, PullRequest, PullState
from paneward.core.model.record import Record
from paneward.core.rules.scheduling.graph import dependents, unmet, waits_on
from paneward.core.views.overview import Waiting, alert_queue, outcome, phase_word


class Span(Record, frozen=True):
    stage: Stage
    start: float
    end: float


class PullNote(Record, frozen=True):
    number: int
    url: str
    state: str
    """A PullState, with "merged" or "closed" in place of done; "unknown" before the first poll."""
    reason: str


class Entry(Record, frozen=True):
    """One issue."""

    id: str
    title: str
    source: str
    status: Status
    result: str
    evidence: tuple[str, ...]
    attempt: int
    branch: str | None
    pull: PullNote | None
    held_up: tuple[str, ...]
    """The issues that are still blocked behind its failure or its alert."""
    went_without: tuple[str, ...]
    """The issues that went ahead without its work."""
    spans: tuple[Span, ...]


class Need(Record, frozen=True):
    """Something that only a person can move on."""

    subject: str | None
    what: str
    command: str
    name: str = ""
    """The subject as people write it."""


class Report(Record, frozen=True):
    area: str
    started_at: float
    until: float
    finished: bool
    issues: tuple[Entry, ...]
    needs: tuple[Need, ...]
    timeouts: tuple[Event, ...]

    @property
    def seconds(self) -> dict[Stage, float]:
        """The time of all issues together, for each stage that took any."""
        totals = dict.fromkeys(Stage, 0.0)
        for entry in self.issues:
            for span in entry.spans:
                totals[span.stage] += span.end - span.start
        return {stage: total for stage, total in totals.items() if total}


def build_report(batch: Batch, config: Config, events: Sequence[Event], now: float) -> Report:
    stages: dict[str | None, list[Event]] = defaultdict(list)
    for event in events:
        if event.kind is EventKind.STAGE:
            stages[event.subject].append(event)
    # A fix round can outlast the batch's end.
    until = max([batch.finished_at or now, *(entered[-1].at for entered in stages.values())])
    children = dependents(batch)

    def entry(issue: Issue) -> Entry:
        is_stuck = issue.status is Status.FAILED or (issue.alert is not None and not issue.is_final)
        pull = batch.pull_of(issue)
        return Entry(
            id=issue.id,
            title=issue.title,
            source=issue.task.source,
            status=issue.status,
            result=result_of(batch, config, issue),
            evidence=issue.evidence.checks,
            attempt=issue.tries.attempt,
            branch=issue.branch.name if issue.checkout.start else None,
            pull=_pull_note(pull)
            if pull
            else PullNote(issue.branch.pull, "", "unknown", "")
            if issue.branch.pull
            else None,
            held_up=_held_up(batch, config, children, issue) if is_stuck else (),
            went_without=tuple(
                i for i in children.get(issue.id, ()) if issue.id in batch.issues[i].branch.failed_dependencies
            ),
            spans=tuple(_spans(stages.get(issue.id, ()), until)),
        )

    return Report(
        area=batch.area,
        started_at=batch.created_at,
        until=until,
        finished=batch.finished_at is not None,
        issues=tuple(map(entry, batch.tasks)),
        needs=tuple(need.but(name=batch.name_of(need.subject or "")) for need in _needs(batch, config, children)),
        timeouts=tuple(event for event in events if event.kind is EventKind.TIMEOUT),
    )


def result_of(batch: Batch, config: Config, issue: Issue) -> str:
    """Where an issue has got to, in a few words."""
    if issue.is_final:
        return outcome(issue)
    if alert := batch.alert_of(issue):
        return f"{alert.kind}: {alert.reason}"
    if issue.status is Status.BLOCKED:
        return f"waits on {waits_on(batch, config, issue)}"
    return phase_word(issue) or "not started"


def _pull_note(pull: PullRequest) -> PullNote:
    url = pull.facts.url if pull.facts else ""
    if pull.standing is None:
        return PullNote(pull.number, url, "unknown", "")
    state = pull.standing.state if pull.is_open else pull.standing.situation
    return PullNote(pull.number, url, state.value, pull.standing.reason)


def _held_up(batch: Batch, config: Config, children: dict[str, list[str]], issue: Issue) -> tuple[str, ...]:
    frontier = [i for i in children.get(issue.id, ()) if issue.id in unmet(batch, config, batch.issues[i])]
    held: dict[str, None] = {}
    for issue_id in frontier:
        if issue_id not in held and batch.issues[issue_id].status is Status.BLOCKED:
            held[issue_id] = None
            frontier += children.get(issue_id, ())
    return tuple(held)


def _spans(entered: Sequence[Event], until: float) -> Iterator[Span]:
    for index, event in enumerate(entered, 1):
        end = entered[index].at if index < len(entered) else until
        if event.text != Stage.OVER and end > event.at:
            yield Span(Stage(event.text), event.at, end)


def _needs(batch: Batch, config: Config, children: dict[str, list[str]]) -> Iterator[Need]:
    if batch.paused:
        yield Need(None, f"dispatch is paused: {batch.paused}", "paneward resume")
    queue = alert_queue(batch)
    yield from map(_answer, queue)
    alerted = {waiting.subject for waiting in queue}
    for pull in batch.pulls.values():
        if pull.standing and pull.standing.owner is Owner.PERSON and pull.subject not in alerted:
            can_merge = pull.standing.state is PullState.READY_TO_MERGE and config.merge != "never"
            link = pull.facts.url if pull.facts else str(pull.number)
            command = f"paneward merge {pull.subject}" if can_merge else f"gh pr view --web {shlex.quote(link)}"
            yield Need(pull.subject, f"{pull.standing.reason}; {pull.standing.next}", command)
    for issue in batch.tasks:
        if issue.id not in alerted and (need := _move_on(batch, config, children, issue)):
            yield need


def _answer(waiting: Waiting) -> Need:
    alert, subject = waiting.alert, shlex.quote(waiting.subject)
    asks = alert.kind is AlertKind.QUESTION
    command = f'paneward reply {subject} "…"' if asks else f"paneward retry {subject}"
    return Need(waiting.subject, f"{alert.kind.replace('_', ' ')}: {alert.reason}", command)


def _move_on(batch: Batch, config: Config, children: dict[str, list[str]], issue: Issue) -> Need | None:
    subject = shlex.quote(issue.id)
    if issue.status is Status.FAILED:
        held = _held_up(batch, config, children, issue)
        what = f"failed, and holds up {', '.join(map(label, held))}" if held else f"failed: {issue.reason}"
        return Need(issue.id, what, f"paneward retry {subject}")
    outside = [i for i in unmet(batch, config, issue) if i not in batch.issues]
    if issue.status is Status.BLOCKED and outside:
        return Need(issue.id, f"waits on {waits_on(batch, config, issue)}", _unblock(batch, outside[0]))
    if batch.uses_github and _awaits_merge(issue) and issue.branch.head and not (issue.branch.pull or issue.job):
        return Need(
            issue.id,
            f"{issue.branch.name} has no pull request",
            f"git push origin {shlex.quote(issue.branch.name or '')}",
        )
    if not batch.uses_github and _awaits_merge(issue):
        what = f"{issue.branch.name} is not merged"
        parents = (batch.issues.get(dependency.id) for dependency in issue.task.depends_on)
        if first := next((parent for parent in parents if parent and _awaits_merge(parent)), None):
            what += f"; merge {first.label} first"
        by_hand = f"git merge {shlex.quote(issue.branch.name or '')}"
        return Need(issue.id, what, by_hand if config.merge == "never" else f"paneward merge {subject}")
    return None


def _awaits_merge(issue: Issue) -> bool:
    has_work = issue.status is Status.COMPLETED and issue.checkout.start is not None
    return has_work and not (issue.branch.merged or issue.branch.unchanged or issue.branch.merge_wanted or issue.phase)


def _unblock(batch: Batch, dependency: str) -> str:
    """An open issue of this repo can join the batch. Any other can only be declared done."""
    outside = batch.outside.get(dependency)
    can_join = dependency.isdecimal() and outside is not None and outside.state is IssueState.OPEN
    return f"paneward {'add' if can_join else 'done'} {shlex.quote(dependency)}"
