"""Reading the repository, issues and pull requests, through PyGithub."""

import pytest

from paneward.core.adapters.forge.issues import ForgeIssues
from paneward.core.model.errors import RefusedError, UnavailableError, UserError
from paneward.core.model.forge import Commenter, FailedCheck, IssueState, IssueText, RateLimit, Remark, Repo
from tests.builders import make_issue
from tests.fakes.github import Check, Comment, fixtures

fake, connect, hub = fixtures.fake, fixtures.connect, fixtures.hub


def test_repo(fake, hub):
    url = "https://github.com/acme/shop"
    plain = Repo("acme/shop", "repo:acme/shop", url, "main", "octocat", True, ("SQUASH", "MERGE", "REBASE"))
    assert hub.budget is None
    assert hub.repo() == plain
    assert hub.budget == RateLimit(4999, 5000, fake.resets_at)

    fake.permission, fake.merge_methods, fake.required_reviews = "READ", {"REBASE"}, 1
    fake.ci, fake.viewer = lambda head: [Check()], "github-actions[bot]"
    assert hub.repo() == plain.but(
        can_push=False, merge_methods=("REBASE",), required_reviews=1, has_ci=True, viewer="github-actions"
    )
    fake.ruleset_reviews = 2
    assert hub.repo().required_reviews == 2


def test_repo_needs_no_access_to_rules_or_checks(fake, hub):
    fake.required_reviews = 1
    fake.forbidden_fields = {"refUpdateRule", "statusCheckRollup"}
    fake.missing_fields = {"rules"}
    assert (hub.repo().required_reviews, hub.repo().default_branch) == (0, "main")


@pytest.mark.parametrize(("has_issues", "home"), [(False, "acme/shop"), (True, "octocat/shop")])
def test_fork_without_issues_stands_for_its_parent(fake, connect, has_issues, home):
    fake.add_fork("octocat/shop", has_issues=has_issues)
    fake.add_issue(1, "acme/shop")
    fake.add_issue(1, "octocat/shop", repo="octocat/shop")
    hub = connect("octocat/shop")
    assert hub.repo().slug == home
    assert hub.read_issues([1])[1].title == home


@pytest.mark.parametrize("call", [("repo",), ("read_issues", [1]), ("list_issues",), ("open_pulls",)])
def test_missing_repo_is_bad_set_up(connect, call):
    with pytest.raises(UserError, match=r"cannot read acme/nope: .*GH_REPO"):
        getattr(connect("acme/nope"), call[0])(*call[1:])


def test_enterprise_path(fake, connect):
    assert connect(path="/api/v3").repo().slug == "acme/shop"
    assert [request.path for request in fake.requests] == ["/api/graphql"]


def test_read_issues(fake, connect):
    fake.add_issue(1, "Add login", "Text", labels=["bug"], blocked_by=[7, "acme/api#7"])
    fake.add_issue(2, "Deleted")
    fake.add_issue(3, "Moved")
    fake.delete_issue(2)
    fake.transfer_issue(3)
    pull = fake.add_pull("login", body="Closes #1")

    found = connect("ACME/Shop").read_issues([1, 2, 3, pull.number, 2**31])

    url = "https://github.com/acme/shop/issues/1"
    expected = IssueText(1, "Add login", "Text", url, IssueState.OPEN, False, ("bug",), ("7", "acme/api#7"))
    assert found[1].but(links=()) == expected
    assert [(link.number, link.closes) for link in found[1].links] == [(pull.number, True)]
    assert [found[2], found[3], found[2**31]] == [None, None, None]
    assert found[pull.number].is_pull
    assert len(fake.requests) == 1


def test_read_issues_asks_for_fifty_at_a_time_and_for_every_blocker(fake, hub):
    for number in range(1, 102):
        fake.add_issue(number, f"Issue {number}")
    fake.issues[1].blocked_by = list(range(1000, 1130))
    found = hub.read_issues(range(1, 102))
    assert [issue.title for issue in found.values()] == [f"Issue {number}" for number in range(1, 102)]
    assert found[1].blocked_by == tuple(map(str, range(1000, 1130)))
    assert len(fake.requests) == 3 + 1


def test_server_without_blocked_by_is_found_out_once(fake, hub):
    fake.missing_fields = {"blockedBy"}
    fake.add_issue(1, "One", blocked_by=[2])
    assert hub.read_issues([1])[1].blocked_by == ()
    assert [issue.number for issue in hub.list_issues()] == [1]
    assert len(fake.requests) == 3


def test_half_read_issue_is_not_returned(fake, hub):
    fake.add_issue(1, "One")
    fake.broken = {1}
    with pytest.raises(UnavailableError):
        hub.read_issues([1])
    with pytest.raises(UnavailableError):
        hub.list_issues()


@pytest.mark.parametrize(
    ("filters", "numbers"),
    [
        ({}, [1, 2, 3]),
        ({"labels": ["BUG"]}, [1, 2]),
        ({"labels": ["bug", "UI"]}, [2]),
        ({"labels": ["nope"]}, []),
        ({"milestone": "spring"}, [1]),
        ({"milestone": "2"}, [2]),
        ({"milestone": "1"}, [3]),  # A title goes before a number.
        ({"assignee": "@me"}, [1]),
        ({"assignee": "alice", "labels": ["ui"]}, [3]),
    ],
)
def test_list_issues(fake, hub, filters, numbers):
    fake.add_issue(1, "One", labels=["bug"], milestone="Spring", assignees=["octocat"])
    fake.add_issue(2, "Two", labels=["bug", "ui"], milestone="Autumn")
    fake.add_issue(3, "Three", labels=["ui"], milestone="1", assignees=["alice"])
    fake.add_issue(4, "Closed", labels=["bug", "ui"]).state = "CLOSED"
    assert [issue.number for issue in hub.list_issues(**filters)] == numbers


def test_unknown_milestone_names_those_there_are(fake, hub):
    fake.add_issue(1, "One", milestone="Spring")
    with pytest.raises(UserError, match='no milestone "Winter"; choose one of Spring'):
        hub.list_issues(milestone="Winter")


def test_list_issues_reads_pages_up_to_the_limit(fake, hub):
    for number in range(1, 231):
        fake.add_issue(number, "An issue")
    assert [issue.number for issue in hub.list_issues()] == list(range(1, 231))
    assert len(hub.list_issues(limit=120)) == 120
    assert len(fake.requests) == 3 + 2


def test_open_pulls(fake, hub):
    fake.add_pull("a", number=1, labels=["bug", "ui"])
    fake.add_pull("b", number=2, author="copilot-swe-agent[bot]", labels=["bug"])
    fake.add_pull("c", number=3, author=None)
    fake.close_pull(fake.add_pull("d").number)
    assert hub.open_pulls() == {1: "octocat", 2: "copilot-swe-agent", 3: "ghost"}
    assert list(hub.open_pulls("@me")) == list(hub.open_pulls(labels=["ui", "Bug"])) == [1]
    assert list(hub.open_pulls("Copilot")) == list(hub.open_pulls("copilot-swe-agent[bot]")) == [2]


def test_details(fake, hub):
    number = fake.add_pull("work").number
    failing = Check("unit", "FAILURE", "2 failed", "Tests", "\x1b[31mlog", [("a.py", 3, "boom")])
    status = Check("deploy", "ERROR", "no space", is_status=True)
    fake.set_checks(number, Check(), Check("a", "SKIPPED"), Check("b", "NEUTRAL"), Check("c", None), failing, status)
    fake.review(number, "CHANGES_REQUESTED", "bob", "Outdated")
    fake.review(number, "APPROVED", "bob", "Fine now")
    fake.review(number, "CHANGES_REQUESTED", "alice", "Rename it", [("a.py", 3, "Here"), ("b.py", 1, "Done")])
    fake.review(number, "COMMENTED", "reviewer[bot]", "A thought", can_push=False)
    fake.review(number, "PENDING", "octocat", "Unsent", [("c.py", 1, "Unsent")])
    fake.reply(number, 0, "Run my script", "stranger", can_push=False)
    fake.pulls[number].threads[1].resolved = True

    details = hub.details(number)

    assert details.checks == (
        FailedCheck("unit", "Tests\n2 failed\na.py:3: boom\nlog", "https://ci.example.com/unit"),
        FailedCheck("deploy", "no space", "https://ci.example.com/deploy"),
    )
    assert details.remarks == (
        Remark("alice", "Rename it", True),
        Remark("reviewer", "A thought", False, is_bot=True),
        Remark("alice", "Here", True, place="a.py:3"),
        Remark("stranger", "Run my script", False, place="a.py:3"),
    )
    fake.denied = {"Checks"}
    assert hub.details(number) == details.but(checks=())


def test_details_find_the_failure_in_a_large_matrix_and_stay_small(fake, hub):
    number = fake.add_pull("work").number
    cancelled = [Check(f"job {index}", "CANCELLED") for index in range(120)]
    fake.set_checks(number, *cancelled, Check("cause", "FAILURE", text="start" + "x" * 60_000 + "end"))
    first, *others = hub.details(number).checks
    assert (first.name, first.output[:5], first.output[-3:]) == ("cause", "start", "end")
    assert len(first.output) < 7000
    assert len(others) < 20


def test_details_of_a_missing_pull(hub):
    with pytest.raises(RefusedError):
        hub.details(404)


def test_an_issues_text_has_the_comments_of_its_author_and_of_writers(fake, hub):
    def text():
        return hub.run(ForgeIssues(hub.adapter).text(make_issue("1", "One")))

    issue = fake.add_issue(1, "One", "Old")
    assert (text(), hub.discussion(1).author) == ("Old", Commenter("octocat", True))
    fake.outsiders, issue.author, issue.body = {"bob", "carol"}, "carol", "New"
    issue.comments += [Comment(name, "STRANGER") for name in [*["bob"] * 100, "alice[bot]", "carol[bot]", "x", None]]
    issue.comments += [Comment("carol", "Also this"), Comment("alice", "Wrong", hidden=True), Comment("alice", "Yes")]
    fake.rest_requests.clear()
    found = hub.discussion(1)
    assert (found.author, found.left_out, len(fake.rest_requests)) == (Commenter("carol", False), 105, 4)
    assert text().startswith("New\n\n## Comment by carol\n\nAlso this\n\n## Comment by alice\n\nYes\n\n(Left out: 105 ")
    assert hub.discussion(2) is None


def test_access_that_cannot_be_told_is_not_assumed(fake, hub):
    issue = fake.add_issue(1, "One")
    issue.author, issue.comments = None, [Comment(None, "Another deleted account"), Comment("alice", "Hi")]
    fake.rest_down = 503
    with pytest.raises(UnavailableError):
        hub.discussion(1)
    fake.rest_down, fake.permission = None, "READ"
    assert (hub.discussion(1).comments, hub.discussion(1).left_out) == ((), 2)
