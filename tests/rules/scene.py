"""A batch for the rules' tables, with a clock that a test moves."""

from paneward.core.model.batch import Batch
from paneward.core.model.forge import IssueState, IssueUpdate, PullLink, PullStatus, Repo
from paneward.core.model.issue import Dependency
from paneward.core.model.jobs import Launch
from paneward.core.model.observation import Observation, Pane, WorktreeState
from paneward.core.model.outcomes import Launched
from paneward.core.parsing.config_file import parse_config
from paneward.core.rules import commands
from paneward.core.rules.lifecycle import launching, supervision
from paneward.core.rules.scheduling import schedule
from paneward.core.rules.transaction import Transaction
from tests.builders import make_issue

START = 1_000_000.0
LOOK = WorktreeState("c0", "first", START - 100)
ALIVE = Pane("%1")


def link(status="open", number=40, **facts):
    usual = {"head": "h1", "head_branch": "b/1", "head_repo": "acme/shop", "created_at": START + 1}
    return PullLink(number, PullStatus(status), **{**usual, **facts})


def news(*links, state="open"):
    return IssueUpdate(IssueState(state), links=links)


class Scene:
    def __init__(self, config="", graph=None, parallel=3):
        self.config = parse_config(config)
        self.now = START
        self.events = []
        issues = {
            name: make_issue(name, name, depends_on=tuple(Dependency(p, "body") for p in parents), branch=f"b/{name}")
            for name, parents in (graph or {"1": ""}).items()
        }
        repo = Repo("acme/shop", "", "", "main", "me", True, ())
        self.batch = Batch("main", "b", "n", START, "main", "claude", parallel, issues, repo=repo)
        self.apply(lambda tx: None)

    def apply(self, rule):
        """Then agents end and start at once, as if every effect had worked."""
        tx = Transaction(self.batch, self.config, self.now)
        result = rule(tx)
        for issue in list(tx.batch.issues.values()):
            tx.put(issue.with_session(terminations=()))
        schedule.advance(tx)
        for issue in list(tx.batch.issues.values()):
            if isinstance(issue.job, Launch):
                self.last_launch = issue.job
                launched = Launched("%1", "s", "claude", LOOK, tx.config.agent.exit_is_signal)
                launching.launched(tx, issue.with_checkout(start="c0"), issue.job, launched)
        self.batch = tx.batch
        self.events += tx.events
        return result

    def see(self, after=0, issue="1", **seen):
        self.now += after
        observation = Observation(**{"pane": ALIVE, "worktree": LOOK, "update_at": self.now, **seen})
        self.apply(lambda tx: supervision.observe(tx, tx.batch.issues[issue], observation))
        return self.state(issue)

    def ask(self, command):
        return self.apply(lambda tx: commands.on_issue(tx, command))

    def state(self, name="1"):
        issue = self.batch.issues[name]
        words = [
            issue.phase or issue.status,
            issue.alert and f"{issue.alert.kind}!",
            issue.tries.attempt > 1 and f"x{issue.tries.attempt}",
        ]
        return " ".join(word for word in words if word)
