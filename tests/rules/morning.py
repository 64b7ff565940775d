"""Finished work on task branches, and a bench that runs the rules of merging on it."""

from paneward.core.model.batch import Batch
from paneward.core.model.commands import Merge
from paneward.core.model.delivery import (
    SentBack,
)
from paneward.core.model.evidence import Evidence
from paneward.core.model.feedback import Feedback, Veto, VetoKind
from paneward.core.model.flag import Flag, FlagKind
from paneward.core.model.issue import Dependency, Status
from paneward.core.model.jobs import Commit
from paneward.core.model.merge_queue import Built, Land, Landing, Step, Survey
from paneward.core.model.outcomes import Committed, Conflict, Verdict
from paneward.core.parsing.config_file import parse_config
from paneward.core.rules import commands
from paneward.core.rules.merging import finished_work, history, queue
from paneward.core.rules.scheduling import schedule
from paneward.core.rules.transaction import Transaction
from paneward.core.views.delivery import status_of
from tests.builders import make_issue

FLAG, OTHER_FLAG = Flag(FlagKind.CHECKS, "check.sh"), Flag(FlagKind.TESTS, "test_a")
CHECK = 'verify.commands = ["check"]\n'
AUTO = 'merge = "auto"\n'
PASSED, FAILED = Verdict(("`check` passed",)), Verdict(problem="`check` failed", command="check")
UNDONE = Feedback(veto=Veto(VetoKind.MERGE_UNDONE, "older"))


def done(name, *parents, **fields):
    usual = {"status": Status.COMPLETED, "start": "c0", "branch": f"b/{name}", "worktree": f"w/{name}", "session": "s"}
    usual |= {"head": f"h{name}", "own_base": "c0", "files": (f"f{name}",), "evidence": ("`check` passed",)}
    return make_issue(name, name, depends_on=tuple(Dependency(p, "body") for p in parents), **usual | fields)


class Morning:
    def __init__(self, *issues, config="", tests="off"):
        self.config = parse_config(f'{config}{CHECK}verify.tests = "{tests}"')
        self.batch = Batch("main", "b", "n", 0, "main", "claude", 3, {i.id: i for i in issues}, tasks_dir="tasks")
        self.apply(lambda tx: None)

    def apply(self, rule):
        tx = Transaction(self.batch, self.config, 100)
        result = rule(tx)
        schedule.advance(tx)
        self.batch = tx.batch
        return result

    def ask(self, command):
        return self.apply(lambda tx: commands.on_issue(tx, command))

    def configure(self, text):
        self.config = parse_config(text)
        self.apply(lambda tx: None)

    def __getitem__(self, name):
        return self.batch.issues[name]

    @property
    def job(self):
        return self.batch.queue.job

    @property
    def queued(self):
        return [entry.issue for entry in self.batch.queue.entries]

    def build(self, base="m0", **unfit):
        """Each keyword is "_" and an id."""
        unfit = {name[1:]: why for name, why in unfit.items()}
        steps = tuple(Step(e, f"m+{e.head}", f"t+{e.head}") for e in self.job.entries if e.issue not in unfit)
        self.apply(lambda tx: queue.built(tx, self.job, Built(base, steps, unfit)))

    def check(self, *verdicts):
        for verdict in verdicts:
            self.apply(lambda tx, verdict=verdict: queue.checked(tx, self.job, verdict))

    def land(self, result=Landing.LANDED):
        assert isinstance(self.job, Land)
        self.apply(lambda tx: queue.landed(tx, result))

    def returns(self, name, *, same_lines, flags=(), head="fixed"):
        """Its agent has finished the fix round, and the checks have passed."""
        approval = self[name].approval
        seen = approval.head if approval and same_lines else None
        work = Committed(
            head, f"b/{name}", "tree", "m0", files=self[name].branch.files, flags=flags, same_lines_as=seen
        )

        def rule(tx):
            issue = tx.current(self[name]).but(evidence=Evidence(("`check` passed",), "tree", commands=("check",)))
            finished_work.committed(tx, issue, Commit("t", tree="tree"), work, agent_lives=False)
            tx.put(tx.current(issue).with_session(terminations=()))

        self.apply(rule)

    def survey(self, **found):
        heads = {name: issue.branch.head for name, issue in self.batch.issues.items()}
        survey = Survey(found.pop("base", "m0"), heads, **found)
        differs = history.differs(self.batch, survey)
        self.apply(lambda tx: history.take_survey(tx, survey))
        return differs

    def status(self, name="1"):
        return status_of(self.batch, self.config, self[name])


def sent_back(config="", **fields):
    morning = Morning(done("1", **fields), config=config)
    morning.ask(Merge(subject="1"))
    morning.build(_1=Conflict(("f1",)))
    assert isinstance(morning["1"].delivery, SentBack) and morning["1"].phase
    return morning
