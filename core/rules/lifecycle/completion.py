"""Whether an issue is over. The order is: signal file, pipeline state file, pull request."""

from paneward.core.model.activity import Parked, Working
from paneward.core.model.alert import AlertKind
from paneward.core.model.assignment import Assignment
from paneward.core.model.delivery import Merged
from paneward.core.model.forge import IssueState, IssueUpdate, PullLink, PullStatus
from paneward.core.model.issue import Issue
from paneward.core.model.observation import Signal
from paneward.core.model.pull_request import PullRequest
from paneward.core.model.review import ReviewAssignment
from paneward.core.model.text import one_line
from paneward.core.rules.examining import reviews
from paneward.core.rules.lifecycle import alerts, transitions
from paneward.core.rules.merging import delivery
from paneward.core.rules.pulls.ownership import own_pull
from paneward.core.rules.transaction import Transaction

EMPTY_FOR = 5.0


def listens(work: Assignment) -> bool:
    """Whether a signal file counts now. At other times it is an old agent's, and the next launch clears it."""
    return isinstance(work.activity, Working | Parked)


def take_signal(tx: Transaction, work: Assignment, signal: Signal) -> None:
    text = signal.text.strip()
    if not text:
        if work.run is None:
            return
        since = work.run.empty_since
        if since is None:
            transitions.update_run(tx, work, work.run.but(empty_since=tx.now))
        if since is None or tx.now - since < EMPTY_FOR:
            return
    work = work.with_session(signal_seen=signal.stamp).with_tries(limit_hits=0)
    if not text:
        give_up(tx, work, "the signal file stayed empty")
    elif isinstance(work, ReviewAssignment):
        reviews.take_verdict(tx, work, "" if text.lower() == "ok" else text, signal.account)
    elif text.lower() == "ok":
        claim(tx, work, "signalled ok")
    else:
        give_up(tx, work, one_line(text, 1000))


def takes_claim_back(work: Assignment, signal: Signal) -> bool:
    """Whether a signal that came during the checks says that the work is not done after all."""
    return signal.stamp != work.session.signal_seen and signal.text.strip().lower() not in ("", "ok")


def claim(tx: Transaction, work: Assignment, how: str) -> None:
    """The agent says that it is done, which is only a claim until the checks pass."""
    assert isinstance(work, Issue)  # Only its signal is a reviewer's verdict.
    tx.log(work.id, how)
    transitions.verify(tx, work)


def give_up(tx: Transaction, issue: Assignment, reason: str) -> None:
    if not isinstance(issue, Issue):
        alerts.reviewer_broke(tx, issue, reason)
    elif issue.is_final:
        kind = AlertKind.PULL_REQUEST if issue.branch.pull else AlertKind.CONFLICT
        alerts.raise_alert(tx, transitions.park(tx, issue), kind, f"its agent gave up on the fix: {reason}")
    else:
        transitions.fail(tx, issue, reason, graceful=True)


def link_pull(tx: Transaction, issue: Issue, number: int) -> Issue:
    if issue.branch.pull != number:
        tx.log(issue.id, f"its pull request is #{number}")
        if earlier := tx.batch.pull_of(issue):
            tx.put_pull(earlier.but(issue=None, pushed_at=None))
        tx.put_pull(tx.batch.pulls.get(number, PullRequest(number)).but(issue=issue.id))
    return tx.put(issue.with_branch(pull=number))


def merged(tx: Transaction, issue: Issue, pull: PullLink) -> None:
    issue = delivery.merged(tx, link_pull(tx, issue, pull.number), Merged(pull.head, pull.merge_commit, tx.now))
    transitions.complete(tx, issue, f"PR #{pull.number} merged")


def take_update(tx: Transaction, issue: Issue, update: IssueUpdate, *, pipeline_runs: bool = False) -> bool:
    """Take in what the task source says of the issue. Returns whether that ended it."""
    remark = one_line(update.remark) if update.state is IssueState.GONE else ""
    if remark and remark != issue.remark:
        tx.log(issue.id, remark)
    issue = tx.put(issue.but(task=issue.task.but(title=one_line(update.title) or issue.title), remark=remark))
    pull = own_pull(tx.batch, issue, update.links) if issue.tries.attempt else None
    if pull and pull.status is not PullStatus.CLOSED:
        issue = link_pull(tx, issue, pull.number)
    if issue.is_final:
        return False
    if pull and pull.status is PullStatus.MERGED:
        merged(tx, issue, pull)
    elif pipeline_runs or update.state in (IssueState.OPEN, IssueState.GONE):
        return False
    elif update.state is IssueState.CLOSED:
        transitions.complete(tx, issue, f"closed on {tx.batch.forge.name}")
    else:
        transitions.fail(tx, issue, f"closed on {tx.batch.forge.name} as not planned")
    return True
