"""Usage limits and API errors: hold the agent program, then resume its sessions."""

from datetime import UTC, datetime

from paneward.core.config import Config
from paneward.core.model.alert import AlertKind
from paneward.core.model.batch import Batch, Limit
from paneward.core.model.issue import Issue, Phase, Role
from paneward.core.model.jobs import Purpose
from paneward.core.model.observation import Reading
from paneward.core.model.text import one_line
from paneward.core.rules.lifecycle import alerts, prompts, transitions
from paneward.core.rules.transaction import Turn

FIRST_WAIT = 30.0
LONGEST_WAIT = 1800.0
MOST_HITS = 8
"""In a row, with no reset time: about two hours of waiting. After that it is no passing trouble."""
RECOVERED_AFTER = 600.0


def agent_of(batch: Batch, config: Config, issue: Issue) -> str:
    return issue.agent or (issue.role is Role.REVIEW and config.prs.review_agent) or batch.agent


def hit(turn: Turn, issue: Issue, reading: Reading) -> Issue:
    assert issue.run
    text, agent = one_line(reading.text, 200), agent_of(turn.batch, turn.config, issue)
    hits = 0 if turn.now - issue.run.started_at > RECOVERED_AFTER else issue.limit_hits
    if reading.resets_at is not None and reading.resets_at > turn.now:
        limit = Limit(reading.resets_at, text)
    elif hits >= MOST_HITS:
        reason = f"its model has refused {hits} times in a row: {text}"
        return alerts.raise_alert(
            turn, transitions.park(turn, issue.but(limit_hits=0)), AlertKind.ERROR, reason, cause=text
        )
    else:
        limit = Limit(turn.now + min(FIRST_WAIT * 2**hits, LONGEST_WAIT), text, is_guess=True)
    limit = max(limit, turn.batch.limits.get(agent, limit), key=lambda each: each.until)
    turn.change(limits={**turn.batch.limits, agent: limit})
    when = datetime.fromtimestamp(limit.until, UTC).strftime("%b %d %H:%M UTC")
    turn.log(issue.id, f"{agent} is held until {when}: {text}")
    return turn.put(issue.but(phase=Phase.LIMITED, limit_hits=hits + 1, alert=None))


def lift(turn: Turn) -> None:
    for agent, limit in turn.batch.limits.items():
        if turn.now < limit.until:
            continue
        turn.change(limits={name: other for name, other in turn.batch.limits.items() if name != agent})
        turn.log(None, f"the limit on {agent} is over")
        for issue in list(turn.batch.issues.values()):
            if issue.phase is Phase.LIMITED and agent_of(turn.batch, turn.config, issue) == agent:
                transitions.resume(turn, issue, Purpose.LIMIT, prompts.AFTER_LIMIT)
