"""`paneward merge` and `reject`: read the present state, give the command, and wait for its result."""

import asyncio

from paneward.core.engine.ledger import Ledger
from paneward.core.engine.observers.poller import Poller
from paneward.core.engine.waiting import TIMEOUT, until
from paneward.core.model.assignment import Assignment, label
from paneward.core.model.batch import Batch
from paneward.core.model.commands import Answer, Merge, MergeMany
from paneward.core.model.issue import Issue
from paneward.core.model.jobs import Restack
from paneward.core.model.pull_request import Owner, PullRequest
from paneward.core.rules import commands
from paneward.core.rules.merging.delivery import persons_approval
from paneward.core.rules.preconditions import find
from paneward.core.views.merges import merge_outcome, selection_to_merge

ASK_AGAIN_AFTER = 1.0
QUEUE_TIMEOUT = 540.0


async def merge(poller: Poller, command: Merge) -> Answer:
    return await _outcome(poller, command.subject, await _approve(poller, command))


def _pull_of(batch: Batch, subject: str) -> PullRequest | None:
    target = find(batch, subject)
    return batch.pull_of(target) if isinstance(target, Assignment) else target


async def _approve(poller: Poller, command: Merge) -> Answer:
    pull = _pull_of(poller.ledger.batch, command.subject)
    if pull and (why := await _refresh(poller, pull.number)):
        return Answer(False, f"PR #{pull.number} is not merged: {why}")
    return poller.ledger.apply(lambda tx: commands.on_issue(tx, command))


async def _outcome(poller: Poller, subject: str, answer: Answer) -> Answer:
    ledger = poller.ledger
    if answer.ok and (pull := _pull_of(ledger.batch, subject)):
        return await _pull_merged(poller, pull.number)
    target = find(ledger.batch, subject)
    return await _task_merged(ledger, target.id) if answer.ok and isinstance(target, Issue) else answer


async def merge_many(poller: Poller, command: MergeMany) -> Answer:
    """Merge in dependency order, and say what was left and why."""
    ledger = poller.ledger
    if unknown := next((subject for subject in command.subjects if find(ledger.batch, subject) is None), None):
        return Answer(False, f"{unknown} is not in this batch; nothing was merged", bad_input=True)
    if not command.subjects:
        for pull in [pull for pull in ledger.batch.pulls.values() if pull.is_open and pull.issue]:
            await _refresh(poller, pull.number)
    subjects, left = selection_to_merge(ledger.batch, ledger.config, command.subjects)
    if ledger.batch.opens_pulls:
        # All are approved before any lands, since a parent's merge gives its child a new head and a new run of CI.
        approved = [await _approve(poller, Merge(subject=subject)) for subject in subjects]
        answers = [await _outcome(poller, *each) for each in zip(subjects, approved, strict=True)]
    else:  # In one step, so that one candidate takes them all.
        asked = ledger.apply(lambda tx: [commands.on_issue(tx, Merge(subject=subject)) for subject in subjects])
        ids = [
            issue.id
            for subject, answer in zip(subjects, asked, strict=True)
            if answer.ok and (issue := ledger.batch.issues.get(subject))
        ]
        answers = [
            *await asyncio.gather(*(_task_merged(ledger, name) for name in ids)),
            *(a for a in asked if not a.ok),
        ]
    lines = [answer.text for answer in answers] + left
    return Answer(all(answer.ok for answer in answers), "\n".join(lines) or "there is no finished work to merge")


async def await_closing(poller: Poller, issue_id: str, answer: Answer) -> Answer:
    """Add to the answer to a rejection whether its pull request was closed."""

    def issue() -> Issue:
        return poller.ledger.batch.issues[issue_id]

    number = issue().branch.pull
    assert number
    await until(lambda: not issue().job or issue().fault)
    if issue().job:
        why = issue().fault or f"{poller.ledger.batch.forge.name} has not answered"
        return Answer(False, f"{answer.text}\nPR #{number} is not closed yet: {why}. An engine tries again")
    await _refresh(poller, number)
    return answer.but(text=f"{answer.text}\nPR #{number} is closed")


async def _refresh(poller: Poller, number: int) -> str | None:
    """Read the pull request afresh, since nothing is merged on old facts. Returns why that failed."""
    poller.take_on({number: False})
    await until(lambda: not _is_written_to(poller.ledger, number))
    await poller.poll((), [number], act=False)
    return poller.unread.get(number)


def _is_written_to(ledger: Ledger, number: int) -> bool:
    return _fault(ledger, number) is None and _has_job(ledger, number)


def _has_job(ledger: Ledger, number: int) -> bool:
    pull = ledger.batch.pulls[number]
    issue = ledger.batch.issue_of(pull)
    return bool(pull.job or (issue and isinstance(issue.job, Restack)))


def _fault(ledger: Ledger, number: int) -> str | None:
    """Its repeated fault, if any. A single failure is most often a lost reply, which the next try sorts out."""
    pull = ledger.batch.pulls[number]
    issue = ledger.batch.issue_of(pull)
    return next((str(fault) for fault in (pull.fault, issue and issue.fault) if fault and fault.count > 1), None)


async def _pull_merged(poller: Poller, number: int) -> Answer:
    ledger, loop = poller.ledger, asyncio.get_running_loop()
    deadline = loop.time() + TIMEOUT
    while True:
        if ledger.batch.queue.job:
            await until(lambda: not ledger.batch.queue.job or _fault(ledger, number), _timeout(ledger))
            deadline = loop.time() + TIMEOUT
        if not _has_job(ledger, number):
            await asyncio.sleep(ASK_AGAIN_AFTER)
        await until(lambda: not _is_written_to(ledger, number), deadline - loop.time())
        if why := _fault(ledger, number) or ledger.batch.pulls[number].last_refusal:
            return Answer(False, f"PR #{number} is not merged: {why}")
        await poller.poll((), [number])
        standing = ledger.batch.pulls[number].standing
        assert standing
        if standing.owner is not Owner.PANEWARD or loop.time() >= deadline:
            break
    pull = ledger.batch.pulls[number]
    if not pull.is_open:
        return Answer(True, f"PR #{number}: {standing.reason}")
    approval = persons_approval(ledger.batch.deliverable(pull))
    is_on_its_way = bool(approval or pull.job or pull.pushed_at or (pull.facts and pull.facts.in_queue))
    needs_engine = approval and not ledger.mode.watches
    text = f"PR #{number}: not merged yet; next, {standing.next}"
    return Answer(
        is_on_its_way, text + (". No engine is running; `paneward prs` goes on with it" if needs_engine else "")
    )


async def _task_merged(ledger: Ledger, issue_id: str) -> Answer:
    def verdict() -> Answer | None:
        return merge_outcome(ledger.batch, ledger.config, ledger.batch.issues[issue_id])

    await until(verdict, _timeout(ledger))
    return verdict() or Answer(True, f"{label(issue_id)}: not merged yet; the merge queue is still at work on it")


def _timeout(ledger: Ledger) -> float:
    """How long to wait for the checks. With no other engine, they would end with this command."""
    return QUEUE_TIMEOUT if ledger.mode.watches else 7 * 86400.0
