"""The report in its three forms: for a terminal, as Markdown and as JSON."""

import re
from collections import Counter
from urllib.parse import quote

from rich.console import RenderableType
from rich.segment import SegmentLines

from paneward.core.model.assignment import label
from paneward.core.model.durations import in_short, iso
from paneward.core.model.issue import Status
from paneward.core.views import usage
from paneward.core.views.needs import Need, Urgency
from paneward.core.views.report import Report, ReportEntry
from paneward.tui.report.page import STAGES, all_clear, consequences, evidence_of, period, report_page, tally
from paneward.tui.text.lines import clean
from paneward.tui.text.marks import FLAG, clock, name_of, status_mark

_MARKDOWN = re.compile(r"[\\`*_\[\]<>|~&$!@]")


def as_terminal(report: Report, width: int) -> RenderableType:
    return SegmentLines([list(row) for row in report_page(report, width)], new_lines=True)


def as_markdown(report: Report) -> str:
    totals = ", ".join(f"{count} {mark.word}" for mark, count in tally(report).items())
    noun, totals = report.noun.capitalize(), totals or f"No {report.noun}s"
    rows = [f"# Batch report: {_text(report.area)}", "", f"{period(report)}. {totals}."]
    if report.cost:
        rows += ["", f"Cost: {_text('. '.join(report.cost))}."]
    if report.upstream:
        rows += ["", f"{_text(report.upstream)}."]
    rows += ["", "## Needs you", "", *([_need_row(need) for need in report.urgent] or [all_clear(report)])]
    if report.to_review:
        rows += ["", "## Ready to review", "", *map(_need_row, report.to_review)]
    if report.issues:
        rows += ["", f"## {noun}s", "", f"| {noun} | Status | Result | Evidence | Attempts | Pull request |"]
        rows += ["|---|---|---|---|--:|---|", *map(_table_row, report.issues)]
    if detailed := [(entry, flag) for entry in report.issues for flag in entry.flags if flag.detail]:
        rows += ["", "## What the old tests say"]
        for entry, flag in detailed:
            rows += ["", f"**{_text(label(entry.id))}** {_text(entry.title)}", "", *_block(flag.detail)]
    if told := [entry for entry in report.issues if entry.summary.strip()]:
        rows += ["", "## The agents' own words"]
        for entry in told:
            rows += ["", f"**{_text(label(entry.id))}** {_text(entry.title)}", "", *_block(entry.summary)]
    if costly := [entry for entry in report.issues if entry.cost]:
        rows += ["", "## Cost", "", *(f"- **{_text(label(entry.id))}** {_text(entry.cost)}" for entry in costly)]
    if held := [(entry, text) for entry in report.issues for text in consequences(entry)]:
        rows += ["", "## Held up", "", *(f"- **{_text(label(entry.id))}** {_text(text)}" for entry, text in held)]
    if report.timeouts:
        rows += ["", "## Decided by timeout", ""]
        rows += [f"- {clock(e.at)} **{_text(name_of(e) or 'batch')}** {_text(e.text)}" for e in report.timeouts]
    if seconds := report.seconds:
        rows += ["", "## Where the hours went", "", f"| {noun} | " + " | ".join(STAGES[s].word for s in seconds) + " |"]
        rows.append("|---|" + "--:|" * len(seconds))
        for entry in report.issues:
            spent = (sum(s.end - s.start for s in entry.spans if s.stage is stage) for stage in seconds)
            rows.append(f"| {_text(label(entry.id))} | " + " | ".join(in_short(s) if s else "" for s in spent) + " |")
        rows.append("| **All** | " + " | ".join(map(in_short, seconds.values())) + " |")
    return "\n".join(rows) + "\n"


def as_json(report: Report) -> dict[str, object]:
    counts = Counter(entry.status for entry in report.issues) + Counter({Status.COMPLETED: report.retired})
    return {
        "schemaVersion": 1,
        "area": report.area,
        "startedAt": iso(report.started_at),
        "until": iso(report.until),
        "finished": report.finished,
        "counts": {status.value: counts.get(status, 0) for status in Status},
        "usage": usage.as_json(report.usage),
        "unpushed": report.unpushed,
        "needs": [_need_json(need) for need in report.needs],
        "issues": [_entry_json(entry) for entry in report.issues],
        "timeouts": [{"at": iso(e.at), "subject": e.subject, "text": e.text} for e in report.timeouts],
        "seconds": {stage.value: round(seconds) for stage, seconds in report.seconds.items()},
    }


def _need_json(need: Need) -> dict[str, object]:
    return {
        "subject": need.subject,
        "what": need.what,
        "command": need.command,
        "urgency": need.urgency.name.lower(),
        "title": need.title or None,
        "size": need.size or None,
    }


def _need_row(need: Need) -> str:
    name = f"**{_text(need.name)}** " if need.subject else ""
    title = f"{need.title} ({need.size})" if need.size else need.title
    title = "" if need.urgency is Urgency.TROUBLE else title
    words = filter(None, [title, "" if need.is_routine and title else need.what])
    return f"- {name}{_text('; '.join(words))}: {_code(need.command)}"


def _entry_json(entry: ReportEntry) -> dict[str, object]:
    pull = entry.pull
    return {
        "id": entry.id,
        "title": entry.title,
        "source": entry.source,
        "status": entry.status.value,
        "result": entry.result,
        "evidence": list(entry.evidence),
        "checkedCommit": entry.checked_commit,
        **entry.work,
        "notes": list(entry.notes),
        "summary": entry.summary or None,
        "attempt": entry.attempt,
        "usage": usage.as_json(entry.usage),
        "branch": entry.branch,
        "pr": pull and {"number": pull.number, "url": pull.url, "state": pull.state, "reason": pull.reason},
        "heldUp": list(entry.held_up),
        "wentWithout": list(entry.went_without),
        "timeline": [{"stage": s.stage.value, "from": iso(s.start), "to": iso(s.end)} for s in entry.spans],
    }


def _table_row(entry: ReportEntry) -> str:
    pull = entry.pull
    cells = [
        f"{_link(label(entry.id), entry.source)} {_text(entry.title)}",
        str(status_mark(entry)),
        _text("; ".join([entry.result, *(f"{FLAG.symbol} {flag.text}" for flag in entry.flags)])),
        _text("; ".join(filter(None, [evidence_of(entry), entry.support, *entry.notes]))),
        str(entry.attempt),
        f"{_link(f'#{pull.number}', pull.url)} {pull.state.replace('_', ' ')}" if pull else "",
    ]
    return "| " + " | ".join(cells) + " |"


def _text(text: str) -> str:
    return _MARKDOWN.sub(r"\\\g<0>", clean(text))


def _code(text: str) -> str:
    fence = "`" * (max(map(len, re.findall("`+", text)), default=0) + 1)
    return f"`{clean(text)}`" if fence == "`" else f"{fence} {clean(text)} {fence}"


def _block(text: str) -> list[str]:
    """Inside a fence nothing is a link, a mention or markup."""
    rows = [clean(row) for row in text.strip().expandtabs(4).split("\n")]
    fence = "`" * max(3, *(len(run) + 1 for run in re.findall("`*", "\n".join(rows))))
    return [f"{fence}text", *rows, fence]


def _link(text: str, url: str) -> str:
    is_web = url.startswith(("https://", "http://"))
    return f"[{_text(text)}]({quote(clean(url), safe=':/?#=&%')})" if is_web else _text(text)
