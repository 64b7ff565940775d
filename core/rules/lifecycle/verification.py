"""Whether a claim of success is true."""

from paneward.core.model.alert import AlertKind
from paneward.core.model.durations import counted
from paneward.core.model.event import EventKind
from paneward.core.model.issue import Evidence, Issue
from paneward.core.model.jobs import Commit, Purpose, Verify
from paneward.core.model.outcomes import Ran, Verdict
from paneward.core.model.text import one_line, tail
from paneward.core.parsing import frontmatter
from paneward.core.rules.lifecycle import alerts, transitions
from paneward.core.rules.transaction import Transaction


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
        problem=f"`{ran.command}` {ran.failure}", advice=f"Make it pass. Its output ends:\n\n{tail(ran.output, 60)}"
    )


def conflict_verdict(files: tuple[str, ...]) -> Verdict:
    return Verdict(
        problem=f"a merge has unresolved conflicts in {', '.join(files[:10])}",
        advice="The merge is under way in your worktree. Resolve the conflicts, keeping what both sides meant.",
    )


def refused_commit_verdict(said: str) -> Verdict:
    return Verdict(
        problem=f"git refused the commit: {tail(said, 1)}", advice=f"Mend that. It said:\n\n{tail(said, 60)}"
    )


def changed_since(tx: Transaction, issue: Issue) -> None:
    """Run the checks again, with the agent ended so that no file changes."""
    tx.log(issue.id, "its files changed during the checks; checking again")
    transitions.restart(tx, issue.but(evidence=Evidence()), Verify(tx.token()))


def verified(tx: Transaction, issue: Issue, verdict: Verdict) -> None:
    if not verdict.problem:
        tx.log(issue.id, "verified: " + ("; ".join(verdict.evidence) or "no check is set"))
        if verdict.left_out:
            tx.log(issue.id, f"not committed, since the checks made them: {one_line(', '.join(verdict.left_out))}")
        issue = issue.with_branch(pending_merges=()).but(evidence=Evidence(verdict.evidence))
        if issue.checkout.start is None:
            transitions.complete(tx, issue)
        else:
            transitions.deliver(tx, issue, Commit(tx.token(), content=verdict.content))
        return
    tx.log(issue.id, f"verification failed: {verdict.problem}", EventKind.FAILURE)
    allowed = tx.config.verify.reminders
    may_resume = issue.run is None or issue.run.tagged
    if issue.tries.reminders < allowed and may_resume and not verdict.needs_person:
        tx.log(issue.id, f"reminder {issue.tries.reminders + 1} of {allowed}")
        message = f"You signalled ok, but the work is not done: {verdict.problem}.\n\n{verdict.advice}"
        transitions.resume(tx, issue.with_tries(reminders=issue.tries.reminders + 1), Purpose.REMINDER, message)
        return
    reason = verdict.problem + ("" if verdict.needs_person else f", after {counted(issue.tries.reminders, 'reminder')}")
    issue = transitions.await_answer(tx, issue)
    alerts.raise_alert(tx, issue, AlertKind.VERIFICATION, reason, verdict.advice)
