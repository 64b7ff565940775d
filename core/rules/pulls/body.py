"""The description of a pull request that paneward opens."""

import re
from collections.abc import Iterator

from paneward.core.model.assignment import label
from paneward.core.model.batch import Batch
from paneward.core.model.issue import Issue
from paneward.core.model.text import plain
from paneward.core.rules.examining.wording import reviewer_words, tests_words
from paneward.core.rules.pulls.comments import fenced

BEGIN, END = "<!-- paneward:begin -->", "<!-- paneward:end -->"
MOST_SUMMARY = 35_000
"""With the reviewer's words and a flag's detail, that stays under the 65,536 characters of a description."""
_JOINER = "\u2060"
"""Invisible, and enough to keep a forge from reading a word as a mention or a closing keyword."""
_CLOSING = re.compile(
    r"(?i)\b(c(?=lose[sd]?\b)|f(?=ix(?:e[sd])?\b)|r(?=esolve[sd]?\b|eopen(?:s|ed)?\b))"
    r"(?=\w+[\W_]*(?:\S*[#!]\d|GH-\d|http))"
)


def pull_body(batch: Batch, issue: Issue, summary: str, closing_line: str) -> str:
    """paneward's own part, between two marks."""
    parts = [closing_line] if closing_line else []
    if flags := issue.branch.flags:
        parts += [
            "> [!WARNING]\n> Look at this before merging:\n" + "\n".join(f"> - {inert(flag.text)}" for flag in flags)
        ]
        parts += [fenced(plain(flag.detail)) for flag in flags if flag.detail]
    if summary := re.sub(r"(?ms)^<!--.{0,4000}?-->[ \t]*$", "", summary).strip():  # A template's own instructions.
        parts.append(f"**In the agent's words**\n\n{_quoted(summary[:MOST_SUMMARY])}")
    if issue.verdict and issue.verdict.text:
        parts.append(f"**In the reviewer's words**\n\n{_quoted(issue.verdict.text)}")
    return "\n\n".join([BEGIN, *parts, "\n".join(_facts(batch, issue)), END])


def _quoted(text: str) -> str:
    """As a quotation, so that a code fence which the agent left open ends with it."""
    return "\n".join(f"> {line}".rstrip() for line in inert(text).splitlines())


def _task_name(batch: Batch, task_id: str) -> str:
    """On a forge, "#2" is a link to its issue 2."""
    return label(task_id) if batch.takes_issues else f"task {inert(task_id)}"


def _facts(batch: Batch, issue: Issue) -> Iterator[str]:
    for parent in (batch.issues.get(dependency.id) for dependency in issue.task.depends_on):
        is_below = parent and parent.id not in issue.branch.failed_dependencies and not parent.merged
        if parent and is_below and parent.checkout.start:
            task = _task_name(batch, parent.id)
            name = f"#{parent.branch.pull} (for {task})" if parent.branch.pull else f"the work on {task}"
            yield f"- Builds on {name}, which must be merged first."
    for failed in issue.branch.failed_dependencies:
        yield f"- Made without {_task_name(batch, failed)}, which failed. Merge it only by hand."
    yield from [f"- Checked: {check}." for check in issue.evidence.checks] or ["- Unchecked: no check is set."]
    if issue.evidence.checks and issue.evidence.commit:
        yield f"- The checks ran on commit {issue.evidence.commit}."
    if issue.comparison:
        yield f"- Tests: {tests_words(issue)}."
    if issue.review:
        yield f"- Reviewer: {reviewer_words(issue)}."
    yield from (f"- Flaky: `{command}` both failed and passed on the same files." for command in issue.history.flaky)


def renewed(body: str, own_part: str) -> str:
    """The description with paneward's part replaced. If a person has removed its marks, all of it is theirs."""
    start, end = body.find(BEGIN), body.find(END)
    return body[:start] + own_part + body[end + len(END) :] if 0 <= start < end else body


def inert(text: str) -> str:
    """Outside text that mentions nobody, closes or reopens nothing, and holds no HTML or image."""
    text = _CLOSING.sub(rf"\1{_JOINER}", plain(text))
    return re.sub(r"(@|<(?=[!/?A-Za-z])|!(?=\[)|&(?=#?\w+;))", rf"\1{_JOINER}", text)
