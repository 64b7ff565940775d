"""The issues as a tree: each stands under the dependency that it waits for longest."""

from collections import defaultdict
from collections.abc import Callable

from paneward.core.model.assignment import label
from paneward.core.model.issue import Issue
from paneward.core.rules.scheduling.graph import waves
from paneward.tui.control.view import View
from paneward.tui.text.lines import Line, cell, fit, joined, line, span
from paneward.tui.text.marks import status_mark
from paneward.tui.widgets.issue_list import IssueList, issue_mark

DEEPEST = 8
"""A long chain stops moving to the right after this many levels."""


class DependencyList(IssueList):
    def __init__(self, view: View, title: Callable[[], Line]) -> None:
        super().__init__(view, title, id="dependencies")
        self._twigs: dict[str, str] = {}

    def split(self) -> tuple[list[Issue], list[Issue]]:
        return list(self.view.outline.tasks.values()), []

    def reorder(self) -> None:
        depth: dict[str, int] = {}
        under: dict[str | None, list[str]] = defaultdict(list)
        for level, wave in enumerate(waves(self.view.outline.tasks.values())):
            for issue in wave:
                parents = [dependency.id for dependency in issue.task.depends_on if dependency.id in depth]
                under[max(parents, key=depth.__getitem__, default=None)].append(issue.id)
                depth[issue.id] = level
        self._twigs = {}
        stack = [(root, "", "") for root in reversed(under[None])]
        while stack:
            issue_id, twig, trunk = stack.pop()
            self._twigs[issue_id] = twig
            trunk = trunk[-2 * DEEPEST :]
            for index, child in enumerate(reversed(under[issue_id])):
                stack.append((child, trunk + "├ ", trunk + "│ ") if index else (child, trunk + "└ ", trunk + "  "))

    def order(self) -> list[str]:
        return list(self._twigs)

    def heading(self, width: int) -> Line:
        noun = self.view.batch.noun.upper()
        return (*cell("  STATUS", 12, "dim"), *cell(noun, _tree_width(width), "dim"), span(" DEPENDS ON", "dim"))

    def row(self, row_id: str, width: int) -> Line:
        issue = self.view.batch.issues[row_id]
        mark = issue_mark(self.view, issue)
        name = (span(self._twigs[row_id], "dim"), span(issue.label + " ", "bold"), span(issue.title))
        needs = fit(joined(dependency_lines(self.view, issue)), width - _tree_width(width) - 15)
        return (*cell(str(mark), 12, mark.style), *fit(name, _tree_width(width)), span("  "), *needs)


def dependency_lines(view: View, issue: Issue) -> list[Line]:
    """Each dependency with the symbol of its status."""
    found = []
    for dependency in issue.task.depends_on:
        if parent := view.batch.issues.get(dependency.id):
            found.append(line(f"{status_mark(parent).symbol} {parent.label}", status_mark(parent).style))
        else:
            outside = view.batch.outside.get(dependency.id)
            symbol, style = ("✓", "green") if outside and outside.is_met else ("○", "yellow")
            found.append(line(f"{symbol} {label(dependency.id)} (outside)", style))
    return found


def _tree_width(width: int) -> int:
    return min((width - 13) * 3 // 5, 60)
