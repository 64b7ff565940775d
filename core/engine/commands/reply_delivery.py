"""Whether a person's reply has reached its agent."""

import asyncio

from paneward.core.engine.ledger import Ledger
from paneward.core.engine.waiting import until
from paneward.core.model.commands import Answer
from paneward.core.model.issue import Issue, Phase
from paneward.core.model.text import tail

SURVIVES = 2.0
"""A resumed agent that still runs after this long has taken its message."""


async def arrival(ledger: Ledger, issue_id: str) -> Answer:
    def now() -> Issue:
        return ledger.batch.issues[issue_id]

    adapters, name, loop = ledger.adapters, now().label, asyncio.get_running_loop()
    await until(lambda: not now().endings)
    if now().phase is Phase.QUEUED:
        return Answer(True, f"{name}: the reply has not arrived yet; it is kept until a slot is free")
    await until(lambda: now().phase not in (Phase.STARTING, Phase.SETUP) or now().fault)
    issue = now()
    if (run := issue.run) is None:
        why = issue.fault or (issue.alert and issue.alert.reason)
        return Answer(not why, f"{name}: the reply " + (f"has not arrived: {why}" if why else "is on its way"))
    began = loop.time()
    while loop.time() - began < SURVIVES and now().signal_seen == issue.signal_seen:
        code = await adapters.launches.exit_code(run.token)
        if code == 0 or await adapters.signals.read(issue_id):
            break
        if code or now().attempt != issue.attempt:
            words = tail(await adapters.tmux.scrollback(run.pane, 20), 1) if run.pane else ""
            return Answer(False, f"{name}: the reply did not arrive: the agent exited at once. {words}".strip())
        await asyncio.sleep(0.05)
    return Answer(True, f"{name}: the reply arrived; the agent runs in pane {run.pane}")
