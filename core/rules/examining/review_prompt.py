"""What the reviewer is told. The author's summary is left out: it would be the first thing believed."""

import shlex

from paneward.core.config import Config
from paneward.core.model.batch import Batch
from paneward.core.model.examination import Tested
from paneward.core.model.issue import Issue
from paneward.core.model.review import ReviewAssignment
from paneward.core.model.text import joined, one_line
from paneward.core.rules.examining.findings import acceptance_boxes

_HOW = """\
Work out each thing that the task asks for. For each, find the code that does it, follow it from where a user or a \
caller would reach it, and run it where you can. Believe no comment, commit message or test name. A thing is not met if:

- it is missing, only part of it is there, or it is only described in words;
- it is a stub, nothing calls it, or it works only for the values that the tests try;
- the task asks for a test of it, and no test would fail if the code for it were wrong, as when a test mocks what it \
should check, checks nothing, or expects the wrong answer;
- a test was changed, loosened or removed to hide behaviour that the task did not ask to change.

Behaviour that the task says to keep, or that the change breaks, counts as a thing too. Style, naming, structure, and \
tests or features that the task does not ask for are no reason to refuse."""

_TESTED = {
    Tested.YES: "Its tests fail on the code from before the change. Even a missing name does that, so it shows little.",
    Tested.NO: "No test notices the change: all pass on the code from before it. That is right for a refactoring.",
    Tested.NO_CODE: "It changes no code, only tests or prose.",
}


def request(batch: Batch, config: Config, review: ReviewAssignment, task: str, summary_file: str) -> str:
    issue, pull = batch.issues.get(review.issue or ""), batch.pulls.get(review.pull or 0)
    facts = pull.facts if pull else None
    if issue and issue.branch.head == review.head and issue.branch.own_base:
        change = f"{issue.branch.own_base}..{review.head}"
    else:
        change = f"{batch.remote}/{facts.base_branch if facts else batch.base}...HEAD"
    name = joined(
        [facts and f"pull request #{facts.number}, {facts.url}", issue and f"the work on {issue.label}"], ", "
    )
    parts = [
        f"Review {name}. Another agent says that it is done; find out whether that is true. It is checked out here, "
        f"and `git diff {shlex.quote(change)}` shows the change. Nothing that you edit here is kept.",
        f"The task: {issue.title if issue else facts.title if facts else ''}",
        task,
        "---",
        _known(config, issue) if issue and issue.branch.head == review.head else "",
        _HOW,
        _boxes(task),
        _how_to_report(summary_file),
    ]
    return joined((part.strip() for part in parts), "\n\n")


def _known(config: Config, issue: Issue) -> str:
    commands = ", ".join(f"`{command}`" for command in config.verify.commands)
    facts = (
        issue.branch.unchanged
        and "It changed nothing, so it is done only if all that the task asks for was already there.",
        commands and f"These pass: {commands}.",
        not issue.branch.unchanged and _TESTED.get(issue.tested),
        *(f"Flagged: {flag.text}. See whether the task asks for that." for flag in issue.branch.flags),
    )
    known = joined((fact and f"- {fact}" for fact in facts), "\n")
    return known and f"What is known so far:\n\n{known}"


def _boxes(task: str) -> str:
    rows = "\n".join(f"[{number}] {one_line(box.title)}" for number, box in enumerate(acceptance_boxes(task), 1))
    return rows and f"Each of the task's boxes is one of those things. Put its number in your line for it.\n\n{rows}"


def _how_to_report(summary_file: str) -> str:
    where = f"to {summary_file}, with your tool for writing files" if summary_file else "in your reply"
    return (
        f"Write your findings {where}: one line for each thing, with the file and line that show it, in this form.\n\n"
        "    met: [1] what was asked (path/file.py:12)\n"
        "    not met: what was asked (path/file.py:40): what is wrong or missing"
    )
