import asyncio
import re
from collections import Counter
from unittest.mock import AsyncMock, Mock

import pytest

from paneward.core.engine.effects import issues, publishing
from paneward.core.engine.observers import agent_monitor
from paneward.core.engine.saver import Saver
from paneward.core.engine.workers import WorkerKey, WorkerKind, Workers
from paneward.core.model.errors import UnavailableError
from paneward.core.model.evidence import Evidence
from paneward.core.model.outcomes import Verdict
from paneward.core.model.record import Unknown
from paneward.core.rules.examining import comparison, flags
from paneward.core.rules.lifecycle import alerts, budget, clocks, day_budget, supervision, transitions, verification
from paneward.core.rules.merging import bisection, delivery, finished_work, readiness
from paneward.core.rules.scheduling import schedule, slots
from tests.simulation.loop import VirtualLoop
from tests.simulation.night import simulate


def test_the_promises_hold_in_random_nights():
    seen = Counter()
    for seed in range(80):
        broken, tally = simulate(seed)
        assert not broken, f"seed {seed}"
        seen += tally
    for kind in ("stall", "crash", "question", "verification"):
        assert seen[f"{kind} alert"], "the nights are too tame to show anything"
    for kind in (
        "landings",
        "pushes",
        "a colleague's pushes",
        "edits after a signal",
        "held",
        "budget alert",
        "approvals",
        "approvals kept",
        "approvals withdrawn",
    ):
        assert seen[kind], f"the nights are too tame to show {kind}"


def test_a_seed_gives_the_same_night_again():
    assert simulate(7) == simulate(7)


async def _at_once(self):
    pass


def _unknown_as_gone(observe):
    return lambda tx, issue, seen: observe(tx, issue, seen.but(pane=None) if isinstance(seen.pane, Unknown) else seen)


def _signal_unread(conclude):
    async def planted(self, issue_id, run, seen):
        self._apply(issue_id, run, seen)

    return planted


def _any_tree_is_committed(committed):
    return lambda tx, issue, job, result, **rest: committed(tx, issue, job.but(tree=None), result, **rest)


def _tree_read_afterwards(verify):
    """The tree is taken to be whatever is there when the result comes, even one that is replayed."""

    async def planted(checker, issue, job):
        if not job.tree:
            return await verify(checker, issue, job)
        verdict = await checker.verify(issue, job)
        job = job.but(tree=await checker.adapters.worktrees.content(issue))
        return lambda tx: verification.verified(tx, tx.current(issue), verdict, job)

    return planted


def _tip_pushed(publish):
    def planted(adapters, batch, issue):
        return publish(adapters, batch, issue.with_branch(head=adapters.worktrees.repo.commit_worktree(issue.id)))

    return planted


def _evidence_follows_the_branch(take_work):
    return lambda tx, issue, work: take_work(tx, issue.but(evidence=issue.evidence.but(tree=work.tree)), work)


def _merge_unchecked(after_check):
    return lambda candidate, length, verdict: after_check(candidate, length, Verdict(("?",)))


def _culprit_landed(after_check):
    def planted(candidate, length, verdict):
        found = after_check(candidate, length, verdict)
        return found.but(good=found.bad) if found.is_confirmed else found

    return planted


PLANTED = {
    "the old tests raise no flag": (comparison, "old_tests_flag", lambda real: lambda *_: None, "mask.*only passes"),
    "findings raise no flag": (flags, "_raised", lambda real: lambda *_: (), "half.*only passes"),
    "an approval covers any lines": (delivery, "covers", lambda real: lambda *_: True, "nobody approved"),
    "flagged work approves itself": (readiness, "needs_approval", lambda real: lambda *_: None, "is flagged"),
    "evidence is for any commands": (
        Evidence,
        "covers",
        lambda real: lambda self, _: bool(self.checks),
        "called checked",
    ),
    "an edit after the checks is committed": (finished_work, "committed", _any_tree_is_committed, "without its checks"),
    "a result counts for a newer tree": (issues, "_verify", _tree_read_afterwards, "without its checks"),
    "a push takes what the worktree has": (publishing, "publish", _tip_pushed, "pushed without"),
    "evidence outlives a person's commit": (finished_work, "take_work", _evidence_follows_the_branch, "called checked"),
    "the merged result is not checked": (bisection, "after_check", _merge_unchecked, "base was moved"),
    "the culprit is merged too": (bisection, "after_check", _culprit_landed, "base was moved"),
    "an issue's cost is not limited": (budget, "stop_overspent", lambda real: lambda tx: False, "over its budget"),
    "an attempt has no clock": (budget, "_keep_time", lambda real: lambda tx, work: work, "outran its time"),
    "the batch's cost is not limited": (budget, "start_hold", lambda real: lambda *_: None, "the batch's budget"),
    "the day's budget parks nobody": (day_budget, "_park", lambda real: lambda tx, work: work, "the day's budget"),
    "--until is ignored": (budget, "start_hold", lambda real: lambda *_: None, "after --until"),
    "a slot too many": (slots, "in_use", lambda real: lambda batch: real(batch) - 1, "too many|more than"),
    "dependencies ignored": (schedule, "unmet", lambda real: lambda *_: [], "before its dependencies"),
    "checks ignored": (verification, "command_verdict", lambda real: lambda ran: Verdict(("?",)), "without its checks"),
    "unknown taken for gone": (supervision, "observe", _unknown_as_gone, "has not crashed"),
    "exit judged before the signal": (agent_monitor.AgentMonitor, "_conclude", _signal_unread, "has not crashed"),
    "act before record": (Saver, "saved", lambda real: _at_once, "unrecorded"),
    "old agent not ended": (
        transitions,
        "_end_agent",
        lambda real: lambda *a, **k: real(*a, **k).with_session(terminations=()),
        "two agents|orphaned|more than",
    ),
    "alerts never time out": (alerts, "count_down", lambda real: lambda tx, issue, **_: issue, "neither ends"),
    "sleep counts as silence": (clocks, "jumped", lambda real: lambda *_: None, "stalled after"),
}


@pytest.mark.parametrize("name", PLANTED)
def test_a_planted_bug_is_caught(name, monkeypatch):
    owner, attribute, plant, symptom = PLANTED[name]
    monkeypatch.setattr(owner, attribute, plant(getattr(owner, attribute)))
    monkeypatch.setattr("tests.simulation.night.LONGEST_NIGHT", 1200)
    if name == "findings raise no flag":  # Too few nights have both of the settings that show it.
        monkeypatch.setattr("tests.simulation.night.MERGES", ["auto"])
        monkeypatch.setattr("tests.simulation.night.REVIEWERS", ["codex"])
    assert any(re.search(symptom, line) for seed in range(600) for line in simulate(seed)[0])


def test_a_job_whose_tidying_fails_as_it_is_cancelled_is_not_tried_again():
    async def night():
        ledger = Mock(**{"saver.saved": AsyncMock(), "now.return_value": 0})
        workers, key, tries = Workers(ledger), WorkerKey(WorkerKind.QUEUE, ""), []

        async def step():
            tries.append(1)
            try:
                await asyncio.sleep(10)
            finally:
                raise UnavailableError("git did not answer")

        workers.record_fault = Mock()
        workers.start(key, lambda: workers.persist(key, 60, step))
        await asyncio.sleep(1)
        workers.cancel(key)
        await asyncio.sleep(600)
        return len(tries), key in workers

    with asyncio.Runner(loop_factory=VirtualLoop) as runner:
        assert runner.run(night()) == (1, False)
