"""Usage limits and API errors: hold the agent program, then resume its sessions."""

from datetime import UTC, datetime

from paneward.core.model.activity import Phase
from paneward.core.model.alert import AlertKind
from paneward.core.model.assignment import A
from paneward.core.model.batch import Limit
from paneward.core.model.jobs import Purpose
from paneward.core.model.observation import AgentStatus
from paneward.core.model.text import one_line
from paneward.core.rules.lifecycle import alerts, prompts, transitions
from paneward.core.rules.scheduling.agent_choice import LONG_LIMIT, agent_of
from paneward.core.rules.transaction import Transaction

FIRST_WAIT = 30.0
LONGEST_WAIT = 1800.0
MOST_HITS = 8
"""In a row, with no reset time: about two hours of waiting. After that it is no passing trouble."""
RECOVERED_AFTER = 600.0


def hit(tx: Transaction, issue: A, status: AgentStatus) -> A:
    assert issue.run
    text, agent = one_line(status.text, 200), agent_of(tx.batch, tx.config, issue)
    hits = 0 if tx.now - issue.run.started_at > RECOVERED_AFTER else issue.tries.limit_hits
    if status.resets_at is not None and status.resets_at > tx.now:
        limit = Limit(status.resets_at, text)
    elif hits >= MOST_HITS:
        reason = f"its model has refused {hits} times in a row: {text}"
        return alerts.raise_alert(
            tx, transitions.park(tx, issue.with_tries(limit_hits=0)), AlertKind.ERROR, reason, cause=text
        )
    else:
        limit = Limit(tx.now + min(FIRST_WAIT * 2**hits, LONGEST_WAIT), text, is_guess=True)
    limit = limit.but(is_long=limit.until - tx.now > LONG_LIMIT)
    limit = max(limit, tx.batch.limits.get(agent, limit), key=lambda each: each.until)
    tx.change(limits={**tx.batch.limits, agent: limit})
    when = datetime.fromtimestamp(limit.until, UTC).strftime("%b %d %H:%M UTC")
    tx.log(issue.id, f"{agent} is held until {when}: {text}")
    return transitions.watch(tx, issue.with_tries(limit_hits=hits + 1).but(alert=None), issue.run, limited=True)


def end_early(tx: Transaction, agent: str) -> None:
    """On a person's word. If the limit still holds, the next agent will say so."""
    tx.change(limits={**tx.batch.limits, agent: tx.batch.limits[agent].but(until=tx.now)})
    lift(tx)


def lift(tx: Transaction) -> None:
    for agent, limit in tx.batch.limits.items():
        if tx.now < limit.until:
            continue
        tx.change(limits={name: other for name, other in tx.batch.limits.items() if name != agent})
        tx.log(None, f"the limit on {agent} is over")
        for issue in tx.batch.assignments:
            if issue.phase is Phase.LIMITED and agent_of(tx.batch, tx.config, issue) == agent:
                transitions.resume(tx, issue, Purpose.LIMIT, prompts.AFTER_LIMIT)
