"""The base branch: what it has of each task, and moving it."""

from collections.abc import Sequence

from paneward.core.adapters.git import landing, own_work
from paneward.core.adapters.git.candidates import CandidateBuilder
from paneward.core.adapters.git.remote import Remote
from paneward.core.adapters.git.repo import Git
from paneward.core.adapters.storage.workspace import Area
from paneward.core.model.batch import Batch
from paneward.core.model.errors import RefusedError, UnavailableError
from paneward.core.model.issue import Issue
from paneward.core.model.merge_queue import Built, Candidate, Landing, QueueEntry, Survey
from paneward.core.model.outcomes import Refusal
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

    async def tip(self) -> str:
        if self.remote and (failure := await self.remote.fetch_base(self.name)):
            raise UnavailableError(f"{self.name} cannot be fetched: {failure}")
        return await self.git("rev-parse", self.ref)

    async def holds_base(self, commit: str, base: str) -> bool:
        return await self.git.contains(commit, base)

    async def survey(self, issues: Sequence[Issue]) -> Survey:
        listing = await self.git("for-each-ref", "--format=%(refname:lstrip=2) %(objectname)", "refs/heads/")
        tips = dict(line.split(" ") for line in listing.splitlines())
        if (base := tips.get(self.name)) is None:
            raise RefusedError(f"the base, {self.name}, is gone; bring it back with git branch")
        heads = {issue.id: issue.branch.head or "" for issue in issues}
        moved = {
            issue.id: await own_work.describe(self.git, self.area.config.verify, issue, issue.branch.name, self.ref)
            for issue in issues
            if issue.branch.name in tips and issue.branch.name and not issue.merged
            if tips[issue.branch.name] != issue.branch.head or issue.branch.size is None  # 0.1.0 read no flags.
        }
        now = heads | {name: work.head for name, work in moved.items()}
        # Once its lines are edited, a squash by hand can be known only by the commit at which it was first seen.
        seen = {i.id: m.commit for i in issues if (m := i.merged) and m.by_hand and m.commit}
        held = await self._holds(
            base, {*now.values(), *seen.values()}, {issue.branch.head for issue in issues if issue.merged}
        )
        in_base = frozenset(name for name, head in now.items() if held[head] or held[seen.get(name, head)])
        deleted = frozenset(issue.id for issue in issues if issue.branch.name not in tips)
        return Survey(base, heads, moved, deleted, in_base)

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
        return await CandidateBuilder(self.git, batch, source, self.remote).build(await self.tip(), entries)

    async def has_landed(self, candidate: Candidate, length: int) -> bool:
        await landing.settle(self.git, self._journal)
        return await self.git.contains(self.ref, candidate.commit(length))

    async def land(self, candidate: Candidate, length: int) -> Landing | Refusal:
        seeds = [self.area.seeds(step.entry.issue) for step in candidate.steps[:length]]
        return await landing.land(self.git, self._journal, self.name, candidate.base, candidate.commit(length), seeds)
