"""Whether one issue is over its limit. What is unknown counts as nothing."""

from paneward.core.config import BudgetConfig
from paneward.core.model.assignment import Assignment
from paneward.core.model.durations import dollars, in_words


def over_limit(work: Assignment, budget: BudgetConfig, now: float) -> str | None:
    cost = work.spending.total.cost_usd if work.spending.sessions else None
    if budget.issue and cost is not None and cost >= budget.issue:
        return f"it has cost {dollars(cost)}, and budget.issue is {dollars(budget.issue)}"
    if work.tries.clock and work.tries.clock.elapsed(now) >= budget.time:
        return f"its attempt has used up budget.time, {in_words(budget.time)}"
    return None
