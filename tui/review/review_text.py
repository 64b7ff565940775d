"""What the review screen says around the diff."""

from collections import Counter
from collections.abc import Iterator, Sequence

from paneward.core.model.durations import counted
from paneward.core.model.examination import Tested
from paneward.core.model.feedback import Note
from paneward.core.model.issue import Issue
from paneward.core.rules.examining.wording import reviewer_words, tests_words
from paneward.core.rules.scheduling.graph import unmerged_parents
from paneward.core.views import usage
from paneward.core.views.merges import queue_line
from paneward.core.views.needs import size_of
from paneward.core.views.overview import check_notes, why_unchecked
from paneward.tui.control.view import View
from paneward.tui.review.task_text import asked_and_found
from paneward.tui.review.walk import WAITING, Walk
from paneward.tui.text.lines import (
    Line,
    cell,
    chop,
    fit,
    gap,
    hanging,
    hint,
    joined,
    line,
    quoted,
    rule,
    span,
    spread,
    width_of,
    wrap,
)
from paneward.tui.text.marks import names
from paneward.tui.widgets.facts import fact_lines
from paneward.tui.widgets.merge_facts import Fact, flag_facts, forecast_facts, task_facts


def review_header(view: View, walk: Walk, has_list: bool, width: int) -> list[Line]:
    """How far the review is, and what else needs a person, which the review must not hide."""
    issues = walk.issues
    left = sum(map(walk.waits, issues))
    tally = line(f"{left} of {len(issues)} left", "dim")
    lead = (span("Review", "bold blue"), gap(2))
    strip = () if has_list else _strip(walk, width - 4 - width_of(lead + tally))
    rows = [spread(lead + strip, tally, width - 2)]
    if troubles := view.outline.troubles:
        first, key = troubles[0], ("a", "alerts") if view.outline.queue else ("R", "report")
        count = span(f"▲ {len(troubles)} {'needs' if len(troubles) == 1 else 'need'} you ", "bold yellow")
        rows.append(spread((count, span(f"{first.name} {first.what}".strip())), hint(*key), width - 2))
    for part, trouble in view.snapshot.health.troubles.items():
        rows.append(fit((span(f"! {part} ", "bold red"), span(trouble)), width - 2))
    return [(gap(1), *row) for row in rows]


def _strip(walk: Walk, width: int) -> Line:
    """A symbol for each task's fate, with its name where all have room."""
    fates = [(issue, walk.fate(issue)) for issue in walk.issues]
    for form in ("{0}{1}", "{0}"):
        marks = [
            line(f"[{fate.symbol}{issue.label}]", f"bold {fate.style}")
            if issue.id == walk.current
            else line(form.format(fate.symbol, issue.label), fate.style)
            for issue, fate in fates
        ]
        if width_of(strip := joined(marks, " ")) <= width:
            return strip
    tallies = Counter((fate.symbol, fate.style) for _, fate in fates)
    return joined(line(f"{symbol} {count}", style) for (symbol, style), count in tallies.items())


def task_list(walk: Walk, width: int, height: int) -> list[Line]:
    """Each task on two lines: its title, and its size or its fate."""
    issues, rows = walk.issues, [rule(line("Finished work", "bold"), (), width - 1)]
    room = max((height - 1) // 2, 1)
    place = next((index for index, issue in enumerate(issues) if issue.id == walk.current), 0)
    top = max(min(place - room // 2, len(issues) - room), 0)
    for issue in issues[top : top + room]:
        fate, is_current = walk.fate(issue), issue.id == walk.current
        edge = span("▌", "blue") if is_current else gap(1)
        name = (span(f"{fate.symbol} ", fate.style), span(f"{issue.label} ", "bold"))
        below = line(size_of(issue), "dim") if fate.word == WAITING.word else line(fate.word, fate.style)
        rows.append(fit((edge, *name, span(issue.title, "bold" if is_current else "")), width - 1))
        rows.append(fit((edge, gap(2), *below), width - 1))
    return rows


def introduction(view: View, walk: Walk, issue: Issue, width: int) -> list[Line]:
    """All that is known of the work, before its diff."""
    rows = [*_support(view, issue, width), *fact_lines(_facts(view, walk, issue), width)]
    review = issue.verdict.text if issue.verdict else ""
    rows += [(), *asked_and_found(issue.title, view.task_text(issue), review, width)]
    for detail in (flag.detail for flag in issue.branch.flags if flag.detail):
        rows += [(), rule(line("What the old tests say", "bold magenta"), (), width), *_edits_and_output(detail, width)]
    words = quoted(view.summary(issue), width) or [line("It left no summary.", "dim")]
    return [*rows, (), rule(line("The agent's own words", "bold"), (), width), *words, ()]


def _support(view: View, issue: Issue, width: int) -> list[Line]:
    """One line for the checks, the tests and the reviewer, where there is room for that."""
    if view.is_checked(issue):
        checks = line(f"✓ checks pass on {(issue.evidence.commit or '')[:7]}".removesuffix(" on "), "green")
    else:
        checks = line(
            f"▲ it {why_unchecked(view.batch, issue)}" if issue.evidence.checks else "▲ no check passed", "yellow"
        )
    symbol, style = {Tested.YES: ("✓", "green"), Tested.NO: ("▲", "yellow")}.get(issue.tested, ("·", "dim"))
    tests = line(f"{symbol} tests: {tests_words(issue)}", style)
    is_done = issue.verdict is not None and issue.verdict.is_done
    symbol, style = ("✓", "green") if is_done else ("✗", "red") if issue.review else ("·", "dim")
    reviewer = line(f"{symbol} reviewer: {reviewer_words(issue)}", style)
    whole = joined([checks, tests, reviewer])
    return [whole] if width_of(whole) <= width else [fit(part, width) for part in (joined([checks, tests]), reviewer)]


def _edits_and_output(detail: str, width: int) -> list[Line]:
    edits, _, output = detail.partition("\n\n")
    styles = {"+": "green", "-": "red"}
    rows = [row for text in edits.split("\n") for row in chop(text, width - 2, styles.get(text[:1], "bold"))]
    rows += [(), *(row for text in output.split("\n") for row in chop(text, width - 2))] if output else []
    return [(span("▏ ", "dim"), *row) for row in rows]


def _facts(view: View, walk: Walk, issue: Issue) -> Iterator[Fact]:
    fate, branch, pull = walk.fate(issue), issue.branch, view.batch.pull_of(issue)
    if fate.word != WAITING.word:
        yield "State", str(fate), fate.style
    yield from task_facts(issue)
    yield from flag_facts(issue)
    yield "Checks", "\n".join(check_notes(issue)), "yellow"
    if view.batch.review_usage(issue).cost_usd:
        yield (
            "Cost",
            f"{usage.cost(issue.spending.total)}, and {usage.of_reviews(view.batch, issue)} for its review",
            "dim",
        )
    if branch.failed_dependencies:
        yield "Without", f"{names(branch.failed_dependencies)}, which failed", "yellow"
    parents = unmerged_parents(view.batch, issue)
    yield "Builds on", "\n".join(f"{parent.label} {parent.title}" for parent in parents), ""
    yield from forecast_facts(view, issue)
    if pull and pull.standing:
        yield "PR", f"#{pull.number}: {pull.standing.reason}", ""
    yield "You sent", _listed(issue.feedback.sent), "cyan"
    yield "Notes", _listed(sorted(issue.feedback.unsent, key=lambda note: note.place)), "bold yellow"


def _listed(notes: Sequence[Note]) -> str:
    return "\n".join(f"✎ {note.place}: {note.text}" for note in notes)


def ending(view: View, walk: Walk, width: int) -> list[Line]:
    """What became of each task, once none waits."""
    issues = walk.issues
    if not issues:
        return wrap("No finished work waits for your approval. It comes here as it finishes.", width, "dim")
    rows: list[Line] = [line(f"You have been through {counted(len(issues), 'task')}.", "bold")]
    if doing := queue_line(view.batch, view.config):
        rows += hanging([span("● Merge queue ", "cyan")], doing, width)
    rows.append(())
    name_width = min(max(width_of(line(issue.label)) for issue in issues), width // 5)
    title_width = min(max(width_of(line(issue.title)) for issue in issues), width * 2 // 5)
    for issue in issues:
        fate = walk.fate(issue)
        lead = (span(f"{fate.symbol} ", fate.style), *cell(issue.label, name_width, "bold"))
        rows += hanging(lead + cell(issue.title, title_width), fate.word, width, fate.style)
    return rows
