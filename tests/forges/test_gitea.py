"""Where Gitea's API says something other than it seems to, on the real server."""

import asyncio

import pytest

from paneward.core.adapters.gitea import pulls
from paneward.core.adapters.gitea.gateway import connect
from paneward.core.model.batch import Batch
from paneward.core.model.errors import MethodNotAllowedError, RefusedError, UnavailableError, UserError
from paneward.core.model.forge import Ci, IssueState, Mergeable, PullStatus, Unreadable
from paneward.core.model.record import Unknown
from paneward.core.rules.pulls.body import inert
from paneward.core.rules.scheduling.admission import why_left_out
from tests.fakes.github.fixtures import Blocking
from tests.forges.sites import GiteaSite
from tests.project import wait_for


@pytest.fixture
def site(gitea_server):
    return GiteaSite(gitea_server, auto_init=True, default_branch="main")


@pytest.fixture
def adapter(gitea_server, monkeypatch):
    async def no_conflict(*_):
        return False

    def adapter(remote, token=gitea_server.tokens["bot"]):
        env = {"GITEA_URL": gitea_server.url, "GITEA_TOKEN": token}
        return Blocking(runner, connect({"origin": remote}, env, "", no_conflict))

    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with asyncio.Runner() as runner:
        yield adapter


@pytest.fixture
def forge(site, adapter):
    return adapter(site.remote)


def merge(forge, number, method="SQUASH"):
    def attempt():
        try:
            return forge.merge(facts := forge.facts(number), facts.head, method) is None
        except UnavailableError as error:
            assert "still checking" in str(error)

    wait_for(attempt)


def test_no_filter_selects_more_or_fewer_issues_than_it_names(site, forge):
    site.call("alice", "POST", "milestones", title="v1, final")
    milestone = site.call("alice", "GET", "milestones")[0]["id"]
    site.add_issue("One", labels=["Night", "a,b"], assignees=["bot"]), site.add_issue("Two", milestone=milestone)
    twins = [site.call("alice", "POST", "labels", name="twin", color="#ffffff")["id"] for _ in range(2)]
    site.add_issue("Three", labels=["Night"]), site.call("alice", "POST", "issues/3/labels", labels=twins[1:])
    for filters, numbers in [
        ({"labels": ["typo"]}, []),
        ({"labels": ["night"]}, [1, 3]),
        ({"labels": ["night", "typo"]}, []),
        ({"labels": ["a,b"]}, [1]),
        ({"labels": ["twin"]}, [3]),
        ({"milestone": "V1, final"}, [2]),
        ({"assignee": "@me"}, [1]),
    ]:
        assert [text.number for text in forge.list_issues(**filters)] == numbers, filters
    for filters in ({"milestone": "typo"}, {"assignee": "typo"}):
        with pytest.raises(UserError, match='"typo"'):
            forge.list_issues(**filters)

    forge.label_issue(2, "new"), forge.label_issue(2, "new"), forge.label_issue(2, "night")
    forge.unlabel_issue(3, "twin")
    assert (sorted(site.issue(2).labels), site.issue(3).labels) == (["Night", "new"], ["Night"])
    assert len(site.call("alice", "GET", "labels")) == 5


def test_every_page_of_statuses_and_reviews_counts(site, forge):
    number = site.add_pull("topic")
    head = site.pull(number).head
    assert forge.facts(number).ci is Ci.NONE
    for index in range(55):
        site.post_status(head, ("success", "warning", "skipped")[index % 3], f"check-{index}")
    for context in ("check-0", "check-54"):
        site.post_status(head, "failure", context)
        assert (forge.facts(number).ci, [check.name for check in forge.details(number).checks]) == (Ci.RED, [context])
        site.post_status(head, "success", context)
    assert forge.facts(number).ci is Ci.GREEN

    site.call("reader", "POST", f"pulls/{number}/reviews", event="PENDING", body="Hidden, so its page is short.")
    for _ in range(50):
        site.review(number, "comment", by="stranger")
    site.review(number, "object")
    assert forge.facts(number).reviews[-1].author == "alice"


def test_a_merge_leaves_a_blocked_issue_open_and_later_commits_unmerged(site, forge):
    blocker, blocked, other = site.add_issue("One"), site.add_issue("Two", blocked_by=[1]), site.add_issue("Three")
    summary = inert(f"Reopens #{other}, and closes !{other}")
    number = site.add_pull("topic", body=f"Closes #{blocked}\n\n{summary}\n\n```\nCloses #{other}\n```")
    assert {event["ref_action"] for event in site.call("bot", "GET", f"issues/{other}/timeline")} <= {"none"}
    assert [len(text.links) for text in forge.list_issues()] == [0, 1, 0]
    site.block(number, by=other)
    with pytest.raises(RefusedError, match=f"depends on {other}"):
        merge(forge, number)
    site.close_issue(other), site.call("owner", "PATCH", "", has_pull_requests=True, allow_rebase=False)
    with pytest.raises(MethodNotAllowedError):
        merge(forge, number, "REBASE")

    merged_head = site.pull(number).head
    merge(forge, number)
    assert site.commit("topic", "later.txt", "later\n") == site.pull(number).head
    site.close_issue(blocker)
    (link,) = forge.poll({str(blocked): "another"}, []).issues[str(blocked)].links
    assert (link.status, link.head, forge.facts(number).head) == (PullStatus.MERGED, merged_head, merged_head)
    batch = Batch("main", "b", "n", 0, "main", "claude", 1)
    assert f"#{number}, is merged" in why_left_out(batch, forge.read_issues([blocked])[blocked], is_named=False)
    site.close_issue(blocked), site.call("alice", "PATCH", f"issues/{blocked}", state="open")
    assert why_left_out(batch, forge.read_issues([blocked])[blocked], is_named=False) is None

    site.call("alice", "DELETE", "branches/topic")
    assert [link.number for link in forge.branch_pulls("topic")] == [number]


def test_drafts_threads_and_a_check_that_never_ends(site, forge, monkeypatch):
    site.commit("topic", "a.txt", "a\n", is_new=True)
    number = forge.open_pull(repo := forge.repo(), "topic", "", "main", "A change", "Old", True)
    assert forge.open_pull(repo, "topic", "", "main", "Again", "", False) == number
    monkeypatch.setattr(pulls, "CHECKED_WITHIN", 0.001)
    facts = forge.facts(number)
    assert (facts.draft, facts.drafted_by, facts.mergeable) == (True, None, Mergeable.UNKNOWN)
    forge.mark_ready(facts), forge.set_pull_body(facts, "New")
    assert (forge.facts(number).title, forge.pull_body(number)) == ("A change", "New")
    site.call("alice", "PATCH", f"pulls/{number}", title="[wip] A change")
    assert forge.facts(number).drafted_by == "alice"

    review = site.review(number, "comment", threads=[("a.txt", 1, "Why?")])
    site.review(number, "comment", by="stranger", threads=[("a.txt", 1, "Indeed.")])
    facts = forge.facts(number)
    assert (facts.open_threads, [who.can_push for who in facts.in_open_threads]) == (1, [True, False])
    site.server.resolve_thread(site.call("bot", "GET", f"pulls/{number}/reviews/{review['id']}/comments")[0]["id"])
    assert forge.facts(number).open_threads == 0

    site.commit("main", "a.txt", "theirs\n"), forge.mark_ready(facts)  # The stand-in for git sees no conflict.
    wait_for(lambda: forge.facts(number).mergeable is Mergeable.CONFLICTS)


def test_an_organizations_reader_cannot_approve_and_a_fork_works_upstream(gitea_server, adapter):
    call = gitea_server.call
    call("owner", "POST", "orgs", username="acme")
    site = GiteaSite(gitea_server, "acme", auto_init=True, default_branch="main")
    units = dict.fromkeys(("repo.code", "repo.issues", "repo.pulls"), "read")
    team = call("owner", "POST", "orgs/acme/teams", name="guests", units_map=units, includes_all_repositories=True)
    call("owner", "PUT", f"teams/{team['id']}/members/reader")
    fork = site.call("bot", "POST", "forks")
    call("bot", "POST", f"repos/{fork['full_name']}/contents/a.txt", content="YQo=", new_branch="topic")

    forge = adapter(fork["clone_url"])
    number = forge.open_pull(repo := forge.repo(), "topic", fork["full_name"], "main", "A change", "", False)
    forge.check_reviewer("acme/guests"), forge.request_reviews(forge.facts(number), ["acme/guests"])
    assert forge.facts(number).requested == ("acme/guests",)
    for who in ("reader", "stranger", "alice"):
        site.review(number, "approve", by=who)
    facts = forge.facts(number)
    assert (repo.slug, facts.head_repo, facts.head_branch) == (site.slug, fork["full_name"], "topic")
    assert [review.can_push for review in facts.reviews] == [False, False, True]
    assert ["guests" in text for text in findings(forge, repo)] == [True]


def findings(forge, repo):
    async def collect():
        return [finding.text async for finding in forge.adapter.findings(repo)]

    return forge.run(collect())


def test_what_the_token_cannot_see_is_unknown_and_doctor_names_its_scopes(site, forge, adapter, gitea_server):
    numbers = [str(site.add_issue(f"Issue {index}")) for index in range(12)]
    site.close_issue(2), site.call("owner", "DELETE", "issues/3")
    poll = forge.poll(dict.fromkeys(numbers), [99])
    assert [poll.issues[ref].state for ref in "123"] == [IssueState.OPEN, IssueState.CLOSED, IssueState.GONE]
    assert isinstance(poll.pulls[99], Unreadable) and poll.trouble is None

    assert findings(forge, forge.repo()) == []
    weak = adapter(site.remote, gitea_server.new_token("bot", ["write:repository", "read:issue", "read:user"]))
    assert [text.endswith("scope write:issue") for text in findings(weak, weak.repo())] == [True]
    assert "401" in adapter(site.remote, "wrong-token").poll({"1": None}, []).trouble

    site.call("owner", "PATCH", "", private=True), site.call("owner", "DELETE", "collaborators/bot")
    poll = adapter(site.remote).poll({"1": None}, [99])
    assert poll.issues["1"] == poll.pulls[99] == Unknown(poll.trouble)
