"""What happens to work that the merge queue cannot take."""

from paneward.core.model.alert import AlertKind
from paneward.core.model.assignment import label
from paneward.core.model.durations import counted
from paneward.core.model.event import EventKind
from paneward.core.model.evidence import Evidence
from paneward.core.model.issue import Issue
from paneward.core.model.merge_queue import Candidate, Dropped, RedBase
from paneward.core.model.outcomes import Conflict, Refusal
from paneward.core.rules.lifecycle import alerts, prompts, transitions
from paneward.core.rules.merging import readiness
from paneward.core.rules.pulls import escalation
from paneward.core.rules.pulls.case import PullCase
from paneward.core.rules.scheduling.graph import unmerged_parents
from paneward.core.rules.transaction import Transaction


def unfit(tx: Transaction, issue: Issue, why: Conflict | Dropped, merging: list[Issue]) -> None:
    """Its merge could not be built. `merging` is what the candidate does hold."""
    base = tx.batch.base
    if isinstance(why, Dropped):
        place = f"the branch of {label(why.parent)}" if why.parent else base
        reason = f'it would bring back {why.commits[0][:7]} "{why.subject}", which was taken off {place}'
        if not _escalated(tx, issue, f"{reason}; rebase it without that"):
            offer = f"{reason}; retry to carry over only its own commits"
            alerts.raise_alert(tx, issue.with_branch(dropped=why.commits), AlertKind.CONFLICT, offer)
        return
    # Renames can make a conflict in a file that its own work does not name.
    issue = tx.put(issue.with_branch(files=tuple(dict.fromkeys(issue.branch.files + why.files))))
    holders = [holder for holder in readiness.turn_holders(tx.batch, tx.config) if holder.id != issue.id]
    is_early = unmerged_parents(tx.batch, issue) or any(readiness.share_files(issue, other) for other in merging)
    if is_early and merging:
        return  # It is tried again once those are on the base, so that its agent resolves the conflict once.
    if any(readiness.share_files(issue, holder) for holder in holders):
        tx.put(issue.with_branch(has_turn=False))
        return
    _send_back(tx, issue, f"conflicts with {base} in {', '.join(why.files[:5])}", prompts.resolve((_base_ref(tx),)))


def broken(tx: Transaction, candidate: Candidate) -> None:
    """Bisection has found where the candidate begins to fail."""
    failure, base = candidate.failure, tx.batch.base
    assert failure and candidate.bad is not None
    issue = tx.batch.issues[candidate.steps[max(candidate.bad - 1, 0)].entry.issue]
    if candidate.bad == 0:
        tried = (candidate.steps[0].entry.head,)
        tx.change(queue=tx.batch.queue.but(red_base=RedBase(candidate.base, failure.problem, tried)))
        reason = f"{base} fails by itself: {failure.problem}. No agent is to blame; merges wait until it is fixed"
        alerts.raise_alert(tx, issue, AlertKind.BASE, reason, failure.advice)
        return
    since = [
        f"{other.label} {other.title}"
        for other in tx.batch.issues.values()
        if (merged := other.branch.merged) and (merged.at or tx.now) >= (issue.dispatched_at or 0)
    ]
    if candidate.steps[candidate.bad - 1].tree == issue.evidence.tree:  # It passed only thanks to uncommitted files.
        issue = issue.but(evidence=Evidence())
    issue = tx.put(issue.but(history=issue.history.but(failures=issue.history.failures + 1)))
    request = prompts.broken_by_merge(base, failure, since[-30:])
    _send_back(tx, issue, f"merged with {base}, {failure.problem}", request, failure.advice)


def _base_ref(tx: Transaction) -> str:
    return f"{tx.batch.remote}/{tx.batch.base}" if tx.batch.uses_github else tx.batch.base


def _send_back(tx: Transaction, issue: Issue, problem: str, request: str, detail: str = "") -> None:
    pull = tx.batch.pull_of(issue)
    used = pull.fix_rounds if pull else issue.tries.fix_rounds
    if used >= tx.config.prs.fix_rounds:
        reason = f"{problem}, after {counted(used, 'fix round')}"
        if not _escalated(tx, issue, reason):
            alerts.raise_alert(tx, issue.with_branch(has_turn=False), AlertKind.CONFLICT, reason, detail)
        return
    tx.log(issue.id, f"{problem}; sent back to its agent", EventKind.FAILURE)
    if pull:
        tx.put_pull(pull.but(fix_rounds=used + 1, queued=None))
    else:
        issue = issue.with_tries(fix_rounds=used + 1).with_branch(has_turn=True, setback=problem)
    transitions.start_fix(tx, issue, request, (_base_ref(tx),))


def _escalated(tx: Transaction, issue: Issue, reason: str) -> bool:
    """Hand its pull request to a person. Returns False if it has none."""
    if pull := tx.batch.pull_of(issue):
        case = PullCase(tx, pull, chosen=True)
        escalation.block(case, reason)
        case.settle()
    return pull is not None


def refused(tx: Transaction, candidate: Candidate, refusal: Refusal) -> None:
    """The base could not be moved. If the user's edits are in the way, only the work on those files is held."""
    issues = [tx.batch.issues[step.entry.issue] for step in candidate.steps[: candidate.good]]
    for issue in [each for each in issues if set(each.branch.files) & set(refusal.files)] or issues:
        alerts.raise_alert(tx, issue, AlertKind.CONFLICT, refusal.reason)


def forget_red_base(tx: Transaction, *, unless: str | None = None) -> None:
    """The base has moved on from the commit that failed, or a person wants it tried again."""
    red = tx.batch.queue.red_base
    if red and red.commit != unless:
        tx.change(queue=tx.batch.queue.but(red_base=None))
        for issue in list(tx.batch.issues.values()):
            alerts.close(tx, issue, AlertKind.BASE, f"{tx.batch.base} is checked again")
