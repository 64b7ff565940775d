"""The rules against a small model of GitHub, with a moved clock: nothing stays stuck, and nobody is spammed."""

import random
from collections import Counter

import pytest

from paneward.core.model import jobs
from paneward.core.model.activity import Phase
from paneward.core.model.forge import Ci, Mergeable, Opinion, PullStatus
from paneward.core.model.observation import Signal
from paneward.core.model.outcomes import Published, Refusal, Restacked
from paneward.core.model.review import ReviewAssignment
from paneward.core.rules.lifecycle import completion
from paneward.core.rules.merging import finished_work
from paneward.core.rules.scheduling import stack
from tests.pulls.samples import DAY, HOUR, NOW, Bench, completed, facts, review

STEP = 2 * HOUR
ESCALATE_AFTER = 2 * DAY
FIX_ROUNDS = 2
LIVELY_FOR = 5 * DAY
"""After this, people fall silent."""


class Simulation:
    def __init__(self, seed):
        self.chance = chance = random.Random(seed)
        self.merge = chance.choice(["auto", "auto", "ask"])
        config = f'merge = "{self.merge}"\n[prs]\nescalate_after = "2d"\nfix_rounds = {FIX_ROUNDS}\n'
        config += chance.choice(["", 'reviewers = ["alice"]', 'review_agent = "codex"'])
        self.bench = Bench(config, completed(1), completed(2, after=[1]), completed(3, evidence=()))
        self.is_strict, has_queue = chance.random() < 0.4, chance.random() < 0.3
        self.refusals = chance.choice([0, 0.2, 0.9])
        authors = {101: "octocat", 102: "octocat", 103: "octocat", 104: "copilot-swe-agent", 105: "bob"}
        self.pulls = {
            number: facts(number, author=author, ci=Ci.PENDING, draft=chance.random() < 0.3, has_queue=has_queue)
            for number, author in authors.items()
        }
        self.comments = {number: [] for number in self.pulls}
        self.fresh_starts = Counter()
        self.entered = {}
        self.pushes = 0
        self.hung = {f"push-{count}" for count in chance.sample(range(30), 3)}

    def change(self, number, **changes):
        self.pulls[number] = self.pulls[number].but(**changes)

    def push(self, number, *, is_merge=False):
        self.pushes += 1
        parents = (self.pulls[number].head, "base")[: 1 + is_merge]
        self.change(number, head=f"push-{self.pushes}", head_parents=parents, head_at=self.bench.now, in_queue=False)
        self.change(number, ci=self.chance.choice([Ci.PENDING] * 4 + [Ci.NONE]), mergeable=Mergeable.YES, behind=False)
        return self.pulls[number].head

    def open_numbers(self):
        return [number for number, pull in self.pulls.items() if pull.status is PullStatus.OPEN]

    def move_base(self):
        for number in self.open_numbers():
            self.change(number, behind=self.is_strict)
            if self.chance.random() < 0.2:
                self.change(number, mergeable=Mergeable.CONFLICTS)

    def land(self, number):
        self.change(number, status=PullStatus.MERGED, merge_commit=f"squash-{number}", in_queue=False)
        self.move_base()

    def people_act(self, number):
        pull, now = self.pulls[number], self.bench.now
        match self.chance.choice(["push", "review", "review", "request", "base", "unlabel", "unlabel", "rare"]):
            case "push":
                self.push(number)
            case "review":
                given = review(self.chance.choice(list(Opinion)), commit=pull.head, at=now)
                self.change(number, reviews=(*pull.reviews, given), requested=())
            case "request":
                self.change(number, requested=("alice",), requested_at=now)
            case "base":
                self.move_base()
            case "unlabel" if pull.labels:
                self.change(number, labels=())
                self.fresh_starts[number] += 1
            case "rare":
                rare = [
                    {"status": PullStatus.CLOSED},
                    {"labels": ("needs-human",)},
                    {"draft": True, "drafted_by": "bob"},
                ]
                self.change(number, **self.chance.choice(rare))

    def machines_act(self, number):
        pull = self.pulls[number]
        if pull.ci is Ci.PENDING and pull.head not in self.hung and self.chance.random() < 0.8:
            self.change(number, ci=self.chance.choice([Ci.GREEN, Ci.GREEN, Ci.RED]))
        if pull.in_queue:
            self.land(number) if self.chance.random() < 0.5 else self.change(number, in_queue=False)

    def write(self, number, job):
        pull = self.pulls[number]
        if not isinstance(job, jobs.ReadDetails) and self.chance.random() < self.refusals:
            return Refusal("no")
        match job:
            case jobs.MarkReady():
                assert pull.author != "bob" and pull.drafted_by is None
                self.change(number, draft=False)
            case jobs.AskReview():
                self.change(number, requested=job.logins, requested_at=self.bench.now)
            case jobs.HandBack():
                self.comments[number].append(job.key)
                if number == 104 and self.chance.random() < 0.7:
                    self.push(number)
            case jobs.Escalate():
                self.comments[number].append(job.key)
                self.change(number, labels=("needs-human",))
            case jobs.Unlabel():
                self.change(number, labels=())
            case jobs.UpdateBranch():
                self.push(number, is_merge=True)
            case jobs.MergePull():
                assert self.merge == "auto" and job.head == pull.head
                assert pull.ci in (Ci.GREEN, Ci.NONE) and pull.mergeable is Mergeable.YES
                assert not (pull.draft or pull.labels or pull.behind)
                assert number != 102 or self.pulls[101].status is PullStatus.MERGED
                self.change(number, in_queue=True) if pull.has_queue else self.land(number)
        return ""

    def agent_acts(self, tx, issue):
        luck = self.chance.random()
        if isinstance(issue.job, jobs.Restack):
            before, holds = (
                self.pulls[issue.branch.pull].head,
                {w.id: w.mark for w in stack.parents_work(tx.batch, issue)},
            )
            head = before if luck < 0.3 else self.push(issue.branch.pull, is_merge=True)
            stack.restacked(tx, issue, Restacked(before, head, holds, ("ref",) * (luck < 0.3)))
        elif luck < 0.1:
            completion.give_up(tx, issue, "it broke")
        elif isinstance(issue, ReviewAssignment):
            completion.take_signal(tx, issue, Signal("ok" if luck < 0.6 else "change it", str(luck)))
        else:
            head = self.pulls[issue.branch.pull].head if luck < 0.25 else self.push(issue.branch.pull)
            finished_work.published(tx, issue, Published(head, issue.branch.pull))

    def as_polled(self, pull):
        return pull.but(mergeable=Mergeable.UNKNOWN) if self.chance.random() < 0.1 else pull

    def step(self):
        bench = self.bench
        for number in self.open_numbers():
            self.machines_act(number)
        for number in self.open_numbers():
            if bench.now < NOW + LIVELY_FOR and self.chance.random() < 0.15:
                self.people_act(number)
        for issue in bench.batch.assignments:
            if issue.job or issue.phase is Phase.QUEUED:
                bench.apply(lambda tx, issue=issue: self.agent_acts(tx, tx.current(issue)))
        bench.poll(*map(self.as_polled, self.pulls.values()), after=STEP, chosen=True)
        writes = {number: pull.job for number, pull in bench.batch.pulls.items() if pull.job}
        assert sum(isinstance(job, jobs.MergePull | jobs.UpdateBranch) for job in writes.values()) <= 1
        for number, job in writes.items():
            bench.written(self.write(number, job), number)

    def check_deadlines(self):
        for number, pull in self.bench.batch.pulls.items():
            state = pull.standing.state
            if self.entered.get(number, [None])[0] is not state:
                self.entered[number] = state, self.bench.now
            waited = self.bench.now - self.entered[number][1]
            assert not pull.is_open or pull.alert or waited <= ESCALATE_AFTER, pull

    def run(self):
        # Once people are silent, each fix round and merge attempt that is left may use up one state's time.
        while self.bench.now < NOW + LIVELY_FOR + 4 * ESCALATE_AFTER:
            self.step()
            self.check_deadlines()


@pytest.mark.parametrize("seeds", [range(start, start + 20) for start in (0, 20, 40)], ids=str)
def test_every_pull_request_ends_or_reaches_a_person_in_time_and_in_few_comments(seeds):
    ends = Counter()
    for seed in seeds:
        world = Simulation(seed)
        world.run()
        for number, pull in world.bench.batch.pulls.items():
            comments = world.comments[number]
            assert not pull.is_open or (pull.standing.state == "blocked" and pull.alert), (seed, pull)
            assert len(comments) <= (FIX_ROUNDS + 1) * (1 + world.fresh_starts[number]), (seed, comments)
            assert len(set(comments)) == len(comments), (seed, comments)
            ends[pull.standing.situation] += 1
    assert set(ends) == {"merged", "closed", "labelled"}
