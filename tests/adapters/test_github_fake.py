"""The fake must be as strict as GitHub, or tests that pass against it prove little."""

import graphql
import pytest

from paneward.core.model.errors import RefusedError
from tests.fakes.github import Check, fixtures
from tests.fakes.github.bare import Bare
from tests.fakes.github.execution import execute
from tests.fakes.github.points import points

fake, connect, hub = fixtures.fake, fixtures.connect, fixtures.hub


@pytest.mark.parametrize("arguments", ["", "(first: 0)", "(first: 101)"])
def test_page_limits(fake, arguments):
    query = f'{{ repository(owner: "acme", name: "shop") {{ issues{arguments} {{ nodes {{ number }} }} }} }}'
    assert "PAGINATION" in execute(fake, query, {})["errors"][0]["type"]


@pytest.mark.parametrize(
    ("setting", "value"),
    [("merge_methods", {"MERGE"}), ("required_reviews", 1), ("require_checks", True), ("merge_queue", True)],
)
def test_settings_forbid_a_merge(fake, hub, setting, value):
    pull = hub.facts(fake.add_pull("work").number)
    setattr(fake, setting, value)
    with pytest.raises(RefusedError):
        hub.merge(pull, pull.head, "SQUASH")


def test_met_requirements_allow_a_merge(fake, hub):
    fake.required_reviews, fake.require_checks, fake.delete_branch_on_merge = 1, True, True
    fake.ci = lambda head: [Check()]
    pull = hub.facts(fake.add_pull("work").number)
    fake.review(pull.number)
    hub.merge(pull, pull.head, "SQUASH")
    assert (hub.facts(pull.number).status, fake.tip("work")) == ("merged", None)


def test_an_admin_is_let_through(fake, hub):
    fake.required_reviews, fake.permission = 1, "ADMIN"
    pull = hub.facts(fake.add_pull("work").number)
    hub.merge(pull, pull.head, "SQUASH")
    assert pull.blocked_by and hub.facts(pull.number).status == "merged"


def test_points_are_those_of_the_example_in_githubs_docs():
    labels = "issues(first: 50) { edges { node { labels(first: 60) { edges { node { name } } } } } }"
    query = f"{{ viewer {{ repositories(first: 100) {{ edges {{ node {{ {labels} }} }} }} }} }}"
    assert points(graphql.parse(query), {}) == 51


def test_a_rebase_replays_parents_first_whatever_their_dates(tmp_path):
    bare = Bare(tmp_path, "main")
    tree = bare.git("mktree")

    def commit(name, *parents):
        person = "a <a@example.com> 1000 +0000"
        lines = [f"tree {tree}", *(f"parent {each}" for each in parents), f"author {person}", f"committer {person}"]
        return bare.git("hash-object", "-wt", "commit", "--stdin", stdin="\n".join([*lines, "", name, ""]).encode())

    base = commit("base")
    parent = commit("parent", base)
    head = commit("merge", parent, commit("child", parent))
    assert bare.git("log", "--format=%s", bare.rebase(base, head)).split() == ["child", "parent", "base"]
