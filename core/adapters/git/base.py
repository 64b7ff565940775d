"""The base branch: building on it, and moving it."""

import contextlib
from collections.abc import Sequence

from paneward.core.adapters.git import landing
from paneward.core.adapters.git.candidates import CandidateBuilder
from paneward.core.adapters.git.remote import Remote
from paneward.core.adapters.git.repo import Git
from paneward.core.adapters.git.squash import Squasher
from paneward.core.adapters.git.survey import Surveyor
from paneward.core.adapters.storage.summaries import SummaryFiles
from paneward.core.adapters.storage.workspace import Area
from paneward.core.model.batch import Batch
from paneward.core.model.errors import RefusedError, UnavailableError
from paneward.core.model.issue import Issue
from paneward.core.model.merge_queue import Built, Candidate, Landing, QueueEntry, Survey
from paneward.core.model.outcomes import Diverged, Refusal
from paneward.core.ports import TaskSource


class GitBase:
    def __init__(self, area: Area, git: Git, name: str, remote: Remote | None) -> None:
        self.area = area
        self.git = git
        self.name = name
        self.remote = remote
        self._surveyor = Surveyor(area, git, name, remote.name if remote else None)
        self.ref = self._surveyor.ref
        self._journal = area.home / "landing.json"

    async def tip(self) -> str:
        if self.remote and (failure := await self.remote.fetch_base(self.name)):
            raise UnavailableError(f"{self.name} cannot be fetched: {failure}")
        return await self.git("rev-parse", self.ref)

    async def holds_base(self, commit: str, base: str) -> bool:
        return await self.git.contains(commit, base)

    async def survey(self, issues: Sequence[Issue]) -> Survey:
        return await self._surveyor.survey(issues)

    async def build(self, batch: Batch, entries: Sequence[QueueEntry], source: TaskSource) -> Built:
        is_squashed = self.area.config.merge_method == "squash" and not batch.opens_pulls
        squasher = Squasher(self.git, SummaryFiles(self.area).read) if is_squashed else None
        return await CandidateBuilder(self.git, batch, source, self.remote, squasher).build(await self.tip(), entries)

    async def has_landed(self, candidate: Candidate, length: int) -> bool:
        await landing.settle(self.git, self._journal)
        has_landed = await self.git.contains(await self.tip(), candidate.commit(length))
        if has_landed and self.remote:
            await self._follow(candidate, length)
        return has_landed

    async def land(self, batch: Batch, candidate: Candidate, length: int) -> Landing | Refusal:
        if self.remote is None:
            return await self._move_local(candidate.base, candidate, length)
        # A base that was wound back would take the push too, and get back what was taken off it.
        if await self.git("rev-parse", self.ref) != candidate.base:
            return Landing.OVERTAKEN
        last = batch.issues[candidate.steps[length - 1].entry.issue]
        failure = await self.remote.push(self.git.at_or_here(last.checkout.path), candidate.commit(length), self.name)
        if isinstance(failure, Diverged):
            return Landing.OVERTAKEN
        if failure:
            advice = f'If {self.name} takes no pushes, set deliver = "pull_request"; else fix the cause, and retry'
            return failure.but(reason=f"{failure.reason.rstrip('.')}. {advice}")
        await self.remote.fetch_base(self.name)
        await self._follow(candidate, length)
        return Landing.LANDED

    async def _follow(self, candidate: Candidate, length: int) -> None:
        """Bring the local base up to what was pushed. If the user's work is in the way, the report says so."""
        local = await self.git.commit_of(f"refs/heads/{self.name}")
        if local and local != candidate.commit(length) and await self.git.contains(candidate.commit(length), local):
            with contextlib.suppress(UnavailableError, RefusedError):
                await self._move_local(local, candidate, length)

    async def _move_local(self, old: str, candidate: Candidate, length: int) -> Landing | Refusal:
        seeds = [self.area.seeds(step.entry.issue) for step in candidate.steps[:length]]
        return await landing.land(self.git, self._journal, self.name, old, candidate.commit(length), seeds)
