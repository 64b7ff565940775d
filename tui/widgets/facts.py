"""What is known of one issue or pull request, as labelled lines."""

from collections.abc import Iterator

from paneward.core.model.assignment import Assignment
from paneward.core.model.durations import counted
from paneward.core.model.issue import Issue, Status
from paneward.core.model.pull_request import PullRequest
from paneward.core.rules.scheduling import agent_choice
from paneward.core.rules.scheduling.graph import waits_on
from paneward.core.views import usage
from paneward.core.views.overview import outcome, phase_word
from paneward.tui.control.view import View
from paneward.tui.text.lines import Line, cell, hanging
from paneward.tui.text.marks import CI, minutes, moment, names, pull_mark, status_mark
from paneward.tui.widgets.merge_facts import (
    Fact,
    evidence_facts,
    examination_facts,
    flag_facts,
    forecast_facts,
    merge_progress,
)
from paneward.tui.widgets.pull_list import MOVERS, review_word


def fact_lines(facts: Iterator[Fact], width: int) -> list[Line]:
    return [row for name, text, style in facts if text for row in hanging(cell(name, 9, "dim"), text, width, style)]


def issue_progress(view: View, issue: Issue) -> Iterator[Fact]:
    """How it is going."""
    words = [
        str(status_mark(issue)),
        phase_word(issue),
        f"attempt {issue.tries.attempt}" if issue.tries.attempt else "",
    ]
    if issue.is_final and issue.finished_at:
        words.append(f"at {moment(issue.finished_at, view.now)}")
    elif issue.run and issue.is_watched:
        words.append(f"last activity {minutes(view.now - issue.run.last_activity)} ago")
    yield "Status", " · ".join(filter(None, words)), status_mark(issue).style
    if issue.alert and not issue.alert.dismissed:
        yield "Alert", f"{issue.alert.kind}: {issue.alert.reason}", "yellow"
    if fault := issue.fault:
        yield "Error", str(fault) + (f", {fault.count} times in a row" if fault.count > 1 else ""), "red"
    yield from flag_facts(issue)
    yield "Remark", issue.remark, "magenta"
    if issue.is_final:
        yield "Outcome", outcome(view.batch, view.config, issue), "red" if issue.status is Status.FAILED else ""
    yield from evidence_facts(view, issue)
    yield from examination_facts(view, issue)
    yield "Merge", *merge_progress(view, issue)
    yield from forecast_facts(view, issue)
    yield "Waits on", waits_on(view.batch, view.config, issue), ""
    yield "Awaits", str(issue.waits_for or ""), "magenta"
    yield "Boxes", issue.progress, ""
    yield "Agent", agent_choice.describe(view.batch, view.config, issue), ""
    yield "Cost", usage.of_issue(issue) if issue.spending.sessions else "", ""
    yield "Step", issue.run.pipeline.step if issue.run and issue.run.pipeline else "", ""
    yield "Commit", last_commit(view, issue), ""
    if pull := view.batch.pull_of(issue):
        reason = f": {pull.standing.reason}" if pull.standing and pull.is_open else ""
        yield "PR", f"#{pull.number} {pull_mark(pull).word}{reason}", pull_mark(pull).style


def issue_places(view: View, issue: Issue) -> Iterator[Fact]:
    """Where it stands among the others, and where its work is."""
    origins = (f"{names([dependency.id])} ({dependency.origin})" for dependency in issue.task.depends_on)
    yield "Needs", ", ".join(origins), ""
    yield "Needed by", names(view.outline.children.get(issue.id, ())), ""
    yield "Cost", "unknown" if issue.tries.attempt and not issue.spending.sessions else "", "dim"
    yield "Branch", issue.branch.name or "", ""
    yield "Worktree", (issue.checkout.path or "") if issue.checkout.start else "", ""
    yield "Source", issue.task.source, "blue"


def last_commit(view: View, issue: Assignment) -> str:
    state = issue.checkout.state
    if state is None:
        return ""
    if state.head == issue.checkout.start:
        return "none yet"
    when = f"{moment(state.committed_at, view.now)}, {minutes(view.now - state.committed_at)} ago"
    return f"{state.head[:7]} {state.subject} ({when})"


def pull_progress(view: View, pull: PullRequest) -> Iterator[Fact]:
    mark, standing, facts = pull_mark(pull), pull.standing, pull.facts
    if standing and pull.is_open:
        since = f" for {minutes(view.now - pull.since)}" if pull.since else ""
        yield "State", f"{mark.symbol} {standing.state.replace('_', ' ')}{since}: {standing.reason}", mark.style
        yield "Next", standing.next, ""
        yield "Waits on", MOVERS[standing.owner], ""
    else:
        yield "State", str(mark), mark.style
    if pull.alert and not pull.alert.dismissed:
        yield "Alert", pull.alert.reason, "yellow"
    yield "Error", str(pull.fault or ""), "red"
    if issue := view.batch.issue_of(pull):
        yield from flag_facts(issue)
    if facts:
        yield "CI", str(CI[facts.ci]), CI[facts.ci].style
        word, style = review_word(pull, view.config, view.batch.forge)
        threads = counted(facts.open_threads, "open thread") if facts.open_threads else ""
        waiting = "waiting for " + ", ".join(facts.requested) if facts.requested else ""
        yield "Review", " · ".join(filter(None, [word, waiting, threads])), style
    limits, rounds = view.config.prs, view.batch.deliverable(pull).fix_rounds
    tries = [
        f"{rounds} of {limits.fix_rounds} fix rounds" if rounds else "",
        f"{pull.merge_attempts} of {limits.merge_attempts} merge attempts" if pull.merge_attempts else "",
    ]
    yield "Used", ", ".join(filter(None, tries)) if pull.is_open else "", ""
    yield "Refused", pull.last_refusal, "yellow"
    if issue:
        yield view.batch.noun.capitalize(), f"{issue.label} {issue.title}", ""
    if facts:
        yield "Branch", f"{facts.head_branch} → {facts.base_branch}, by {facts.author}", ""
        yield "Link", facts.url, "blue"
