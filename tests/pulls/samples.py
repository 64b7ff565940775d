"""Pull requests for the pure rules, and a bench that runs those rules with a clock of its own."""

from paneward.core.adapters.github.profile import GITHUB
from paneward.core.model.batch import Batch
from paneward.core.model.forge import Ci, Opinion, PullFacts, PullStatus, Repo, Review
from paneward.core.model.issue import Dependency, ParentMark, Status
from paneward.core.model.pull_request import PullRequest
from paneward.core.parsing.config_file import parse_config
from paneward.core.rules import commands
from paneward.core.rules.pulls import answers, evaluation
from paneward.core.rules.transaction import Transaction
from tests.builders import changed, make_issue

NOW = 1_800_000_000.0
HOUR = 3600.0
DAY = 24 * HOUR
REPO = Repo("acme/shop", "R", "https://github.com/acme/shop", "main", "octocat", True, ("SQUASH",))


def facts(number=101, **changes):
    usual = PullFacts(
        number=number,
        node_id=f"P{number}",
        title="A change",
        url=f"{REPO.url}/pull/{number}",
        author="octocat",
        status=PullStatus.OPEN,
        head=f"head-{number}",
        head_branch=f"paneward/main/{number - 100}",
        head_repo=REPO.slug,
        base_branch="main",
        created_at=NOW - HOUR,
        head_at=NOW - HOUR,
        ci=Ci.GREEN,
    )
    return usual.but(**changes)


def review(opinion=Opinion.APPROVED, author="alice", commit="head-101", at=NOW - 60, can_push=True, is_bot=False):
    return Review(author, opinion, commit, at, can_push, is_bot)


def completed(number, after=(), **changes):
    """The checked issue whose pull request is `number` + 100."""
    usual = make_issue(
        str(number),
        "An issue",
        depends_on=tuple(Dependency(str(parent), "body") for parent in after),
        status=Status.COMPLETED,
        attempt=1,
        branch=f"paneward/main/{number}",
        worktree=f"trees/{number}",
        start="start",
        merged_parent_heads={str(parent): ParentMark(f"head-{parent + 100}") for parent in after},
        evidence=("`make test` passed",),
        head=f"head-{number + 100}",
        pull=number + 100,
    )
    return changed(usual, **changes)


class Bench:
    def __init__(self, config="", *issues):
        self.config = parse_config(config) if isinstance(config, str) else config
        self.now = NOW
        self.batch = Batch("main", "batch", "nonce", NOW, "main", "claude", 3, repo=REPO, worktrees="trees").but(
            forge=GITHUB,
            issues={issue.id: issue for issue in issues},
            pulls={issue.branch.pull: PullRequest(issue.branch.pull, issue.id) for issue in issues},
        )

    def apply(self, rule):
        self.tx = Transaction(self.batch, self.config, self.now)
        result = rule(self.tx)
        self.batch = self.tx.batch
        return result

    def pull(self, number=101):
        return self.batch.pulls.get(number) or PullRequest(number)

    def poll(self, *polled, after=0.0, chosen=False):
        """Returns the last pull request named."""
        self.now += after
        for each in evaluation.ends_first(polled):
            self.apply(lambda tx, each=each: evaluation.on_facts(tx, self.pull(each.number), each, chosen=chosen))
        return self.pull(polled[-1].number)

    def written(self, result="", number=101):
        pull = self.pull(number)
        assert pull.job
        self.apply(lambda tx: answers.written(tx, pull, pull.job, result))
        return self.pull(number)

    def obey(self, command):
        return self.apply(lambda tx: commands.on_issue(tx, command))
