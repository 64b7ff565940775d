"""What agents are told."""

import re
import shlex
from collections.abc import Mapping

from paneward.core.config import Config
from paneward.core.model.assignment import Assignment, label
from paneward.core.model.batch import Batch
from paneward.core.model.github import PullFacts
from paneward.core.model.issue import Issue
from paneward.core.model.jobs import Launch, Purpose
from paneward.core.model.text import plain

SIGNAL_VARIABLE = '"$PANEWARD_SIGNAL_FILE"'
NUDGE = "You have stopped without a signal. If work remains, go on with it."
AFTER_LIMIT = "A usage limit or an API error interrupted you. It should be over now: go on where you left off."


def resolve(refs: tuple[str, ...]) -> str:
    merges = ", then ".join(f"`git merge {shlex.quote(ref)}`" for ref in refs)
    return (
        f"First resolve a merge conflict: run {merges}, resolve the conflicts so that what both sides meant "
        "is kept, and commit. Do not rebase or force-push."
    )


def review_request(pull: PullFacts, base: str) -> str:
    return (
        f"Review pull request #{pull.number}, {pull.url}. Its head is checked out here, and "
        f"`git diff {shlex.quote(base)}...HEAD` shows the change. Look for bugs, missing tests and unmet "
        "requirements. Change no file."
    )


def compose(
    batch: Batch,
    config: Config,
    issue: Assignment,
    job: Launch,
    *,
    text: str,
    signal_file: str,
    goal: str | None,
    resumed: bool,
) -> str:
    """The prompt of one launch. An agent that is not `resumed` is given the task again."""
    signal = _how_to_signal(signal_file, is_review=not isinstance(issue, Issue))
    if resumed or job.purpose is Purpose.REVIEW:
        parts = [job.message, signal]
    elif not isinstance(issue, Issue):
        parts = [issue.session.note, job.message, signal]
    elif template := config.agent.prompt:
        fields = {"area": batch.area, "id": issue.id, "title": issue.title, "body": text, "signal": signal}
        parts = [fill(template, fields), *_circumstances(batch, issue, job)]
    else:
        source = f"GitHub issue {issue.label}" if batch.uses_github else f"task {issue.id}"
        parts = [f"Work on {source}: {issue.title}", issue.task.source if batch.uses_github else "", text]
        parts += ["---", *_circumstances(batch, issue, job), *_terms(batch, config, issue, goal), signal]
    return plain("\n\n".join(part.strip() for part in parts if part.strip()))


def fill(template: str, fields: Mapping[str, str]) -> str:
    """Replace each {field} in one pass, so that braces in a title, or in the template itself, stay as they are."""
    return re.sub(r"\{(\w+)\}", lambda found: fields.get(found[1], found[0]), template)


def _circumstances(batch: Batch, issue: Issue, job: Launch) -> list[str]:
    parts = []
    if issue.branch.pending_merges and job.purpose is Purpose.TASK:
        parts.append("The work of this task's dependencies conflicts. " + resolve(issue.branch.pending_merges))
    for parent in issue.branch.failed_dependencies:
        reason = batch.issues[parent].reason if parent in batch.issues else ""
        parts.append(f"Its dependency {label(parent)} failed ({reason}), so that work is not here. Do what you can.")
    if job.message and job.purpose is Purpose.TASK:
        parts.append(
            f"This is attempt {issue.tries.attempt}. The previous attempt ended with: {job.message}. "
            "Its work is still here; look at `git status` and `git log` before you go on."
        )
    elif job.message:
        parts.append(f"You have already worked on this, and your work is still here. {job.message}")
    return parts


def _terms(batch: Batch, config: Config, issue: Issue, goal: str | None) -> list[str]:
    parts = ["Nobody is watching, so decide open questions yourself."]
    if issue.checkout.path:
        then = "pushed, and a pull request opened" if batch.uses_github else "kept on this branch"
        parts.append(
            f"You are in a git worktree of your own, on the branch {issue.branch.name}. "
            f"Your work will be committed and {then}."
        )
    if goal:
        parts.append(f"When all is done, set `status: {config.verify.status[0]}` in the frontmatter of {goal}.")
    if config.verify.commands:
        parts.append("These must pass: " + ", ".join(f"`{command}`" for command in config.verify.commands) + ".")
    return [" ".join(parts)]


def _how_to_signal(signal_file: str, *, is_review: bool) -> str:
    # Claude Code asks about any path that looks like a pattern or holds a variable, even in quotes.
    path = SIGNAL_VARIABLE if re.search(r"[][*?{}$`\\]", signal_file) else shlex.quote(signal_file)
    good, bad, words = (
        ("it can be merged", "it needs changes", "the changes that you want")
        if is_review
        else ("the work is complete", "it cannot be done", "the reason, in one line")
    )
    return (
        f"As your last step, write the signal file with one of these commands, run by itself.\n\n"
        f"If {good}:\n\n    echo ok > {path}\n\n"
        f"If {bad}:\n\n    echo '{words}' > {path}"
    )
