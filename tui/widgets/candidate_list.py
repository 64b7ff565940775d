"""Open issues, each with a box to tick."""

from collections.abc import Sequence

from rich.segment import Segment

from paneward.core.model.forge import IssueText
from paneward.tui.text.lines import Line, cell, fit, line, span
from paneward.tui.widgets.row_list import RowList


class CandidateList(RowList):
    def __init__(self, candidates: Sequence[IssueText]) -> None:
        super().__init__(lambda: line("Open issues", "bold"), id="candidates")
        self.candidates = {str(issue.number): issue for issue in candidates}
        self.ticked: set[str] = set()
        self._label_width = max(map(len, self.candidates), default=0) + 1
        self.narrow_to("")

    def narrow_to(self, words: str) -> None:
        self.filter = words.strip()
        found = self.candidates.items()
        self.list_ids([i for i, issue in found if self.matches(f"#{i} {issue.title} {' '.join(issue.labels)}")])

    def when_empty(self) -> str:
        return (
            "This repository has no open issue to work on. Closed issues, and those with an open pull request, "
            "are left out.\n\n"
            "paneward run --tasks DIR   runs a folder of Markdown task files\n"
            "paneward prs               looks after open pull requests\n"
            "paneward demo              shows a batch with scripted agents"
        )

    def heading(self, width: int) -> Line:
        return self._columns(span("    "), "ID", "TITLE", "LABELS", width, "dim")

    def row(self, row_id: str, width: int) -> Line:
        issue = self.candidates[row_id]
        box = span("[✓] ", "bold green") if row_id in self.ticked else span("[ ] ", "dim")
        return self._columns(box, f"#{row_id}", issue.title, ", ".join(issue.labels), width)

    def _columns(self, box: Segment, name: str, title: str, labels: str, width: int, style: str = "") -> Line:
        rest = width - 6 - self._label_width
        title_width = min(rest * 3 // 4, 80)
        start = (box, *cell(name, self._label_width, style or "bold"), *cell(title, title_width, style))
        return (*start, *fit(line(labels, style or "magenta"), rest - title_width))
