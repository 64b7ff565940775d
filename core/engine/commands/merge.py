"""`paneward merge`: decided on fresh facts, and seen through."""

import asyncio

from paneward.core.engine.ledger import Ledger
from paneward.core.engine.observers.poller import Poller
from paneward.core.engine.waiting import TIMEOUT, until
from paneward.core.model.assignment import Assignment
from paneward.core.model.commands import Answer, Merge
from paneward.core.model.issue import Issue
from paneward.core.model.jobs import Land, Restack
from paneward.core.model.pull_request import Owner
from paneward.core.rules import commands
from paneward.core.rules.preconditions import find

ASK_AGAIN_AFTER = 1.0


async def merge(poller: Poller, command: Merge) -> Answer:
    ledger = poller.ledger
    target = find(ledger.batch, command.subject)
    pull = ledger.batch.pull_of(target) if isinstance(target, Assignment) else target
    if pull and (why := await _refresh(poller, pull.number)):
        return Answer(False, f"PR #{pull.number} is not merged: {why}")
    answer = ledger.apply(lambda tx: commands.on_issue(tx, command))
    if answer.ok and pull:
        return await _pull_merged(poller, pull.number)
    return await _task_merged(ledger, target.id, answer) if answer.ok and isinstance(target, Issue) else answer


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
    is_on_its_way = bool(pull.merge_wanted or pull.job or pull.pushed_at or (pull.facts and pull.facts.in_queue))
    needs_engine = pull.merge_wanted and not ledger.mode.watches
    text = f"PR #{number}: not merged yet; next, {standing.next}"
    return Answer(
        is_on_its_way, text + (". No engine is running; `paneward prs` goes on with it" if needs_engine else "")
    )


async def _task_merged(ledger: Ledger, issue_id: str, asked: Answer) -> Answer:
    def is_decided() -> object:
        issue = ledger.batch.issues[issue_id]
        return issue.branch.merged or issue.alert or issue.fault or (issue.phase and not isinstance(issue.job, Land))

    await until(is_decided)
    issue, base = ledger.batch.issues[issue_id], ledger.batch.base
    if issue.branch.merged:
        return Answer(True, f"{issue.label}: merged into {base}")
    if issue.phase:
        return Answer(False, f"{issue.label}: conflicts with {base}; its agent resolves that, and then it is merged")
    why = (issue.alert and issue.alert.reason) or issue.fault
    return Answer(False, f"{issue.label}: {why}") if why else asked
