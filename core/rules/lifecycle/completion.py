"""Whether an issue is over. The order is: signal file, pipeline state file, pull request."""

from paneward.core.model.alert import AlertKind
from paneward.core.model.batch import Batch
from paneward.core.model.github import IssueState, IssueUpdate, PullLink, PullStatus
from paneward.core.model.issue import Issue, Merged, Phase, Role
from paneward.core.model.jobs import Verify
from paneward.core.model.observation import Signal
from paneward.core.model.pull_request import AgentReview, PullRequest
from paneward.core.model.text import one_line, plain
from paneward.core.rules.lifecycle import alerts, transitions
from paneward.core.rules.transaction import Transaction

EMPTY_FOR = 5.0
CLOCK_SKEW = 5.0
"""Between this machine and GitHub, whose times are also rounded down."""


def listens(issue: Issue) -> bool:
    """A signal file counts now. At other times it is an old agent's, and the next launch clears it."""
    return issue.is_watched or issue.phase is Phase.PARKED


def take_signal(tx: Transaction, issue: Issue, signal: Signal) -> None:
    text = signal.text.strip()
    if not text:
        if issue.run is None:
            return
        since = issue.run.empty_since
        if since is None:
            tx.put(issue.but(run=issue.run.but(empty_since=tx.now)))
        if since is None or tx.now - since < EMPTY_FOR:
            return
    issue = issue.but(signal_seen=signal.stamp, limit_hits=0)
    if not text:
        give_up(tx, issue, "the signal file stayed empty")
    elif text.lower() == "ok":
        claim(tx, issue, "signalled ok")
    elif issue.role is Role.REVIEW:
        _review_verdict(tx, issue, plain(text))
    else:
        give_up(tx, issue, one_line(text, 1000))


def claim(tx: Transaction, issue: Issue, how: str) -> None:
    """The agent says that it is done, which is only a claim until the checks pass."""
    if issue.role is Role.REVIEW:
        _review_verdict(tx, issue, "")
        return
    tx.log(issue.id, how)
    transitions.begin(tx, issue, Verify(tx.token()))


def give_up(tx: Transaction, issue: Issue, reason: str) -> None:
    if issue.role is Role.REVIEW:
        alerts.reviewer_broke(tx, issue, reason)
    elif issue.is_final:
        kind = AlertKind.PULL_REQUEST if issue.pull else AlertKind.CONFLICT
        alerts.raise_alert(tx, transitions.park(tx, issue), kind, f"its agent gave up on the fix: {reason}")
    else:
        transitions.fail(tx, issue, reason, graceful=True)


def _review_verdict(tx: Transaction, issue: Issue, changes: str) -> None:
    pull = tx.batch.pulls[int(issue.id.removeprefix("review-"))]
    assert issue.head
    tx.put_pull(pull.but(agent_review=AgentReview(issue.head, not changes, changes)))
    tx.log(
        pull.subject, f"the review agent wants changes: {one_line(changes)}" if changes else "the review agent approves"
    )
    transitions.rest(tx, issue)


def own_pull(batch: Batch, issue: Issue, links: tuple[PullLink, ...]) -> PullLink | None:
    """The issue's pull request: never a stranger's fork, nor one from before the issue was taken up."""
    began = (issue.dispatched_at or batch.created_at) - CLOCK_SKEW

    def is_own(link: PullLink) -> bool:
        if not batch.is_ours(link.head_repo):
            return False
        if link.number == issue.pull or link.status is PullStatus.OPEN:
            return link.closes or link.head_branch == issue.branch
        if link.closes:
            return (link.closed_at or link.created_at) >= began
        return link.head_branch == issue.branch and link.created_at >= began

    rank = {PullStatus.MERGED: 2, PullStatus.OPEN: 1, PullStatus.CLOSED: 0}
    candidates = filter(is_own, links)
    return max(candidates, key=lambda p: (rank[p.status], p.head_branch == issue.branch, p.number), default=None)


def link_pull(tx: Transaction, issue: Issue, number: int) -> Issue:
    if issue.pull != number:
        tx.log(issue.id, f"its pull request is #{number}")
        if earlier := tx.batch.pull_of(issue):
            tx.put_pull(earlier.but(issue=None, pushed_at=None))
        tx.put_pull(tx.batch.pulls.get(number, PullRequest(number)).but(issue=issue.id))
    return tx.put(issue.but(pull=number))


def merged(tx: Transaction, issue: Issue, pull: PullLink) -> None:
    issue = link_pull(tx, issue, pull.number).but(merged=Merged(pull.head, pull.merge_commit))
    transitions.complete(tx, issue, f"PR #{pull.number} merged")


def take_update(tx: Transaction, issue: Issue, news: IssueUpdate, *, pipeline_runs: bool = False) -> bool:
    """Returns whether that ended the issue."""
    remark = one_line(news.remark) if news.state is IssueState.GONE else ""
    if remark and remark != issue.remark:
        tx.log(issue.id, remark)
    issue = tx.put(issue.but(title=one_line(news.title) or issue.title, remark=remark))
    pull = own_pull(tx.batch, issue, news.links) if issue.attempt else None
    if pull and pull.status is not PullStatus.CLOSED:
        issue = link_pull(tx, issue, pull.number)
    if issue.is_final:
        return False
    if pull and pull.status is PullStatus.MERGED:
        merged(tx, issue, pull)
    elif pipeline_runs or news.state in (IssueState.OPEN, IssueState.GONE):
        return False
    elif news.state is IssueState.CLOSED:
        transitions.complete(tx, issue, "closed on GitHub")
    else:
        transitions.fail(tx, issue, "closed on GitHub as not planned")
    return True
