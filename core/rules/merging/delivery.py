"""What becomes of verified work: a commit, then a pull request or a merge into the base."""

from paneward.core.model.alert import AlertKind
from paneward.core.model.durations import counted
from paneward.core.model.event import EventKind
from paneward.core.model.issue import Evidence, Issue, Merged, Status
from paneward.core.model.jobs import Commit, Land, Publish
from paneward.core.model.outcomes import Committed, Conflict, Published, Refusal, Verdict
from paneward.core.rules.lifecycle import alerts, completion, prompts, transitions, verification
from paneward.core.rules.scheduling.graph import unmerged_parents
from paneward.core.rules.transaction import Transaction


def committed(tx: Transaction, issue: Issue, job: Commit, result: Committed | Verdict) -> None:
    if isinstance(result, Verdict) and job.publish:
        verification.verified(tx, issue.but(evidence=Evidence()), result)
        return
    if isinstance(result, Verdict):
        remark = f"its leftover work is not committed: {result.problem}"
        tx.log(issue.id, remark)
        transitions.finish_job(tx, issue.but(remark=remark))
        return
    issue = issue.with_branch(head=result.head, name=result.branch, unchanged=result.unchanged)
    if not job.publish:
        transitions.finish_job(tx, issue)
    elif tx.batch.uses_github:
        transitions.deliver(tx, issue, Publish(tx.token()))
    else:
        transitions.complete(tx, issue)


def published(tx: Transaction, issue: Issue, result: Published) -> None:
    issue = issue.with_branch(head=result.head)
    if (pull := tx.batch.pull_of(issue)) and pull.facts and pull.facts.head != result.head:
        tx.put_pull(pull.but(pushed_at=tx.now))
    if result.merged:
        completion.merged(tx, issue, result.merged)
    else:
        transitions.complete(tx, issue if result.pull is None else completion.link_pull(tx, issue, result.pull))


def land_next(tx: Transaction) -> None:
    """Merge one task's branch at a time, parents first."""
    batch = tx.batch
    if batch.uses_github or any(isinstance(issue.job, Land) and not issue.alert for issue in batch.issues.values()):
        return
    for issue in batch.issues.values():
        if (
            issue.status is not Status.COMPLETED
            or issue.branch.merged
            or issue.branch.unchanged
            or issue.checkout.start is None
        ):
            continue
        by_itself = tx.config.merge == "auto" and issue.evidence.checks and not issue.branch.failed_dependencies
        at_rest = not (issue.is_busy or issue.alert)
        if (issue.branch.merge_wanted or by_itself) and at_rest and not unmerged_parents(batch, issue):
            transitions.integrate(tx, issue, Land(tx.token()))
            return


def landed(tx: Transaction, issue: Issue, result: Merged | Conflict | Refusal) -> None:
    issue, base = transitions.finish_job(tx, issue), tx.batch.base
    match result:
        case Merged():
            tx.log(issue.id, f"merged into {base}", EventKind.SUCCESS)
            tx.hook("merged", issue.id)
            tx.put(issue.with_branch(merged=result, merge_wanted=False))
        case Conflict(files) if issue.tries.fix_rounds < tx.config.prs.fix_rounds:
            tx.log(issue.id, f"conflicts with {base} in {', '.join(files[:5])}; sent back to its agent")
            transitions.start_fix(
                tx, issue.with_tries(fix_rounds=issue.tries.fix_rounds + 1), prompts.resolve((base,)), (base,)
            )
        case Conflict(files):
            reason = (
                f"conflicts with {base} in {', '.join(files[:5])}, after {counted(issue.tries.fix_rounds, 'fix round')}"
            )
            alerts.raise_alert(tx, issue, AlertKind.CONFLICT, reason)
        case Refusal(reason):
            alerts.raise_alert(tx, issue, AlertKind.CONFLICT, reason)
