"""The handlers and the clocks, on the pure rules."""

import pytest

from paneward.core.model.commands import Dismiss, Merge, Retry
from paneward.core.model.delivery import Merged, approval_of
from paneward.core.model.examination import AgentReview, ReviewVerdict
from paneward.core.model.forge import Ci, Mergeable, Opinion, PullStatus
from paneward.core.model.jobs import Escalate, HandBack, MergePull, Restack, Unlabel, UpdateBranch
from paneward.core.model.outcomes import Refusal, Restacked
from paneward.core.model.pull_request import Behind
from paneward.core.rules.lifecycle import completion, transitions
from paneward.core.rules.pulls import refresh
from paneward.core.rules.pulls.progress import any_awaited
from paneward.core.rules.scheduling import stack
from tests.pulls.samples import DAY, HOUR, NOW, Bench, completed, facts, review

AUTO = 'merge = "auto"'
LABEL = ("needs-human",)
MERGED = {"status": PullStatus.MERGED, "merge_commit": "squash"}


def updated(pull, **changes):
    return pull.but(head=pull.head + "+", head_parents=(pull.head, "base"), **changes)


def restacked(bench, *owed, head="head-102+"):
    issue = bench.batch.issues["2"]
    assert isinstance(issue.job, Restack)
    holds = {work.id: work.mark for work in stack.new_parents_work(bench.batch, issue)}
    bench.apply(lambda tx: stack.restacked(tx, issue, Restacked("head-102", head, holds, owed)))


def test_one_that_is_old_when_first_met_gets_its_handler_and_a_day():
    bench, old = Bench(), facts(author="copilot-swe-agent", ci=Ci.RED, created_at=NOW - 30 * DAY, head_at=0)
    assert isinstance(bench.poll(old).job, HandBack)
    bench.written()
    assert bench.poll(old, after=23 * HOUR).job is None
    assert isinstance(bench.poll(old, after=HOUR).job, Escalate)


def test_one_that_was_only_watched_gets_that_day_too():
    bench, theirs = Bench(), facts(author="bob", ci=Ci.RED)
    bench.poll(theirs)
    assert bench.poll(theirs, after=30 * DAY).job is None
    assert isinstance(bench.poll(theirs, chosen=True).job, HandBack)


@pytest.mark.parametrize("mergeable", [Mergeable.YES, Mergeable.CONFLICTS])
def test_githubs_forgetting_mergeability_restarts_no_clock_and_repeats_no_alert(mergeable):
    bench = Bench()
    since = bench.poll(facts(mergeable=mergeable)).since
    if bench.pull().job:
        bench.written()
    assert bench.poll(facts(mergeable=Mergeable.UNKNOWN), after=DAY).job is None
    assert bench.poll(facts(mergeable=mergeable), after=DAY).since == since


@pytest.mark.parametrize("config", ["worktrees = false", 'worktrees = false\nmerge = "auto"'])
def test_a_batchs_pull_request_that_is_only_watched_alerts_but_is_not_written_to(config):
    bench = Bench(config, completed(1, start=None))
    assert not bench.poll(facts()).alert
    late = bench.poll(facts(), after=7 * DAY)
    assert "for 7 days" in late.alert.reason and late.job is None
    assert "has the label" in bench.poll(facts(labels=LABEL)).alert.reason


def test_a_merge_that_was_asked_for_has_a_deadline():
    bench, unknown = Bench("", completed(1)), facts(mergeable=Mergeable.UNKNOWN)
    bench.poll(unknown)
    assert bench.obey(Merge(subject="1")).ok
    assert bench.poll(unknown, after=6 * DAY).job is None
    assert isinstance(bench.poll(unknown, after=DAY).job, Escalate)


@pytest.mark.parametrize(
    ("since", "is_merged"), [({}, True), ({"labels": LABEL}, False), ({"head_parents": ("other",)}, False)]
)
def test_a_persons_word_outlasts_panewards_update_but_not_a_label_or_a_push(since, is_merged):
    bench = Bench("", completed(1))
    bench.poll(facts(behind=True))
    bench.obey(Merge(subject="1"))
    assert isinstance(bench.pull().job, UpdateBranch)
    bench.written()
    assert isinstance(bench.poll(updated(facts()).but(**since), after=60).job, MergePull) == is_merged


@pytest.mark.parametrize(
    ("changes", "why"),
    [
        ({"ci": Ci.RED}, "CI failed"),
        ({"ci": Ci.PENDING}, "still running"),
        ({"ci": Ci.NONE, "head_at": NOW}, "CI may yet start"),
        ({"mergeable": Mergeable.CONFLICTS}, "conflicts"),
        ({"reviews": (review(Opinion.CHANGES_REQUESTED),)}, "asks for changes"),
        ({"review_required": True}, "requires a review"),
        ({"draft": True}, "a person's draft"),
    ],
)
def test_what_forbids_a_merge_by_hand(changes, why):
    bench = Bench()
    bench.poll(facts(author="bob", **changes))
    answer = bench.obey(Merge(subject="pr-101"))
    assert (
        not answer.ok
        and why in answer.text
        and bench.pull().job is approval_of(bench.batch.deliverable(bench.pull()).delivery) is None
    )


def test_a_person_outranks_the_review_agent():
    bench = Bench('prs.review_agent = "codex"')
    bench.apply(
        lambda tx: tx.put_pull(bench.pull().but(agent_review=AgentReview("head-101", ReviewVerdict.NOT_DONE, "no")))
    )
    assert bench.poll(facts(author="bob")).standing.situation == "changes_wanted"
    assert bench.obey(Merge(subject="pr-101")).ok and isinstance(bench.pull().job, MergePull)


def test_a_merge_that_github_is_slow_to_show_is_not_made_again():
    bench = Bench(AUTO, completed(1))
    bench.poll(facts())
    bench.written()
    assert bench.poll(facts(), after=30).job is None
    assert not bench.poll(facts(**MERGED)).is_open


def test_a_base_that_overtakes_every_update_uses_up_the_attempts():
    bench, pull, updates = Bench(AUTO, completed(1)), facts(behind=True), 0
    while isinstance(bench.poll(pull, after=600).job, UpdateBranch) and updates < 10:
        bench.written()
        pull, updates = updated(pull), updates + 1
    assert updates == 4 and "main moved on after each update" in bench.pull().blocked_for


def test_the_updated_one_keeps_its_turn_for_an_hour():
    bench, first, second = Bench(AUTO, completed(1), completed(2)), facts(behind=True), facts(102, behind=True)
    assert bench.poll(first, second).job is None
    bench.written()
    running = updated(first, behind=False, ci=Ci.PENDING)
    assert bench.poll(running, second).standing.next == "merge it after PR #101"
    assert isinstance(bench.poll(running, second, after=HOUR).job, UpdateBranch)


def test_a_pull_request_waits_for_the_one_whose_branch_it_targets():
    bench, upper = Bench(AUTO), facts(102, base_branch="paneward/main/1")
    assert bench.poll(facts(ci=Ci.PENDING), upper).standing.next == "merge it after PR #101"
    assert not bench.obey(Merge(subject="pr-102")).ok


def test_work_on_top_of_a_closed_pull_request_is_merged_only_by_hand():
    bench = Bench(AUTO, completed(1), completed(2, after=[1]))
    assert bench.poll(facts(status=PullStatus.CLOSED), facts(102)).standing.next == "merge it: paneward merge 2"
    assert bench.obey(Merge(subject="2")).ok


def test_a_squash_is_seen_before_the_childs_false_conflict_whatever_their_numbers():
    bench = Bench("", completed(3), completed(2, after=[3]))
    child = bench.poll(facts(103, **MERGED), facts(102, mergeable=Mergeable.CONFLICTS))
    assert isinstance(bench.batch.issues["2"].job, Restack) and bench.batch.deliverable(child).fix_rounds == 0


def test_a_poll_during_a_restack_costs_no_approval():
    bench = Bench(AUTO, completed(1, merged=Merged("head-101", "squash")), completed(2, after=[1]))
    child = facts(102, reviews=(review(commit="head-102"),))
    bench.poll(child)
    bench.poll(updated(child))
    restacked(bench)
    assert isinstance(bench.poll(updated(child)).job, MergePull)


def test_a_restacks_conflict_is_a_fix_round_and_is_taken_up_again_after_a_retry():
    bench = Bench("prs.fix_rounds = 0", completed(1, merged=Merged("head-101", "squash")), completed(2, after=[1]))
    bench.poll(facts(102))
    restacked(bench, "bridge", head="head-102")
    assert bench.pull(102).alert and bench.batch.issues["2"].phase is None
    bench.written(number=102)
    bench.obey(Retry(subject="2"))
    bench.written(number=102)
    bench.poll(facts(102))
    assert isinstance(bench.batch.issues["2"].job, Restack)


def test_a_parents_abandoned_fix_never_reaches_its_child():
    bench = Bench("", completed(1), completed(2, after=[1]))
    bench.apply(lambda tx: completion.give_up(tx, tx.batch.issues["1"], "too hard"))
    assert bench.obey(Dismiss(subject="1")).ok
    assert [work.refs for work in stack.parents_work(bench.batch, bench.batch.issues["2"])] == [("head-101",)]


@pytest.mark.parametrize("changes", [{"ci": Ci.RED}, {"draft": True, "requested": ("bob",)}, {"review_required": True}])
def test_a_refused_request_alerts_and_is_not_repeated(changes):
    bench, pull = Bench('prs.reviewers = ["alice"]'), facts(author="copilot-swe-agent", **changes)
    bench.poll(pull)
    bench.written(Refusal("it is locked"))
    assert "it is locked" in bench.poll(pull).alert.reason and bench.pull().job is None


def test_a_closed_pull_request_is_closed_out_once_and_goes_on_if_reopened():
    bench, closed = Bench('hooks.merged = "true"', completed(1)), facts(status=PullStatus.CLOSED, labels=LABEL)
    assert isinstance(bench.poll(closed).job, Unlabel)
    bench.written(Refusal("no"))
    assert bench.poll(closed).job is None
    assert bench.poll(facts()).standing.state == "ready_to_merge" and not bench.batch.hooks
    bench.poll(facts(**MERGED))
    bench.poll(facts(**MERGED))
    assert [call.name for call in bench.batch.hooks] == ["merged"]


def test_the_merged_hook_does_not_run_for_one_that_was_only_watched():
    bench = Bench('hooks.merged = "true"')
    bench.poll(facts(head_branch="my-own"))
    assert not bench.poll(facts(head_branch="my-own", **MERGED)).is_open and not bench.batch.hooks


@pytest.mark.parametrize(("head_repo", "is_run"), [("acme/shop", True), ("stranger/shop", False)])
def test_the_review_agent_never_gets_a_strangers_fork(head_repo, is_run):
    bench = Bench('prs.review_agent = "codex"')
    pull = bench.poll(facts(author="stranger", head_repo=head_repo), chosen=True)
    assert ("review-101" in bench.batch.reviews, pull.alert is None) == (is_run, is_run)


def test_a_run_does_not_end_between_a_fix_round_and_the_poll_after_it():
    bench = Bench("", completed(1))
    bench.poll(facts(mergeable=Mergeable.CONFLICTS))
    bench.apply(lambda tx: transitions.rest(tx, tx.batch.issues["1"]))
    assert any_awaited(bench.batch, bench.config, [101])
    assert "changed nothing" in bench.poll(facts(mergeable=Mergeable.CONFLICTS)).alert.reason
    assert not any_awaited(bench.batch, bench.config, [101])


def test_a_parents_new_head_has_its_descendants_read_again():
    bench = Bench("", completed(1), completed(2, after=[1]), completed(3, after=[2]), completed(4))
    bench.poll(*map(facts, range(101, 105)))
    assert refresh.due(bench.tx, after_any_write=True) == set()
    bench.poll(facts(head="later"))
    assert refresh.due(bench.tx, after_any_write=True) == {102, 103}
    assert refresh.pulls_below(bench.batch, [103, 104]) == {101, 102}


@pytest.mark.parametrize("is_answered", [False, True])
def test_a_child_is_not_sent_back_for_a_conflict_with_a_squash_that_is_not_known_yet(is_answered):
    bench, child = Bench(AUTO, completed(1), completed(2, after=[1])), facts(102, mergeable=Mergeable.CONFLICTS)
    assert isinstance(bench.poll(facts(102), facts(101)).job, MergePull)
    if is_answered:
        bench.written()
    bench.poll(facts(101), child)
    assert bench.batch.issues["2"].fix_rounds == 0
    if not is_answered:
        bench.written()
    bench.poll(facts(101, **MERGED), child)
    assert isinstance(bench.batch.issues["2"].job, Restack)


def test_a_head_that_is_refused_for_being_behind_is_updated_at_no_cost_in_attempts():
    bench, pull = Bench(f"{AUTO}\nprs.merge_attempts = 1"), facts(author="copilot")
    assert isinstance(bench.poll(pull).job, MergePull)
    bench.written(Behind(pull.head))
    assert isinstance(bench.poll(pull).job, UpdateBranch)
    bench.written()
    assert isinstance(bench.poll(updated(pull), after=HOUR).job, MergePull)


def test_a_merge_that_was_seen_through_its_issue_keeps_its_time():
    bench = Bench("", completed(1).but(delivery=Merged("head-101", "squash", NOW)))
    bench.poll(facts(**MERGED), after=HOUR)
    assert bench.pull().closed_out and bench.batch.issues["1"].merged.at == NOW
