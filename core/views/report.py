"""What came of a batch: its outcomes, and where the hours went."""

import shlex
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence

from paneward.core.config import Config
from paneward.core.model.batch import Batch
from paneward.core.model.durations import counted
from paneward.core.model.event import Event, EventKind, Stage
from paneward.core.model.flag import Flag
from paneward.core.model.issue import Issue, Status
from paneward.core.model.pull_request import PullRequest
from paneward.core.model.record import Record
from paneward.core.model.text import joined
from paneward.core.model.usage import Usage
from paneward.core.rules.examining.wording import reviewer_words, tests_words
from paneward.core.rules.scheduling.graph import dependents, waits_on
from paneward.core.views import usage
from paneward.core.views.documents import Document, of_work
from paneward.core.views.needs import Need, Urgency, held_up, needs
from paneward.core.views.overview import check_notes, outcome, phase_word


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


class ReportEntry(Record, frozen=True):
    """One issue."""

    id: str
    title: str
    source: str
    status: Status
    result: str
    is_rejected: bool
    support: str
    """What the tests and the reviewer showed."""
    work: Document
    """The same, with its flags and its delivery, for JSON."""
    evidence: tuple[str, ...]
    checked_commit: str | None
    flags: tuple[Flag, ...]
    notes: tuple[str, ...]
    summary: str
    attempt: int
    branch: str | None
    pull: PullNote | None
    held_up: tuple[str, ...]
    """The issues that are still blocked behind its failure or its alert."""
    went_without: tuple[str, ...]
    """The issues that went ahead without its work."""
    spans: tuple[Span, ...]
    usage: Usage = Usage()
    cost: str = ""
    """Its usage in words; "" if none is known."""


class Report(Record, frozen=True):
    area: str
    started_at: float
    until: float
    finished: bool
    issues: tuple[ReportEntry, ...]
    needs: tuple[Need, ...]
    timeouts: tuple[Event, ...]
    noun: str = "issue"
    retired: int = 0
    """How many completed issues a watching batch no longer holds."""
    usage: Usage = Usage()
    cost: tuple[str, ...] = ()
    """The batch's usage, and what is left of each plan, in words."""
    unpushed: int | None = None
    """How many commits of the local base its remote lacks. None: it has none, or nothing is finished."""
    upstream: str = ""
    """That in words, with what the local base lacks; "" if there is nothing to say."""

    @property
    def urgent(self) -> list[Need]:
        """Failures and questions, then flagged work."""
        return [need for need in self.needs if need.urgency is not Urgency.REVIEW]

    @property
    def to_review(self) -> list[Need]:
        return [need for need in self.needs if need.urgency is Urgency.REVIEW]

    @property
    def seconds(self) -> dict[Stage, float]:
        """The time of all issues together, for each stage that took any."""
        totals = dict.fromkeys(Stage, 0.0)
        for entry in self.issues:
            for span in entry.spans:
                totals[span.stage] += span.end - span.start
        return {stage: total for stage, total in totals.items() if total}


def build_report(
    batch: Batch, config: Config, events: Sequence[Event], now: float, summary_of: Callable[[str], str] = lambda _id: ""
) -> Report:
    stages: dict[str | None, list[Event]] = defaultdict(list)
    for event in events:
        if event.kind is EventKind.STAGE:
            stages[event.subject].append(event)
    # A fix round can outlast the batch's end.
    until = max([batch.finished_at or now, *(entered[-1].at for entered in stages.values())])
    children = dependents(batch)

    def entry(issue: Issue) -> ReportEntry:
        is_stuck = issue.status is Status.FAILED or (issue.alert is not None and not issue.is_final)
        is_checked = batch.is_checked(issue, config.verify.commands)
        return ReportEntry(
            id=issue.id,
            title=issue.title,
            source=issue.task.source,
            status=issue.status,
            result=result_of(batch, config, issue),
            is_rejected=issue.is_rejected,
            support=joined(
                [
                    issue.comparison and f"tests: {tests_words(issue)}",
                    issue.review and f"reviewer: {reviewer_words(issue)}",
                ]
            ),
            work=of_work(batch, config, issue),
            evidence=issue.evidence.checks if is_checked else (),
            checked_commit=issue.evidence.commit if is_checked else None,
            flags=issue.branch.flags,
            notes=tuple(check_notes(issue)),
            summary=summary_of(issue.id),
            attempt=issue.tries.attempt,
            branch=issue.branch.name if issue.checkout.start else None,
            pull=_pull_note(batch, issue.branch.pull) if issue.branch.pull else None,
            held_up=held_up(batch, config, children, issue) if is_stuck else (),
            went_without=tuple(
                i for i in children.get(issue.id, ()) if issue.id in batch.issues[i].branch.failed_dependencies
            ),
            spans=tuple(_spans(stages.get(issue.id, ()), until)),
            usage=issue.spending.total,
            cost=joined(
                [
                    issue.spending.sessions and usage.of_issue(issue),
                    batch.review_usage(issue).cost_usd and f"{usage.of_reviews(batch, issue)} more for its review",
                ]
            ),
        )

    return Report(
        area=batch.area,
        started_at=batch.created_at,
        until=until,
        finished=batch.finished_at is not None and not any(work.phase for work in batch.assignments),
        issues=tuple(map(entry, batch.tasks)),
        needs=tuple(needs(batch, config)),
        timeouts=tuple(event for event in events if event.kind is EventKind.TIMEOUT),
        noun=batch.noun,
        retired=batch.retired,
        usage=batch.usage,
        cost=(usage.of_batch(batch, config), *usage.allowances(batch)),
        unpushed=batch.queue.upstream.unpushed if batch.queue.upstream else None,
        upstream=_upstream_words(batch),
    )


def _upstream_words(batch: Batch) -> str:
    if (found := batch.queue.upstream) is None:
        return ""
    where = shlex.join([found.remote, batch.base])
    facts, commands = [], []
    if found.unpushed:
        facts.append(f"has {counted(found.unpushed, 'commit')} not pushed")
        commands.append(f"git push {where}")
    if found.unpulled:
        facts.append(f"lacks {counted(found.unpulled, 'commit')} of {found.remote}")
        commands.insert(0, f"git pull --rebase {where}")
    return f"{batch.base} {', and '.join(facts)}: {' && '.join(commands)}" if facts else ""


def result_of(batch: Batch, config: Config, issue: Issue) -> str:
    """Where an issue has got to, in a few words."""
    if issue.is_final:
        return outcome(batch, config, issue)
    if alert := batch.alert_of(issue):
        return f"{alert.kind}: {alert.reason}"
    if issue.status is Status.BLOCKED:
        return f"waits on {waits_on(batch, config, issue)}"
    return phase_word(issue) or "not started"


def _pull_note(batch: Batch, number: int) -> PullNote:
    pull = batch.pulls.get(number) or PullRequest(number)
    url = pull.facts.url if pull.facts else ""
    if pull.standing is None:
        return PullNote(pull.number, url, "unknown", "")
    state = pull.standing.state if pull.is_open else pull.standing.situation
    return PullNote(pull.number, url, state.value, pull.standing.reason)


def _spans(entered: Sequence[Event], until: float) -> Iterator[Span]:
    for index, event in enumerate(entered, 1):
        end = entered[index].at if index < len(entered) else until
        if event.text != Stage.OVER and end > event.at:
            yield Span(Stage(event.text), event.at, end)
