"""From a slot to a running agent."""

from paneward.core.model.alert import AlertKind
from paneward.core.model.issue import Issue, Phase, Run
from paneward.core.model.jobs import Launch, Prepare, SetUp
from paneward.core.model.outcomes import Launched, Prepared, Ran
from paneward.core.model.stopwatch import Stopwatch
from paneward.core.rules.lifecycle import alerts, transitions
from paneward.core.rules.transaction import Turn


def prepared(turn: Turn, issue: Issue, job: Prepare, result: Prepared) -> None:
    if result.remark:
        turn.log(issue.id, result.remark)
    if result.owed:
        turn.log(issue.id, f"{', '.join(result.owed)} conflicts with its worktree; the agent will resolve that first")
    issue = issue.but(
        start=issue.start or result.start,
        is_set_up=issue.is_set_up and not result.is_new,
        holds={**issue.holds, **result.holds},
        owed=tuple(dict.fromkeys(issue.owed + result.owed)),
    )
    needs_setup = turn.config.hooks.setup and not issue.is_set_up
    turn.put(transitions.take_up(issue, SetUp(turn.token(), job.then) if needs_setup else job.then))


def set_up(turn: Turn, issue: Issue, job: SetUp, result: Ran) -> None:
    if result.failure:
        reason = f"hooks.setup {result.failure}"
        alerts.raise_alert(turn, transitions.park(turn, issue), AlertKind.ERROR, reason, result.output, cause=reason)
    else:
        turn.log(issue.id, "hooks.setup passed")
        turn.put(transitions.take_up(issue.but(is_set_up=True), job.then))


def launched(turn: Turn, issue: Issue, job: Launch, result: Launched) -> None:
    run = Run(job.token, result.pane, job.purpose, turn.now, turn.now, Stopwatch(turn.now), Stopwatch(turn.now))
    what = f"session resumed ({job.purpose})" if job.resumes else "agent started"
    turn.log(issue.id, what + (f" in pane {result.pane}" if result.pane else ""))
    turn.put(
        issue.but(job=None, run=run, phase=Phase.WORKING, session=result.session, agent=result.agent, look=result.look)
    )


def ended(turn: Turn, issue: Issue, token: str) -> None:
    turn.put(issue.but(endings=tuple(ending for ending in issue.endings if ending.token != token)))
