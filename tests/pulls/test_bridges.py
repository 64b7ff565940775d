"""Bringing a squashed parent into its descendants, on real git."""

import asyncio

import pytest

from paneward.core.adapters.git import merges
from paneward.core.adapters.git.repo import Git
from paneward.core.model.delivery import Merged
from paneward.core.model.outcomes import ParentWork


@pytest.fixture(autouse=True)
def in_a_linked_worktree(project):
    project.git("switch", "-q", "--detach"), project.git("worktree", "add", "-q", project.top / "tree", "main")
    project.root = project.top / "tree"


def branch(project, name, start, path):
    project.git("switch", "-qc", name, start)
    project.write(path, f"{name}\n")
    project.git("add", "."), project.git("commit", "-qm", name)


def squashed(project, name):
    project.git("switch", "-q", "main")
    project.git("merge", "-q", "--squash", name), project.git("commit", "-qm", f"{name}, squashed")
    return ParentWork(name, (name,), "", merged=Merged(*project.git("rev-parse", name, "main").split()))


def bring_in(project, name, parents, day=1):
    project.git("switch", "-q", name)
    clock = dict.fromkeys(("GIT_AUTHOR_DATE", "GIT_COMMITTER_DATE"), f"2030-01-0{day}T00:00:00Z")
    return asyncio.run(merges.bring_in(Git(project.root, project.env | clock), parents, None))


def test_a_child_and_a_grandchild_that_take_in_one_squash_at_different_times_still_merge(project):
    branch(project, "a", "main", "line"), branch(project, "b", "a", "line"), branch(project, "c", "b", "line")
    parent = squashed(project, "a")
    assert bring_in(project, "c", [parent], day=1) == ()
    assert bring_in(project, "b", [parent], day=2) == ()
    assert bring_in(project, "c", [ParentWork("b", ("b",), "")], day=3) == ()
    assert project.git("show", "c:line") == "c"


def test_two_squashed_parents_get_in_whichever_is_named_first(project):
    branch(project, "a", "main", "line"), branch(project, "b", "main", "other")
    project.git("switch", "-qc", "both", "a"), project.git("merge", "-q", "--no-edit", "b")
    branch(project, "c", "both", "line")
    first, second = squashed(project, "a"), squashed(project, "b")
    assert bring_in(project, "c", [second, first]) == ()
    assert project.git("diff", "--name-only", "main...c") == "line"


def test_a_true_conflict_is_owed_and_leaves_the_worktree_as_it_was(project):
    branch(project, "a", "main", "line"), branch(project, "b", "a", "line"), branch(project, "later", "a", "line")
    assert len(bring_in(project, "b", [squashed(project, "later")])) == 1
    assert project.git("status", "--porcelain") == ""
