"""Reading an issue once more, before its work begins, completes and is merged. It may have been edited or cancelled."""

import asyncio
from collections.abc import Callable, Mapping, Sequence
from functools import partial

from paneward.core.model.assignment import Assignment
from paneward.core.model.batch import Batch, Recheck
from paneward.core.model.errors import RefusedError, UnavailableError, UserError
from paneward.core.model.forge import IssueState, IssueUpdate
from paneward.core.model.issue import Issue
from paneward.core.model.jobs import Job, Launch, Prepare, Purpose
from paneward.core.ports import Adapters
from paneward.core.rules.lifecycle import completion, rereading
from paneward.core.rules.merging import task_changes
from paneward.core.rules.transaction import Transaction

DEADLINE = 20.0


Rule = Callable[[Transaction], None]


async def reread_before_start(adapters: Adapters, batch: Batch, work: Assignment, job: Job) -> Rule | str | None:
    """The rule to apply in place of the job, if that would begin an issue which is closed or has changed.

    With no answer the work begins as it was planned, so that an outage does not stop the night. Then the result
    is a line for the log.
    """
    launch = job.then if isinstance(job, Prepare) else None if work.checkout.path else job
    if not (isinstance(work, Issue) and isinstance(launch, Launch) and launch.purpose is Purpose.TASK):
        return None
    if await adapters.runner.is_claimed(launch.token):
        return None
    try:
        async with asyncio.timeout(DEADLINE):
            return await _closed(adapters, work) or await _changed(adapters, batch, work)
    except (TimeoutError, UnavailableError, RefusedError) as error:
        lack = ", with no comments" if adapters.source.reports_on_issues else ""
        return f"it could not be read again ({str(error) or 'no answer'}), so the agent gets the earlier text{lack}"
    except UserError as error:
        return partial(rereading.unreadable, issue_id=work.id, why=str(error))


async def _closed(adapters: Adapters, issue: Issue) -> Rule | None:
    if not adapters.source.reports_on_issues:
        return None
    update = (await adapters.source.poll({issue.id: issue.branch.name})).issues[issue.id]
    if not isinstance(update, IssueUpdate) or update.state in (IssueState.OPEN, IssueState.GONE):
        return None

    def end(tx: Transaction) -> None:
        completion.take_update(tx, tx.current(issue), update)

    return end


async def _changed(adapters: Adapters, batch: Batch, issue: Issue) -> Rule | None:
    current, before = await adapters.source.current(batch, issue), adapters.store.text(issue.id)
    # With no worktree, an earlier attempt's agent may be who marked it.
    if current.state is not IssueState.OPEN and (issue.checkout.path or issue.tries.attempt == 1):
        return lambda tx: rereading.ended(tx, tx.current(issue), current.state)
    if rereading.is_unaccepted(batch, issue, current):
        return lambda tx: rereading.ask(tx, tx.current(issue), before or "", current)
    # A bash monitor's dependencies stand nowhere else.
    handed_on = tuple(each for each in issue.task.depends_on if each.is_handed_on)
    task = current.task.but(depends_on=handed_on or current.task.depends_on)
    has_new_text = before is None or before.split() != current.text.split()
    if has_new_text:
        adapters.store.keep_texts({issue.id: current.text})
    if task == issue.task and not has_new_text:
        return None
    is_first_reading = before is None or (adapters.source.reports_on_issues and issue.tries.attempt == 1)
    has_changed = (has_new_text and not is_first_reading) or issue.task.digest not in ("", task.digest)
    return lambda tx: rereading.changed(tx, tx.current(issue), task, has_new_text=has_changed)


async def edit_since_read(adapters: Adapters, batch: Batch, issue: Issue) -> Rule | None:
    """The rule that tells its agent, if a person has edited the task since the agent got it."""
    before = adapters.store.text(issue.id)
    if before is None or issue.checkout.start is None:  # With no worktree, the agent itself edits the user's files.
        return None
    try:
        async with asyncio.timeout(DEADLINE):
            current = await adapters.source.current(batch, issue)
    except (TimeoutError, UnavailableError, RefusedError, UserError):  # A task that is gone asks for nothing new.
        return None
    if current.is_of_another_branch or not rereading.is_edited(batch, issue, before, current):
        return None
    return lambda tx: rereading.tell_of_edit(tx, tx.current(issue), before, current)


async def file_edit_since_read(adapters: Adapters, batch: Batch, issue: Issue) -> Rule | None:
    """The same, for the later steps, where it is asked only of a source that costs no request."""
    return None if adapters.source.reports_on_issues else await edit_since_read(adapters, batch, issue)


async def recheck(adapters: Adapters, batch: Batch, issues: Sequence[Issue]) -> Mapping[str, Recheck]:
    """What the source says of these finished tasks. One of which it says nothing is left out."""
    try:
        async with asyncio.timeout(DEADLINE):
            return await adapters.source.recheck(batch, issues)
    except (TimeoutError, UnavailableError, RefusedError, UserError):
        return {}


async def change_before_merge(
    adapters: Adapters, batch: Batch, issues: Sequence[Issue], *, is_last_chance: bool
) -> Rule | None:
    """The rule to apply in place of their merge, if one of these tasks was cancelled or edited meanwhile."""
    found = await recheck(adapters, batch, issues)
    for issue in issues:
        now, before = found.get(issue.id), adapters.store.text(issue.id)
        if now and now.cancelled and not issue.cancelled:
            return lambda tx: task_changes.take(tx, tx.current(issue), now, before)
        if now and before and (current := now.current) and rereading.unseen_edit(batch, issue, before, current):
            return lambda tx: rereading.tell_of_edit(tx, tx.current(issue), before, current)
        # An issue's text costs a request of its own.
        is_asked = is_last_chance and adapters.source.reports_on_issues and not issue.cancelled
        if is_asked and (edit := await edit_since_read(adapters, batch, issue)):
            return edit
    return None


async def mark_done(adapters: Adapters, batch: Batch, issue: Issue) -> None:
    """Mark a merged task done, unless it now asks for something that its agent never saw."""
    if not await file_edit_since_read(adapters, batch, issue):
        await adapters.source.mark_done(batch, issue)
