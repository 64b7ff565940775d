"""What each tab of the detail says."""

from enum import StrEnum
from itertools import chain
from typing import assert_never

from paneward.core.model.issue import Issue
from paneward.core.model.pull_request import PullRequest
from paneward.core.model.text import tail
from paneward.core.snapshot import Detail
from paneward.core.views import check_log
from paneward.tui.control.view import View
from paneward.tui.text.ansi import screen_lines
from paneward.tui.text.lines import Line, chop, line, quoted, rule, span, wrap
from paneward.tui.widgets.event_log import all_events
from paneward.tui.widgets.facts import fact_lines, issue_places, issue_progress, pull_progress

MOST_LINES = 20_000
"""Laying out more would hold up the engine, which shares the loop."""

LAST_WORDS = 12
"""So many lines from the end of a long failure stand under the last verdict, since that is where it says why."""


class Tab(StrEnum):
    SUMMARY = "summary"
    SCREEN = "screen"
    ISSUE = "issue"
    DIFF = "diff"
    CHECKS = "checks"
    HISTORY = "history"
    LOGS = "logs"


def tab_text(view: View, subject: str, tab: Tab, detail: Detail | None, width: int) -> list[Line]:
    """`detail` is None while it is being read."""
    read = detail or Detail()
    match tab:
        case Tab.SUMMARY:
            return _summary(view, subject, width)
        case Tab.SCREEN:
            issue, _ = view.behind(subject)
            screen = view.snapshot.screens.get(issue.id, "") if issue and issue.run else ""
            return screen_lines(screen) or wrap("No agent is running. What it printed is under Logs.", width, "dim")
        case Tab.ISSUE:
            rows, empty = _markdown(read.text, width), "It has no text."
        case Tab.DIFF:
            rows, empty = _changes(read, width), "No commits or changes yet."
        case Tab.CHECKS:
            rows, empty = _checks(read.verification, width), "No check has run yet."
        case Tab.HISTORY:
            rows, empty = all_events(read.history, width, of_one=True), "Nothing has happened yet."
        case Tab.LOGS:
            rows, empty = _end_of(read.transcript, width), "No transcript yet."
        case _:
            assert_never(tab)
    return rows or [line(empty if detail else "Reading…", "dim")]


def _summary(view: View, subject: str, width: int) -> list[Line]:
    issue, pull = view.behind(subject)
    sections = {}
    if pull:
        sections[f"PR #{pull.number}"] = fact_lines(pull_progress(view, pull), width)
    if issue:
        own = {issue.label: fact_lines(chain(issue_progress(view, issue), issue_places(view, issue)), width)}
        sections = own | sections if subject == issue.id else sections | own
        if words := quoted(view.summary(issue), width):
            sections["The agent's own words"] = list(words)
    owners: list[Issue | PullRequest | None] = [issue, pull]
    for owner in filter(None, owners):
        if owner.alert and owner.alert.detail:
            sections["When the alert was raised"] = wrap(owner.alert.detail, width)
        if owner.fault and owner.fault.traceback:
            sections[f"Traceback of {owner.fault.what}"] = wrap(owner.fault.traceback, width)
    rows: list[Line] = []
    for title, section in sections.items():
        rows += [(), rule(line(title, "bold"), (), width), *section] if rows else section
    return rows or [line("It is no longer in the batch.", "dim")]


def _markdown(text: str, width: int) -> list[Line]:
    """As it was written, since that is what the agent was given."""
    rows: list[Line] = []
    is_code = False
    written = text.strip().splitlines()
    for row in written[:MOST_LINES]:
        is_fence = row.lstrip().startswith(("```", "~~~"))
        is_code ^= is_fence
        style = "dim" if is_fence else "cyan" if is_code else "bold" if row.startswith("#") else ""
        rows += wrap(row, width, style)
    if rest := written[MOST_LINES:]:
        rows.append(line(f"… {len(rest):,} more lines are not shown", "yellow"))
    return rows


def _changes(detail: Detail, width: int) -> list[Line]:
    rows: list[Line] = []
    for commit in detail.commits.splitlines():
        first, _, rest = commit.partition(" ")
        rows.append((span(first + " ", "yellow"), span(rest)))
    diff = detail.diff.splitlines()
    is_header = False
    for row in diff[:MOST_LINES]:
        if row.startswith("diff --git "):
            is_header = True
            rows += [(), rule(line(row.rpartition(" b/")[2], "bold"), (), width)]
            continue
        is_header = is_header and not row.startswith("@@")
        if not (is_header and row.startswith(("index ", "--- ", "+++ "))):
            rows += chop(row, width, {"+": "green", "-": "red", "@": "cyan", "…": "bold yellow"}.get(row[:1], ""))
    if left := diff[MOST_LINES:]:
        notes = [row for row in left if row.startswith("… ")]  # What was cut before the diff came here.
        then = ", and after them:" if notes else "; `paneward diff` prints them"
        rows += [
            line(row, "yellow") for row in (f"… {len(left) - len(notes):,} more lines are not shown{then}", *notes)
        ]
    return rows


def _checks(log: str, width: int) -> list[Line]:
    """The newest entry first: the last verdict, then the command that decided it. On disk the oldest is first."""
    rows: list[Line] = []
    for age, (heading, output) in enumerate(reversed(check_log.entries(log))):
        title = [rule(line(heading.strip("─ "), "bold"), (), width)] if heading else []
        if age == 1 and heading and not check_log.has_passed(heading) and output.count("\n") > LAST_WORDS:
            rows += [line("Its output ends:", "dim"), *quoted(tail(output, LAST_WORDS), width), ()]
        if len(rows) < MOST_LINES and (heading or output.strip()):
            rows += [*title, *_end_of(output, width), ()]
    return rows[:-1]


def _end_of(text: str, width: int) -> list[Line]:
    rows = text.rstrip().splitlines()
    cut = [line(f"… {len(rows) - MOST_LINES} earlier lines are left out", "yellow")] if len(rows) > MOST_LINES else []
    return cut + wrap("\n".join(rows[-MOST_LINES:]), width) if rows else []
