"""What becomes of verified work: a commit, and then perhaps a push and a pull request."""

from paneward.core.model.alert import AlertKind
from paneward.core.model.event import EventKind
from paneward.core.model.issue import Issue, Status
from paneward.core.model.jobs import ClosePull, Commit, Confirm
from paneward.core.model.outcomes import Committed, Diverged, Published, Refusal, Verdict
from paneward.core.model.text import one_line
from paneward.core.rules.examining import flags, steps
from paneward.core.rules.lifecycle import alerts, completion, transitions, verification
from paneward.core.rules.merging import delivery
from paneward.core.rules.scheduling.graph import dependents, descendants
from paneward.core.rules.transaction import Transaction


def take_work(tx: Transaction, issue: Issue, work: Committed) -> Issue:
    """Make this commit the one that would be pushed or merged. The evidence follows it only if it has the same tree."""
    for flag in work.flags:
        if flag not in issue.branch.flags:
            tx.log(issue.id, f"flagged: {flag.text}", EventKind.ALERT)
    if work.same_lines_as:  # What was found of those lines still holds.
        issue = _carry_results(issue, work.same_lines_as, work.head)
    if work.tree == issue.evidence.tree:
        issue = issue.but(evidence=issue.evidence.but(commit=work.head))
    issue = issue.with_branch(
        name=work.branch,
        head=work.head,
        own_base=work.own_base,
        unchanged=work.unchanged,
        files=work.files,
        flags=(*work.flags, *(flag for flag in issue.branch.flags if flag.kind in flags.KINDS)),
        size=work.size,
    )
    return delivery.follow_commit(tx, issue, work)


def _carry_results(issue: Issue, old: str, new: str) -> Issue:
    comparison, review = issue.comparison, issue.review
    return issue.but(
        comparison=comparison.but(head=new) if comparison and comparison.head == old else comparison,
        review=review.but(head=new) if review and review.head == old else review,
    )


def committed(
    tx: Transaction, issue: Issue, job: Commit, result: Committed | Verdict | None, *, agent_lives: bool
) -> None:
    """`result` is None if the files were no longer those that passed."""
    if result is None or (isinstance(result, Committed) and job.tree not in (None, result.tree)):
        verification.changed_since(tx, issue, job)
    elif isinstance(result, Verdict) and job.publish:
        verification.verified(tx, issue, result)
    elif isinstance(result, Verdict):
        remark = f"its leftover work is not committed: {result.problem}"
        tx.log(issue.id, remark)
        transitions.finish_job(tx, issue.but(remark=remark))
    elif not job.publish:
        transitions.finish_job(tx, take_work(tx, issue, result))
    else:
        steps.next_step(tx, take_work(tx, issue, result).with_checkout(may_change=agent_lives))


def confirm_next(tx: Transaction) -> None:
    """Look again at work whose agent outlived its commit, now that the agent is dead."""
    for issue in list(tx.batch.issues.values()):
        if issue.checkout.may_change and issue.is_final and not issue.is_in_use:
            transitions.integrate(tx, issue, Confirm(tx.token()))


def confirmed(tx: Transaction, issue: Issue, *, has_changed: bool) -> None:
    issue = transitions.finish_job(tx, issue.with_checkout(may_change=False))
    if has_changed and issue.status is Status.COMPLETED and not (issue.alert or issue.merged):
        tx.log(issue.id, "its agent changed files after its signal; checking again")
        transitions.verify(tx, issue)


def published(tx: Transaction, issue: Issue, result: Published | Diverged | Refusal) -> None:
    if isinstance(result, Diverged):
        tx.log(issue.id, f"someone else pushed to {issue.branch.name}; merging that, and checking again")
        transitions.verify(tx, issue.with_branch(pending_merges=(result.head,)))
        return
    if isinstance(result, Refusal):
        reason = f"its work is not delivered: {result.reason}"
        alerts.raise_alert(tx, transitions.complete(tx, issue), AlertKind.PULL_REQUEST, reason)
        return
    issue = issue if issue.merged else delivery.present(tx, issue)
    if (pull := tx.batch.pull_of(issue)) and pull.facts and pull.facts.head != result.head:
        tx.put_pull(pull.but(pushed_at=tx.now))
    if result.merged:
        completion.merged(tx, issue, result.merged)
    else:
        transitions.complete(tx, issue if result.pull is None else completion.link_pull(tx, issue, result.pull))


def reject(tx: Transaction, issue: Issue, reason: str) -> list[Issue]:
    """Turn finished work down. Returns all that was built on it, which is now held."""
    issue = delivery.rejected(tx, issue)
    issue = transitions.fail(tx, issue, f"rejected: {one_line(reason, 1000)}" if reason.strip() else "rejected")
    if (pull := tx.batch.pull_of(issue)) and pull.is_open:
        tx.put_pull(pull.but(job=None, alert=None))
        transitions.integrate(tx, issue, ClosePull(tx.token()))
    above = (tx.batch.issues[name] for name in descendants(dependents(tx.batch), issue.id))
    held = [other for other in above if other.status is not Status.FAILED and not other.merged]
    for other in held:
        delivery.withdraw(tx, other)
    return held


def pull_closed(tx: Transaction, issue: Issue) -> None:
    tx.log(issue.id, f"PR #{issue.branch.pull} closed; its branch stays")
    transitions.finish_job(tx, issue)
