"""Tokens and cost, in words. What is unknown is never shown as 0."""

from paneward.core.config import Config
from paneward.core.model.assignment import Assignment
from paneward.core.model.batch import Batch
from paneward.core.model.durations import counted, dollars
from paneward.core.model.issue import Issue
from paneward.core.model.text import joined
from paneward.core.model.usage import Usage

ESTIMATE = "an estimate at API prices"


def cost(usage: Usage) -> str:
    """Such as "$1.20", "at least $1.20" or "unknown"."""
    if usage.cost_usd is None:
        return "unknown"
    return f"at least {dollars(usage.cost_usd)}" if usage.is_partial else dollars(usage.cost_usd)


def against(usage: Usage, limit: float | None) -> str:
    """A cost and its limit in little room, such as "~$1.20/$5.00"."""
    return ("" if usage.is_partial else "~") + cost(usage) + (f"/{dollars(limit)}" if limit else "")


def last_day(batch: Batch, now: float) -> Usage:
    """The cost of the area's last 24 hours."""
    total = batch.day.at(now).usage
    is_running_unread = any(work.spending.unreported and work.run for work in batch.assignments)
    return total.but(is_partial=True) if is_running_unread else total


def of_day(batch: Batch, config: Config, now: float) -> str:
    """Empty unless `budget.day` is set and something has run."""
    total = last_day(batch, now)
    if not config.budget.day or total == Usage():
        return ""
    if total.cost_usd is None:
        return f"no cost is known, so nothing counts towards the {dollars(config.budget.day)} of budget.day"
    return f"{cost(total)} of {dollars(config.budget.day)}"


def tokens(usage: Usage) -> str:
    """Such as "12k in, 3k out, 1.2M from the cache"; "" if none is known."""
    counts = {
        "in": usage.input_tokens,
        "out": usage.output_tokens,
        "from the cache": usage.cache_read_tokens,
        "to the cache": usage.cache_write_tokens,
    }
    return ", ".join(f"{_short(count)} {what}" for what, count in counts.items() if count)


def _short(count: int) -> str:
    return f"{count / 1e6:.1f}M" if count >= 999_500 else f"{count / 1e3:.0f}k" if count >= 10_000 else f"{count:,}"


def of_issue(work: Assignment) -> str:
    """Its cost, what reworking cost, and its tokens. Empty if it has not started."""
    total, rework = work.spending.total, work.spending.rework.cost_usd
    if not (work.tries.attempt or work.spending.sessions):
        return ""
    again = f"{dollars(rework)} of it for retries and fix rounds" if rework else ""
    return "; ".join(filter(None, [cost(total), again, tokens(total)]))


def of_reviews(batch: Batch, issue: Issue) -> str:
    """What its reviewers cost, which its own cost leaves out. Empty if it had none."""
    return cost(batch.review_usage(issue)) if batch.reviews_of(issue) else ""


def of_batch(batch: Batch, config: Config) -> str:
    total, started = batch.usage, [issue for issue in batch.tasks if issue.tries.attempt]
    if total.cost_usd is None:
        return "; ".join(filter(None, ["unknown", tokens(total)]))
    rework = sum(issue.spending.rework.cost_usd or 0 for issue in started)
    reviews = sum(review.spending.total.cost_usd or 0 for review in batch.reviews.values())
    unknown = sum(issue.spending.total.cost_usd is None for issue in started)
    limit = f" of {dollars(config.budget.batch)}" if config.budget.batch else ""
    parts = (
        f"{cost(total.but(is_partial=True) if unknown else total)}{limit}, {ESTIMATE}",
        rework and f"{dollars(rework)} of it for retries and fix rounds",
        reviews and f"{dollars(reviews)} of it for reviews",
        unknown and f"without {counted(unknown, batch.noun)} whose cost is unknown",
        tokens(total),
    )
    return joined(parts)


def allowances(batch: Batch) -> list[str]:
    return [f"{agent}: {left}" for agent, left in batch.allowances.items()]


def as_json(usage: Usage) -> dict[str, object]:
    return {
        "inputTokens": usage.input_tokens,
        "outputTokens": usage.output_tokens,
        "cacheReadTokens": usage.cache_read_tokens,
        "cacheWriteTokens": usage.cache_write_tokens,
        "costUsd": None if usage.cost_usd is None else round(usage.cost_usd, 6),
        "costIsPartial": usage.lacks_cost,
    }
