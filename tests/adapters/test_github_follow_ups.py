"""What GitHub's summary of a pull request hides: superseded runs, rules, threads, logs and Copilot's work."""

import pytest

from paneward.core.adapters.github.permissions import missing_permissions
from paneward.core.config import PullsConfig
from paneward.core.model.forge import BotWork, Ci, Commenter, Mergeable
from paneward.core.model.record import Unknown
from paneward.core.rules.pulls.comments import details_text
from tests.fakes.github import Check, Step, fixtures

fake, connect, hub = fixtures.fake, fixtures.connect, fixtures.hub


@pytest.fixture
def pull(fake):
    return fake.add_pull("work", number=1)


def job(conclusion, run, name="test", workflow="ci", **more):
    return Check(name, conclusion, workflow=workflow, run=run, **more)


RUNS = {
    "superseded": ([job("CANCELLED", 1), job("SUCCESS", 2)], Ci.GREEN),
    "listed the other way round": ([job("SUCCESS", 2), job("CANCELLED", 1)], Ci.GREEN),
    "the later one still runs": ([job("CANCELLED", 1), job(None, 2)], Ci.PENDING),
    "the later one fails": ([job("CANCELLED", 1), job("FAILURE", 2)], Ci.RED),
    "the later one is cancelled": ([job("SUCCESS", 1), job("CANCELLED", 2)], Ci.RED),
    "the later one is skipped": ([job("CANCELLED", 1), job("SKIPPED", 2)], Ci.RED),
    "cancelled with none after it": ([job("CANCELLED", 1)], Ci.RED),
    "cancelled before its matrix was made": ([job("CANCELLED", 1, "${{ matrix.os }}"), job("SUCCESS", 2)], Ci.GREEN),
    "cancelled by another event's run": ([job("CANCELLED", 1, event="push"), job("SUCCESS", 2)], Ci.GREEN),
    "failed under another event": ([job("FAILURE", 1, event="push"), job("SUCCESS", 2)], Ci.RED),
    "failed, then passed": ([job("FAILURE", 1), job("SUCCESS", 2)], Ci.GREEN),
    "a namesake in another workflow": ([job("CANCELLED", 1), job("SUCCESS", 2, workflow="docs")], Ci.RED),
    "a namesake in the same run": ([job("FAILURE", 1), job("SUCCESS", 1)], Ci.RED),
    "a namesake of another app": ([Check("test", "CANCELLED"), job("SUCCESS", 2)], Ci.RED),
    "another app ran again": ([Check("test", "CANCELLED"), Check("test")], Ci.GREEN),
    "another app ran again, with no id": ([Check("test", "FAILURE"), Check("test", id=None)], Ci.RED),
    "a failure with no id": ([Check("test", "FAILURE", id=None), Check("test")], Ci.RED),
    "a job with no id": ([job("FAILURE", 1, id=None)], Ci.RED),
    "a failure on the second page": ([job("CANCELLED", 1), *[job("SUCCESS", 2)] * 100, job("FAILURE", 2, "z")], Ci.RED),
}


def test_only_runs_that_no_later_one_superseded_count(fake, hub, pull):
    for case, (checks, ci) in RUNS.items():
        fake.set_checks(1, *checks)
        assert (hub.facts(1).ci, len(hub.details(1).checks)) == (ci, ci is Ci.RED), case


def test_a_token_that_cannot_tell_runs_apart_leaves_ci_red(fake, hub, pull):
    fake.set_checks(1, *RUNS["superseded"][0])
    fake.denied = {"Actions"}
    assert hub.facts(1).ci is Ci.RED


@pytest.mark.parametrize(("conclusion", "ci"), [("SUCCESS", Ci.NONE), ("FAILURE", Ci.PENDING), (None, Ci.PENDING)])
def test_a_token_that_cannot_read_checks_loses_only_that(fake, hub, pull, conclusion, ci):
    fake.set_checks(1, Check(conclusion=conclusion)), fake.review(1)
    whole = hub.facts(1)
    fake.denied = {"Checks"}
    assert hub.facts(1) == whole.but(ci=ci, checks_hidden=True)


@pytest.mark.parametrize("denied", [[], ["Checks"], ["Commit statuses", "Actions"]])
def test_missing_permissions(fake, hub, denied):
    fake.denied = set(denied)
    assert hub.run(missing_permissions(hub.adapter._client, hub.repo())) == denied


@pytest.mark.parametrize("as_ruleset", [False, True])
@pytest.mark.parametrize(
    ("settings", "why"),
    [
        ({"required_checks": ["test"]}, ""),
        ({"required_checks": ["test", "e2e"]}, "main requires the check e2e, which has not run"),
        ({"required_checks": ["e2e"], "denied": {"Checks"}}, "main requires the check e2e"),
        ({"require_resolved_threads": True}, "main requires that every thread is resolved (1 open)"),
        ({"require_signatures": True}, "main requires signed commits"),
        ({"ruleset_reviews": 2, "hides_review_decision": True}, "main requires 2 approvals"),
        (
            {"require_signatures": True, "forbidden_fields": {"refUpdateRule", "rules"}},
            "a rule of main is not met; the pull request's page says which",
        ),
    ],
)
def test_what_blocks_a_merge(fake, hub, pull, settings, why, as_ruleset):
    vars(fake).update(settings, as_ruleset=as_ruleset)
    fake.set_checks(1, Check()), fake.review(1, threads=[("a", 1, "A thought")])
    assert hub.facts(1).blocked_by == why


def test_a_state_that_is_not_worked_out_is_not_mergeable(hub, pull):
    pull.merge_state = "UNKNOWN"
    assert hub.facts(1).mergeable is Mergeable.UNKNOWN


def test_who_is_in_open_threads_is_read_again_only_after_a_change(fake, hub, pull):
    fake.review(1, "COMMENTED", "mallory", threads=[("a", 1, "Hm")], can_push=False)
    fake.review(1, "COMMENTED", "bob", threads=[("a", 2, "Settled")])
    pull.threads[1].resolved = True
    assert hub.facts(1).in_open_threads == hub.facts(1).in_open_threads == (Commenter("mallory", False),)
    assert len(fake.requests) == 2 + 1
    fake.reply(1, 0, "She is right", "alice")
    assert hub.facts(1).in_open_threads[1:] == (Commenter("alice", True),)
    pull.threads[0].resolved = True
    assert hub.facts(1).in_open_threads == ()


@pytest.mark.parametrize("open_one", [0, 119])
def test_an_open_thread_is_found_among_many(fake, hub, pull, open_one):
    fake.review(1, "COMMENTED", threads=[("a", line, "Hm") for line in range(120)])
    for index, thread in enumerate(pull.threads):
        thread.resolved = index != open_one
    facts = hub.facts(1)
    assert (facts.open_threads, facts.in_open_threads) == (1, (Commenter("alice", True),))


def test_the_agent_gets_the_failing_steps_log_and_its_host_gets_no_token(fake, hub, pull):
    failure = "noise\n" * 5000 + f"\x1b[31mexpected 3 äpples\x1b[0m {fake.token}\n##[error]exit code 1"
    steps = [
        Step("lint", "##[error]allowed to fail", ends=5),
        Step("pytest", failure, "failure", ends=5),
        Step("tidy", "removing files\n" * 500, ends=5),
        Step("upload", "##[error]nothing to upload", "failure", ends=9),
    ]
    fake.set_checks(1, job("FAILURE", 1, steps=steps))
    details = hub.details(1)
    lines = details.checks[0].log.splitlines()
    assert (lines[0], lines[-2:]) == ("Step: pytest", ["expected 3 äpples ***", "##[error]exit code 1"])
    assert set(lines[1:-2]) == {"noise"} and len(lines) < 100
    assert "expected 3 äpples" in details_text(details, PullsConfig(), with_checks=True)
    (headers,) = fake.downloads
    assert "Authorization" not in headers and fake.token not in str(headers)


@pytest.mark.parametrize("settings", [{}, {"denied": {"Actions"}}, {"rest_down": 502}])
def test_a_log_that_cannot_be_had_costs_only_the_log(fake, hub, pull, settings):
    vars(fake).update(settings)
    fake.set_checks(1, job("FAILURE", 1, summary="2 failed", steps=[Step("pytest", "x", "failure")] * bool(settings)))
    assert [(check.output, check.log) for check in hub.details(1).checks] == [("2 failed", "")]


STARTED, FINISHED, FAILED = ({"event": f"copilot_work_{end}"} for end in ("started", "finished", "finished_failure"))
TIMELINES = [
    ([], BotWork.UNKNOWN),
    ([STARTED], BotWork.AT_WORK),
    ([STARTED, FINISHED], BotWork.FINISHED),
    ([STARTED, FAILED, {"event": "review_requested", "actor": "Copilot"}], BotWork.FAILED),
    ([STARTED, FAILED, {"event": "commented", "body": "@Copilot try again"}], BotWork.UNKNOWN),
    ([STARTED, FINISHED, *[{"event": "labeled"}] * 98, STARTED], BotWork.AT_WORK),
    ([STARTED, {"event": "review_requested", "actor": "alice"}], BotWork.AT_WORK),
    # The event for its end can be missing.
    ([STARTED, {"event": "review_requested", "actor": "Copilot"}], BotWork.FINISHED),
    ([STARTED | {"ago": 3700}], BotWork.UNKNOWN),
]


def test_whether_copilot_is_at_work(fake, hub, pull):
    pull.author = "copilot-swe-agent[bot]"
    for events, work in TIMELINES:
        pull.timeline.clear()
        for event in events:
            fake.add_event(1, **event)
        assert hub.facts(1).bot_work is work, events


def test_only_copilots_timeline_is_read_and_an_unchanged_one_is_free(fake, connect, pull):
    hub = connect(path="/api/v3")
    fake.add_pull("copilot/work", author="copilot-swe-agent[bot]", number=2)
    fake.add_event(2, "copilot_work_started")
    assert [hub.poll({}, [1, 2]).pulls[2].bot_work for _ in range(2)] == [BotWork.AT_WORK] * 2
    assert [status for _, status in fake.rest_requests] == [200, 304]


def test_a_rest_limit_spoils_only_what_needs_rest(fake, hub, pull):
    fake.add_pull("copilot/work", author="copilot-swe-agent[bot]", number=2)
    fake.rest_down = 429
    for _ in range(2):
        assert [isinstance(facts, Unknown) for facts in hub.poll({}, [1, 2]).pulls.values()] == [False, True]
    assert len(fake.rest_requests) == 1
