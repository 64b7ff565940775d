"""Fetching while others work in the repo."""

import asyncio

import pytest

from paneward.core.adapters.git.remote import FETCH_TRIES, Remote
from paneward.core.adapters.git.repo import Git
from tests.journeys.test_destinations import with_origin


@pytest.mark.parametrize("lasts", [1, FETCH_TRIES])
def test_a_fetch_outlasts_a_worktree_that_is_being_added(project, lasts):
    with_origin(project), project.git("worktree", "add", "-q", "--detach", project.top / "new")
    project.git("commit", "-qm", "Theirs", "--allow-empty", cwd=project.top / "colleague")
    project.git("push", "-q", cwd=project.top / "colleague")
    head = project.root / ".git/worktrees/new/HEAD"
    heads = iter([*["0" * 40 + "\n"] * lasts, head.read_text()])

    class BesideAnAdd(Git):
        async def attempt(self, *words, **options):
            head.write_text(next(heads))
            return await super().attempt(*words, **options)

    remote = Remote(BesideAnAdd(project.root, project.env), "origin", "origin", "origin")
    failure = asyncio.run(remote.fetch_base("main"))
    if lasts == FETCH_TRIES:
        assert "bad object worktrees/new/HEAD" in failure
    else:
        assert failure is None and project.git("log", "-1", "--format=%s", "origin/main") == "Theirs"
