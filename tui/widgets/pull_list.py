"""The pull requests, one to a row."""

from collections.abc import Callable
from functools import lru_cache
from typing import NamedTuple

from paneward.core.config import Config
from paneward.core.model.forge import ForgeProfile, Opinion
from paneward.core.model.pull_request import Owner, PullRequest
from paneward.core.rules.pulls.classifier import opinions
from paneward.tui.control.view import Outline, View
from paneward.tui.text.lines import Line, cell, fit, joined, line, width_of
from paneward.tui.text.marks import CI, FLAG, Mark, minutes, pull_mark
from paneward.tui.widgets.row_list import RowList

MOVERS = {Owner.AGENT: "agent", Owner.PANEWARD: "paneward", Owner.CI: "CI", Owner.PERSON: "you", Owner.NOBODY: ""}


class PullRow(NamedTuple):
    mark: Mark
    label: str
    title: str
    ci: tuple[str, str]
    review: tuple[str, str]
    time: str
    mover: str
    reason: tuple[str, str]
    next: str
    is_flagged: bool = False


class PullList(RowList):
    def __init__(self, view: View, title: Callable[[], Line]) -> None:
        super().__init__(title, id="pulls")
        self.view = view
        self._listed: tuple[Outline, str] | None = None
        self._label_width = 2
        self._ranks: dict[int, tuple[bool, int]] = {}

    def catch_up(self) -> None:
        outline = self.view.outline
        if self._listed != (outline, self.filter):
            self._listed = (outline, self.filter)
            # A row keeps its place: if it sank on its merge, it would take the selection away from the next one.
            self._ranks = {
                p.number: self._ranks.get(p.number, (not p.is_open, p.number)) for p in outline.pulls.values()
            }
            pulls = sorted(outline.pulls.values(), key=lambda pull: self._ranks[pull.number])
            self._label_width = max((len(f"#{pull.number}") for pull in pulls), default=2)
            self.list_ids([pull.subject for pull in pulls if not self.filter or self.matches(self._words(pull))])

    @property
    def count(self) -> int:
        return len(self.view.outline.pulls)

    def _words(self, pull: PullRequest) -> str:
        row = self._row(pull)
        return f"{row.label} {row.title} {row.mark.word} {row.mover} {row.reason[0]} {row.review[0]}"

    def when_empty(self) -> str:
        if self.view.batch.opens_pulls:
            return f"No pull requests yet. Each {self.view.batch.noun} gets one when its work is done."
        return "This batch opens no pull requests."

    def heading(self, width: int) -> Line:
        mark = Mark(" ", "STATE", "")
        row = PullRow(mark, "PR", "TITLE", ("CI", ""), ("REVIEW", ""), "FOR", "WAITS ON", ("REASON", ""), "NEXT")
        return line("".join(part.text for part in _laid_out(row, width, self._label_width)), "dim")

    def row(self, row_id: str, width: int) -> Line:
        return _laid_out(self._row(self.view.outline.pulls[row_id]), width, self._label_width)

    def _row(self, pull: PullRequest) -> PullRow:
        facts, standing, issue = pull.facts, pull.standing, self.view.batch.issue_of(pull)
        reason = (standing.reason if standing else f"not read from {self.view.batch.forge.name} yet", "")
        if pull.fault:
            reason = (f"! {pull.fault.what}: {pull.fault.error}", "red")
        elif pull.alert and not pull.alert.dismissed:
            reason = (f"▲ {pull.alert.reason}", "yellow")
        return PullRow(
            pull_mark(pull),
            f"#{pull.number}",
            facts.title if facts else "",
            (str(CI[facts.ci]), CI[facts.ci].style) if facts else ("", ""),
            review_word(pull, self.view.config, self.view.batch.forge),
            minutes(self.view.now - pull.since) if standing and pull.is_open and pull.since else "",
            MOVERS[standing.owner] if standing else "",
            reason,
            standing.next if standing and pull.is_open else "",
            bool(issue and issue.branch.flags),
        )


def review_word(pull: PullRequest, config: Config, forge: ForgeProfile) -> tuple[str, str]:
    """Where its review stands, with a style."""
    facts = pull.facts
    if facts is None:
        return "", ""
    verdicts = [(review.opinion is Opinion.APPROVED, review.commit) for review in opinions(facts, config.prs, forge)]
    if pull.agent_review:
        verdicts.append((pull.agent_review.is_done, pull.agent_review.head))
    current = [approved for approved, head in verdicts if head in (facts.head, *pull.same_heads)]
    if current and all(current):
        return "approved", "green"
    if facts.requested:
        return "asked", ""
    if current:
        return "changes", "yellow"
    return "outdated" if verdicts else "none", "dim"


@lru_cache(maxsize=256)
def _laid_out(row: PullRow, width: int, label_width: int) -> Line:
    # The reason and the next step say the most, so the other columns give way to them.
    review_width = mover_width = 8 if width >= 105 else 0
    start = (*cell(str(row.mark), 11, row.mark.style), *cell(row.label, label_width, "bold"))
    middle = (
        *(cell(row.ci[0], 6, row.ci[1]) if width >= 90 else cell(row.ci[0].partition(" ")[0], 2, row.ci[1])),
        *cell(row.review[0], review_width, row.review[1]),
        *cell(f"{row.time:>5}", 5, "dim"),
        *cell(row.mover, mover_width, "bold yellow" if row.mover == MOVERS[Owner.PERSON] else "dim"),
    )
    rest = width - width_of(start + middle)
    title_width = min(rest * 3 // 8, 40)
    end = joined([line(*row.reason), line(row.next, "dim") if row.next else ()], " → ")
    flag = line(f"{FLAG.symbol} ", FLAG.style) if row.is_flagged else ()
    return (*start, *flag, *cell(row.title, title_width - width_of(flag)), *middle, *fit(end, rest - title_width - 1))
