"""Limits on money and time. What is unknown counts as nothing, so an agent that tells no cost has no cost limit."""

import math
from datetime import datetime

from paneward.core.config import BudgetConfig, Config
from paneward.core.model.activity import Phase
from paneward.core.model.alert import AlertKind
from paneward.core.model.assignment import A, Assignment
from paneward.core.model.batch import Batch, StartHold
from paneward.core.model.durations import dollars
from paneward.core.model.event import EventKind
from paneward.core.model.jobs import Launch, Prepare, Purpose, SetUp
from paneward.core.model.stopwatch import Stopwatch
from paneward.core.model.usage import Usage, UsageReport
from paneward.core.rules.lifecycle import alerts, day_budget, prompts, transitions
from paneward.core.rules.lifecycle.overspending import over_limit
from paneward.core.rules.transaction import Transaction


def await_figures(work: A, agent: str) -> A:
    """Note a new session. Until its agent tells what it has used, each total leaves something out."""
    return work.but(spending=work.spending.but(unreported=tuple(dict.fromkeys((*work.spending.unreported, agent)))))


def record(tx: Transaction, work: Assignment, agent: str, report: UsageReport) -> None:
    earlier = work.spending.sessions.get(report.session)
    if tx.config.budget.limits_cost and report.total.cost_usd is None and earlier is None:
        tx.log(work.id, f"the cost of {agent}'s model is unknown, so only budget.time can limit it", EventKind.ALERT)
    sessions = work.spending.sessions | {report.session: report.total}
    unreported = tuple(name for name in work.spending.unreported if name != agent)
    tx.put(work.but(spending=work.spending.but(sessions=sessions, unreported=unreported)))
    tx.change(day=tx.batch.day.charged(report.total - (earlier or Usage()), tx.now))
    if report.allowance and report.allowance != tx.batch.allowances.get(agent):
        tx.change(allowances=tx.batch.allowances | {agent: report.allowance})


def applies(batch: Batch, config: Config) -> bool:
    is_set = config.budget != BudgetConfig() or batch.until is not None
    return is_set or batch.held is not None or any(_is_stopped(work) for work in batch.assignments)


def enforce(tx: Transaction) -> None:
    hold_batch(tx)
    stop_overspent(tx)
    for work in tx.batch.assignments:
        if _is_stopped(work) and not over_limit(work, tx.config.budget, tx.now):
            tx.log(work.id, "its limit was raised")
            go_on(tx, work)


def stop_overspent(tx: Transaction) -> bool:
    """Park each agent that is over its limit, or would start so. Returns whether there was one."""
    was_found = False
    for work in tx.batch.assignments if tx.config.budget != BudgetConfig() else ():
        work = _keep_time(tx, work)
        why = over_limit(work, tx.config.budget, tx.now)
        if why and (work.is_watched or isinstance(work.job or work.queued, Launch | Prepare | SetUp)):
            alerts.raise_alert(tx, _interrupted(tx, work), AlertKind.BUDGET, f"{why}; raise it to go on")
            was_found = True
    return was_found


def go_on(tx: Transaction, work: Assignment) -> None:
    """Resume its session, with whatever it was about to be told."""
    transitions.resume(tx, work, Purpose.LIMIT, f"{prompts.AFTER_BUDGET}\n\n{work.session.unsent}".strip())


def _interrupted(tx: Transaction, work: A) -> A:
    job = work.job or work.queued
    launch = job.then if isinstance(job, Prepare | SetUp) else job
    return transitions.park(tx, work.with_session(unsent=launch.message if isinstance(launch, Launch) else ""))


def _is_stopped(work: Assignment) -> bool:
    return work.alert is not None and work.alert.kind is AlertKind.BUDGET and work.phase is Phase.PARKED


def _keep_time(tx: Transaction, work: A) -> A:
    """The clock runs only while the agent works: not through a question, a usage limit or the checks."""
    is_working = work.phase is Phase.WORKING and not (work.alert or work.waits_for)
    if math.isinf(tx.config.budget.time) or not (is_working or work.tries.clock):
        return work
    return tx.put(work.with_tries(clock=(work.tries.clock or Stopwatch(tx.now)).running(is_working, tx.now)))


def start_hold(batch: Batch, config: Config, now: float) -> StartHold | None:
    limit = config.budget.batch
    if limit and (batch.usage.cost_usd or 0) >= limit:
        return StartHold.BUDGET
    if batch.until is not None and now >= batch.until:
        return StartHold.DEADLINE
    return None if batch.day.reached is None else StartHold.DAY


def hold_text(batch: Batch, config: Config) -> str | None:
    match batch.held:
        case StartHold.BUDGET:
            limit = f", {dollars(config.budget.batch)}" if config.budget.batch else ""
            return f"the batch has used up budget.batch{limit}; raise that to go on"
        case StartHold.DEADLINE:
            return "the time given with --until has passed; `paneward resume` goes on"
        case StartHold.DAY:
            limit = dollars(batch.day.reached or 0)
            when = datetime.fromtimestamp(day_budget.room_at(batch.day) or 0).strftime("%b %d %H:%M")
            return f"budget.day, {limit}, is used up; agents are parked until {when}, or until you raise it"
        case None:
            return None


def awaits_last_figures(batch: Batch, config: Config) -> bool:
    """Whether a finished agent's cost is yet to be read, which may use up the batch's or the day's budget."""
    ending = (work for work in batch.assignments if work.session.terminations and not work.fault)
    return bool(config.budget.batch or config.budget.day) and any(ending)


def hold_batch(tx: Transaction) -> None:
    day_budget.follow(tx)
    hold = start_hold(tx.batch, tx.config, tx.now)
    if hold == tx.batch.held:
        return
    tx.change(held=hold)
    why = hold_text(tx.batch, tx.config)
    tx.log(
        None,
        f"nothing more starts: {why}" if why else "work may start again",
        EventKind.ALERT if why else EventKind.INFO,
    )
    if why:
        tx.hook(
            "alert", PANEWARD_SUBJECT=tx.batch.area, PANEWARD_ALERT_KIND=AlertKind.BUDGET, PANEWARD_ALERT_REASON=why
        )
