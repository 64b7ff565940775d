"""Whether a claim of success is true."""

import re

from paneward.core.model.alert import AlertKind
from paneward.core.model.durations import counted
from paneward.core.model.event import EventKind
from paneward.core.model.evidence import Evidence
from paneward.core.model.issue import Issue
from paneward.core.model.jobs import Commit, Purpose, Verify
from paneward.core.model.outcomes import Ran, Verdict
from paneward.core.model.text import first_few, one_line, tail
from paneward.core.parsing import frontmatter
from paneward.core.rules.examining import failures
from paneward.core.rules.lifecycle import alerts, transitions
from paneward.core.rules.rehearsal import is_not_found
from paneward.core.rules.transaction import Transaction

NO_SHORTCUT = "Do not weaken the checks: remove, skip or empty no test, and change no check script or its settings."
MESSAGE_FILE = ".paneward-message"
"""In a worktree: the message for paneward's commit, from an agent that cannot commit."""
LAST_ROUND = 2
"""If files still change in this round, the checks do that at every run, and the tree from before them is committed."""


def goal_verdict(name: str, text: str | None, wanted: tuple[str, ...]) -> Verdict:
    """Whether a goal file says that its issue is done. `text` is None for a missing file."""
    if text is None:
        return Verdict(problem=f"{name} is missing", needs_person=True)
    try:
        table, _ = frontmatter.split(text)
    except frontmatter.FrontmatterError as error:
        return Verdict(problem=f"{name} {error}", needs_person=True)
    if table is None:
        return Verdict(problem=f"{name} has no frontmatter", needs_person=True)
    status = frontmatter.status_of(table)
    if status is None:
        return Verdict(problem=f"{name} has no status in its frontmatter", needs_person=True)
    if frontmatter.is_one_of(status, wanted):
        return Verdict(evidence=(f"{name} has status {status}",))
    return Verdict(
        problem=f"{name} has status {status}, not {' or '.join(wanted)}",
        advice=f"Finish what {name} asks for. Then set `status: {wanted[0]}` in its frontmatter, "
        "and remove its instruction comment, if it has one.",
    )


def command_verdict(ran: Ran) -> Verdict:
    if not ran.failure:
        return Verdict(evidence=(f"`{ran.command}` passed",))
    return Verdict(
        problem=f"`{ran.command}` {ran.failure}",
        advice=f"Make it pass. {NO_SHORTCUT} From its output:\n\n{failures.excerpt(ran.output, 60)}",
        command=ran.command,
        output=failures.excerpt(ran.output, 200),
        has_run=ran.status is not None and not is_not_found(ran),
    )


def checkout_verdict(said: str) -> Verdict:
    advice = f"Make it so that git can check it out, and change no git hook. git said:\n\n{tail(said, 60)}"
    return Verdict(
        problem=f"it cannot be checked out: {one_line(said, 200)}", advice=advice, command="git checkout", has_run=False
    )


def failed_afresh(verdict: Verdict, lacking: tuple[str, ...]) -> Verdict:
    """Add the likely cause to a failure in a fresh checkout, which lacks these ignored files of the user's."""
    if not lacking:
        return verdict
    hint = f"A fresh checkout lacks your {first_few(lacking, 3)}; if the checks need that, set hooks.setup or copy"
    lacks_package = re.search(r"Cannot find (?:module|package) '(?![./])", verdict.output)
    return verdict.but(hint=hint, has_run=verdict.has_run and not lacks_package)


def conflict_verdict(files: tuple[str, ...]) -> Verdict:
    return Verdict(
        problem=f"a merge has unresolved conflicts in {', '.join(files[:10])}",
        advice="The merge is under way in your worktree. Resolve the conflicts, keeping what both sides meant.",
    )


def refused_commit_verdict(said: str) -> Verdict:
    advice = (
        f"Fix that, and commit. If you cannot commit and it is the message that is refused, write a good one to "
        f"{MESSAGE_FILE} at the top of your worktree, and it is used for you. git said:\n\n{tail(said, 60)}"
    )
    return Verdict(problem=f"git refused the commit: {tail(said, 1)}", advice=advice)


def pinned(tx: Transaction, issue: Issue, job: Verify, tree: str) -> None:
    """Record the tree that is about to be checked, and the commands."""
    transitions.take_slot(tx, issue, Verify(tx.token(), tree, job.round, tx.config.verify.commands))


def changed_since(tx: Transaction, issue: Issue, job: Verify | Commit) -> None:
    """Run the checks again, with the agent ended so that no file changes."""
    issue = issue.but(evidence=Evidence())
    if job.round > LAST_ROUND:
        problem = "a git hook changes its files at every commit, so no commit has the tree that was checked"
        verified(tx, issue, Verdict(problem=problem, needs_person=True))
        return
    when = "during the checks" if isinstance(job, Verify) else "during the checks, or before the commit"
    tx.log(issue.id, f"its files changed {when}; checking again")
    transitions.restart(tx, issue, Verify(tx.token(), round=job.round + 1))


def verified(tx: Transaction, issue: Issue, verdict: Verdict, job: Verify | None = None) -> None:
    if job and verdict.commands not in (None, tx.config.verify.commands):
        tx.log(issue.id, "verify.commands changed during its checks; checking again")
        transitions.take_slot(tx, issue, Verify(tx.token(), round=job.round))
        return
    if verdict.problem:
        _failed(tx, issue, verdict, job.tree if job else None)
        return
    tree, history = job.tree if job else None, issue.history
    tx.log(issue.id, "verified: " + ("; ".join(verdict.evidence) or "no check is set"))
    if verdict.left_out:
        tx.log(issue.id, f"not committed, since the checks made them: {one_line(', '.join(verdict.left_out))}")
    if tree and tree == history.failed_tree:
        tx.log(issue.id, f"`{history.failed_check}` is flaky: it failed and then passed on the same files")
        history = history.with_flaky(history.failed_check)
    evidence = Evidence(verdict.evidence, tree, tx.now, commands=verdict.commands or ())
    issue = issue.with_branch(pending_merges=()).but(evidence=evidence, history=history)
    if issue.checkout.start is None:
        transitions.complete(tx, issue)
    else:
        transitions.deliver(tx, issue, Commit(tx.token(), tree=tree, round=job.round if job else 0))


def _failed(tx: Transaction, issue: Issue, verdict: Verdict, tree: str | None) -> None:
    tx.log(issue.id, f"verification failed: {verdict.problem}", EventKind.FAILURE)
    issue = issue.but(evidence=Evidence())
    if verdict.command:
        history = issue.history
        issue = issue.but(
            history=history.but(failures=history.failures + 1, failed_tree=tree, failed_check=verdict.command)
        )
    used, allowed = issue.tries.reminders, tx.config.verify.reminders
    may_resume = (issue.run is None or issue.run.tagged) and not verdict.needs_person
    if may_resume and (used < allowed or verdict.is_blameless):
        if not verdict.is_blameless:
            tx.log(issue.id, f"reminder {used + 1} of {allowed}")
            issue = issue.with_tries(reminders=used + 1)
        message = f"You signalled ok, but the work is not done: {verdict.problem}.\n\n{verdict.advice}"
        transitions.resume(tx, issue, Purpose.REMINDER, message)
        return
    reason = verdict.problem + ("" if verdict.needs_person else f", after {counted(used, 'reminder')}")
    alerts.raise_alert(tx, transitions.await_answer(tx, issue), AlertKind.VERIFICATION, reason, verdict.advice)
