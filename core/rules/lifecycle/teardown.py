"""Giving up a slot and a checkout, once nothing more is done in them."""

from paneward.core.model.activity import Idle
from paneward.core.model.assignment import Assignment
from paneward.core.model.event import EventKind
from paneward.core.model.jobs import TearDown, WindUp
from paneward.core.model.outcomes import Ran
from paneward.core.model.review import ReviewAssignment
from paneward.core.rules.lifecycle import transitions
from paneward.core.rules.transaction import Transaction


def advance(tx: Transaction) -> None:
    for work in [work for work in tx.batch.assignments if work.checkout.occupancy and work.is_final]:
        if not isinstance(work.activity, Idle) or work.session.terminations or work.checkout.may_change:
            continue
        has_setup = work.checkout.occupancy is not None and work.checkout.occupancy.setup
        if has_setup or tx.config.hooks.teardown or isinstance(work, ReviewAssignment):
            transitions.integrate(tx, work, TearDown(tx.token()))
        else:
            tx.put(work.with_checkout(occupancy=None))
    if tx.config.auto_clean or (tx.batch.opens_pulls and not tx.batch.takes_issues):
        _wind_up_merged(tx)


def _wind_up_merged(tx: Transaction) -> None:
    for issue in [issue for issue in tx.batch.issues.values() if issue.merged and issue.checkout.start]:
        assert issue.merged
        is_left = not (issue.is_in_use or issue.checkout.occupancy or issue.checkout.may_change)
        if is_left and issue.checkout.wound_up_at != issue.merged.head:
            transitions.integrate(tx, issue.with_checkout(wound_up_at=issue.merged.head), WindUp(tx.token()))


def wound_up(tx: Transaction, work: Assignment, remark: str) -> None:
    if remark:
        tx.log(work.id, remark)
    transitions.finish_job(tx, work)


def torn_down(tx: Transaction, work: Assignment, ran: Ran | None, *, is_still_set_up: bool) -> None:
    """A failure is only logged: the work is done, and the next `setup` will say if something is in its way."""
    if ran:
        tx.log(work.id, f"hooks.teardown {ran.failure or 'passed'}", EventKind.ERROR if ran.failure else EventKind.INFO)
    work = work.with_checkout(occupancy=None, is_set_up=work.checkout.is_set_up and is_still_set_up)
    if isinstance(work, ReviewAssignment):
        work = work.with_checkout(start=None, state=None)
    transitions.finish_job(tx, work)
