"""The base branch: what it has of each task, and moving it."""

import contextlib
from collections.abc import Mapping, Sequence

from paneward.core.adapters.git import landing, own_work, repo_info
from paneward.core.adapters.git.candidates import CandidateBuilder
from paneward.core.adapters.git.remote import Remote
from paneward.core.adapters.git.repo import Git
from paneward.core.adapters.git.squash import Squasher
from paneward.core.adapters.storage.summaries import SummaryFiles
from paneward.core.adapters.storage.workspace import Area
from paneward.core.model.batch import Batch
from paneward.core.model.errors import RefusedError, UnavailableError
from paneward.core.model.issue import Issue
from paneward.core.model.merge_queue import Built, Candidate, Landing, QueueEntry, Survey, Upstream
from paneward.core.model.outcomes import Diverged, Refusal
from paneward.core.ports import TaskSource


class GitBase:
    def __init__(self, area: Area, git: Git, name: str, remote: Remote | None) -> None:
        self.area = area
        self.git = git
        self.name = name
        self.remote = remote
        self.ref = f"refs/remotes/{remote.name}/{name}" if remote else f"refs/heads/{name}"
        self._journal = area.home / "landing.json"
        self._known: tuple[str, dict[str, bool]] = ("", {})
        """For one commit of the base, whether it holds each head that was asked about."""
        self._upstream: tuple[tuple[str, str], Upstream] | None = None
        """With the two commits that it was counted for."""

    async def tip(self) -> str:
        if self.remote and (failure := await self.remote.fetch_base(self.name)):
            raise UnavailableError(f"{self.name} cannot be fetched: {failure}")
        return await self.git("rev-parse", self.ref)

    async def holds_base(self, commit: str, base: str) -> bool:
        return await self.git.contains(commit, base)

    async def survey(self, issues: Sequence[Issue]) -> Survey:
        listing = await self.git(
            "for-each-ref", "--format=%(refname) %(objectname)", "refs/heads/", f"refs/remotes/*/{self.name}"
        )
        refs = dict(line.split(" ") for line in listing.splitlines())
        tips = {ref.removeprefix("refs/heads/"): commit for ref, commit in refs.items()}
        if (base := refs.get(self.ref)) is None:
            raise RefusedError(
                f"the base, {self.name}, is gone; bring it back with git {'fetch' if self.remote else 'branch'}"
            )
        heads = {issue.id: issue.branch.head or "" for issue in issues}
        moved = {
            issue.id: await own_work.describe(self.git, self.area.config.verify, issue, issue.branch.name, self.ref)
            for issue in issues
            if issue.branch.name in tips and issue.branch.name and not issue.merged
            if tips[issue.branch.name] != issue.branch.head or issue.branch.size is None  # 0.1.0 read no flags.
        }
        now = heads | {name: work.head for name, work in moved.items()}
        # Once its lines are edited, a squash can be known only by the commit with which it came.
        landed = {issue.id: merged.commit for issue in issues if (merged := issue.merged) and merged.commit}
        merged_heads = {*landed.values(), *(issue.branch.head for issue in issues if issue.merged)}
        held = await self._holds(base, set(landed.values()), merged_heads)
        in_base = {name for name, commit in landed.items() if held[commit]}
        held = await self._holds(base, {head for name, head in now.items() if name not in in_base}, merged_heads)
        in_base |= {name for name, head in now.items() if name not in in_base and held[head]}
        deleted = frozenset(issue.id for issue in issues if issue.branch.name not in tips)
        return Survey(base, heads, moved, deleted, frozenset(in_base), await self._compare_with_upstream(refs))

    async def _compare_with_upstream(self, refs: Mapping[str, str]) -> Upstream | None:
        remotes = [ref.split("/")[2] for ref in refs if ref.startswith("refs/remotes/")]
        if not remotes or (local := refs.get(f"refs/heads/{self.name}")) is None:
            return None
        remote = self._upstream[1].remote if self._upstream else await repo_info.remote_of(self.git, self.name)
        if (theirs := refs.get(f"refs/remotes/{remote}/{self.name}")) is None:
            return None
        if not self._upstream or self._upstream[0] != (local, theirs):
            counts = await self.git("rev-list", "--left-right", "--count", f"{local}...{theirs}")
            self._upstream = (local, theirs), Upstream(remote, *map(int, counts.split()))
        return self._upstream[1]

    async def _holds(self, base: str, heads: set[str], merged: set[str | None]) -> dict[str, bool]:
        """Whether the base has each head: by ancestry or, after a squash or a rebase by hand, by content."""
        known = self._known[1] if self._known[0] == base else {}
        if new := heads - known.keys():
            asked = "\n".join([*new, f"^{base}", ""]).encode()
            outside = set((await self.git("rev-list", "--ignore-missing", "--stdin", stdin=asked)).split())
            known = known | dict.fromkeys(new - outside, True)
            tree = await self.git("rev-parse", f"{base}^{{tree}}") if new & outside else ""
            for head in new & outside:
                known[head] = await self.git.merged_tree(base, head) == (tree, ()) or (
                    head in merged and await self._has_copies(base, head)
                )
        self._known = base, known
        return known

    async def _has_copies(self, base: str, head: str) -> bool:
        """Whether the base has the same change for each of the head's commits, as after `git pull --rebase`."""
        marks = await self.git("rev-list", "--cherry-mark", "--right-only", "--no-merges", f"{base}...{head}")
        return bool(marks) and "+" not in marks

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
            return Refusal(f"not merged: {failure.reason}. {advice}")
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
