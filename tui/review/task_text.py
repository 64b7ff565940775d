"""What the task asked for, with what the reviewer found of each acceptance box."""

from collections.abc import Sequence
from functools import lru_cache

from paneward.core.rules.examining import findings
from paneward.core.rules.examining.findings import RequirementFinding
from paneward.tui.text.lines import Line, gap, hanging, line, quoted, rule, span

MOST_LINES = 40
"""Of a longer task, the lines that are boxes are still shown."""
MOST_CHARACTERS = 100_000


@lru_cache(maxsize=4)
def asked_and_found(title: str, task: str, review: str, width: int) -> Sequence[Line]:
    task = task[:MOST_CHARACTERS]
    beside, boxes = findings.beside_boxes(task, review), {box.span.line for box in findings.acceptance_boxes(task)}
    rows, left_out = [rule(line("The task", "bold"), (), width)], 0
    lines = [(index, text) for index, text in enumerate(task.split("\n")) if text.strip()]
    # The screen's own heading has the title.
    for count, (index, text) in enumerate(each for each in lines if each[1].strip("# ") != title):
        if count >= MOST_LINES and index not in boxes:
            left_out += 1
            continue
        rows += [(span("▏ ", "dim"), *row) for row in hanging((), text[:2000], width - 2)]
        if finding := beside.get(index):
            rows += _finding(finding, width, indent=6)
        elif beside and index in boxes:
            rows += hanging([gap(6), span("▲ ", "yellow")], "the reviewer says nothing of this", width, "yellow")
    if left_out:
        rows.append(line(f"… and {left_out:,} more lines; space shows all", "dim"))
    if len(rows) == 1:
        rows.append(line("It has no text but its title.", "dim"))
    return [*rows, *_rest_of_review(review, list(beside.values()), width)]


def _rest_of_review(review: str, shown: list[RequirementFinding], width: int) -> list[Line]:
    """Its findings that belong to no box; or all of its words, if they are not in the form that was asked for."""
    found = findings.read(review)
    rows = [row for each in found if each not in shown for row in _finding(each, width, indent=0)]
    words = [] if found else quoted(review, width)
    return [(), rule(line("The reviewer's findings", "bold"), (), width), *rows, *words] if rows or words else []


def _finding(finding: RequirementFinding, width: int, indent: int) -> list[Line]:
    symbol, style = ("✓", "green") if finding.is_met else ("✗", "bold red")
    return hanging([gap(indent), span(f"{symbol} ", style)], str(finding), width, style)
