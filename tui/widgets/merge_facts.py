"""What a person should know before an issue's work is merged, and where that merge stands."""

from collections.abc import Iterator

from paneward.core.model.examination import Tested
from paneward.core.model.forecast import Clash
from paneward.core.model.issue import Issue
from paneward.core.model.text import first_few, joined
from paneward.core.rules.examining.wording import reviewer_words, tests_words
from paneward.core.views import usage
from paneward.core.views.delivery import EDITED, Fate
from paneward.core.views.overview import check_notes, phase_word, why_unchecked
from paneward.tui.control.view import View
from paneward.tui.text.marks import FLAG, names

Fact = tuple[str, str, str]
"""A label, a text and the text's style."""


def flag_facts(issue: Issue) -> Iterator[Fact]:
    yield "Flagged", "\n".join(f"{FLAG.symbol} {flag.text}" for flag in issue.branch.flags), FLAG.style


def task_facts(issue: Issue) -> Iterator[Fact]:
    """What has become of its task since its agent got it."""
    if issue.cancelled and not issue.merged:
        yield "Cancelled", f"{issue.cancelled}; it is merged only if you approve it now", "red"
    if issue.unseen_edit and not issue.merged:
        yield "Edited", f"{EDITED}:\n{issue.unseen_edit}", "yellow"


def evidence_facts(view: View, issue: Issue) -> Iterator[Fact]:
    """Evidence is of one commit, so it is shown only while that is the one that would be merged."""
    evidence = issue.evidence
    if view.is_checked(issue):
        commit = f", on commit {evidence.commit[:7]}" if evidence.commit else ""
        yield "Evidence", "; ".join(evidence.checks) + commit, "green"
    elif evidence.checks and issue.is_final:
        yield "Evidence", f"none: it {why_unchecked(view.batch, issue)}", "yellow"
    yield "Checks", "\n".join(check_notes(issue)), "yellow"


def examination_facts(view: View, issue: Issue) -> Iterator[Fact]:
    if issue.comparison:
        yield "Tests", tests_words(issue), "yellow" if issue.tested is Tested.NO else ""
    running = next((review for review in view.batch.reviews_of(issue) if review.phase), None)
    if running or issue.review:
        words = f"{running.label} is {phase_word(running)}" if running else reviewer_words(issue)
        cost = view.batch.review_usage(issue).cost_usd and f"cost {usage.of_reviews(view.batch, issue)}"
        yield "Reviewer", joined([words, running and running.pane and f"in pane {running.pane}", cost]), ""


def merge_progress(view: View, issue: Issue) -> tuple[str, str]:
    """Where its merge stands, with a style, unless its outcome, its alert or its pull request says that already."""
    status = view.delivery(issue)
    is_told = status.fate is Fate.APPROVED and issue.branch.pull
    style = {Fate.APPROVED: "cyan", Fate.HELD: "yellow", Fate.SENT_BACK: "yellow"}.get(status.fate)
    return (status.text, style) if style and not is_told else ("", "")


def clash_partner(view: View, issue: Issue, clash: Clash) -> str:
    return names([other for other in clash.issues if other != issue.id]) or view.batch.base


def forecast_facts(view: View, issue: Issue) -> Iterator[Fact]:
    for clash in view.clashes(issue):
        files = first_few(clash.files, 5)
        yield "Forecast", f"will conflict with {clash_partner(view, issue, clash)} in {files}", "yellow"


def forecast_note(view: View, issue: Issue) -> str:
    """Short enough for a row."""
    partners = [clash_partner(view, issue, clash) for clash in view.clashes(issue)]
    return f"will conflict: {', '.join(partners)}" if partners else ""
