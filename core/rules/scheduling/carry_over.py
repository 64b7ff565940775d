"""What a new batch takes over from the one before it."""

from collections.abc import Callable
from datetime import UTC, datetime

from paneward.core.model.batch import Batch
from paneward.core.model.delivery import Unpushed
from paneward.core.model.errors import UserError
from paneward.core.model.issue import Issue, Status
from paneward.core.model.spending import Spending
from paneward.core.model.usage import Usage
from paneward.core.rules.merging.delivery import unpushed
from paneward.core.rules.merging.readiness import awaits_confirmation, has_work_to_merge
from paneward.core.rules.scheduling.graph import unmerged_ancestors

CLOSED_WITHIN = 30 * 86400


def batch_id(now: float) -> str:
    return f"batch-{datetime.fromtimestamp(now, UTC):%Y%m%d-%H%M%S}"


def successor(old: Batch, now: float) -> Batch:
    """The batch that follows a finished one in the same engine. Its failures come too, so that they can be retried."""
    until = old.until if old.until and old.until > now else None
    empty = old.but(id=batch_id(now), created_at=now, finished_at=None, issues={}, reviews={}, pulls={}, notices=())
    empty = empty.but(paused=None, held=None, streak=None, until=until, retired=0, retired_usage=Usage())
    batch = carry_over(empty, old, lambda _: True)
    failed = {issue.id: _carried(issue) for issue in old.tasks if issue.status is Status.FAILED}
    return batch.but(issues=batch.issues | failed)


def carry_over(batch: Batch, old: Batch, source_exists: Callable[[Issue], bool]) -> Batch:
    """Keep open pull requests, with the sessions that can fix them, completed tasks, and rejections."""
    live = [work for work in old.assignments if work.is_final and work.is_in_use]
    if old.tasks_dir != batch.tasks_dir or (old.repo and batch.repo and old.repo.slug != batch.repo.slug):
        if busy := next((work for work in live if work.run or work.session.terminations), None):
            raise UserError(f"the agent of {busy.label} is still at work; run `paneward stop`, or `paneward` to go on")
        return batch.but(limits=old.limits, socket=old.socket)
    pulls = {number: pull for number, pull in old.pulls.items() if pull.is_open or pull.job}

    if not batch.opens_pulls and (own := next((pull for pull in pulls.values() if pull.issue), None)):
        raise UserError(
            f'PR #{own.number} of the last batch is open; merge or close it before deliver = "{batch.destination}"'
        )
    pulls = pulls if batch.needs_forge else {}

    def would_be_run_again(issue: Issue) -> bool:
        """An issue is closed only once its commit reaches the forge. A task file may lack its mark until a pull."""
        if not batch.takes_issues:
            return source_exists(issue)
        is_recent = (issue.finished_at or 0) > batch.created_at - CLOSED_WITHIN
        return not (old.opens_pulls and batch.opens_pulls) and (is_recent or not issue.merged)

    def is_kept(issue: Issue) -> bool:
        is_built_on = issue.status is Status.COMPLETED and would_be_run_again(issue)
        is_unpushed = isinstance(issue.delivery, Unpushed)
        is_open = issue.is_final and (issue.is_in_use or issue.branch.pull in pulls or is_unpushed)
        return is_built_on or is_open or issue.is_rejected or awaits_confirmation(issue)

    kept = {issue.id: issue for issue in old.issues.values() if is_kept(issue)}
    for issue in list(kept.values()):  # A child must know whether its parent was squashed, or turned down.
        parents = (old.issues.get(dependency.id) for dependency in issue.task.depends_on)
        below = (*parents, *unmerged_ancestors(old, issue))
        kept |= {parent.id: parent for parent in below if parent and parent.status is Status.COMPLETED}
    if batch.opens_pulls and not old.opens_pulls:
        kept |= {name: unpushed(issue) for name, issue in kept.items() if has_work_to_merge(issue)}
    return batch.but(
        issues={issue.id: _carried(issue) for issue in kept.values()},
        reviews={review.id: review for review in old.reviews.values() if review.is_in_use},
        pulls={number: pull if pull.issue in kept else pull.but(issue=None) for number, pull in pulls.items()},
        queue=old.queue
        if old.destination is batch.destination and all(entry.issue in kept for entry in old.queue.entries)
        else batch.queue,
        limits=old.limits,
        socket=old.socket,
    )


def inherit(issue: Issue, earlier: Issue) -> Issue:
    """Have an issue that is run again go on from its unmerged work."""
    issue = issue.with_session(terminations=earlier.session.terminations)
    if earlier.is_rejected:
        issue = issue.with_session(note=earlier.reason).with_feedback(veto=earlier.feedback.veto)
    if earlier.checkout.start is None or earlier.merged:
        return issue
    issue = issue.with_branch(name=earlier.branch.name, merged_parent_heads=earlier.branch.merged_parent_heads)
    return issue.but(checkout=earlier.checkout.but(state=None, may_change=False))


def _carried(issue: Issue) -> Issue:
    spent = sum(issue.spending.sessions.values(), Usage())
    return issue.but(is_carried=True, spending=Spending(issue.spending.sessions, earlier=spent))
