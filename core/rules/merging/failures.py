"""What happens to work that the merge queue cannot take."""

from paneward.core.model.alert import AlertKind
from paneward.core.model.assignment import label
from paneward.core.model.durations import counted
from paneward.core.model.evidence import Evidence
from paneward.core.model.issue import Issue
from paneward.core.model.merge_queue import Candidate, Dropped, RedBase
from paneward.core.model.outcomes import Conflict, Refusal
from paneward.core.model.text import joined
from paneward.core.rules.lifecycle import alerts, prompts
from paneward.core.rules.merging import delivery, readiness
from paneward.core.rules.merging.sending_back import ask_person, send_back
from paneward.core.rules.scheduling.graph import unmerged_parents
from paneward.core.rules.transaction import Transaction


def unfit(tx: Transaction, issue: Issue, why: Conflict | Dropped | Refusal, merging: list[Issue]) -> None:
    """Its merge could not be built. `merging` is what the candidate does hold."""
    base = tx.batch.base
    if isinstance(why, Refusal):
        ask_person(tx, issue, f"git cannot merge it with {base}: {why.reason}")
        return
    if isinstance(why, Dropped):
        place = f"the branch of {label(why.parent)}" if why.parent else base
        reason = f'it would bring back {why.commits[0][:7]} "{why.subject}", which was taken off {place}'
        if tx.batch.opens_pulls:
            ask_person(tx, issue, f"{reason}; rebase it without that")
        else:
            issue = delivery.holds_dropped(tx, issue, why.commits)
            ask_person(tx, issue, f"{reason}; retry to carry over only its own commits")
        return
    # Renames can make a conflict in a file that its own work does not name.
    issue = tx.put(issue.with_branch(files=tuple(dict.fromkeys(issue.branch.files + why.files))))
    is_early = unmerged_parents(tx.batch, issue) or any(readiness.share_files(issue, other) for other in merging)
    if is_early and merging:
        return  # It is tried again once those are on the base, so that its agent resolves the conflict once.
    if tx.batch.opens_pulls or not readiness.turn_holder(tx.batch, issue):
        problem, refs = f"conflicts with {base} in {', '.join(why.files[:5])}", (_base_ref(tx),)
        send_back(tx, issue, problem, prompts.resolve(refs), merges=refs)


def broken(tx: Transaction, candidate: Candidate) -> None:
    """Bisection has found where the candidate begins to fail."""
    failure, base = candidate.failure, tx.batch.base
    assert failure and candidate.bad is not None
    issue = tx.batch.issues[candidate.steps[max(candidate.bad - 1, 0)].entry.issue]
    if candidate.bad == 0:
        tried = (candidate.steps[0].entry.head,)
        red = RedBase(candidate.base, joined([failure.problem, failure.hint], ". "), tried, candidate.commands)
        tx.change(queue=tx.batch.queue.but(red_base=red))
        reason = f"{base} fails by itself: {red.problem}. No agent is to blame; merges wait until it is fixed"
        alerts.raise_alert(tx, issue, AlertKind.BASE, reason, failure.advice)
        return
    since = [
        f"{other.label} {other.title}"
        for other in tx.batch.issues.values()
        if (merged := other.merged) and (merged.at or tx.now) >= (issue.dispatched_at or 0)
    ]
    if candidate.steps[candidate.bad - 1].tree == issue.evidence.tree:  # It passed only thanks to uncommitted files.
        issue = issue.but(evidence=Evidence())
    issue = tx.put(issue.but(history=issue.history.but(failures=issue.history.failures + 1)))
    request = prompts.broken_by_merge(base, failure, since[-30:])
    problem = f"merged with {base}, {failure.problem}"
    send_back(tx, issue, problem, request, merges=(_base_ref(tx),), detail=failure.advice)


def _base_ref(tx: Transaction) -> str:
    return f"{tx.batch.remote}/{tx.batch.base}" if tx.batch.has_remote_base else tx.batch.base


def overtaken(tx: Transaction, candidate: Candidate) -> None:
    """The base moved during the checks. If it does so every time, building again would never end."""
    base, times = tx.batch.base, tx.batch.queue.overtaken + 1
    is_too_often = times >= tx.config.prs.merge_attempts
    tx.change(queue=tx.batch.queue.but(overtaken=0 if is_too_often else times))
    if not is_too_often:
        tx.log(None, f"merge queue: {base} moved during the checks; building again")
        return
    reason = f"{base} moved during each of the last {counted(times, 'check')}; retry when it is quieter"
    for step in candidate.steps[: candidate.good]:
        ask_person(tx, tx.batch.issues[step.entry.issue], reason)


def refused(tx: Transaction, candidate: Candidate, refusal: Refusal) -> None:
    """The base could not be moved. If the user's edits are in the way, only the work on those files is held."""
    issues = [tx.batch.issues[step.entry.issue] for step in candidate.steps[: candidate.good]]
    first, *others = [each for each in issues if set(each.branch.files) & set(refusal.files)] or issues
    kind = AlertKind.PULL_REQUEST if tx.batch.has_remote_base else AlertKind.CONFLICT
    alerts.raise_alert(tx, first, kind, refusal.reason)
    reason = f"{refusal.summary}, as for {first.label}" if refusal.summary else refusal.reason
    for issue in others:
        alerts.raise_alert(tx, issue, kind, reason)


def forget_red_base(tx: Transaction, *, unless: str | None = None) -> None:
    """The base has moved on from the commit that failed, or a person wants it tried again."""
    red = tx.batch.queue.red_base
    if red and red.commit != unless:
        tx.change(queue=tx.batch.queue.but(red_base=None))
        for issue in list(tx.batch.issues.values()):
            alerts.close(tx, issue, AlertKind.BASE, f"{tx.batch.base} is checked again")
