"""From a slot to a running agent."""

from paneward.core.model.activity import Run
from paneward.core.model.alert import AlertKind
from paneward.core.model.assignment import Assignment, Occupancy
from paneward.core.model.issue import Issue
from paneward.core.model.jobs import Launch, Prepare, SetUp
from paneward.core.model.outcomes import Launched, Prepared, Ran
from paneward.core.model.stopwatch import Stopwatch
from paneward.core.model.usage import Usage
from paneward.core.rules.lifecycle import alerts, budget, transitions
from paneward.core.rules.transaction import Transaction


def prepared(tx: Transaction, work: Assignment, job: Prepare, result: Prepared) -> None:
    if result.remark:
        tx.log(work.id, result.remark)
    if refs := ", ".join(result.pending_merges):
        tx.log(work.id, f"{refs} conflicts with its worktree; the agent will resolve that first")
    checkout = work.checkout
    work = work.with_checkout(start=checkout.start or result.start, is_set_up=checkout.is_set_up and not result.is_new)
    work = work.with_checkout(path=result.path or checkout.path, occupancy=checkout.occupancy or Occupancy())
    if isinstance(work, Issue):
        work = work.with_branch(
            merged_parent_heads=work.branch.merged_parent_heads | result.merged_parent_heads,
            pending_merges=tuple(dict.fromkeys(work.branch.pending_merges + result.pending_merges)),
        )
    needs_setup = tx.config.hooks.setup and not work.checkout.is_set_up
    transitions.take_slot(tx, work, SetUp(tx.token(), job.then) if needs_setup else job.then)


def set_up(tx: Transaction, work: Assignment, job: SetUp, result: Ran) -> None:
    work = work.with_checkout(occupancy=Occupancy(job.command_token))
    if result.failure:
        reason = f"hooks.setup {result.failure}"
        alerts.raise_alert(tx, transitions.park(tx, work), AlertKind.ERROR, reason, result.output, cause=reason)
    else:
        tx.log(work.id, "hooks.setup passed")
        transitions.take_slot(tx, work.with_checkout(is_set_up=True), job.then)


def launched(tx: Transaction, work: Assignment, job: Launch, result: Launched) -> None:
    run = Run(job.token, result.pane, job.purpose, tx.now, tx.now, Stopwatch(tx.now), Stopwatch(tx.now))
    what = f"session resumed ({job.purpose})" if job.resumes else "agent started"
    tx.log(work.id, what + (f" in pane {result.pane}" if result.pane else ""))
    if not job.resumes or work.session.id is None:
        work = budget.await_figures(work, result.agent)
    work = work.with_session(id=result.session, agent=result.agent, new_text=None).with_checkout(state=result.worktree)
    transitions.watch(
        tx, work, run.but(exit_is_signal=result.exit_is_signal, message=job.message if job.resumes else "")
    )


def refused(tx: Transaction, subject: str, why: str) -> None:
    """Only a person can make this launch possible, so it holds no slot meanwhile."""
    alerts.raise_alert(tx, transitions.park(tx, tx.batch.assignment(subject)), AlertKind.ERROR, why, cause=why)


def terminated(tx: Transaction, work: Assignment, token: str) -> None:
    if work.spending.unreported:
        tx.change(day=tx.batch.day.charged(Usage(is_partial=True), tx.now))
    tx.put(work.with_session(terminations=tuple(each for each in work.session.terminations if each.token != token)))
