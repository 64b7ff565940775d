"""Fetching and pushing. Nothing is ever forced."""

import asyncio
import re
import time

from paneward.core.adapters.git import lfs
from paneward.core.adapters.git.repo import SLOW, Git, complaint
from paneward.core.adapters.system.processes import Finished
from paneward.core.model.errors import UnavailableError
from paneward.core.model.outcomes import Diverged, Refusal
from paneward.core.model.text import joined, one_line, redact

FETCH_TIMEOUT = 60.0
FETCH_TRIES = 3
"""While anyone adds a worktree, its HEAD names no commit for a moment, and that fails a fetch."""
REST_AFTER_TIMEOUT = 120.0
# The remote, or a pre-push hook, has looked at the push and said no.
_FOR_GOOD = re.compile(r"\[remote rejected\]|failed to push some refs|returned error: 403|Permission to \S+ denied")
_PASSING = re.compile(
    r"(?i)cannot lock|failed to lock|internal (?:server )?error|\b50[0-4]\b|hung up|timed? ?out|try again"
)
_ROUTINE = re.compile(r"To \S|Done$|!\t|hint:|error: failed to push some refs")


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
                for _ in range(FETCH_TRIES):
                    done = await self.git.attempt(*words, timeout=FETCH_TIMEOUT)
                    if not (done.code and "bad object worktrees/" in done.err):
                        break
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

    async def push(self, tree: Git, commit: str, branch: str) -> Diverged | Refusal | None:
        """Push one commit. It runs in the worktree, so that a pre-push hook finds the files."""
        url = (await self.git.attempt("remote", "get-url", "--push", self.push_to)).out
        target = str(self.git.folder / url.strip()) if url.startswith(".") else self.push_to
        done = await lfs.upload(self.git, tree, target, commit) or await tree.attempt(
            "push", "--porcelain", target, f"{commit}:refs/heads/{branch}", timeout=SLOW
        )
        if done.code == 0:
            return None
        if "[rejected]" in done.out and (theirs := await self.fetch_branch(branch)):
            return None if await self.git.contains(theirs, commit) else Diverged(theirs)
        said = done.out + done.err
        if _FOR_GOOD.search(said) and not _PASSING.search(said):
            summary = f"the push to {branch} was refused"
            return Refusal(joined([summary, _why_refused(done)], ": "), summary=summary)
        raise UnavailableError(f"git push: {complaint(done)}")


def _why_refused(done: Finished) -> str:
    """What the remote or the hook said, without the lines that git prints for any failed push."""
    lines = [line for line in f"{done.out}\n{done.err}".splitlines() if line.strip() and not _ROUTINE.match(line)]
    said = one_line(redact(" ".join(line.removeprefix("remote:") for line in lines[-8:])), 280)
    verdict = re.search(r"\[remote rejected\] (\(.*\))", done.out)
    return joined([said, verdict and one_line(redact(verdict[1]), 200)], " ")
