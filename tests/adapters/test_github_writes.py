"""Writes, each made once, with real commits behind them."""

import asyncio
import re

import pytest

from paneward.core.adapters.github import writes
from paneward.core.model.errors import RefusedError, UnavailableError
from paneward.core.model.forge import PullStatus
from tests.fakes.github import Comment, fixtures

fake, connect, hub = fixtures.fake, fixtures.connect, fixtures.hub


@pytest.fixture
def pull(fake, hub):
    return hub.facts(fake.add_pull("work", number=1).number)


def open_pull(hub, head_repo="acme/shop", title="Add login", body="Closes #12", draft=False):
    return hub.open_pull(hub.repo(), "work", head_repo, "main", title, body, draft)


@pytest.mark.parametrize("fault", [502, "drop", "hang"])
def test_lost_reply_makes_no_second_pull(fake, connect, fault):
    hub = connect(timeout=2)
    fake.commit("work", "a.txt", "a")
    fake.fail_after("createPullRequest", fault)
    with pytest.raises(UnavailableError):
        open_pull(hub)
    assert [open_pull(hub)] == list(fake.pulls)
    assert fake.mutations == ["createPullRequest"]


def test_closed_pull_and_strangers_fork_are_not_ours(fake, hub):
    fake.close_pull(fake.add_pull("work", number=1).number)
    fake.add_pull("work", number=2, head_repo="stranger/shop")
    made = fake.pulls[open_pull(hub, title='"} $x ' * 100, body="x" * 70_000, draft=True)]
    assert (made.number, made.head_repo, made.draft, made.title[:5]) == (101, "acme/shop", True, '"} $x')


def test_pull_from_a_fork_follows_its_pushes(fake, hub, tmp_path):
    fork = tmp_path / "fork.git"
    fake.add_fork("octocat/shop", fork)
    head = fake.commit("scratch", "a.txt", "a")
    fake.bare.git("push", str(fork), "scratch:work")
    number = open_pull(hub, "Octocat/shop")
    assert open_pull(hub, "octocat/shop") == number
    assert (hub.facts(number).head_repo, fake.bare.git("rev-parse", f"refs/pull/{number}/head")) == (
        "octocat/shop",
        head,
    )
    fake.commit("main", "b.txt", "b")
    hub.update_branch(hub.facts(number), head)
    assert hub.facts(number).head_parents == (head, fake.tip("main"))


def test_pull_that_the_agent_opens_meanwhile_is_taken(fake, hub, monkeypatch):
    find = writes._find_pull

    async def find_then_lose_the_race(*args):
        found = await find(*args)
        if not fake.pulls:
            fake.add_pull("work", number=7)
        return found

    monkeypatch.setattr(writes, "_find_pull", find_then_lose_the_race)
    assert open_pull(hub) == 7


def test_refused_pulls(fake, hub):
    with pytest.raises(RefusedError, match="No commits between"):
        open_pull(hub)
    fake.commit("work", "a.txt", "a")
    fake.allow_drafts = False
    with pytest.raises(RefusedError, match="Draft pull requests are not supported"):
        open_pull(hub, draft=True)


def test_comment_is_made_once_for_each_key(fake, hub, pull):
    comments = fake.pulls[1].comments
    comments += [Comment("stranger", "<!-- paneward:blocked -->")] * 120
    fake.fail_after("addComment")
    with pytest.raises(UnavailableError):
        hub.comment_once(pull, "blocked", "Stuck")
    hub.comment_once(pull, "blocked", "Stuck")

    async def twice_at_once():
        await asyncio.gather(*(hub.adapter.comment_once(pull, "ci", "Red") for _ in range(2)))

    hub.run(twice_at_once())
    assert [c.body for c in comments[120:]] == ["Stuck\n\n<!-- paneward:blocked -->", "Red\n\n<!-- paneward:ci -->"]


def test_labels(fake, hub, pull):
    fake.pulls[1].labels = ["bug"]
    hub.add_label(pull, "needs-human")
    hub.add_label(pull, "needs-human")
    assert (fake.pulls[1].labels, fake.mutations.count("createLabel")) == (["bug", "needs-human"], 1)
    hub.remove_labels(pull, ["needs-human", "never-made"])
    assert fake.pulls[1].labels == ["bug"]
    fake.mutations.clear()
    hub.remove_labels(pull, [])
    hub.remove_labels(pull, ["never-made"])
    assert fake.mutations == []


def test_reviewers_are_added_without_the_author(fake, hub, pull):
    fake.request_review(1, "carol")
    hub.request_reviews(pull, ["@alice", "octocat", "acme/core"])
    assert fake.pulls[1].requested == ["carol", "alice", "acme/core"]


@pytest.mark.parametrize("name", ["nobody", "acme/nobody", "nobody/core", "bob", "other[bot]"])
def test_reviewer_who_cannot_be_asked_is_named_and_stops_no_other(fake, hub, pull, name):
    fake.outsiders = {"bob"}
    with pytest.raises(RefusedError, match=rf"^{re.escape(name)} was not asked.*prs\.reviewers"):
        hub.request_reviews(pull, ["alice", name, "carol"])
    assert fake.pulls[1].requested == ["alice", "carol"]


def test_the_author_alone_is_nobody_to_ask(hub, pull):
    with pytest.raises(RefusedError, match=r"octocat wrote #1.*prs\.reviewers"):
        hub.request_reviews(pull, ["octocat"])


@pytest.mark.parametrize("name", ["Copilot", "@copilot", "copilot-pull-request-reviewer[bot]"])
def test_copilot_is_asked_as_a_bot(hub, pull, name):
    hub.request_reviews(pull, ["alice", name])
    assert hub.facts(1).requested == ("alice", "copilot-pull-request-reviewer")


@pytest.mark.parametrize(("method", "commits"), [("SQUASH", 1), ("REBASE", 2), ("MERGE", 3)])
def test_merge(fake, hub, pull, method, commits):
    head = fake.commit("work", "second.txt", "2")
    base = fake.commit("main", "base.txt", "b")
    hub.merge(pull, head, method)
    merged = hub.facts(1)
    assert (merged.status, merged.merge_commit) == (PullStatus.MERGED, fake.tip("main"))
    assert fake.bare.git("ls-tree", "--name-only", "main").split() == [
        "README.md",
        "base.txt",
        "pull-1.txt",
        "second.txt",
    ]
    assert fake.bare.git("rev-list", "--count", f"{base}..main") == str(commits)


def test_nothing_is_done_to_a_head_that_has_moved(fake, hub, pull):
    fake.commit("work", "late.txt", "late")
    for call, *args in [(hub.merge, "SQUASH"), (hub.update_branch,), (hub.enqueue,)]:
        with pytest.raises(RefusedError, match="Head branch was modified"):
            call(pull, pull.head, *args)


def test_update_then_merge(fake, hub, pull):
    fake.require_up_to_date = True
    fake.commit("main", "base.txt", "b")
    with pytest.raises(RefusedError, match="out of date"):
        hub.merge(pull, pull.head, "SQUASH")
    hub.update_branch(pull, pull.head)
    hub.merge(pull, hub.facts(1).head, "SQUASH")
    assert fake.pulls[1].state == "MERGED"


def test_merge_queue(fake, hub, pull):
    fake.merge_queue = True
    hub.enqueue(pull, pull.head)
    assert (hub.facts(1).in_queue, hub.facts(1).status) == (True, PullStatus.OPEN)
    fake.drain_queue()
    assert (hub.facts(1).in_queue, hub.facts(1).status) == (False, PullStatus.MERGED)


def test_write_is_not_repeated_after_a_502(fake, hub, pull):
    fake.requests.clear()
    fake.fail_next()
    with pytest.raises(UnavailableError):
        hub.merge(pull, pull.head, "SQUASH")
    assert (len(fake.requests), fake.pulls[1].state) == (1, "OPEN")


def test_close_is_safe_to_repeat_and_refuses_a_merged_pull(fake, hub, pull):
    fake.fail_after("closePullRequest")
    with pytest.raises(UnavailableError):
        hub.close_pull(pull)
    hub.close_pull(pull)
    assert (fake.pulls[1].state, fake.mutations, fake.tip("work")) == ("CLOSED", ["closePullRequest"], pull.head)
    other = hub.facts(fake.add_pull("other").number)
    fake.merge(other.number)
    with pytest.raises(RefusedError, match="already merged"):
        hub.close_pull(other)


def test_body_is_replaced_without_the_token_and_never_cut_short(fake, hub, pull):
    hub.set_pull_body(pull, f'"}} $body ☃\n{fake.token}')
    with pytest.raises(RefusedError, match="too long"):
        hub.set_pull_body(pull, "x" * 70_000)
    assert hub.pull_body(1) == fake.pulls[1].body == '"} $body ☃\n***'


def test_issue_labels_are_safe_to_repeat(fake, hub):
    issue = fake.add_issue(7, "Seven", labels=["bug"])
    hub.unlabel_issue(7, "taken"), hub.label_issue(7, "taken"), hub.label_issue(7, "Taken")
    assert issue.labels == ["bug", "taken"]
    hub.unlabel_issue(7, "taken"), hub.unlabel_issue(7, "taken")
    assert issue.labels == ["bug"]
    with pytest.raises(RefusedError):
        hub.label_issue(8, "taken")
