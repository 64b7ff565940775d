"""The batch's issues, one to a row."""

from collections.abc import Callable
from functools import lru_cache
from typing import NamedTuple

from rich.cells import cell_len

from paneward.core.model.activity import Phase
from paneward.core.model.durations import counted
from paneward.core.model.examination import Tested
from paneward.core.model.issue import Issue, Status
from paneward.core.rules.scheduling import agent_choice
from paneward.core.rules.scheduling.agent_choice import agent_of
from paneward.core.rules.scheduling.graph import waits_on
from paneward.core.views import usage
from paneward.core.views.delivery import Fate
from paneward.core.views.overview import outcome, phase_word
from paneward.tui.control.view import View
from paneward.tui.text.lines import Line, cell, fit, hint, joined, line, span, width_of
from paneward.tui.text.marks import ALERT, FLAG, Mark, minutes, moment, pull_mark, status_mark
from paneward.tui.widgets.merge_facts import forecast_note, merge_progress
from paneward.tui.widgets.row_list import RowList

DAY = 24 * 3600

Notes = tuple[tuple[str, str], ...]
"""Texts, each with its style."""


class IssueRow(NamedTuple):
    mark: Mark
    label: str
    title: str
    time: str
    quiet: str
    notes: Notes
    is_flagged: bool = False


class IssueList(RowList):
    def __init__(self, view: View, title: Callable[[], Line], *, id: str = "issues") -> None:
        super().__init__(title, id=id)
        self.view = view
        self.is_folded = True
        self.earlier: list[Issue] = []
        """What is over, and is not today's work."""
        self._listed: tuple[object, ...] = ()
        self._known: list[str] = []
        self._widths = (0, 0)

    @property
    def count(self) -> int:
        """Its rows, with no filter."""
        return len(self._known)

    def catch_up(self) -> None:
        view, issues = self.view, self.view.batch.issues
        if self._listed == (state := (view.outline, self.filter, self.is_folded, view.now // 3600)):
            return
        self._listed = state
        current, self.earlier = self.split()
        if (ids := [issue.id for issue in (current if self.is_folded else current + self.earlier)]) != self._known:
            self._known = ids
            labels = max((cell_len(issues[i].label) for i in ids), default=0)
            self._widths = (min(max(labels, 2), 18), max((cell_len(issues[i].title) for i in ids), default=0))
            self.reorder()
        ids = self.order()
        if self.filter:  # It looks through what is folded too.
            folded = [issue.id for issue in self.earlier] if self.is_folded else []
            ids = [i for i in ids + folded if self.matches(self._words(issues[i]))]
        self.list_ids(ids)

    def split(self) -> tuple[list[Issue], list[Issue]]:
        """Today's work and then what is still open of earlier batches; and the rest."""
        current, earlier = list[Issue](), list[Issue]()
        for issue in sorted(self.view.batch.issues.values(), key=lambda issue: issue.is_carried):
            (earlier if _is_earlier(self.view, issue) else current).append(issue)
        return current, earlier

    def footer(self) -> Line:
        if not self.earlier or self.filter:
            return ()
        merged = sum(bool(issue.merged) for issue in self.earlier)
        text = counted(len(self.earlier), f"earlier {self.view.batch.noun}")
        text += ", merged" if merged == len(self.earlier) else f", {merged} merged"
        symbol, verb = ("▸", "show") if self.is_folded else ("▴", "fold away")
        return (span(f"{symbol} {text}  ", "dim"), *hint("z", verb))

    def reorder(self) -> None:
        """Issues have come or gone."""

    def order(self) -> list[str]:
        return self._known

    def _words(self, issue: Issue) -> str:
        alert = self.view.batch.alert_of(issue)
        alerted = f"alert {alert.kind} {ALERT[alert.kind].word}" if alert else ""
        flagged = FLAG.word if issue.branch.flags else ""
        return f"{issue.label} {issue.title} {issue.status} {phase_word(issue) or ''} {alerted} {flagged}"

    def when_empty(self) -> str:
        what = "nothing new" if self.earlier else f"no {self.view.batch.noun}s"
        return f"This batch has {what}. Press n to add some, or ? for all keys."

    def heading(self, width: int) -> Line:
        row = IssueRow(Mark(" ", "STATUS", ""), "ID", "TITLE", "TIME", "QUIET", (("NOTE", ""),))
        return tuple(part for text in _laid_out(row, width, *self._widths) for part in line(text.text, "dim"))

    def row(self, row_id: str, width: int) -> Line:
        view = self.view
        issue = view.batch.issues[row_id]
        began, ended = issue.dispatched_at, issue.finished_at if issue.is_final else view.now
        has_time = began is not None and issue.status not in (Status.BLOCKED, Status.PENDING)
        time = minutes(ended - began) if has_time and began and ended else ""
        quiet = minutes(view.now - issue.run.last_activity) if issue.run and issue.is_watched else ""
        notes, is_flagged = _notes(view, issue), bool(issue.branch.flags)
        row = IssueRow(issue_mark(view, issue), issue.label, issue.title, time, quiet, notes, is_flagged)
        return _laid_out(row, width, *self._widths)


def _is_earlier(view: View, issue: Issue) -> bool:
    """A batch that watches never ends, so there it is a matter of time."""
    batch, merged = view.batch, issue.merged
    is_old = issue.is_carried or (batch.watch and merged and merged.at and view.now - merged.at > DAY)
    if not is_old or issue.is_busy or issue.fault or batch.alert_of(issue):
        return False
    return view.delivery(issue).fate in (Fate.MERGED, Fate.REJECTED, Fate.NONE)


def issue_mark(view: View, issue: Issue) -> Mark:
    """Its alert, or else its phase, or else its status."""
    mark, phase = status_mark(issue), phase_word(issue)
    if not issue.is_final and (alert := view.batch.alert_of(issue)):
        return ALERT[alert.kind]
    if phase is None or issue.is_final:
        return mark
    return Mark(mark.symbol, phase, "magenta" if issue.phase is Phase.LIMITED else mark.style)


def _notes(view: View, issue: Issue) -> Notes:
    """The most urgent first, since a narrow row shows only the start."""
    batch, notes = view.batch, []
    if fault := issue.fault:
        notes.append((f"! {fault.what}: {fault.error}", "red"))
    if alert := batch.alert_of(issue):
        lead = "▲ " if issue.is_final else "parked: " if issue.phase is Phase.PARKED else ""
        notes.append((lead + alert.reason, "yellow"))
    merge = merge_progress(view, issue)
    if merge[0]:
        notes.append(merge)
    if (flags := issue.branch.flags) and not issue.is_rejected:
        notes.append((f"flagged: {'; '.join(flag.text for flag in flags)}", "magenta"))
    if forecast := forecast_note(view, issue):
        notes.append((forecast, "yellow"))
    if issue.remark:
        notes.append((issue.remark, "magenta"))
    if issue.waits_for:
        notes.append((f"waits for {issue.waits_for}", "magenta"))
    elif issue.status is Status.BLOCKED:
        notes.append((f"waits on {waits_on(batch, view.config, issue)}", "dim"))
    elif issue.status is Status.PENDING:
        notes.append((_why_pending(view, issue), "dim"))
    elif issue.is_final and (phase := phase_word(issue)) and (issue.phase or not merge[0]):
        notes.append((f"● {phase}", "cyan"))
    elif issue.phase is Phase.LIMITED and (limit := batch.limits.get(agent_of(batch, view.config, issue))):
        notes.append((f"until {moment(limit.until, view.now)}", "magenta"))
    if issue.progress and issue.status is not Status.COMPLETED:
        notes.append((issue.progress, "cyan"))
    if issue.run and issue.run.pipeline:
        notes.append((f"step {issue.run.pipeline.step}", ""))
    if issue.is_final:
        notes.append((outcome(batch, view.config, issue), "red" if issue.status is Status.FAILED else "dim"))
    if issue.tested is Tested.NO and issue.status is Status.COMPLETED and not issue.merged:
        notes.append(("no test notices", "yellow"))
    if (pull := batch.pull_of(issue)) and pull.is_open:
        # That work is unchecked matters more than its pull request; that it is checked, less.
        place = len(notes) - bool(issue.is_final and view.is_checked(issue))
        notes.insert(place, (f"PR #{pull.number} {pull_mark(pull).word}", pull_mark(pull).style))
    if issue.is_carried:
        notes.append(("from an earlier batch", "dim"))
    if issue.tries.attempt > 1:
        notes.append((f"attempt {issue.tries.attempt}", "dim"))
    if issue.is_watched and issue.checkout.state and issue.checkout.state.head != issue.checkout.start and not notes:
        notes.append((issue.checkout.state.subject, "dim"))
    if choice := agent_choice.describe(batch, view.config, issue):
        notes.append((choice, "dim"))
    if issue.spending.sessions and (total := issue.spending.total).cost_usd is not None:
        notes.append((usage.cost(total), "dim"))
    return tuple(notes)


def _why_pending(view: View, issue: Issue) -> str:
    batch = view.batch
    if batch.paused or batch.held:
        return "dispatch is paused"
    if (agent := agent_of(batch, view.config, issue)) in batch.limits:
        return f"waits for the limit on {agent}"
    return "moved up; waits for a slot" if issue.rank else "waits for a slot"


@lru_cache(maxsize=512)
def _laid_out(row: IssueRow, width: int, label_width: int, longest_title: int) -> Line:
    label_width = min(label_width, width // 5)
    clocks = [row.time, row.quiet][: 2 if width >= 72 else 1]
    rest = width - 14 - label_width - 6 * len(clocks) - 2
    title_width = max(min(longest_title + 2, rest // 2), min(5, rest))
    # Before the title, where no note can crowd it out.
    flag = line(f"{FLAG.symbol} ", FLAG.style) if row.is_flagged else ()
    return (
        *cell(str(row.mark), 12, row.mark.style),
        *cell(row.label, label_width, "bold"),
        *flag,
        *cell(row.title, title_width - width_of(flag), "dim" if row.mark.style == "dim" else ""),
        *line("".join(f"{clock:>5} " for clock in clocks) + " ", "dim"),
        *_as_many_as_fit(row.notes, rest - title_width),
    )


def _as_many_as_fit(notes: Notes, width: int) -> Line:
    """A note of which only a stump would show is left out."""
    shown: Line = ()
    for text, style in notes:
        if text and (not shown or width - width_of(shown) - 3 >= min(cell_len(text), 12)):
            shown = joined([shown, line(text, style)], " · ")
    return fit(shown, width)
