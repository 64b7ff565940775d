"""The classifier: its table, and every combination of facts."""

import itertools
import random

import pytest

from paneward.core.adapters.github.profile import GITHUB
from paneward.core.config import PullsConfig
from paneward.core.model.activity import Parked
from paneward.core.model.examination import AgentReview, ReviewVerdict
from paneward.core.model.forge import BotWork, Ci, Commenter, Mergeable, Opinion, PullStatus
from paneward.core.model.jobs import MergePull
from paneward.core.model.pull_request import Owner, PullState, Situation
from paneward.core.parsing.config_file import parse_config
from paneward.core.rules.pulls.classifier import Context, classify
from paneward.core.rules.pulls.handlers import HANDLERS
from paneward.core.rules.pulls.repeats import outcome_by_now
from tests.pulls.samples import NOW, Bench, completed, facts, review

APPROVAL = review()
OBJECTION = review(Opinion.CHANGES_REQUESTED)
COMMENT = review(Opinion.COMMENTED)
COPILOT = review(Opinion.COMMENTED, "copilot-pull-request-reviewer", can_push=False, is_bot=True)
WITH_REVIEWERS = {"config": PullsConfig(reviewers=("alice",))}
WITH_COPILOT = {"config": PullsConfig(reviewers=("Copilot",))}
BY_COPILOT = {"open_threads": 1, "in_open_threads": (Commenter(COPILOT.author, False, True),)}
BY_ALICE = {"open_threads": 1, "in_open_threads": (Commenter("alice", True),)}
BY_STRANGER = {"open_threads": 1, "in_open_threads": (Commenter("mallory", False),)}
HIDDEN = {"checks_hidden": True, "ci": Ci.NONE}
WITH_AGENT = {"config": PullsConfig(review_agent="codex")}

TABLE = {
    "merged": ({"status": PullStatus.MERGED, "labels": ("needs-human",)}, {}, "merged"),
    "closed": ({"status": PullStatus.CLOSED, "ci": Ci.RED}, {}, "closed"),
    "the label, in any case": ({"labels": ("Needs-Human",)}, {"agent_at_work": True}, "labelled"),
    "Copilot's label": ({"labels": ("copilot-human-review",)}, {}, "labelled"),
    "blocked, though the label was refused": ({}, {"blocked_for": "why"}, "labelled"),
    "its agent is at work": ({"mergeable": Mergeable.CONFLICTS}, {"agent_at_work": True}, "agent_at_work"),
    "approved, then a conflict": ({"mergeable": Mergeable.CONFLICTS, "reviews": (APPROVAL,)}, {}, "conflicts"),
    "red CI": ({"ci": Ci.RED, "reviews": (OBJECTION,)}, {}, "ci_failed"),
    "changes requested": ({"reviews": (OBJECTION,), "draft": True}, {}, "changes_wanted"),
    "a commit since": ({"reviews": (OBJECTION.but(commit="old"),)}, {}, "awaits_review"),
    "a request since": ({"reviews": (OBJECTION,), "requested_at": NOW}, {}, "awaits_review"),
    "a request before": ({"reviews": (OBJECTION,), "requested_at": NOW - 99}, {}, "changes_wanted"),
    "a request in the same second": (
        {"reviews": (OBJECTION,), "requested_at": OBJECTION.at, "requested": ("alice",)},
        {},
        "awaits_review",
    ),
    "the latest review counts": ({"reviews": (OBJECTION, APPROVAL)}, {}, "ready"),
    "a comment takes nothing back": ({"reviews": (OBJECTION, COMMENT)}, {}, "changes_wanted"),
    "one objection beats an approval": ({"reviews": (OBJECTION, review(author="bob"))}, {}, "changes_wanted"),
    "a stranger's objection": ({"reviews": (OBJECTION.but(can_push=False),)}, {}, "ready"),
    "a stranger's approval": ({"reviews": (APPROVAL.but(can_push=False),)}, WITH_REVIEWERS, "awaits_review"),
    "Copilot's open threads": ({"reviews": (COPILOT,)} | BY_COPILOT, {}, "changes_wanted"),
    "Copilot's resolved threads": ({"reviews": (COPILOT,)}, {}, "ready"),
    "a person with a bot's name": ({"reviews": (COPILOT.but(is_bot=False),)} | BY_COPILOT, {}, "ready"),
    "a stranger's thread is not Copilot's": ({"reviews": (COPILOT,)} | BY_STRANGER, {}, "ready"),
    "a writer's open thread": ({"reviews": (COMMENT,)} | BY_ALICE, {}, "awaits_review"),
    "an approval with an open thread": ({"reviews": (APPROVAL,)} | BY_ALICE, {}, "awaits_review"),
    "its author's open thread": ({"author": "alice"} | BY_ALICE, {}, "awaits_review"),
    "blocked": ({"blocked_by": "a rule", "reviews": (APPROVAL,)}, {}, "awaits_review"),
    "blocked, just after a push": ({"blocked_by": "a rule"}, {"head_age": 119}, "awaits_ci"),
    "blocked while CI runs": ({"blocked_by": "a rule", "ci": Ci.PENDING}, {}, "awaits_ci"),
    "hidden checks, and clean": (HIDDEN, {"checked": True}, "ready"),
    "hidden checks, and blocked": (HIDDEN | {"blocked_by": "a rule"}, {"checked": True}, "awaits_ci"),
    "hidden checks have not passed": (HIDDEN | {"ci": Ci.PENDING}, {"checked": True}, "awaits_ci"),
    "nor an hour later": (HIDDEN | {"ci": Ci.PENDING}, {"head_age": 3600}, "awaits_review"),
    "Copilot is yet to review": ({}, WITH_COPILOT, "awaits_review"),
    "Copilot reviewed an older head": ({"reviews": (COPILOT.but(commit="old"),)}, WITH_COPILOT, "awaits_review"),
    "Copilot found nothing": ({"reviews": (COPILOT,), "requested_at": NOW - 99}, WITH_COPILOT, "ready"),
    "Copilot stands in for no person": (
        {"reviews": (COPILOT,)},
        {"config": PullsConfig(reviewers=("copilot", "alice"))},
        "awaits_review",
    ),
    "Copilot is at work": ({"bot_work": BotWork.AT_WORK, "ci": Ci.RED}, {}, "agent_at_work"),
    "Copilot has finished": ({"bot_work": BotWork.FINISHED, "draft": True}, {}, "finished_draft"),
    "Copilot failed": ({"bot_work": BotWork.FAILED, "draft": True, "requested": ("bob",)}, {}, "awaits_review"),
    "a draft with a reviewer": ({"draft": True, "requested": ("alice",)}, {}, "finished_draft"),
    "a draft whose agent finished": ({"draft": True}, {"agent_finished": True}, "finished_draft"),
    "an approved draft": ({"draft": True, "reviews": (APPROVAL,)}, {}, "draft"),
    "an older head's approval": ({"reviews": (APPROVAL.but(commit="old"),)}, {}, "awaits_review"),
    "paneward's own update": ({"reviews": (APPROVAL.but(commit="old"),)}, {"same_heads": ("old",)}, "ready"),
    "one approval of two": ({"reviews": (APPROVAL,), "review_required": True}, {}, "awaits_review"),
    "the asked reviewer only commented": ({"reviews": (COMMENT,), "requested_at": NOW - 99}, {}, "awaits_review"),
    "pending CI": ({"ci": Ci.PENDING, "reviews": (APPROVAL,)}, {}, "awaits_ci"),
    "no CI yet": ({"ci": Ci.NONE, "reviews": (APPROVAL,)}, {"head_age": 119}, "awaits_ci"),
    "no CI": ({"ci": Ci.NONE, "reviews": (APPROVAL,)}, {"head_age": 120}, "ready"),
    "no CI, but checked": ({"ci": Ci.NONE}, {"checked": True}, "ready"),
    "unchecked": ({"ci": Ci.NONE}, {}, "awaits_review"),
    "mergeability unknown": ({"mergeable": Mergeable.UNKNOWN}, {}, "awaits_mergeability"),
    "reviewers are set": ({}, WITH_REVIEWERS, "awaits_review"),
    "no verdict from the review agent": ({}, WITH_AGENT, "awaits_review"),
    "its approval": ({}, WITH_AGENT | {"agent_review": AgentReview("head-101", ReviewVerdict.DONE)}, "ready"),
    "its old approval": ({}, WITH_AGENT | {"agent_review": AgentReview("old", ReviewVerdict.DONE)}, "awaits_review"),
    "its objection": (
        {},
        WITH_AGENT | {"agent_review": AgentReview("head-101", ReviewVerdict.NOT_DONE, "no")},
        "changes_wanted",
    ),
}


@pytest.mark.parametrize(("changes", "context", "situation"), TABLE.values(), ids=TABLE)
def test_the_table(changes, context, situation):
    assert classify(facts(**changes), Context(PullsConfig(), 600, GITHUB).but(**context)).situation == situation


@pytest.mark.parametrize(
    ("changes", "alert"),
    [
        ({"blocked_by": "main requires signed commits"}, "GitHub blocks the merge: main requires signed commits"),
        (BY_ALICE, "has an open thread by alice"),
        (HIDDEN | {"ci": Ci.PENDING}, "its checks have not all passed, and the token cannot read them"),
        ({"bot_work": BotWork.FAILED, "draft": True}, "Copilot stopped with an error"),
    ],
)
def test_a_hold_stops_auto_merge_and_alerts_until_it_is_gone(changes, alert):
    bench = Bench('merge = "auto"', completed(1))
    held = bench.poll(facts(**changes))
    assert (held.job, held.alert.reason, held.standing.owner) == (None, alert, Owner.PERSON)
    freed = bench.poll(facts())
    assert isinstance(freed.job, MergePull) and freed.alert is None


def test_copilot_is_asked_once_for_each_head_under_any_of_its_names():
    bench = Bench('prs.reviewers = ["@Copilot", "alice"]', completed(1))
    assert bench.poll(facts(reviews=(COPILOT,))).job.logins == ("alice",)
    bench.written()
    assert bench.poll(facts(head="new", reviews=(COPILOT,))).job.logins == ("Copilot", "alice")


@pytest.mark.parametrize("changes", [{"blocked_by": "a rule"}, {"behind": True}, BY_ALICE])
def test_a_merge_with_a_lost_reply_is_not_repeated_past_a_new_hold(changes):
    job = MergePull("token", "head-101")
    assert outcome_by_now(job, facts(), facts(), GITHUB) is None
    assert "changed before the merge" in outcome_by_now(job, facts(), facts(**changes), GITHUB).reason


FACTS = {
    "status": list(PullStatus),
    "labels": [(), ("needs-human",)],
    "mergeable": list(Mergeable),
    "ci": list(Ci),
    "draft": [False, True],
    "requested": [(), ("bob",)],
    "review_required": [False, True],
    "behind": [False, True],
    "reviews": [(), (APPROVAL,), (OBJECTION,), (APPROVAL.but(commit="old"),), (OBJECTION.but(commit="old"),)],
}


def by_the_design(pull, *, at_work, finished, is_new, checked, has_reviewers):
    """The design's table, row by row."""
    nobody_is_asked = not (pull.requested or pull.reviews or has_reviewers)
    approved = pull.reviews == (APPROVAL,) or (nobody_is_asked and (checked or pull.ci is Ci.GREEN))
    ci_passes = pull.ci is Ci.GREEN or (pull.ci is Ci.NONE and not is_new)
    rows = [
        (pull.status is not PullStatus.OPEN, "done"),
        (pull.labels, "blocked"),
        (at_work, "changes_requested"),
        (pull.mergeable is Mergeable.CONFLICTS, "changes_requested"),
        (pull.ci is Ci.RED, "changes_requested"),
        (pull.reviews == (OBJECTION,), "changes_requested"),
        (pull.draft and (pull.requested or finished), "pending_review"),
        (pull.draft, "changes_requested"),
        (approved and not pull.review_required and ci_passes and pull.mergeable is Mergeable.YES, "ready_to_merge"),
        (True, "pending_review"),
    ]
    return next(state for matches, state in rows if matches)


@pytest.mark.parametrize("seed", range(3))
def test_every_combination_of_facts_gets_the_designs_state_and_a_handler(seed):
    chance, seen, merges = random.Random(seed), set(), 0
    configs = [parse_config('merge = "auto"'), parse_config('merge = "auto"\nprs.reviewers = ["carol"]')]
    issues = [None, None, completed(1), completed(1, evidence=()), completed(1, activity=Parked())]
    for values in itertools.product(*FACTS.values()):
        config, issue, is_new = chance.choice(configs), chance.choice(issues), chance.random() < 0.3
        pull = facts(**dict(zip(FACTS, values, strict=True)), head_at=NOW - (5 if is_new else 600))
        after = Bench(config, *filter(None, [issue])).poll(pull, chosen=True)
        standing = after.standing
        expected = by_the_design(
            pull,
            at_work=issue and issue.phase,
            finished=issue,
            is_new=is_new,
            checked=issue and issue.evidence.checks,
            has_reviewers=config.prs.reviewers,
        )
        assert standing.state == expected, (pull, issue, is_new)
        assert standing.reason and standing.next
        assert (standing.owner is Owner.NOBODY) == (standing.state is PullState.DONE)
        assert after.alert or standing.state is not PullState.BLOCKED
        if standing.state is PullState.READY_TO_MERGE or isinstance(after.job, MergePull):
            assert pull.ci not in (Ci.RED, Ci.PENDING) and standing.state is PullState.READY_TO_MERGE
            assert after.job
            merges += 1
        seen.add((standing.situation, standing.state))
    assert merges
    assert {situation for situation, _ in seen} == set(Situation) == set(HANDLERS)
    assert {state for _, state in seen} == set(PullState)
