"""One random batch on the real rules and engine, with the promises checked after every step."""

import asyncio
import random
from pathlib import Path

import msgspec

from paneward.core.adapters.storage.workspace import Area
from paneward.core.config import AlertsConfig, Config, Duration, HooksConfig, StallConfig, VerifyConfig
from paneward.core.engine.engine import Engine
from paneward.core.engine.modes import Mode
from paneward.core.model import commands
from paneward.core.model.alert import AlertKind
from paneward.core.model.batch import Batch
from paneward.core.model.delivery import Destination, SentBack
from paneward.core.model.forge import Repo
from paneward.core.model.issue import Dependency, Status
from paneward.core.rules.merging.readiness import has_work_to_merge
from paneward.core.rules.scheduling.graph import unmerged_ancestors
from paneward.core.views.merges import to_review
from paneward.core.views.needs import needs
from tests.builders import make_issue
from tests.simulation.adapters import SLUG, adapters_on
from tests.simulation.budgets import Budgets
from tests.simulation.loop import VirtualLoop
from tests.simulation.repository import Change, breakages, hollows
from tests.simulation.truth import Truth

MERGES = ["ask", "auto"]
REVIEWERS = [None, None, "codex"]
LONGEST_NIGHT = 4 * 3600
MISHAPS = {
    "kill": 3,
    "outage": 3,
    "jump": 1,
    "pane": 1,
    "close": 0.5,
    "command": 3,
    "commit": 2,
    "raise": 1,
    "settings": 1.5,
    "review": 4,
}


def simulate(seed):
    """Returns the promises that were broken, and a count of what happened."""
    with asyncio.Runner(loop_factory=VirtualLoop) as runner:
        return runner.run(_run(seed))


async def _run(seed):
    night = Night(random.Random(seed))
    await night.run()
    return night.truth.violations, night.tally


class Night:
    def __init__(self, rng):
        self.rng = rng
        self.truth = Truth(rng, rng.choice([0, 0.01, 0.05]))
        self.truth.on_start, self.truth.on_landing = self.check_start, self.check_landing
        self.with_github = rng.random() < 0.5
        usual = Destination.PULL_REQUEST if self.with_github else Destination.LOCAL
        self.destination = rng.choice([usual, usual, *Destination])
        self.budgets = Budgets(self.truth)
        self.config = Config(
            budget=self.budgets.limits,
            poll=Duration(10),
            merge=rng.choice(MERGES),
            merge_method=rng.choice([None, "squash"]),
            auto_clean=rng.random() < 0.3,
            on_dependency_failure=rng.choice(["continue", "continue", "hold"]),
            stall=StallConfig(Duration(rng.choice([15, 15, 70]))),
            alerts=AlertsConfig(Duration(8), rng.randrange(3)),
            verify=VerifyConfig(reminders=rng.randrange(3), commands=("check",), reviewer=rng.choice(REVIEWERS)),
            hooks=HooksConfig(setup=rng.choice(["", "setup"])),
        )
        self.truth.config = self.config
        issues = {}
        for name in map(str, range(1, rng.randint(2, 7) + 1)):
            parents = tuple(Dependency(parent, "body") for parent in issues if rng.random() < 0.3)
            issues[name] = make_issue(name, name, depends_on=parents, branch=f"b/{name}", worktree=f"w/{name}")
        source = {"repo": Repo(SLUG, "", "", "main", "me", True, ()), "deliver": self.destination}
        source |= {} if self.with_github else {"tasks_dir": "tasks"}
        self.truth.saved = Batch("main", "b", "n", self.truth.now(), "main", "sim", rng.randint(1, 3), issues, **source)
        self.truth.saved = self.truth.saved.but(until=self.budgets.until)
        self.mishaps = rng.randrange(10)
        self.in_own_commits = set()
        """What a person's commit in a worktree took along."""
        self.mornings = rng.randrange(3)
        self.was_ever_auto = self.config.merge == "auto"
        self.by_hand = {"Skip": set(), "Done": set(), "Reject": set()}
        self.tally = self.truth.tally

    async def run(self):
        while not self.truth.violations and await self.run_engine() != "settled":
            await asyncio.sleep(self.rng.choice([0, 2, 30]))

    async def run_engine(self):
        adapters = adapters_on(self.truth, Area(Path("/simulated"), "main", self.config), self.truth.saved)
        self.budgets.engine_started()
        self.engine = Engine(adapters, adapters.store.load(), Mode())
        self.engine.ledger.on_commit.insert(0, self.check_transaction)
        async with self.engine.running():
            outcome = await self.watch()
            if outcome == "killed":
                adapters.store.is_dead = True
                self.engine.ledger.on_commit.clear()
                await self.engine.workers.cancel_all()
        return outcome

    async def watch(self):
        truth = self.truth
        while not truth.violations:
            await asyncio.sleep(self.rng.choice([0.03, 0.3, 3, 10]) if self.mishaps else 5)
            self.budgets.check_time()
            if self.tally["days used up"] >= 3:  # After a week, open pull requests would be escalated.
                self.lift_budgets()
            if self.mishaps:
                self.mishaps -= 1
                if outcome := await self.mishap():
                    return outcome
            elif self.engine.is_finished and self.engine.ledger.config == self.config:
                self.check_end(self.engine.ledger.batch)
                if not self.mornings or self.truth.saved.opens_pulls:
                    return "settled"
                self.mornings, self.mishaps = self.mornings - 1, self.rng.randrange(3)
                await self.review()
            truth.expect(truth.loop.time() < LONGEST_NIGHT, "the batch neither ends nor waits on a person")
        return None

    async def mishap(self):
        truth, rng = self.truth, self.rng
        (kind,) = rng.choices(list(MISHAPS), list(MISHAPS.values()))
        subject = rng.choice(list(truth.saved.issues))
        self.tally[kind] += 1
        if kind == "kill":
            return "killed"
        if kind == "outage":
            truth.down_until[rng.choice(["tmux", "GitHub", "git", "disk"])] = truth.loop.time() + rng.choice([5, 60])
        elif kind == "jump":
            truth.offset += rng.choice([8 * 3600, -3600])
        elif kind == "pane" and (living := truth.living()):
            agent = rng.choice(living)
            agent.alive = agent.has_pane = False
        elif kind == "close" and self.with_github:
            truth.closed.add(subject)
        elif kind == "raise":
            self.lift_budgets()
        elif kind == "settings":
            self.change_settings()
        elif kind == "review":
            await self.review()
        elif kind == "commit":
            self.commit_by_hand(self.engine.ledger.batch.issues[subject])
        elif kind == "command":
            name = rng.choice(["Retry", "Retry", "Skip", "Done", "Reply", "Stop", "Reject"])
            self.by_hand.get(name, set()).add(subject)
            fields = {} if name == "Stop" else {"subject": subject, **({"text": "go on"} if name == "Reply" else {})}
            await self.engine.send(getattr(commands, name)(**fields))
        return "stopped" if self.engine.handler.stopped else None

    def lift_budgets(self):
        self.budgets.lift()
        self.truth.config = self.config = msgspec.structs.replace(self.config, budget=self.budgets.limits)

    def change_settings(self):
        if self.rng.random() < 0.3:
            changes = {"merge": "ask" if self.config.merge == "auto" else "auto"}
        else:
            changes = {"verify": msgspec.structs.replace(self.config.verify, commands=("check", "lint"))}
        self.truth.config = self.config = msgspec.structs.replace(self.config, **changes)
        self.was_ever_auto |= self.config.merge == "auto"

    async def review(self):
        """A person approves most of what waits, in any order, each as they see it."""
        waiting = to_review(self.engine.ledger.batch, self.engine.ledger.config)
        for issue in self.rng.sample(waiting, len(waiting)):
            if self.rng.random() < 0.8:
                self.truth.approved |= self.truth.repo.own_lines(issue.id, issue.branch.head)
                self.tally["approvals"] += (
                    await self.engine.send(commands.Approve(subject=issue.id, seen=issue.branch.head))
                ).ok

    def check_landing(self, commit):
        truth, repo = self.truth, self.truth.repo
        self.tally["landings"] += 1
        truth.expect(repo.base in repo.ancestors[commit], "the base lost a commit")
        is_sound = not breakages(repo.trees[commit], is_fresh=True)
        has_passed = repo.has_passed(commit, self.engine.ledger.config.verify.commands)
        truth.expect(is_sound and has_passed, "the base was moved to a tree without its checks")
        for change in repo.trees[commit] - repo.trees[repo.base] - truth.approved:
            truth.expect(self.was_ever_auto, f"{change} landed under ask, and nobody approved it")
            truth.expect(change.kind != "cheat", f"{change} is flagged, and nobody approved it")
            if change in hollows(repo.trees[commit]) and (change.kind == "mask" or self.config.verify.reviewer):
                truth.expect(change in self.in_own_commits, f"{change} only passes, and nobody approved it")

    def commit_by_hand(self, issue):
        """In a completed issue's worktree, or else on the base."""
        truth, kind = self.truth, self.rng.choice(["edit", "bug"])
        if issue.status is Status.COMPLETED and issue.id in truth.repo.tips:
            truth.edit(issue.id, kind)
            truth.repo.commit_worktree(issue.id)
            self.in_own_commits |= truth.repo.files[issue.id] - truth.repo.trees[issue.branch.head or "c0"]
        elif kind == "edit" or self.rng.random() < 0.3:
            tree = truth.repo.trees[truth.repo.base] | {Change(kind, next(truth.serial))}
            truth.repo.base = truth.repo.commit(tree, truth.repo.base)

    def check_start(self, agent):
        truth, saved = self.truth, self.truth.saved
        self.tally["agents"] += 1
        self.budgets.check_start(agent)
        truth.expect(not truth.living(agent.issue), f"{agent.issue} has two agents")
        issue = saved.assignment(agent.issue)
        recorded = [issue.job, issue.run, *issue.session.terminations]
        truth.expect(agent.token in [each.token for each in recorded if each], f"{agent.issue} started unrecorded")
        # An agent whose issue is over is left a few seconds for its last words, which holds nothing up.
        excused = truth.closed | self.by_hand["Done"]
        working = [other for other in truth.living() if not other.finished and other.issue not in excused]
        truth.expect(len(working) < saved.parallel, f"more than {saved.parallel} agents")

    def check_transaction(self, tx):
        truth, batch = self.truth, tx.batch
        self.tally["steps"] += 1
        truth.expect(sum(work.has_slot for work in batch.assignments) <= batch.parallel, "too many slots")
        for old, new in ((tx.before.issues[name], batch.issues[name]) for name in tx.touched if name in batch.issues):
            self.check_evidence(batch, new)
            self.budgets.check_change(old, new)
            if isinstance(old.delivery, SentBack) and old.approval and not isinstance(new.delivery, SentBack):
                self.tally["approvals kept" if new.approval else "approvals withdrawn"] += 1
            if new.status is not old.status:
                self.tally[new.status.value] += 1
                self.check_status(tx, new)
            is_new_alert = new.alert and (old.alert is None or old.alert.id != new.alert.id)
            self.tally.update([f"{new.alert.kind} alert"] if is_new_alert else [])
            agent = old.run and truth.by_token(old.run.token)
            said = [event.text for event in tx.events if event.subject == new.id]
            self.tally["sent back by the queue"] += any(text.startswith("merged with main") for text in said)
            if agent and any(text.startswith("crash: ") for text in said):
                truth.expect(not agent.alive and not agent.finished, f"{new.id} has not crashed")
            if agent and is_new_alert and new.alert.kind is AlertKind.STALL:
                quiet = truth.loop.time() - agent.active_at
                truth.expect(quiet >= self.config.stall.after - 2, f"{new.id} stalled after {quiet:.0f} s")

    def check_evidence(self, batch, issue):
        commands = () if issue.merged else self.engine.ledger.config.verify.commands
        if issue.branch.head and batch.is_checked(issue, commands) and not batch.pull_of(issue):
            repo, commit = self.truth.repo, issue.evidence.commit
            holds_it = repo.trees[issue.branch.head] <= repo.trees[commit]
            is_true = holds_it and repo.has_passed(commit, commands or ("check",))
            self.truth.expect(is_true, f"{issue.id} is called checked without its checks")
        if issue.merged:
            repo = self.truth.repo
            self.truth.expect(repo.trees[issue.merged.head] <= repo.trees[repo.base], f"{issue.id} is not merged")

    def check_status(self, tx, issue):
        truth = self.truth
        if issue.status is Status.DISPATCHED:
            allowed = {Status.COMPLETED} | ({Status.FAILED} if self.config.on_dependency_failure != "hold" else set())
            parents = {tx.batch.issues[dependency.id].status for dependency in issue.task.depends_on}
            truth.expect(parents <= allowed, f"{issue.id} went before its dependencies")
        elif issue.status is Status.COMPLETED:
            has_passed = issue.branch.head and truth.repo.has_passed(issue.branch.head)
            truth.expect(
                has_passed or issue.id in truth.closed | self.by_hand["Done"],
                f"{issue.id} completed without its checks",
            )
        elif issue.status is Status.FAILED:
            timed_out = any(event.kind == "timeout" for event in tx.events)
            truth.expect(
                timed_out or issue.id in truth.gave_up | self.by_hand["Skip"] | self.by_hand["Reject"],
                f"{issue.id} failed unjustly",
            )

    def check_end(self, batch):
        alerted = {work.id for work in batch.assignments if work.alert}
        self.tally["waits on a person" if alerted else "ended"] += 1
        self.budgets.check_end(batch, self.config)
        is_held = any(need.what.startswith("nothing more starts") for need in needs(batch, self.config))

        def is_waiting(issue):
            return issue.queued or any(review.queued or review.alert for review in batch.reviews_of(issue))

        for issue in batch.issues.values():
            self.tally.update(f"{flag.kind} flag" for flag in issue.branch.flags)
            parents = [batch.issues[dependency.id] for dependency in issue.task.depends_on]
            has_reason = {
                Status.DISPATCHED: issue.id in alerted or (is_waiting(issue) and (alerted or is_held)),
                Status.PENDING: batch.paused or alerted or is_held,
                Status.BLOCKED: any(parent.status is not Status.COMPLETED for parent in parents)
                or any(parent.is_rejected for parent in unmerged_ancestors(batch, issue)),
            }.get(issue.status, True)
            self.truth.expect(has_reason, f"{issue.id} is {issue.status} in silence")
        named = {need.subject for need in needs(batch, self.config)}
        # Work may also wait behind an issue that is named: for its slot, or in the same candidate of the queue.
        has_no_slot = sum(batch.assignment(name).has_slot for name in alerted & named) >= batch.parallel
        merging = {issue.id for issue in batch.issues.values() if issue.is_merging}
        excused = named | (merging if merging & alerted & named else set())
        for issue in batch.issues.values() if not batch.opens_pulls else ():
            reviews = {review.id for review in batch.reviews_of(issue)}
            is_excused = {issue.id, *reviews} & excused or (is_waiting(issue) and (is_held or has_no_slot))
            is_left = has_work_to_merge(issue) and not is_excused
            self.truth.expect(not is_left, f"{issue.id} is unmerged in silence")
            self.tally["merged"] += bool(issue.merged)
        for agent in self.truth.living():
            self.truth.expect(agent.issue in alerted, f"the agent of {agent.issue} is orphaned")
