"""One pull request at one poll, with all that its handler needs to know."""

from functools import cached_property

from paneward.core.model.alert import AlertKind
from paneward.core.model.forge import PullFacts, is_copilot
from paneward.core.model.issue import Issue, Status
from paneward.core.model.jobs import PullJob
from paneward.core.model.pull_request import Owner, PullRequest, PullState, Standing
from paneward.core.model.text import one_line
from paneward.core.rules.lifecycle import alerts
from paneward.core.rules.pulls.classifier import Context, classify
from paneward.core.rules.transaction import Transaction


class PullCase:
    def __init__(self, tx: Transaction, pull: PullRequest, *, chosen: bool) -> None:
        """`chosen`: a person named it, so it is acted on whoever owns it."""
        assert pull.facts
        self.tx = tx
        self.config = tx.config.prs
        self.pull = pull.but(queued=None, passed_on=None)  # A handler that still wants it merged queues it again.
        self.passed_on = pull.passed_on if pull.queued == pull.facts.head else None
        self.facts: PullFacts = pull.facts
        self.issue = tx.batch.issue_of(pull)
        self.heads = (self.facts.head, *pull.same_heads)
        is_named = chosen or pull.merge_wanted is not None
        self.may_act = is_named or (tx.config.worktrees and self.is_agents and not self._issue_failed)
        self.standing: Standing = classify(self.facts, self.context)
        self.needs_person = self.standing.reason if self.standing.state is PullState.BLOCKED else None
        """The reason for an alert."""

    @property
    def _issue_failed(self) -> bool:
        return self.issue is not None and self.issue.status is Status.FAILED

    @cached_property
    def local(self) -> Issue | None:
        """The issue whose worktree holds this branch."""
        issue = self.issue
        return issue if issue and issue.checkout.start and issue.branch.name == self.facts.head_branch else None

    @cached_property
    def is_agents(self) -> bool:
        repo, facts = self.tx.batch.repo, self.facts
        by_user = repo is not None and facts.author == repo.viewer
        from_batch = self.issue is not None or facts.head_branch.startswith("paneward/")
        return bool(self.local) or is_copilot(facts.author) or (by_user and from_batch)

    @cached_property
    def context(self) -> Context:
        issue = self.issue
        return Context(
            config=self.config,
            head_age=self.tx.now - self.pull.head_seen_at,
            same_heads=self.pull.same_heads,
            blocked_for=self.pull.blocked_for,
            agent_at_work=bool(issue and (issue.is_busy or not issue.is_final)),
            agent_finished=bool(issue and issue.status is Status.COMPLETED),
            checked=bool(
                issue and issue.evidence.checks and {issue.evidence.commit, issue.evidence.merged_head} & {*self.heads}
            ),
            agent_review=self.pull.agent_review,
        )

    def then(self, owner: Owner, next_step: str) -> None:
        self.standing = self.standing.but(owner=owner, next=next_step)

    def do(self, job: PullJob, next_step: str) -> None:
        self.pull = self.pull.but(job=job)
        self.then(Owner.PANEWARD, next_step)

    def has_asked(self, problem: str) -> bool:
        return any(f"{problem}:{head}" in self.pull.requests for head in self.heads)

    def note_request(self, problem: str) -> str:
        """A request is made once for each head and problem. Returns a key that is unique to this request."""
        request = f"{problem}:{self.facts.head}"
        self.pull = self.pull.but(requests=(*self.pull.requests[-30:], request))
        return f"{request}:{self.pull.escalations}"

    def settle(self) -> None:
        """Record the standing, and raise or close the alert."""
        tx, pull, new = self.tx, self.pull, self.standing
        if pull.standing is None or (pull.standing.state, pull.standing.reason) != (new.state, new.reason):
            tx.log(pull, f"{new.state}: {new.reason}")
        alert = pull.alert
        if self.needs_person is None:
            alert = None
        elif alert is None or alert.reason != one_line(self.needs_person, alerts.LONGEST_REASON):
            alert = alerts.new_alert(tx, pull, AlertKind.PULL_REQUEST, self.needs_person)
        tx.put_pull(pull.but(standing=new, alert=alert, looked_after=self.may_act))
