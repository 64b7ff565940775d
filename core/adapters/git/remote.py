"""Fetching and pushing. Nothing is ever forced."""

import asyncio
import time

from paneward.core.adapters.git.repo import SLOW, Git, complaint
from paneward.core.model.errors import UnavailableError

FETCH_TIMEOUT = 60.0
REST_AFTER_TIMEOUT = 120.0


class Remote:
    def __init__(self, git: Git, name: str, source: str, push_to: str) -> None:
        """The base comes from `source`, a remote or a URL, and is kept under refs/remotes/`name`."""
        self.git = git
        self.name = name
        self.source = source
        self.push_to = push_to
        self._one_at_a_time = asyncio.Lock()  # Two fetches of one ref fail on its lock.
        self._silent_until = 0.0

    async def _fetch(self, source: str, refspec: str) -> str | None:
        """Returns why it failed."""
        async with self._one_at_a_time:
            if time.monotonic() < self._silent_until:
                return "git fetch does not answer"
            try:
                words = ("fetch", "--quiet", "--no-tags", "--no-write-fetch-head", "--no-auto-gc", source, refspec)
                done = await self.git.attempt(*words, timeout=FETCH_TIMEOUT)
            except UnavailableError as error:
                self._silent_until = time.monotonic() + REST_AFTER_TIMEOUT
                return str(error)
        return complaint(done) if done.code else None

    async def fetch_base(self, base: str) -> str | None:
        return await self._fetch(self.source, f"+refs/heads/{base}:refs/remotes/{self.name}/{base}")

    async def fetch_branch(self, branch: str) -> str | None:
        """Returns its head; None if it was never pushed."""
        ref = f"refs/remotes/{self.push_to}/{branch}"
        failure = await self._fetch(self.push_to, f"+refs/heads/{branch}:{ref}")
        if failure and "couldn't find remote ref" not in failure:
            raise UnavailableError(f"git fetch: {failure}")
        return None if failure else await self.git.commit_of(ref)

    async def ensure(self, commit: str, pull: int | None) -> bool:
        """Have a commit of a pull request here, even if its branch has been deleted."""
        if await self.git.commit_of(commit):
            return True
        if pull is None or await self._fetch(self.source, f"refs/pull/{pull}/head"):
            await self._fetch(self.source, commit)
        return await self.git.commit_of(commit) is not None

    async def push(self, tree: Git, branch: str) -> bool:
        """From the worktree, so that a pre-push hook sees what is pushed. False: someone else has pushed to it."""
        ref, url = f"refs/heads/{branch}", (await self.git.attempt("remote", "get-url", "--push", self.push_to)).out
        target = str(self.git.folder / url.strip()) if url.startswith(".") else self.push_to
        done = await tree.attempt("push", "--porcelain", target, f"{ref}:{ref}", timeout=SLOW)
        if done.code and "[rejected]" not in done.out:
            raise UnavailableError(f"git push: {complaint(done)}")
        return done.code == 0
