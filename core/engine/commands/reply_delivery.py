"""Whether a person's reply has reached its agent."""

import asyncio

from paneward.core.engine.ledger import Ledger
from paneward.core.engine.waiting import until
from paneward.core.model.activity import Phase
from paneward.core.model.assignment import Assignment
from paneward.core.model.commands import Answer
from paneward.core.model.observation import AgentState
from paneward.core.model.text import plain, tail

SURVIVES = 2.0
"""A resumed agent that still runs after this long has taken its message."""


async def await_delivery(ledger: Ledger, issue_id: str) -> Answer:
    def now() -> Assignment:
        return ledger.batch.assignment(issue_id)

    adapters, name, loop = ledger.adapters, now().label, asyncio.get_running_loop()
    await until(lambda: not now().session.terminations)
    if now().phase is Phase.QUEUED:
        return Answer(True, f"{name}: the reply has not arrived yet; it is kept until a slot is free")
    await until(lambda: now().phase not in (Phase.STARTING, Phase.SETUP) or now().fault)
    issue = now()
    if (run := issue.run) is None:
        why = issue.fault or (issue.alert and issue.alert.reason)
        return Answer(not why, f"{name}: the reply " + (f"has not arrived: {why}" if why else "is on its way"))
    began = loop.time()
    while loop.time() - began < SURVIVES and now().session.signal_seen == issue.session.signal_seen:
        code = await adapters.runner.exit_code(run.token)
        if code == 0 or await adapters.signals.read(issue_id):
            break
        if code or now().tries.attempt != issue.tries.attempt or now().tries.lost_sessions > issue.tries.lost_sessions:
            screen, at = await adapters.terminal.scrollback(run, 20), ledger.now()
            status = await adapters.agents.read(issue.session.agent or "", run.token, plain(screen), "", at, at)
            if status.state is AgentState.LOST or now().tries.lost_sessions > issue.tries.lost_sessions:
                return Answer(True, f"{name}: its session cannot go on, so a new one gets the task and the reply")
            words = tail(screen, 1)
            return Answer(False, f"{name}: the reply did not arrive: the agent exited at once. {words}".strip())
        await asyncio.sleep(0.05)
    return Answer(True, f"{name}: the reply arrived; the agent runs in pane {run.pane}")
