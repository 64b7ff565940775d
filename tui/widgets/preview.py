"""The selected row, close up: the agent's live screen, or else what is known."""

from itertools import chain

from paneward.tui.control.view import View
from paneward.tui.text.ansi import screen_end
from paneward.tui.text.lines import Line, line, rule, span
from paneward.tui.widgets.facts import fact_lines, issue_places, issue_progress, pull_progress
from paneward.tui.widgets.frame import Frame


def preview(view: View, subject: str | None, frame: Frame) -> list[Line]:
    issue, pull = view.behind(subject)
    title = subject_title(view, subject)
    if pull and subject == pull.subject:
        return frame.around(fact_lines(pull_progress(view, pull), frame.columns), title)
    if issue is None:
        return frame.around([], ())
    screen = view.snapshot.screens.get(issue.id, "") if issue.run else ""
    if not screen:
        return frame.around(
            fact_lines(chain(issue_progress(view, issue), issue_places(view, issue)), frame.columns), title
        )
    rows = []
    if frame.rows >= 20:
        rows = [*fact_lines(issue_progress(view, issue), frame.columns)[:8], rule((), (), frame.columns)]
    rows += screen_end(screen, frame.rows - len(rows))
    return frame.around(rows, title, (span("live", "green"), span(f" · pane {issue.pane}", "dim")))


def subject_title(view: View, subject: str | None) -> Line:
    issue, pull = view.behind(subject)
    if pull and subject == pull.subject:
        return (span(f"PR #{pull.number} ", "bold"), span(pull.facts.title if pull.facts else ""))
    work = issue or view.batch.reviews.get(subject or "")
    return (span(work.label + " ", "bold"), span(work.title)) if work else line(subject or "")
