"""Reading an issue once more before work on it begins. While it waited, it was polled only now and then."""

import asyncio
from collections.abc import Callable

from paneward.core.model.assignment import Assignment
from paneward.core.model.github import IssueState, IssueUpdate
from paneward.core.model.issue import Issue
from paneward.core.model.jobs import Job, Launch, Prepare, Purpose
from paneward.core.ports import Adapters
from paneward.core.rules.lifecycle import completion
from paneward.core.rules.transaction import Transaction

DEADLINE = 20.0


async def closed_meanwhile(adapters: Adapters, work: Assignment, job: Job) -> Callable[[Transaction], None] | None:
    """The rule that ends the issue, if the job would begin one that is closed.

    With no answer the work begins, so that an outage does not stop the night. From then on, each poll reads the issue.
    """
    begins = isinstance(job, Prepare) or (
        isinstance(job, Launch) and job.purpose is Purpose.TASK and not work.checkout.path
    )
    if not (begins and isinstance(work, Issue) and not work.is_final and adapters.source.reports_on_issues):
        return None
    try:
        async with asyncio.timeout(DEADLINE):
            update = (await adapters.source.poll({work.id: work.branch.name}, ())).issues[work.id]
    except TimeoutError:
        return None
    if not isinstance(update, IssueUpdate) or update.state in (IssueState.OPEN, IssueState.GONE):
        return None

    def end(tx: Transaction) -> None:
        completion.take_update(tx, tx.current(work), update)

    return end
