"""One pull request at one poll, with all that its handler needs to know."""

from functools import cached_property

from paneward.core.model.alert import AlertKind
from paneward.core.model.delivery import Approval, Approved, Approver, InQueue
from paneward.core.model.examination import AgentReview
from paneward.core.model.forge import PullFacts
from paneward.core.model.issue import Issue, Status
from paneward.core.model.jobs import PullJob
from paneward.core.model.pull_request import Owner, PullRequest, PullState, Standing
from paneward.core.model.text import one_line
from paneward.core.rules.lifecycle import alerts
from paneward.core.rules.merging import delivery
from paneward.core.rules.pulls.classifier import Context, classify
from paneward.core.rules.transaction import Transaction


class PullCase:
    def __init__(self, tx: Transaction, pull: PullRequest, *, chosen: bool) -> None:
        """`chosen`: a person named it, so it is acted on whoever owns it."""
        assert pull.facts
        self.tx = tx
        self.config = tx.config.prs
        self.forge = tx.batch.forge
        self._before = tx.put_pull(pull)
        self.facts: PullFacts = pull.facts
        self.heads = (self.facts.head, *pull.same_heads)
        self.is_proceeding = False
        """A handler has taken a step towards its merge at this poll. If none does, it leaves the queue."""
        is_named = chosen or self.is_asked_for
        self.may_act = is_named or (tx.config.worktrees and self.is_agents and not self._issue_failed)
        self.standing: Standing = classify(self.facts, self.context)
        self.needs_person = self.standing.reason if self.standing.state is PullState.BLOCKED else None
        """The reason for an alert."""

    @property
    def pull(self) -> PullRequest:
        return self.tx.batch.pulls[self.facts.number]

    @pull.setter
    def pull(self, pull: PullRequest) -> None:
        self.tx.put_pull(pull)

    @property
    def issue(self) -> Issue | None:
        return self.tx.batch.issue_of(self.pull)

    @property
    def work(self) -> Issue | PullRequest:
        return self.tx.batch.deliverable(self.pull)

    @property
    def approval(self) -> Approval | None:
        """Its approval, if that is of the head which the forge would merge."""
        now = self.work.delivery
        return now.approval if isinstance(now, Approved | InQueue) and now.approval.head in self.heads else None

    @property
    def is_asked_for(self) -> bool:
        """Whether a person has approved this head."""
        return self.approval is not None and self.approval.by is Approver.PERSON

    @property
    def _issue_failed(self) -> bool:
        return self.issue is not None and self.issue.status is Status.FAILED

    @property
    def local(self) -> Issue | None:
        """The issue whose worktree holds this branch."""
        issue = self.issue
        return issue if issue and issue.checkout.start and issue.branch.name == self.facts.head_branch else None

    @cached_property
    def is_agents(self) -> bool:
        repo, facts = self.tx.batch.repo, self.facts
        by_user = repo is not None and facts.author == repo.viewer
        from_batch = self.issue is not None or facts.head_branch.startswith("paneward/")
        return bool(self.local) or self.forge.is_coding_bot(facts.author) or (by_user and from_batch)

    @cached_property
    def context(self) -> Context:
        issue, commands = self.issue, self.tx.config.verify.commands
        passed = (
            {issue.evidence.commit, issue.evidence.merged_head} if issue and issue.evidence.covers(commands) else set()
        )
        return Context(
            config=self.config,
            head_age=self.tx.now - self.pull.head_seen_at,
            forge=self.forge,
            same_heads=self.pull.same_heads,
            blocked_for=self.pull.blocked_for,
            agent_at_work=bool(issue and (issue.is_busy or not issue.is_final)),
            agent_finished=bool(issue and issue.status is Status.COMPLETED),
            checked=not passed.isdisjoint(self.heads),
            agent_review=self._agent_review,
        )

    @property
    def _agent_review(self) -> AgentReview | None:
        """The task's own review stands in, if it found this head done. If it did not, its rounds are spent."""
        verdict = self.issue.verdict if self.issue else None
        return verdict if verdict and verdict.is_done and verdict.head in self.heads else self.pull.agent_review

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
        if self.pull.escalations != self._before.escalations:  # That has done both.
            return
        if not self.is_proceeding:
            self._stand_down()
        tx, pull, new = self.tx, self.pull, self.standing
        if pull.standing is None or (pull.standing.state, pull.standing.reason) != (new.state, new.reason):
            tx.log(pull, f"{new.state}: {new.reason}")
        alert = pull.alert
        if self.needs_person is None:
            alert = None
        elif alert is None or alert.reason != one_line(self.needs_person, alerts.LONGEST_REASON):
            alert = alerts.new_alert(tx, pull, AlertKind.PULL_REQUEST, self.needs_person)
        tx.put_pull(pull.but(standing=new, alert=alert, looked_after=self.may_act))

    def _stand_down(self) -> None:
        """paneward's own approval lasts only for as long as its grounds do."""
        if delivery.persons_approval(self.work):
            delivery.dequeue(self.tx, self.work)
        else:
            delivery.withdraw(self.tx, self.work)
