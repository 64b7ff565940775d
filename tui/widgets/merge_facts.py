"""What a person should know before an issue's work is merged, and where that merge stands."""

from collections.abc import Iterator

from paneward.core.model.forecast import Clash
from paneward.core.model.issue import Issue
from paneward.core.rules.merging import readiness
from paneward.core.views.overview import check_notes
from paneward.tui.control.view import View
from paneward.tui.text.marks import FLAG, names

Fact = tuple[str, str, str]
"""A label, a text and the text's style."""


def flag_facts(issue: Issue) -> Iterator[Fact]:
    yield "Flagged", "\n".join(f"{FLAG.symbol} {flag.text}" for flag in issue.branch.flags), FLAG.style


def evidence_facts(view: View, issue: Issue) -> Iterator[Fact]:
    """Evidence is of one commit, so it is shown only while that is the one that would be merged."""
    evidence = issue.evidence
    if view.batch.is_checked(issue):
        commit = f", on commit {evidence.commit[:7]}" if evidence.commit else ""
        yield "Evidence", "; ".join(evidence.checks) + commit, "green"
    elif evidence.checks and issue.is_final:
        yield "Evidence", "none: it has changed since its checks", "yellow"
    yield "Checks", "\n".join(check_notes(issue)), "yellow"


def merge_progress(view: View, issue: Issue) -> tuple[str, str]:
    """Where a wanted merge of a task's branch stands, or why there can be none, with a style."""
    batch, config = view.batch, view.config
    if not readiness.has_work_to_merge(issue):
        return "", ""
    if never := readiness.why_never(batch, issue):
        return never, "yellow"
    if issue.phase and issue.branch.has_turn:
        return f"sent back: {issue.branch.setback}", "yellow"
    if issue.phase or not readiness.is_wanted(batch, config, issue) or readiness.is_held_by_alert(issue):
        return "", ""
    if any(entry.issue == issue.id for entry in batch.queue.entries):
        return "in the merge queue", "cyan"
    why = readiness.why_waiting(batch, config, issue)
    return (why, "yellow") if why else ("waits for the merge queue", "cyan")


def clash_partner(view: View, issue: Issue, clash: Clash) -> str:
    return names([other for other in clash.issues if other != issue.id]) or view.batch.base


def forecast_facts(view: View, issue: Issue) -> Iterator[Fact]:
    for clash in view.clashes(issue):
        rest = f" and {len(clash.files) - 5} more" * (len(clash.files) > 5)
        files = ", ".join(clash.files[:5]) + rest
        yield "Forecast", f"will conflict with {clash_partner(view, issue, clash)} in {files}", "yellow"


def forecast_note(view: View, issue: Issue) -> str:
    """Short enough for a row."""
    partners = [clash_partner(view, issue, clash) for clash in view.clashes(issue)]
    return f"will conflict: {', '.join(partners)}" if partners else ""
