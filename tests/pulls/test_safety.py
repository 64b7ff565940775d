"""The safety rules of delivery, on pull requests: what is run, what is merged, and on whose approval."""

import asyncio
from types import SimpleNamespace

import pytest

from paneward.core.engine.effects import pulls
from paneward.core.model.commands import Approve, Merge, Reply
from paneward.core.model.delivery import Approved, AwaitingReview, InQueue, SentBack, Unpushed
from paneward.core.model.evidence import Evidence
from paneward.core.model.flag import Flag, FlagKind
from paneward.core.model.forge import Ci, Mergeable, Opinion, Poll, PullStatus
from paneward.core.model.jobs import Commit, Escalate, MergePull, ReadDetails
from paneward.core.model.merge_queue import Built, Landing, Step
from paneward.core.model.outcomes import Committed, Published, Refusal, Verdict
from paneward.core.parsing.config_file import parse_config
from paneward.core.rules.merging import finished_work, queue
from paneward.core.rules.pulls import answers, merging
from paneward.core.rules.pulls.case import PullCase
from paneward.core.views.merges import selection_to_merge
from paneward.core.views.needs import Urgency, needs, without_engine
from tests.pulls.samples import Bench, completed, facts, review

CHECK = 'verify.commands = ["make test"]\n'
AUTO = 'merge = "auto"\n'
FLAG = Flag(FlagKind.TESTS, "test_a")


def through_the_queue(bench, base="m0"):
    bench.apply(queue.advance)
    job = bench.batch.queue.job
    bench.apply(lambda tx: queue.built(tx, job, Built(base, (Step(job.entries[0], "merge", "tree"),))))
    bench.apply(lambda tx: queue.checked(tx, bench.batch.queue.job, Verdict(("`make test` passed",))))


def returns(bench, *, same_lines):
    seen = "head-101" if same_lines else None
    work = Committed("fixed", "paneward/main/1", "tree", "m0", same_lines_as=seen)
    issue = bench.batch.issues["1"].but(evidence=Evidence(("`make test` passed",), "tree", commands=("make test",)))
    bench.apply(lambda tx: finished_work.committed(tx, issue, Commit("t"), work, agent_lives=False))
    bench.apply(lambda tx: finished_work.published(tx, bench.batch.issues["1"], Published("fixed", 101)))


@pytest.mark.parametrize(
    ("changes", "is_run"),
    [
        ({}, True),
        ({"head_repo": "stranger/shop"}, False),
        ({"head_repo": ""}, False),
        ({"head_branch": "theirs"}, False),
        ({"base_branch": "release"}, False),
        ({"has_queue": True}, False),
    ],
)
def test_only_the_batchs_own_pull_request_is_ever_run(changes, is_run):
    bench = Bench(AUTO + CHECK, completed(1))
    bench.poll(facts(**changes), chosen=True)
    bench.apply(queue.advance)
    assert (bench.batch.queue.job is not None) is is_run


@pytest.mark.parametrize(("head_repo", "is_run"), [(facts().head_repo, True), ("stranger/shop", False)])
def test_a_strangers_fork_is_never_given_to_the_review_agent(head_repo, is_run):
    bench = Bench('prs.review_agent = "codex"')
    bench.poll(facts(head_repo=head_repo), chosen=True)
    assert bool(bench.batch.reviews) is is_run


@pytest.mark.parametrize(
    ("issues", "config", "merges"),
    [
        ([completed(1)], AUTO, True),
        ([completed(1)], "", False),
        ([completed(1)], 'merge = "never"', False),
        ([completed(1, flags=(FLAG,))], AUTO, False),
        ([completed(1, failed_dependencies=("9",))], AUTO, False),
        ([completed(1, delivery=Unpushed())], AUTO, False),
        ([completed(1, after=[2]), completed(2)], AUTO, False),
    ],
)
def test_what_is_merged_with_no_person(issues, config, merges):
    assert isinstance(Bench(config, *issues).poll(facts()).job, MergePull) is merges


@pytest.mark.parametrize(
    "changes",
    [
        {"ci": Ci.RED},
        {"ci": Ci.PENDING},
        {"mergeable": Mergeable.CONFLICTS},
        {"mergeable": Mergeable.UNKNOWN},
        {"reviews": (review(Opinion.CHANGES_REQUESTED),)},
        {"review_required": True},
        {"blocked_by": "a rule"},
        {"status": PullStatus.CLOSED},
        {"head": "pushed by another"},
        {"labels": ("needs-human",)},
        {"behind": True},
    ],
)
def test_what_a_persons_approval_does_not_outrank(changes):
    bench = Bench("", completed(1))
    bench.poll(facts())
    assert bench.obey(Approve(subject="1", seen="head-101")).ok
    assert not isinstance(bench.poll(facts(**changes)).job, MergePull)


def test_an_approval_waits_for_ci_and_a_new_head_withdraws_it():
    bench = Bench("", completed(1))
    bench.poll(facts(ci=Ci.PENDING))
    bench.obey(Approve(subject="1", seen="head-101"))
    waiting = bench.batch
    assert bench.poll(facts()).job.head == "head-101"
    bench.batch = waiting
    bench.poll(facts(head="other"))
    assert bench.batch.issues["1"].delivery == AwaitingReview(was_approved=True)


@pytest.mark.parametrize("same_lines", [True, False])
def test_an_approval_survives_red_ci_only_with_the_same_lines(same_lines):
    bench = Bench("", completed(1, own_base="c0"))
    bench.poll(facts(ci=Ci.PENDING))
    bench.obey(Approve(subject="1", seen="head-101"))
    assert isinstance(bench.poll(facts(ci=Ci.RED)).job, ReadDetails)
    bench.written("the log")
    assert isinstance(bench.batch.issues["1"].delivery, SentBack) and bench.batch.issues["1"].fix_rounds == 1
    assert bench.poll(facts(ci=Ci.RED)).job is None
    returns(bench, same_lines=same_lines)
    assert bench.poll(facts(), after=200).job is None  # The forge still shows the old head.
    assert isinstance(bench.poll(facts(head="fixed")).job, MergePull) is same_lines


def test_a_reply_withdraws_it():
    bench = Bench("", completed(1, session="s"))
    bench.poll(facts(ci=Ci.PENDING))
    bench.obey(Approve(subject="1", seen="head-101")), bench.obey(Reply(subject="1", text="more"))
    returns(bench, same_lines=True)
    assert bench.poll(facts(head="fixed")).job is None


def test_a_refused_merge_withdraws_it():
    bench = Bench("", completed(1))
    bench.poll(facts()), bench.obey(Merge(subject="1")), bench.written(Refusal("no"))
    assert bench.poll(facts()).job is None


def test_a_pass_is_for_one_base_and_one_list_of_commands():
    bench = Bench(AUTO + CHECK, completed(1))
    assert bench.poll(facts()).job is None
    through_the_queue(bench)
    passed = bench.batch
    assert bench.poll(facts()).job.base == "m0"
    bench.batch, bench.config = passed, parse_config(AUTO + 'verify.commands = ["make test", "make lint"]')
    assert bench.poll(facts()).job is None and bench.batch.issues["1"].delivery.passed_on is None


def test_a_pass_does_not_outlast_its_grounds():
    bench = Bench(CHECK, completed(1))
    bench.poll(facts()), bench.obey(Merge(subject="1"))
    through_the_queue(bench)
    bench.poll(facts(ci=Ci.PENDING))
    assert isinstance(bench.batch.issues["1"].delivery, Approved) and bench.poll(facts()).job is None


def test_one_is_checked_at_a_time_and_none_while_another_is_being_merged():
    bench = Bench(AUTO + CHECK, completed(1), completed(2))
    bench.poll(facts(), facts(102))
    through_the_queue(bench)
    for _ in ("passed", "being merged"):
        bench.apply(queue.advance)
        assert bench.batch.queue.job is None
        bench.poll(facts())
    bench.written()
    bench.apply(queue.advance)
    assert [entry.issue for entry in bench.batch.queue.entries] == ["2"]


def test_a_base_that_moves_during_every_check_escalates():
    bench = Bench(AUTO + CHECK, completed(1))
    bench.poll(facts())
    for _ in range(3):
        assert isinstance(bench.batch.issues["1"].delivery, InQueue)
        through_the_queue(bench)
        bench.poll(facts()), bench.written(Landing.OVERTAKEN)
    assert isinstance(bench.pull().job, Escalate) and "moved during each" in bench.pull().alert.reason


@pytest.mark.parametrize("again", [False, True])
@pytest.mark.parametrize(("tip", "result"), [("m0", ""), ("m1", Landing.OVERTAKEN)])
def test_no_pull_request_merges_once_the_base_has_moved(again, tip, result):
    bench, merged = Bench(), []

    def answering(value):
        return lambda *_: asyncio.sleep(0, value)

    forge = SimpleNamespace(
        poll=answering(Poll({}, {101: facts()})), merge=lambda *how: asyncio.sleep(0, merged.append(how))
    )
    adapters = SimpleNamespace(require_forge=lambda: forge, base=SimpleNamespace(tip=answering(tip)), area=bench)
    assert (
        asyncio.run(pulls.write(adapters, bench.batch, facts(), MergePull("t", "head-101", "m0"), again=again))
        == result
    )
    assert len(merged) == (tip == "m0")


def test_a_persons_merge_does_not_land_the_rejected_work_below_it():
    bench = Bench("", completed(1), completed(2, after=[1]))
    bench.poll(facts(101), facts(102))
    bench.apply(lambda tx: finished_work.reject(tx, bench.batch.issues["1"], ""))
    assert "which was rejected" in merging.obstacle(bench.apply(lambda tx: PullCase(tx, bench.pull(102), chosen=True)))


@pytest.mark.parametrize(("head", "waits"), [("head-101", False), ("newer", True)])
def test_after_a_push_the_forges_old_facts_are_not_acted_on(head, waits):
    bench = Bench("", completed(1))
    bench.poll(facts())
    bench.apply(lambda tx: finished_work.published(tx, bench.batch.issues["1"], Published(head, 101)))
    assert (bench.pull().pushed_at is not None) is waits


@pytest.mark.parametrize("changes", [{"facts": None}, {"job": MergePull("t", "head-101")}])
def test_no_merge_is_begun_on_no_facts_or_beside_a_write(changes):
    bench = Bench("", completed(1))
    pull = bench.poll(facts()).but(**changes)
    answer = bench.apply(lambda tx: answers.on_command(tx, pull, Merge(subject="1")))
    assert not answer.ok and bench.batch.issues["1"].approval is None


def listed(bench):
    return [(need.subject, need.urgency) for need in needs(bench.batch, bench.config)]


@pytest.mark.parametrize("config", ["", AUTO])
def test_commits_that_someone_else_pushed_are_merged_only_by_name(config):
    bench = Bench(config, completed(1))
    bench.poll(facts(ci=Ci.PENDING))
    assert bench.poll(facts(head="theirs")).job is None
    subjects, left = selection_to_merge(bench.batch, bench.config, ())
    assert not subjects and "PR #101 has commits that paneward has not read" in left[0]
    assert listed(bench) == [("pr-101", Urgency.FLAGGED)]
    assert bench.apply(lambda tx: answers.on_command(tx, bench.pull(), Merge(subject="1"))).ok
    assert bench.pull().job.head == "theirs"


@pytest.mark.parametrize("waiting", [None, facts(ci=Ci.PENDING), facts(mergeable=Mergeable.UNKNOWN)])
@pytest.mark.parametrize(
    ("config", "flags", "urgency"), [("", (), Urgency.REVIEW), (AUTO, (FLAG,), Urgency.FLAGGED), (AUTO, (), None)]
)
def test_work_that_will_need_a_person_is_listed_while_the_forge_is_still_busy(waiting, config, flags, urgency):
    bench = Bench(config, completed(1, flags=flags))
    if waiting:
        bench.poll(waiting)
    assert [found for _, found in listed(bench)] == ([urgency] if urgency else [])
    assert "PR #101" in without_engine(bench.batch)[0].what


@pytest.mark.parametrize(
    ("config", "head", "is_checked"),
    [("", "head-101", True), ("", "theirs", False), ('merge = "never"\n', "head-101", False)],
)
def test_the_queue_takes_only_the_head_that_was_approved(config, head, is_checked):
    bench = Bench(AUTO + CHECK, completed(1))
    pull = bench.poll(facts())
    bench.config, bench.batch = (
        parse_config(config + CHECK),
        bench.batch.but(pulls={101: pull.but(facts=facts(head=head))}),
    )
    bench.apply(queue.advance)
    assert (bench.batch.queue.job is not None) is is_checked
