"""Keeping a dependent's branch on top of its dependencies' work."""

from paneward.core.model.batch import Batch
from paneward.core.model.evidence import Evidence
from paneward.core.model.issue import Issue, ParentMark, Status
from paneward.core.model.outcomes import ParentWork, Restacked
from paneward.core.rules.lifecycle import prompts, transitions
from paneward.core.rules.merging import finished_work
from paneward.core.rules.merging.sending_back import send_back
from paneward.core.rules.transaction import Transaction


def parents_work(batch: Batch, issue: Issue) -> list[ParentWork]:
    """Its nearest completed ancestors that have work, and the merged ones behind those, whose squashes matter too."""
    found, seen = [], set()
    frontier = [(dependency.id, True) for dependency in issue.task.depends_on]
    for parent_id, is_nearest in frontier:
        parent = batch.issues.get(parent_id)
        if parent is None or parent_id in seen:
            continue
        seen.add(parent_id)
        work = _work_of(batch, parent)
        if work and (is_nearest or work.merged):
            found.append(work)
        if not parent.merged:
            frontier += [(dependency.id, is_nearest and work is None) for dependency in parent.task.depends_on]
    return found


def _work_of(batch: Batch, parent: Issue) -> ParentWork | None:
    if parent.status is not Status.COMPLETED:
        return None
    pull = batch.pull_of(parent)
    # During a fix round, or after one that ended in an alert, its branch may hold commits that were not verified.
    is_unsure = parent.phase or parent.alert or parent.checkout.may_change
    local = parent.branch.head if is_unsure else parent.checkout.start and parent.branch.name
    pushed = pull.facts.head if pull and pull.facts else None
    refs = tuple(dict.fromkeys(ref for ref in (local, parent.branch.head, pushed) if ref))  # The branch may be gone.
    if merged := parent.merged:
        return ParentWork(parent.id, refs, ParentMark(merged.commit or "", True), parent.branch.pull, merged)
    mark = ParentMark(pushed or parent.branch.head or "")
    return ParentWork(parent.id, refs, mark, parent.branch.pull) if refs else None


def new_parents_work(batch: Batch, issue: Issue) -> list[ParentWork]:
    return [work for work in parents_work(batch, issue) if issue.branch.merged_parent_heads.get(work.id) != work.mark]


def restacked(tx: Transaction, issue: Issue, result: Restacked) -> None:
    issue = transitions.finish_job(tx, issue)
    pull, verdict = tx.batch.pull_of(issue), result.verdict
    assert pull and pull.facts
    heads = issue.branch.merged_parent_heads | result.merged_parent_heads
    if result.pending_merges or (verdict and verdict.problem):
        if _send_back(tx, issue, result):  # Otherwise the same update is made again after a retry.
            tx.put(tx.current(issue).with_branch(merged_parent_heads=heads))
        return
    issue = issue.with_branch(merged_parent_heads=heads)
    if result.work:
        if verdict:
            evidence = Evidence(verdict.evidence, result.work.tree, tx.now, commands=verdict.commands or ())
            issue = issue.but(evidence=evidence)
        issue = finished_work.take_work(tx, issue, result.work)
    tx.put(issue)
    if result.head != pull.facts.head:
        tx.log(issue.id, "brought up to date with its dependencies")
        tx.put_pull(pull.but(updating=result.before, updated_to=result.head, pushed_at=tx.now))


def _send_back(tx: Transaction, issue: Issue, result: Restacked) -> bool:
    if refs := result.pending_merges:
        return send_back(tx, issue, "conflicts with its dependencies' newer work", prompts.resolve(refs), merges=refs)
    verdict = result.verdict
    assert verdict
    request = f"Your dependencies' newer work is merged in, and now {verdict.problem}.\n\n{verdict.advice}"
    return send_back(tx, issue, f"with its dependencies' newer work, {verdict.problem}", request)
