"""Which rewrites of the base keep a task's branch out, on real git."""

import asyncio
from types import SimpleNamespace

import pytest

from paneward.core.adapters.git import dropped
from paneward.core.adapters.git.repo import Git
from tests.adapters.test_same_lines import commit
from tests.builders import make_issue


@pytest.mark.parametrize(
    ("rewrite", "is_held"), [("rebased", False), ("dropped", True), ("amended", True), ("reverted", True)]
)
def test_a_commit_that_was_only_rebased_is_not_missed(project, rewrite, is_held):
    fork, mine, head = commit(project, {"a": "1"}), commit(project, {"mine": "1"}), commit(project, {"task": "1"})
    project.git("reset", "-q", "--hard", fork), commit(project, {"theirs": "1"})
    if rewrite != "dropped":
        commit(project, {"mine": "2" if rewrite == "amended" else "1"})
    if rewrite == "reverted":
        project.git("revert", "--no-edit", "HEAD")

    git, issue = Git(project.root, project.env), make_issue("1").with_checkout(base=mine)
    base = project.git("rev-parse", "HEAD")
    assert bool(asyncio.run(dropped.find(git, SimpleNamespace(issues={}), issue, head, base, {mine}))) is is_held
