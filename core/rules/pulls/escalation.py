"""Handing a pull request to a person, and taking it back."""

from paneward.core.model.alert import AlertKind
from paneward.core.model.jobs import Escalate
from paneward.core.model.pull_request import PullRequest, PullState, Situation
from paneward.core.rules.lifecycle import alerts
from paneward.core.rules.merging import delivery
from paneward.core.rules.pulls.classifier import standing
from paneward.core.rules.pulls.comments import blocked_comment
from paneward.core.rules.transaction import Transaction


def block(tx: Transaction, pull: PullRequest, why: str) -> None:
    """Give it the label, one comment and an alert, and withdraw its approval."""
    assert pull.facts
    count, blocked = pull.escalations + 1, standing(Situation.LABELLED, why, tx.batch.forge)
    job = Escalate(tx.token(), f"blocked:{pull.facts.head}:{count}", blocked_comment(why, tx.config.prs.human_label))
    tx.log(pull, f"{blocked.state}: {why}")
    alert = alerts.new_alert(tx, pull, AlertKind.PULL_REQUEST, why)
    pull = pull.but(job=job, blocked_for=why, escalations=count, standing=blocked, alert=alert, looked_after=True)
    pull = tx.put_pull(pull.but(since=tx.now, timed_state=PullState.BLOCKED))
    delivery.withdraw(tx, tx.batch.deliverable(pull))


def reset(tx: Transaction, pull: PullRequest) -> PullRequest:
    """Start its counts and its clock again."""
    pull = tx.put_pull(
        pull.but(
            blocked_for=None,
            labelled=False,
            merge_attempts=0,
            last_refusal="",
            outdated_head=None,
            requests=(),
            escalations=pull.escalations + 1,
            since=tx.now,
            timed_state=None,
            alert=None,
        )
    )
    tx.store(tx.batch.deliverable(pull).but(fix_rounds=0))
    return tx.batch.pulls[pull.number]
