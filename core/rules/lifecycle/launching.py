"""From a slot to a running agent."""

from paneward.core.model.alert import AlertKind
from paneward.core.model.issue import Issue, Phase, Run
from paneward.core.model.jobs import Launch, Prepare, SetUp
from paneward.core.model.outcomes import Launched, Prepared, Ran
from paneward.core.model.stopwatch import Stopwatch
from paneward.core.rules.lifecycle import alerts, transitions
from paneward.core.rules.transaction import Transaction


def prepared(tx: Transaction, issue: Issue, job: Prepare, result: Prepared) -> None:
    if result.remark:
        tx.log(issue.id, result.remark)
    if result.owed:
        tx.log(issue.id, f"{', '.join(result.owed)} conflicts with its worktree; the agent will resolve that first")
    issue = issue.but(
        start=issue.start or result.start,
        is_set_up=issue.is_set_up and not result.is_new,
        holds={**issue.holds, **result.holds},
        owed=tuple(dict.fromkeys(issue.owed + result.owed)),
    )
    needs_setup = tx.config.hooks.setup and not issue.is_set_up
    tx.put(transitions.take_up(issue, SetUp(tx.token(), job.then) if needs_setup else job.then))


def set_up(tx: Transaction, issue: Issue, job: SetUp, result: Ran) -> None:
    if result.failure:
        reason = f"hooks.setup {result.failure}"
        alerts.raise_alert(tx, transitions.park(tx, issue), AlertKind.ERROR, reason, result.output, cause=reason)
    else:
        tx.log(issue.id, "hooks.setup passed")
        tx.put(transitions.take_up(issue.but(is_set_up=True), job.then))


def launched(tx: Transaction, issue: Issue, job: Launch, result: Launched) -> None:
    run = Run(job.token, result.pane, job.purpose, tx.now, tx.now, Stopwatch(tx.now), Stopwatch(tx.now))
    what = f"session resumed ({job.purpose})" if job.resumes else "agent started"
    tx.log(issue.id, what + (f" in pane {result.pane}" if result.pane else ""))
    tx.put(
        issue.but(job=None, run=run, phase=Phase.WORKING, session=result.session, agent=result.agent, look=result.look)
    )


def ended(tx: Transaction, issue: Issue, token: str) -> None:
    tx.put(issue.but(endings=tuple(ending for ending in issue.endings if ending.token != token)))
