"""What agents are told."""

import re
import shlex
from collections.abc import Mapping, Sequence

from paneward.core.config import Config
from paneward.core.model.assignment import Assignment, label
from paneward.core.model.batch import Batch
from paneward.core.model.feedback import Note
from paneward.core.model.issue import Issue
from paneward.core.model.jobs import Launch, Purpose
from paneward.core.model.outcomes import Verdict
from paneward.core.model.review import ReviewAssignment
from paneward.core.model.text import plain
from paneward.core.rules.examining import review_prompt
from paneward.core.rules.scheduling.agent_choice import agent_of

SIGNAL_VARIABLE = '"$PANEWARD_SIGNAL_FILE"'
NUDGE = "You have stopped without a signal. If work remains, go on with it."
AFTER_DAY = "A daily limit on cost interrupted you. There is room again: go on where you left off."
AFTER_BUDGET = "A limit on cost or time interrupted you. It has been raised: go on where you left off."
TAKE_OVER = (
    "Another agent did that work, until it hit a usage limit. See `git status` and `git log`, and go on from there."
)
AFTER_LIMIT = "A usage limit or an API error interrupted you. It should be over now: go on where you left off."


ADD_TESTS = (
    "Your work passes, but no test notices it: all the checks also pass on the code from before your change, with your "
    "tests applied. Add a test that fails without your change and passes with it. If the change has no behaviour to "
    "test, say why in your summary and signal ok."
)
ANOTHER_TRY = (
    "A person read this work and asked for another attempt. Compare it with each thing that the task asks for, and "
    "finish or correct it."
)


def from_findings(findings: str) -> str:
    return (
        "A reviewer compared your work with the task, and found it not done. Fix what is missing, and weaken no test. "
        f"If you are sure that a finding is wrong, say why in your summary.\n\n{findings}"
    )


def resolve(refs: tuple[str, ...]) -> str:
    merges = ", then ".join(f"`git merge {shlex.quote(ref)}`" for ref in refs)
    return (
        f"First resolve a merge conflict: run {merges}, resolve the conflicts so that what both sides meant "
        "is kept, and commit. Do not rebase or force-push. If a sandbox stops you from merging, signal ok: the merge "
        "is then begun for you."
    )


def broken_by_merge(base: str, verdict: Verdict, merged_since: Sequence[str]) -> str:
    since = f" Merged into {base} since you began: {'; '.join(merged_since)}." if merged_since else ""
    return (
        f"Your work passed by itself, but merged with {base} in a fresh checkout, {verdict.problem}.{since} "
        f"{base} is now merged into your worktree. If the checks pass for you even so, they need something that a "
        "fresh checkout lacks: a file that is not committed (see `git status --ignored`), or a package that the "
        f"project does not declare, which your worktree finds in a folder above it.\n\n{verdict.advice}"
    )


def transplant(base: str, dropped: Sequence[str]) -> str:
    return (
        f"The commit {dropped[0][:7]} was taken out on purpose, and must not come back with your branch. Run "
        f"`git rebase --onto {shlex.quote(base)} {dropped[0]}`, and resolve its conflicts without bringing that "
        "change back."
    )


def from_notes(notes: Sequence[Note], last_words: str) -> str:
    """A person's notes as one message. Each quotes its line, since the numbers shift as soon as the agent edits."""
    parts = ["Notes from a review of your work. Deal with each."] if notes else []
    for note in sorted(notes, key=lambda note: note.place):
        code = note.place.code.strip()[:200]
        parts.append(f"{note.place}\n> {code}\n{note.text}" if code else f"{note.place}\n{note.text}")
    return "\n\n".join([*parts, last_words]).strip()


def compose(
    batch: Batch,
    config: Config,
    issue: Assignment,
    job: Launch,
    *,
    text: str,
    signal_file: str,
    summary_file: str,
    goal: str | None,
    resumed: bool,
) -> str:
    """The prompt of one launch. An agent that is not `resumed` is given the task again."""
    signal = _how_to_signal(signal_file, is_review=not isinstance(issue, Issue))
    if isinstance(issue, Issue):
        signal = f"{_how_to_sum_up(summary_file, is_pull=batch.opens_pulls, resumed=resumed)}\n\n{signal}"
    if resumed:
        parts = [job.message, signal]
    elif not isinstance(issue, Issue):
        assert isinstance(issue, ReviewAssignment)
        request = review_prompt.request(batch, config, issue, text, summary_file)
        parts = [request, "" if job.purpose is Purpose.REVIEW else job.message, signal]
    elif template := config.agent_named(agent_of(batch, config, issue), batch.agent).prompt:
        fields = {"area": batch.area, "id": issue.id, "title": issue.title, "body": text, "signal": signal}
        parts = [fill(template, fields), *_circumstances(batch, issue, job)]
    else:
        source = f"{batch.forge.name} issue {issue.label}" if batch.takes_issues else f"task {issue.id}"
        parts = [f"Work on {source}: {issue.title}", issue.task.source if batch.takes_issues else "", text]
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
        then = "pushed, and a pull request opened" if batch.opens_pulls else "kept on this branch"
        parts.append(
            f"You are in a git worktree of your own, on the branch {issue.branch.name}. "
            f"Your work will be committed and {then}, also if you cannot commit it yourself. "
            "git's stash and config are shared with other checkouts, so leave both alone."
        )
    if goal and not goal.endswith("/"):  # A feature folder's own text says to tick its boxes.
        parts.append(f"When all is done, set `status: {config.verify.status[0]}` in the frontmatter of {goal}.")
    if config.verify.commands:
        parts.append("These must pass: " + ", ".join(f"`{command}`" for command in config.verify.commands) + ".")
    return [" ".join(parts)]


def _how_to_sum_up(summary_file: str, *, is_pull: bool, resumed: bool) -> str:
    if not summary_file:  # A program with no tools would ask before it makes the file, so its last message is taken.
        return "End your reply with a short summary: what changed, and what is doubtful or left undone."
    if resumed:
        return f"Keep your summary in {summary_file} up to date, so that it covers all of your work."
    template = " If the repo has a pull request template, write the summary by filling that in." if is_pull else ""
    return (
        f"Before you signal, write a short summary for the person who reviews this to {summary_file} "
        "($PANEWARD_SUMMARY_FILE): what changed, how it was tested, and what is doubtful or left undone. "
        f"Use your tool for writing files, since a shell command may need a permission.{template}"
    )


def _how_to_signal(signal_file: str, *, is_review: bool) -> str:
    # An agent may ask about any path that looks like a pattern or holds a variable, even in quotes.
    path = SIGNAL_VARIABLE if re.search(r"[][*?{}$`\\]", signal_file) else shlex.quote(signal_file)
    good, bad, words = (
        ("all of it is met", "anything is not met", "what is missing, in one line")
        if is_review
        else ("the work is complete", "it cannot be done", "the reason, in one line")
    )
    return (
        f"As your last step, write the signal file with one of these commands, run by itself.\n\n"
        f"If {good}:\n\n    echo ok > {path}\n\n"
        f"If {bad}:\n\n    echo '{words}' > {path}"
    )
