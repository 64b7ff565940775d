"""The hooks that tell the user's own programs of an event."""

from paneward.core.engine.ledger import Ledger
from paneward.core.model.assignment import Assignment
from paneward.core.model.event import Event
from paneward.core.model.jobs import HookCall


async def run(ledger: Ledger, call: HookCall) -> None:
    """Run a hook at most once: it is struck off, and that is saved, before it runs."""

    async def log(result: Event) -> None:
        ledger.log(result.subject, result.text, result.kind)
        await ledger.saver.saved()

    ledger.apply(lambda tx: tx.change(hooks=tuple(each for each in tx.batch.hooks if each.token != call.token)))
    await ledger.saver.saved()
    work = ledger.batch.get(call.issue or "")
    env = ledger.adapters.agents.environment(work if isinstance(work, Assignment) else None) | call.env
    await ledger.adapters.runner.run_hook(call, env, log)
