"""What a poll sees, and what it costs."""

import pytest

from paneward.core.model.forge import (
    Ci,
    Commenter,
    IssueState,
    IssueUpdate,
    Mergeable,
    Opinion,
    PullFacts,
    PullStatus,
    Review,
)
from paneward.core.model.record import Unknown
from tests.fakes.github import Check, fixtures

fake, connect, hub = fixtures.fake, fixtures.connect, fixtures.hub


def test_states_of_issues(fake, hub):
    for number in range(1, 7):
        fake.add_issue(number, f"Issue {number}")
    fake.close_issue(2)
    fake.close_issue(3, "NOT_PLANNED")
    fake.close_issue(4, "DUPLICATE")
    fake.delete_issue(5)
    fake.transfer_issue(6)
    fake.add_issue(2, "Elsewhere", repo="acme/api")
    fake.add_pull("a", number=7)
    fake.merge(fake.add_pull("b", number=8).number)
    fake.close_pull(fake.add_pull("c", number=9).number)
    expected = {
        IssueState.OPEN: ["1", "7", "acme/api#2"],
        IssueState.CLOSED: ["2", "8"],
        IssueState.NOT_PLANNED: ["3", "4", "9"],
        IssueState.GONE: ["5", "6", "login", "99999999999"],
    }
    states = {ref: state for state, refs in expected.items() for ref in refs}

    poll = hub.poll(dict.fromkeys(states), [])

    assert {ref: news.state for ref, news in poll.issues.items()} == states
    assert poll.issues["1"] == IssueUpdate(IssueState.OPEN, "Issue 1")
    assert "deleted" in poll.issues["5"].remark
    assert (poll.trouble, len(fake.requests)) == (None, 1)


def test_links_come_from_closing_references_and_the_branch(fake, hub):
    fake.add_issue(12, "Twelve")
    fake.add_issue(120, "Another")
    fake.commit("release", "version", "1")
    fake.close_pull(fake.add_pull("work/12", number=1, created_at=100).number)
    fake.close_pull(fake.add_pull("other", number=2, body="fixes #12", created_at=200).number)
    fake.add_pull("work/12", number=3, head_repo="stranger/shop", created_at=300).head_repo = None
    fake.add_pull("work/12", number=4, body="Closes #12", created_at=400)
    fake.add_pull("near-miss", number=5, body="Closes #120, see #12")
    fake.add_pull("backport", number=6, body="Closes #12", base="release")
    fake.add_pull("foreign", number=7, body="Closes acme/shop#12", repo="acme/api")
    squash = fake.merge(4)

    issues = hub.poll({"12": "work/12", "120": None}, []).issues

    assert [(link.number, link.status, link.closes, link.head_repo) for link in issues["12"].links] == [
        (4, PullStatus.MERGED, True, "acme/shop"),
        (3, PullStatus.OPEN, False, ""),
        (2, PullStatus.CLOSED, True, "acme/shop"),
        (1, PullStatus.CLOSED, False, "acme/shop"),
    ]
    assert issues["12"].links[0].merge_commit == squash
    assert (issues["12"].state, issues["120"].state) == (IssueState.CLOSED, IssueState.OPEN)


def test_deleted_issue_keeps_the_links_of_its_branch(fake, hub):
    branch = 'odd"){x}$name'
    number = fake.add_pull(branch).number
    news = hub.poll({"12": branch}, []).issues["12"]
    assert (news.state, [link.number for link in news.links]) == (IssueState.GONE, [number])
    assert "odd" not in fake.requests[0].query


def test_facts(fake, hub):
    fake.clock, fake.required_reviews, fake.merge_queue = lambda: 1000.0, 2, True
    base = fake.tip("main")
    first = fake.add_pull("work", "Add login", author="copilot-swe-agent[bot]", labels=["ui"], number=40).head
    fake.review(40, "APPROVED", "alice")
    fake.review(40, "COMMENTED", "reviewer[bot]", threads=[("a", 1, "x"), ("b", 1, "y")], can_push=False)
    fake.review(40, "PENDING", "octocat")
    fake.review(40, "DISMISSED", None)
    fake.pulls[40].threads[0].resolved = True
    assert hub.facts(40).head_parents == (base,)
    head = fake.commit("work", "more.txt", "more")
    fake.clock = lambda: 2000.0
    fake.request_review(40, "bob", "acme/core")
    fake.convert_to_draft(40, "carol")

    assert hub.facts(40) == PullFacts(
        number=40,
        node_id="pull:40",
        title="Add login",
        url="https://github.com/acme/shop/pull/40",
        author="copilot-swe-agent",
        status=PullStatus.OPEN,
        head=head,
        head_branch="work",
        head_repo="acme/shop",
        base_branch="main",
        created_at=1000,
        head_at=float(fake.bare.git("show", "-s", "--format=%ct", head)),
        head_parents=(first,),
        draft=True,
        drafted_by="carol",
        review_required=True,
        reviews=(
            Review("alice", Opinion.APPROVED, first, 1000, True),
            Review("reviewer", Opinion.COMMENTED, first, 1000, False, is_bot=True),
            Review("ghost", Opinion.DISMISSED, first, 1000, True),
        ),
        open_threads=1,
        requested=("bob", "acme/core"),
        requested_at=2000,
        labels=("ui",),
        has_queue=True,
        blocked_by="main requires a review",
        in_open_threads=(Commenter("reviewer", False, is_bot=True),),
    )


@pytest.mark.parametrize(
    ("conclusions", "merge_state", "ci"),
    [
        ([], None, Ci.NONE),
        (["SUCCESS", "SKIPPED", "NEUTRAL"], None, Ci.GREEN),
        (["SUCCESS", None], None, Ci.PENDING),
        (["FAILURE", None], None, Ci.RED),
        ([], "UNSTABLE", Ci.PENDING),
        (["SUCCESS"], "UNSTABLE", Ci.PENDING),
    ],
)
def test_ci(fake, hub, conclusions, merge_state, ci):
    pull = fake.add_pull("work")
    pull.merge_state = merge_state
    fake.set_checks(pull.number, *(Check(f"job {n}", conclusion) for n, conclusion in enumerate(conclusions)))
    assert hub.facts(pull.number).ci == ci


def test_checks_of_an_older_head_do_not_count(fake, hub):
    pull = fake.add_pull("work")
    fake.set_checks(pull.number, Check())
    pull.listed_head = pull.head
    fake.commit("work", "more.txt", "more")
    assert hub.facts(pull.number).ci == Ci.PENDING


def test_mergeability(fake, hub):
    fake.commit("clash", "README.md", "theirs\n")
    for number, branch in enumerate(["clash", "clean", "computing"], 1):
        fake.add_pull(branch, number=number)
    fake.pulls[3].mergeable = "UNKNOWN"
    fake.commit("main", "README.md", "ours\n")
    pulls = hub.poll({}, [1, 2, 3]).pulls
    assert [pull.mergeable for pull in pulls.values()] == [Mergeable.CONFLICTS, Mergeable.YES, Mergeable.UNKNOWN]
    assert not pulls[2].behind
    fake.require_up_to_date = True
    assert hub.facts(2).behind


@pytest.mark.parametrize(
    ("setting", "fields", "requested"),
    [
        ("missing_fields", {"isMergeQueueEnabled", "isInMergeQueue"}, "acme/core"),
        ("unscoped_fields", {"combinedSlug"}, "a team"),
        ("forbidden_fields", {"requestedReviewer"}, "a team"),
    ],
)
def test_old_servers_and_narrow_tokens(fake, hub, setting, fields, requested):
    setattr(fake, setting, fields)
    fake.request_review(fake.add_pull("work", number=1).number, "acme/core")
    assert hub.facts(1).requested == (requested,)
    fake.requests.clear()
    assert not hub.facts(1).has_queue
    assert len(fake.requests) == 1


def test_one_bad_item_spoils_no_other(fake, hub):
    for number in (1, 2, 3):
        fake.add_issue(number, "An issue")
    fake.add_pull("a", number=11)
    fake.add_pull("b", number=12)
    fake.broken = {1, "work/2", "work/4", 11}

    poll = hub.poll({**{ref: f"work/{ref}" for ref in "1234"}, "acme/hidden#1": None}, [11, 12, 404, 2**31])

    known = [key for key, entry in (poll.issues | poll.pulls).items() if not isinstance(entry, Unknown)]
    assert (known, len(poll.issues), len(poll.pulls)) == (["3", 12], 5, 4)
    assert poll.trouble


def test_one_request_carries_fifty_issues_and_fifty_pulls(fake, hub):
    fake.commit("work", "a.txt", "a")
    for number in range(1, 102):
        fake.add_issue(number, "An issue")
        fake.add_pull("work", number=1000 + number)
    for issues, pulls, requests in [(0, 0, 0), (50, 50, 1), (51, 1, 2), (1, 101, 3)]:
        fake.requests.clear()
        poll = hub.poll({str(n): f"work/{n}" for n in range(1, issues + 1)}, range(1001, 1001 + pulls))
        assert (len(poll.issues), len(poll.pulls), poll.trouble, len(fake.requests)) == (issues, pulls, None, requests)
    fake.requests.clear()
    assert (len(hub.open_pulls()), len(fake.requests)) == (101, 2)
