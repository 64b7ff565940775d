"""`add` after a finished batch. It begins a new one, with a budget and a report of its own."""

from paneward.core.engine.ledger import Ledger
from paneward.core.engine.observers.task_monitor import TaskMonitor
from paneward.core.model.commands import Add, Answer
from paneward.core.model.selection import Selection
from paneward.core.rules.scheduling.carry_over import successor
from paneward.core.rules.transaction import Transaction


async def add(tasks: TaskMonitor, command: Add) -> Answer:
    ledger = tasks.ledger
    if not (_is_over(ledger) and await _would_add(ledger, command)):
        return await tasks.add(command)
    await ledger.saver.saved()
    if not _is_over(ledger):
        return await tasks.add(command)
    old, new = ledger.batch, successor(ledger.batch, ledger.now())
    ledger.adapters.store.archive(old, new)

    def begin(tx: Transaction) -> None:
        tx.batch = new
        tx.log(None, f"a new batch begins; {old.id} is archived")

    ledger.apply(begin)
    answer = await tasks.add(command)
    return answer.but(text=f"began a new batch, with the unmerged work of the last; {answer.text}")


def _is_over(ledger: Ledger) -> bool:
    return ledger.batch.finished_at is not None and ledger.batch.watch is None


async def _would_add(ledger: Ledger, command: Add) -> bool:
    """A mistyped name must not put the morning's report away."""
    trial = successor(ledger.batch, ledger.now())
    return bool(command.text or (await ledger.adapters.planner(trial, Selection(command.words))).issues)
