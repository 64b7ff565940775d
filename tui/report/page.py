"""The report as lines, for the terminal and for the pane."""

from collections.abc import Iterator, Sequence
from itertools import groupby

from paneward.core.model.assignment import label
from paneward.core.model.durations import counted, in_short
from paneward.core.model.event import Stage
from paneward.core.views.needs import Need, Urgency
from paneward.core.views.report import Report, ReportEntry
from paneward.tui.text.lines import Line, cell, gap, hanging, joined, line, quoted, rule, span, spread, width_of
from paneward.tui.text.marks import FLAG, Mark, clock, moment, name_of, names, status_mark, status_tally

SUMMARY_LINES = 8
"""Of each summary. The detail, Markdown and JSON have all of it."""

STAGES = {
    Stage.BLOCKED: Mark("·", "blocked", "dim"),
    Stage.QUEUED: Mark("─", "queued", "dim"),
    Stage.SETUP: Mark("░", "setup", "blue"),
    Stage.WORKING: Mark("■", "working", "cyan"),
    Stage.VERIFYING: Mark("▒", "verifying", "green"),
    Stage.LIMITED: Mark("~", "usage limit", "magenta"),
    Stage.ALERTED: Mark("▲", "waiting for you", "yellow"),
    Stage.OVER: Mark(" ", "over", ""),
}
_NEEDS = {
    Urgency.TROUBLE: Mark("▲", "", "yellow"),
    Urgency.FLAGGED: FLAG,
    Urgency.REVIEW: Mark("◆", "", "green"),
}


def report_page(report: Report, width: int) -> list[Line]:
    subjects = [label(entry.id) for entry in report.issues] + [need.name for need in report.needs]
    name_width = min(max((width_of(line(subject)) for subject in subjects), default=0), 20)
    rows = hanging([span(report.area, "bold"), gap(2)], period(report), width)
    rows += _flowed([line(f"{m.symbol} {n} {m.word}", m.style) for m, n in tally(report).items()], width)
    if report.cost:
        rows += hanging([span("Cost  ", "dim")], ". ".join(report.cost), width)
    if report.upstream:
        rows += hanging([span("Base  ", "yellow")], report.upstream, width)
    sections = {
        "Needs you": list(_needs(report.urgent, name_width, width))
        or [line(all_clear(report), "" if report.needs else "green")],
        "Ready to review": list(_needs(report.to_review, name_width, width)),
        f"{report.noun.capitalize()}s": [row for entry in report.issues for row in _entry(entry, name_width, width)],
        "Decided by timeout": list(_timeouts(report, name_width, width)),
        "Where the hours went": list(_timeline(report, name_width, width)),
    }
    for title, section in sections.items():
        if section:
            rows += [(), rule(line(title, "bold"), (), width), *section]
    return rows


def tally(report: Report) -> dict[Mark, int]:
    return status_tally(report.issues, report.retired)


def period(report: Report) -> str:
    start, taken = clock(report.started_at, "%b %d %H:%M"), in_short(report.until - report.started_at)
    if report.finished:
        return f"{start} to {moment(report.until, report.started_at)}, finished in {taken}"
    return f"Started {start}, not finished after {taken}"


def evidence_of(entry: ReportEntry) -> str:
    commit = f", on commit {entry.checked_commit[:7]}" if entry.checked_commit else ""
    return "; ".join(entry.evidence) + commit


def consequences(entry: ReportEntry) -> Iterator[str]:
    if entry.held_up:
        yield f"holds up {names(entry.held_up)}"
    if entry.went_without:
        yield f"{names(entry.went_without)} went ahead without it"


def all_clear(report: Report) -> str:
    """What "Needs you" says when nothing is urgent."""
    return "Only the review below." if report.needs else "Nothing."


def _needs(needs: Sequence[Need], name_width: int, width: int) -> Iterator[Line]:
    indent = (gap(name_width + 3),)
    for need in needs:
        mark = _NEEDS[need.urgency]
        lead: Line = (span(f"{mark.symbol} ", mark.style), *cell(need.name, name_width, "bold"))
        what, command = need.what, line(need.command, "cyan")
        if need.urgency is not Urgency.TROUBLE and need.title:
            title, size = (*lead, span(need.title)), line(need.size, "dim") if need.size else ()
            if need.is_routine and width_of(lead + size + command) + 24 <= width:
                yield spread(title, joined([size, command]), width)
                continue
            yield spread(title, size, width)
            lead = indent
        if width_of((*lead, span(what), *command)) + 2 <= width:
            yield spread((*lead, span(what)), command, width)
        else:
            yield from hanging(lead, what, width)
            yield from hanging(indent, need.command, width, "cyan")


def _entry(entry: ReportEntry, name_width: int, width: int) -> Iterator[Line]:
    mark = status_mark(entry)
    lead = (span(mark.symbol + " ", mark.style), *cell(label(entry.id), name_width, "bold"))
    attempts = line(counted(entry.attempt, "attempt"), "dim") if entry.attempt > 1 else ()
    yield spread((*lead, span(entry.title)), joined([attempts, line(mark.word, mark.style)]), width)
    indent = [gap(name_width + 3)]
    evidence = ": " + evidence_of(entry) if entry.evidence else ""
    if entry.result or evidence:
        yield from hanging(indent, entry.result + evidence, width, "dim")
    if entry.support:
        yield from hanging(indent, entry.support, width, "dim")
    for flag in entry.flags:
        yield from hanging([*indent, span(f"{FLAG.symbol} ", FLAG.style)], flag.text, width, "magenta")
        yield from ((*indent, *row) for row in quoted(flag.detail, width - name_width - 3))
    for note in entry.notes:
        yield from hanging(indent, note, width, "yellow")
    if entry.cost:
        yield from hanging(indent, f"cost {entry.cost}", width, "dim")
    if pull := entry.pull:
        yield from hanging(indent, f"PR #{pull.number} {pull.state.replace('_', ' ')}  {pull.url}", width, "blue")
    for text in consequences(entry):
        yield from hanging(indent, text, width, "yellow")
    if words := quoted(entry.summary[:2000], width - name_width - 3):
        yield (*indent, span("The agent's own words:", "dim"))
        yield from ((*indent, *row) for row in words[:SUMMARY_LINES])
        if len(words) > SUMMARY_LINES or len(entry.summary) > 2000:
            yield from hanging(indent, "… the rest is in the detail, and in the report as Markdown", width, "dim")


def _timeouts(report: Report, name_width: int, width: int) -> Iterator[Line]:
    for event in report.timeouts:
        lead = (span("» ", "magenta"), *cell(name_of(event), name_width, "bold"))
        yield from hanging((*lead, span(clock(event.at) + " ", "dim")), event.text, width)


def _timeline(report: Report, name_width: int, width: int) -> Iterator[Line]:
    if not (seconds := report.seconds):
        return
    cells = max(width - name_width - 10, 10)
    start, end = line(clock(report.started_at), "dim"), line(moment(report.until, report.started_at), "dim")
    yield (gap(name_width + 3), *spread(start, end, cells))
    for entry in report.issues:
        busy = sum(s.end - s.start for s in entry.spans if s.stage not in (Stage.BLOCKED, Stage.QUEUED))
        total = span(f"{in_short(busy) if busy else '':>7}", "dim")
        yield (gap(2), *cell(label(entry.id), name_width), *_track(entry, report, cells), total)
    yield ()
    legend = [
        (span(STAGES[s].symbol, STAGES[s].style), span(f" {STAGES[s].word} {in_short(t)}")) for s, t in seconds.items()
    ]
    yield from _flowed(list(legend), width)


def _track(entry: ReportEntry, report: Report, cells: int) -> Line:
    """Each cell shows the stage that took most of it."""
    scale = cells / max(report.until - report.started_at, 1e-9)
    best = [(0.0, Stage.OVER)] * cells
    for taken in entry.spans:
        start, end = max((taken.start - report.started_at) * scale, 0), (taken.end - report.started_at) * scale
        for index in range(int(start), min(int(end) + 1, cells)):
            share = min(end, index + 1) - max(start, index)
            if share > best[index][0]:
                best[index] = (share, taken.stage)
    runs = groupby(stage for _, stage in best)
    return tuple(span(STAGES[stage].symbol * len(list(run)), STAGES[stage].style) for stage, run in runs)


def _flowed(items: list[Line], width: int) -> list[Line]:
    """Side by side, on as many lines as it takes."""
    rows: list[Line] = []
    for item in items:
        if rows and width_of(rows[-1] + item) + 3 <= width:
            rows[-1] = joined([rows[-1], item], "   ")
        else:
            rows.append(item)
    return rows
